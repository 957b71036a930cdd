"""What only a canvas knows, as planes for the network: when each stroke came, and how hard it was pressed."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

TRACK_WIDTH = 2


class TimedStroke(NamedTuple):
    points: np.ndarray  # N x 2: x, y
    layer: int  # the first of the three cumulative stroke-order layers that holds it: 1, 2 or 3
    pressure: float


def order_planes(shape: tuple[int, ...], strokes: Iterable[TimedStroke]) -> np.ndarray:
    """H x W x 2 uint8: layer and pressure of the last stroke over each pixel. Strokes come oldest first."""
    planes = np.zeros((*shape[:2], 2), np.uint8)
    for points, layer, pressure in strokes:
        track = (points * 16).round().astype(np.int32)
        cv2.polylines(planes, [track], False, (85 * layer, round(255 * pressure)), TRACK_WIDTH, shift=4)
    return planes


def fade_construction(planes: np.ndarray, firm: float) -> None:
    """Lighten, in H x W x 4 `planes`, what was drawn before the last layer and well under `firm` pressure.

    A pencil's darkness falls off slowly with pressure, so on its own it understates a light touch.
    """
    layer, pressure = cv2.split(cv2.dilate(np.ascontiguousarray(planes[..., 2:]), np.ones((3, 3), np.uint8)))
    early = (layer > 0) & (layer < 255)
    share = (pressure[early] / (255 * 0.85 * firm)).clip(0.45, 1) ** 2
    planes[early, :2] = planes[early, :2] * share[:, None]
