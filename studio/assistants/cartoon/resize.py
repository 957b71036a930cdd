"""Resizing drawn pictures so that borders and lines stay crisp and smooth at any size."""

import math

import cv2
import numpy as np
from PIL import Image

from studio.assistants.cartoon.upscale import clamped_unsharp, upscale_colour, upscale_ink
from studio.imaging.sizes import resize_channels
from studio.runtime.progress import Progress

UPSCALER_ZOOM = 1.3  # from which plain interpolation shows jagged edges
SHARPEN_GAIN = 2.5  # for each unit of zoom below that


def resize_flat_and_ink(
    flat: np.ndarray, ink_logits: np.ndarray, coverage: np.ndarray, size: tuple[int, int], progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """H x W x 3 colour and H x W ink logits, all uint8, as colour and ink coverage at `size`.

    The table `coverage` is applied last where it can be, since it hides an edge's sub-pixel position.
    """
    zoom = math.sqrt(size[0] * size[1] / ink_logits.size)
    if zoom > UPSCALER_ZOOM:
        return upscale_colour(flat, size, progress), upscale_ink(ink_logits, coverage, size, progress)
    if zoom > 1:
        ink = cv2.LUT(resize_channels(ink_logits, size), coverage)
        return _sharpen(resize_channels(flat, size), zoom), _sharpen(ink, zoom)
    # OpenCV's area filter would leave thin lines jagged.
    flat, ink = (
        np.array(Image.fromarray(each).resize(size, Image.Resampling.BICUBIC))
        for each in (flat, cv2.LUT(ink_logits, coverage))
    )
    return flat, ink


def _sharpen(pixels: np.ndarray, zoom: float) -> np.ndarray:
    blurred = cv2.GaussianBlur(pixels, (5, 5), 0.5 * zoom)
    return clamped_unsharp(
        blurred, cv2.GaussianBlur(blurred, (7, 7), 0.7 * zoom), SHARPEN_GAIN * (zoom - 0.8), pixels
    )
