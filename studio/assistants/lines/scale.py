"""Choosing the scale at which the network sees a picture, which sets how much it simplifies."""

import cv2
import numpy as np
from torch import nn

from studio.assistants.lines.network import run_network
from studio.assistants.lines.page import Levels, Page
from studio.imaging.regions import whole
from studio.imaging.sizes import resize_channels

FINEST, BROADEST = 2.9, 5.8  # px: the breadths of a rough line that the network inks best
SPLITTING = 6.6  # px; a broader line may be taken for two
USUAL_SIDE = 1400  # px; a larger picture is reduced until its lines are at their finest
CLOSEST = 21  # px of mean spacing between lines, under which a small picture is enlarged,
LARGEST_ENLARGED, MOST_ENLARGED = 1100, 2  # up to this side in pixels, and this factor
RIDGE_MASS = 1.8  # the sum of the probabilities across a line
ON_LINE, FEWEST_PIXELS = 0.25, 20  # the probability of a pixel that is measured, and how many it takes
PROBE, FEWEST_PROBES, MOST_PROBES = 96, 4, 20  # px on a side of the crops that are measured, and their number
PROBED_SHARE = 1 / 8  # of the picture


def choose_scale(network: nn.Module, rgb: np.ndarray, page: Page, zoom: float = 1) -> float:
    """Working pixels for each of the picture's, from its lines' breadth and spacing on a few crops.

    The best scale is multiplied by `zoom`, as far as the lines' breadth allows.
    """
    usual = min(USUAL_SIDE / max(rgb.shape), 1)
    scale = min(1.5 * usual, 1)
    count = int(
        np.clip(rgb.shape[0] * rgb.shape[1] * scale**2 / PROBE**2 * PROBED_SHARE, FEWEST_PROBES, MOST_PROBES)
    )
    for _ in range(3):
        seen = _measure(network, rgb, page, count, scale)
        if seen and seen[1] < CLOSEST and count < MOST_PROBES:  # spacing varies too much for a few crops
            count = MOST_PROBES
            seen = _measure(network, rgb, page, count, scale)
        if seen is None:
            return usual * zoom
        probed, (breadth, spacing) = scale, np.divide(seen, scale)
        # Detail needs room between its lines, and is enlarged for it if the picture is small.
        roomy = min(CLOSEST / spacing, max(min(LARGEST_ENLARGED / max(rgb.shape), MOST_ENLARGED), 1))
        scale = float(min(max(usual, min(FINEST / breadth, 1), roomy), BROADEST / breadth))
        if 0.5 < min(scale, 1) / probed < 1.5:
            break
    return float(min(scale * zoom, SPLITTING / breadth))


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
    on_lines = centre > ON_LINE
    if on_lines.sum() < FEWEST_PIXELS:
        return None
    length = float(centre[on_lines].sum()) / RIDGE_MASS
    return float(2 ** breadth[on_lines].mean()), len(places) * height * width / length
