"""Resizing drawn pictures so that borders and lines stay crisp and smooth at any size."""

import math

import cv2
import numpy as np
from PIL import Image

from studio.assistants.cartoon.enlarge import enlarged_colour, enlarged_ink, steepened
from studio.imaging.sizes import plain_resize
from studio.runtime.progress import Progress

STAIRS_SHOW = 1.3  # the enlargement from which pixel stairs can be seen


def crisp_resize(
    flat: np.ndarray, ink_logits: np.ndarray, coverage: np.ndarray, size: tuple[int, int], progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Colour and ink at `size`. `coverage`, a table by logit, comes late: it hides an edge's exact place."""
    zoom = math.sqrt(size[0] * size[1] / ink_logits.size)
    if zoom > STAIRS_SHOW:
        return enlarged_colour(flat, size, progress), enlarged_ink(ink_logits, coverage, size, progress)
    if zoom > 1:
        ink = cv2.LUT(plain_resize(ink_logits, size), coverage)
        return _steepen(plain_resize(flat, size), zoom), _steepen(ink, zoom)
    # OpenCV's area filter would leave stairs on thin lines.
    flat, ink = (
        np.array(Image.fromarray(each).resize(size, Image.Resampling.BICUBIC))
        for each in (flat, cv2.LUT(ink_logits, coverage))
    )
    return flat, ink


def _steepen(pixels: np.ndarray, zoom: float) -> np.ndarray:
    rounded = cv2.GaussianBlur(pixels, (5, 5), 0.5 * zoom)
    return steepened(rounded, cv2.GaussianBlur(rounded, (7, 7), 0.7 * zoom), 2.5 * (zoom - 0.8), pixels)
