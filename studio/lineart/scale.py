"""Choosing the scale at which the network sees a picture, which sets how much it simplifies."""

import cv2
import numpy as np
import torch
from torch import nn

from studio.lineart.network import BREADTH, CENTRE, PLANES
from studio.lineart.page import Page, contrast_gain, resized
from studio.runtime.networks import feed

FINEST, BROADEST = 2.6, 5.0  # the breadths of a rough line, in pixels, that the network inks best
USUAL_SIDE = 1400  # a larger picture is reduced until its lines are at their finest
PROBE = 96


def run_network(network: nn.Module, planes: np.ndarray) -> torch.Tensor:
    """N x H x W x 4 uint8 planes to N x 3 x H x W fields."""
    with torch.inference_mode():
        return network(feed(network, torch.from_numpy(planes).permute(0, 3, 1, 2)) / 255)


def choose_scale(network: nn.Module, rgb: np.ndarray, page: Page) -> float:
    """Let the network measure the rough's lines on a few crops, and bring them to the breadth it likes."""
    usual = min(USUAL_SIDE / max(rgb.shape), 1)
    scale = min(1.5 * usual, 1)
    places = _inked_places(page, int(np.clip(rgb.shape[0] * rgb.shape[1] * scale**2 / PROBE**2 / 8, 4, 20)))
    for _ in range(3):
        seen = _breadth(network, rgb, page, places, scale)
        if seen is None:
            return usual
        probed, breadth = scale, seen / scale
        scale = min(float(np.clip(usual, FINEST / breadth, BROADEST / breadth)), 1)
        if 0.5 < scale / probed < 1.5:
            break
    return scale


def _inked_places(page: Page, count: int) -> np.ndarray:
    """Rows and columns of the picture, spread evenly over its marks."""
    whole = slice(0, page.shape[0]), slice(0, page.shape[1])
    darkness = page.marks(page.thumbnail, whole)[..., 0]
    lines = cv2.morphologyEx(darkness, cv2.MORPH_TOPHAT, np.ones((9, 9), np.uint8)).astype(np.float32)
    total = np.cumsum((lines - lines.max() / 6).clip(0))
    index = np.searchsorted(total, (np.arange(count) + 0.5) / count * total[-1])
    return (np.stack(np.unravel_index(index, darkness.shape), 1) + 0.5) * page.shape[:2] / darkness.shape


def _breadth(
    network: nn.Module, rgb: np.ndarray, page: Page, places: np.ndarray, scale: float
) -> float | None:
    side = np.minimum(round(PROBE / scale), rgb.shape[:2])
    height, width = (side * scale).round().astype(int).clip(1, PROBE)
    planes = np.zeros((len(places), PROBE, PROBE, PLANES), np.uint8)
    for crop, (top, left) in zip(
        planes, (places - side / 2).clip(0, rgb.shape[:2] - side).astype(int), strict=True
    ):
        region = slice(top, top + side[0]), slice(left, left + side[1])
        crop[:height, :width, :2] = page.marks(resized(rgb[region], width, height), region)
    planes = cv2.convertScaleAbs(
        planes.reshape(-1, PROBE, PLANES), alpha=contrast_gain(planes[..., 0].reshape(-1, PROBE))
    )
    fields = run_network(network, planes.reshape(-1, PROBE, PROBE, PLANES)).float()
    on_lines = fields[:, BREADTH][fields[:, CENTRE] > -1]
    return float(2 ** on_lines.mean()) if len(on_lines) > 20 else None
