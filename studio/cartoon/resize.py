"""Resizing drawn pictures so that borders and lines stay crisp at any size."""

import math

import cv2
import numpy as np

from studio.runtime.progress import Progress
from studio.runtime.tiling import tiles

TILE, HALO = 1024, 12


def plain_resize(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """To `size`, as (width, height), without aliasing."""
    shrinking = size[0] * size[1] < pixels.shape[0] * pixels.shape[1]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC)


def crisp_resize(pixels: np.ndarray, size: tuple[int, int], progress: Progress) -> np.ndarray:
    """Enlarges in steps of two at most, and after each makes the borders as steep as they were before it."""
    width, height = size
    zoom = math.sqrt(width * height / (pixels.shape[0] * pixels.shape[1]))
    if zoom <= 1:
        return plain_resize(pixels, size)
    steps = math.ceil(math.log2(zoom))
    growth = zoom ** (1 / steps)
    for left in reversed(range(steps)):
        soft = plain_resize(pixels, (math.ceil(width / growth**left), math.ceil(height / growth**left)))
        pixels = np.empty_like(soft)
        for tile in tiles(soft.shape, TILE, HALO):
            progress.check()
            pixels[tile.core] = steepen(soft[tile.outer], growth)[tile.inner]
    return pixels


def steepen(pixels: np.ndarray, growth: float) -> np.ndarray:
    """Rounds off pixel stairs, then sharpens without halos: no pixel leaves the range of its neighbours."""
    rounded = cv2.GaussianBlur(pixels, (5, 5), 0.5 * growth)
    gain = 2.5 * (growth - 0.8)
    sharp = cv2.addWeighted(rounded, 1 + gain, cv2.GaussianBlur(rounded, (7, 7), 0.7 * growth), -gain, 0)
    return cv2.min(cv2.max(sharp, cv2.erode(pixels, None)), cv2.dilate(pixels, None))
