"""Resizing drawn pictures so that borders and lines stay crisp and smooth at any size."""

import math

import cv2
import numpy as np
from PIL import Image

from studio.assistants.cartoon.upscale import clamped_unsharp, upscale_colour, upscale_ink
from studio.imaging.sizes import Size, resize_channels
from studio.runtime.progress import Progress

UPSCALER_ZOOM = 1.3  # from which plain interpolation shows jagged edges
SHARPEN_GAIN = 2.5  # for each unit of zoom below that


def resize_flat(flat: np.ndarray, size: Size, progress: Progress) -> np.ndarray:
    """H x W x 3 uint8 colour at `size`."""
    if (zoom := _zoom(flat, size)) > UPSCALER_ZOOM:
        return upscale_colour(flat, size, progress)
    return _sharpen(resize_channels(flat, size), zoom) if zoom > 1 else _reduced(flat, size)


def resize_ink(logits: np.ndarray, coverage: np.ndarray, size: Size, progress: Progress) -> np.ndarray:
    """H x W uint8 logits as coverage at `size`.

    The table `coverage` is applied last where it can be, since it hides an edge's sub-pixel position.
    """
    if (zoom := _zoom(logits, size)) > UPSCALER_ZOOM:
        return upscale_ink(logits, coverage, size, progress)
    if zoom > 1:
        return _sharpen(cv2.LUT(resize_channels(logits, size), coverage), zoom)
    return _reduced(cv2.LUT(logits, coverage), size)


def _zoom(pixels: np.ndarray, size: Size) -> float:
    return math.sqrt(size[0] * size[1] / (pixels.shape[0] * pixels.shape[1]))


def _reduced(pixels: np.ndarray, size: Size) -> np.ndarray:
    """OpenCV's area filter would leave thin lines jagged."""
    return np.array(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC))


def _sharpen(pixels: np.ndarray, zoom: float) -> np.ndarray:
    blurred = cv2.GaussianBlur(pixels, (5, 5), 0.5 * zoom)
    return clamped_unsharp(
        blurred, cv2.GaussianBlur(blurred, (7, 7), 0.7 * zoom), SHARPEN_GAIN * (zoom - 0.8), pixels
    )
