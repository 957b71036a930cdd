"""Choosing the scale at which the network sees a picture, which sets how much it simplifies."""

import cv2
import numpy as np
from torch import nn

from studio.assistants.lines.network import run_network
from studio.assistants.lines.page import Levels, Page
from studio.imaging.regions import whole
from studio.imaging.sizes import resize_channels

FINEST, BROADEST = 2.6, 6.3  # the breadths of a rough line, in pixels, that the network inks best
USUAL_SIDE = 1400  # a larger picture is reduced until its lines are at their finest
CLOSEST = 18  # mean spacing of lines
LARGEST_ENLARGED = 1100
RIDGE_MASS = 1.8  # the sum of the chances across a line
PROBE, MOST_PROBES = 96, 20


def choose_scale(network: nn.Module, rgb: np.ndarray, page: Page) -> float:
    """Let the network measure the rough's lines on a few crops, and bring them to the breadth it likes."""
    usual = min(USUAL_SIDE / max(rgb.shape), 1)
    scale = min(1.5 * usual, 1)
    count = int(np.clip(rgb.shape[0] * rgb.shape[1] * scale**2 / PROBE**2 / 8, 4, MOST_PROBES))
    for _ in range(3):
        seen = _measure(network, rgb, page, count, scale)
        if (
            seen and seen[1] < 1.1 * CLOSEST and count < MOST_PROBES
        ):  # spacing varies too much for a few crops
            count = MOST_PROBES
            seen = _measure(network, rgb, page, count, scale)
        if seen is None:
            return usual
        probed, (breadth, spacing) = scale, np.divide(seen, scale)
        # Detail needs room between its lines, and is enlarged for it if the picture is small.
        roomy = min(CLOSEST / spacing, max(min(LARGEST_ENLARGED / max(rgb.shape), 2), 1))
        scale = float(min(max(usual, min(FINEST / breadth, 1), roomy), BROADEST / breadth))
        if 0.5 < min(scale, 1) / probed < 1.5:
            break
    return scale


def _inked_places(page: Page, count: int) -> np.ndarray:
    """Rows and columns of the picture, spread evenly over its marks."""
    darkness = page.marks(page.thumbnail, whole(page.shape))[..., 0]
    lines = cv2.morphologyEx(darkness, cv2.MORPH_TOPHAT, np.ones((9, 9), np.uint8)).astype(np.float32)
    total = np.cumsum((lines - lines.max() / 6).clip(0))
    index = np.searchsorted(total, (np.arange(count) + 0.5) / count * total[-1])
    return (np.stack(np.unravel_index(index, darkness.shape), 1) + 0.5) * page.shape[:2] / darkness.shape


def _measure(
    network: nn.Module, rgb: np.ndarray, page: Page, count: int, scale: float
) -> tuple[float, float] | None:
    """The lines' breadth and their mean spacing, in pixels at `scale`."""
    places = _inked_places(page, count)
    side = np.minimum(round(PROBE / scale), rgb.shape[:2])
    height, width = (side * scale).round().astype(int).clip(1, PROBE)
    planes = np.zeros((len(places), PROBE, PROBE, 2), np.uint8)
    for crop, (top, left) in zip(
        planes, (places - side / 2).clip(0, rgb.shape[:2] - side).astype(int), strict=True
    ):
        region = slice(top, top + side[0]), slice(left, left + side[1])
        crop[:height, :width] = page.marks(resize_channels(rgb[region], (width, height)), region)
    strip = planes.reshape(-1, PROBE, 2)
    found = run_network(network, Levels.of(strip[..., 0]).planes(strip).reshape(*planes.shape[:3], -1))
    centre, breadth = found.centre.sigmoid(), found.breadth
    on_lines = centre > 0.25
    if on_lines.sum() < 20:
        return None
    length = float(centre[on_lines].sum()) / RIDGE_MASS
    return float(2 ** breadth[on_lines].mean()), len(places) * height * width / length
