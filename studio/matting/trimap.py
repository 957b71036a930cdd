"""Trimaps: uint8 planes that mark each pixel as background, unknown or foreground."""

import cv2
import numpy as np

BACKGROUND, UNKNOWN, FOREGROUND = 0, 128, 255
SHAPE_TOLERANCE = 0.02


def banded(front: np.ndarray, back: np.ndarray, margin: float | np.ndarray) -> np.ndarray:
    """A trimap that knows the two boolean masks only deeper inside than `margin` pixels."""
    trimap = np.full(front.shape, UNKNOWN, np.uint8)
    trimap[depth(front) > margin] = FOREGROUND
    trimap[depth(back) > margin] = BACKGROUND
    return trimap


def depth(mask: np.ndarray) -> np.ndarray:
    """Each pixel's distance to the nearest one outside a boolean mask."""
    return cv2.distanceTransform(np.ascontiguousarray(mask).view(np.uint8), cv2.DIST_L2, 5)


def read_trimap(pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return pixels if pixels.ndim == 2 else pixels[..., 0]
