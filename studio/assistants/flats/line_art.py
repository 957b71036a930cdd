"""The ink of a picture that can be flatted, or the reason why it can't."""

import cv2
import numpy as np

from studio.errors import InkdeskError
from studio.imaging.areas import LINE_LEVEL, ink_of
from studio.imaging.sizes import resize_channels, size_within

JUDGED_PIXELS = 640 * 640
WIDEST_LINE = 9  # px at that size
TONES = 12, 200  # of 255: between paper and solid black
FLAT_TONES = 16  # the commonest levels may be a drawing's flat greys
SHADED_SHARE = 0.08  # of a photo, at least, is in other tones and wider than a line


class BlankPage(InkdeskError):
    pass


def checked_ink(pixels: np.ndarray) -> np.ndarray:
    """H x W uint8 ink, 0 on paper, of grey, RGB or RGBA line art."""
    ink = ink_of(pixels)
    small = resize_channels(ink, size_within(ink.shape, JUDGED_PIXELS))
    broad = cv2.morphologyEx(small, cv2.MORPH_OPEN, np.ones((WIDEST_LINE, WIDEST_LINE), np.uint8))
    tones = np.sort(np.bincount(broad.ravel(), minlength=256)[slice(*TONES)])
    if tones[:-FLAT_TONES].sum() > SHADED_SHARE * small.size:
        raise InkdeskError(
            "This looks like a photo or a painting, and Flats needs line art. "
            "Lines makes ink from a sketch, and Cartoon from a photo."
        )
    if ink.max() < LINE_LEVEL or ink.min() >= LINE_LEVEL:
        raise BlankPage("There are no lines here to flat: the page is blank.")
    return ink


def has_light_lines(pixels: np.ndarray, ink: np.ndarray) -> bool:
    """Whether the picture is lighter where it has most ink than where it has least."""
    line, ground = (
        np.atleast_3d(pixels)[np.unravel_index(at, ink.shape)] for at in (ink.argmax(), ink.argmin())
    )
    return bool(line[:3].min() > ground[:3].min())
