"""The ink of a picture that can be flatted, or the reason why it can't."""

import cv2
import numpy as np

from studio.errors import InkdeskError
from studio.imaging.areas import LINE_LEVEL, ink_of
from studio.imaging.sizes import resize_channels, size_within

JUDGED_PIXELS = 640 * 640
WIDEST_LINE = 9  # px at that size
TONES = 12, 200  # of 255: between paper and solid black
TONE_SHARE = 0.2  # of a photo, at least, is in those tones and wider than a line
FLAT_SHARE = 0.6  # of those, in a drawing with greys, are in a few levels
FEW_LEVELS = 16


def checked_ink(pixels: np.ndarray) -> np.ndarray:
    """H x W uint8 ink, 0 on paper, of grey, RGB or RGBA line art."""
    ink = ink_of(pixels)
    small = resize_channels(ink, size_within(ink.shape, JUDGED_PIXELS))
    broad = cv2.morphologyEx(small, cv2.MORPH_OPEN, np.ones((WIDEST_LINE, WIDEST_LINE), np.uint8))
    tones = np.sort(np.bincount(broad.ravel(), minlength=256)[slice(*TONES)])
    if tones.sum() > TONE_SHARE * small.size and tones[-FEW_LEVELS:].sum() < FLAT_SHARE * tones.sum():
        raise InkdeskError(
            "This looks like a photo or a painting, and Flats needs line art. "
            "Lines makes ink from a sketch, and Cartoon from a photo."
        )
    if ink.max() < LINE_LEVEL or ink.min() >= LINE_LEVEL:
        raise InkdeskError("There are no lines here to flat: the page is blank.")
    return ink
