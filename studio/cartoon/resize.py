"""Resizing drawn pictures so that borders and lines stay crisp and smooth at any size."""

import math

import cv2
import numpy as np
from PIL import Image

from studio.runtime.progress import Progress
from studio.runtime.tiling import tiles

TILE, HALO = 768, 20
STAIRS_SHOW = 1.3  # the enlargement from which pixel stairs can be seen


def plain_resize(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """To `size`, as (width, height), without aliasing."""
    shrinking = size[0] * size[1] < pixels.shape[0] * pixels.shape[1]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC)


def crisp_resize(
    pixels: np.ndarray, size: tuple[int, int], progress: Progress, curve: np.ndarray | None = None
) -> np.ndarray:
    """Enlarges in steps of two at most, and after each makes the borders as steep as they were before it.

    `curve` is a lookup table. It follows the first step, as a steep one hides an edge's exact place.
    """

    def curved(values: np.ndarray) -> np.ndarray:
        return values if curve is None else cv2.LUT(values, curve)

    width, height = size
    zoom = math.sqrt(width * height / (pixels.shape[0] * pixels.shape[1]))
    if zoom <= 1:  # OpenCV's area filter would leave stairs on thin lines
        return np.array(Image.fromarray(curved(pixels)).resize(size, Image.Resampling.BICUBIC))
    steps = math.ceil(math.log2(zoom))
    growth = zoom ** (1 / steps)
    for step in range(steps):
        still_to_go = growth ** (steps - 1 - step)
        soft = plain_resize(pixels, (math.ceil(width / still_to_go), math.ceil(height / still_to_go)))
        pixels = np.empty_like(soft)
        for tile in tiles(soft.shape, TILE, HALO):
            progress.check()
            part = soft[tile.outer]
            if step < 2 and zoom > STAIRS_SHOW:
                part = _smooth_along_edges(part, growth * (1 + step / 2))
            pixels[tile.core] = _steepen(part if step else curved(part), growth)[tile.inner]
    return pixels


def _smooth_along_edges(pixels: np.ndarray, reach: float) -> np.ndarray:
    """Irons out stairs. Corners, which have no one direction, are left alone."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels
    dx, dy = (cv2.Scharr(grey, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
    xx, xy, yy = (cv2.GaussianBlur(product, (13, 13), 2.5) for product in (dx * dx, dx * dy, dy * dy))
    contrast, angle = cv2.cartToPolar(xx - yy, 2 * xy)
    across_x, across_y = cv2.polarToCart(reach * contrast / (xx + yy + 50), angle / 2)
    rows, columns = np.ogrid[: grey.shape[0], : grey.shape[1]]
    for share in 0.6, 1.2:
        ahead, behind = (
            cv2.remap(
                pixels,
                columns.astype(np.float32) - side * across_y,
                rows.astype(np.float32) + side * across_x,
                cv2.INTER_LINEAR,
                borderMode=cv2.BORDER_REPLICATE,
            )
            for side in (share, -share)
        )
        pixels = cv2.addWeighted(ahead, 0.5, behind, 0.5, 0)
    return pixels


def _steepen(pixels: np.ndarray, growth: float) -> np.ndarray:
    """Sharpens without halos: no pixel leaves the range of its neighbours."""
    rounded = cv2.GaussianBlur(pixels, (5, 5), 0.5 * growth)
    gain = 2.5 * (growth - 0.8)
    sharp = cv2.addWeighted(rounded, 1 + gain, cv2.GaussianBlur(rounded, (7, 7), 0.7 * growth), -gain, 0)
    return cv2.min(cv2.max(sharp, cv2.erode(pixels, None)), cv2.dilate(pixels, None))
