"""What the network is trained to give for a crop."""

from typing import NamedTuple

import cv2
import numpy as np

from studio.imaging.chains import Chains, as_complex
from trainer.lines import media
from trainer.lines.drawings import Polylines

RIDGE_SIGMA = 0.65  # px
DIRECTION_SIGMA = 0.7  # px at half size


class Example(NamedTuple):
    planes: np.ndarray  # H x W x 3 uint8, as the network takes them
    truth: np.ndarray  # H x W x 3 uint8: centre lines, solid blacks and the ink's coverage
    direction: np.ndarray  # H/2 x W/2 x 4 float32, as in a `Prediction`
    breadth: float  # of the rough's lines, in pixels; 0 if unknown
    is_finished: bool = False  # the crop shows finished ink with nothing to redraw
    weight: float = 1.0  # of the losses on redrawn lines


def centre_ridges(lines: Polylines, size: int) -> np.ndarray:
    """Lines with a point for each pixel of their length, as ridges of height 1."""
    return (media.blur(media.splat(lines.points, 1.0, size), RIDGE_SIGMA) * 2).clip(0, 1)


def direction_moments(lines: Polylines, size: int) -> np.ndarray:
    """For lines with a point for each pixel of their length. It is 0 away from them."""
    _, count = lines.spans()
    doubled = Chains(as_complex(lines.points), count, np.zeros(len(count), bool)).heading(2) ** 2
    weights = np.ones(len(doubled)), doubled.real, doubled.imag, (doubled**2).real, (doubled**2).imag
    length, *sums = (
        media.blur(media.splat(lines.points / 2 - 0.25, each, size // 2), DIRECTION_SIGMA) for each in weights
    )
    return cv2.merge(sums) / (length[..., None] + 1e-3)


def to_bytes(*planes: np.ndarray) -> np.ndarray:
    """Planes of 0..1 as H x W x N uint8."""
    merged = cv2.merge([plane.clip(0, 1).astype("f4", copy=False) for plane in planes])
    return cv2.convertScaleAbs(merged, alpha=255)
