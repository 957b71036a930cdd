"""Reading a trimap as a person or another program saved it."""

import cv2
import numpy as np

from studio.assistants.matte.trimap import BACKGROUND, FOREGROUND, UNKNOWN, label_table
from studio.assistants.matte.trimap_labels import decode_labels
from studio.errors import InkdeskError

SHAPE_TOLERANCE = 0.02  # by which the trimap's aspect ratio may differ from the photo's
DARK, LIGHT = 40, 215  # the grey that stands for unknown usually lies between these
MARGIN = 16  # and never this close to black or white
PEAK = 4  # times as common as the greys around it: how far that grey stands out in the histogram
RAREST = 0.005  # of the picture: the least that each label covers when that grey is near black or white


def read_trimap(pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A clean trimap for a photo of `shape`, from uint8 pixels as a paint program saved them.

    Any grey may stand for unknown, and so does transparency. Edges may be soft or compressed, and the
    size may differ if the proportions agree. Labels and colours are read as `trimap_labels` describes.
    """
    height, width = shape[:2]
    rows, columns = pixels.shape[:2]
    if abs(columns * height / (rows * width) - 1) > SHAPE_TOLERANCE + 1 / min(rows, columns):
        raise InkdeskError(
            f"The trimap is {columns} × {rows}, which is not the shape of the photo, {width} × {height}."
        )
    grey = decode_labels(pixels)
    if grey is None:
        grey = _grey(pixels)
    if (rows, columns) != (height, width):
        grey = cv2.resize(
            grey, (width, height), interpolation=cv2.INTER_LINEAR if rows < height else cv2.INTER_AREA
        )
    counts = cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel()
    return cv2.LUT(grey, label_table(_unknown_level(counts)))


def _unknown_level(counts: np.ndarray) -> int:
    """The grey that stands for unknown, from a trimap's histogram."""
    middle = counts[DARK:LIGHT]
    # A soft two-colour mask has every grey a little, and none much.
    if middle.max() > PEAK * middle.mean():
        return DARK + int(middle.argmax())
    # Near black or white, as blue and yellow are, it must stand out and have both of those beside it.
    level = MARGIN + int(counts[MARGIN:-MARGIN].argmax())
    stands_out = counts[level] > PEAK * counts[[level - MARGIN // 2, level + MARGIN // 2]].max()
    rarest = np.bincount(label_table(level), counts, 256)[[BACKGROUND, UNKNOWN, FOREGROUND]].min()
    return level if stands_out and rarest > RAREST * counts.sum() else UNKNOWN


def _grey(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim == 2:
        return np.ascontiguousarray(pixels)
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    if pixels.shape[2] == 3:
        return grey
    cover = cv2.extractChannel(pixels, 3)
    if not cover.any():
        return np.full_like(grey, UNKNOWN)
    painted = cover >= 128
    darkest, lightest = cv2.minMaxLoc(grey, painted.view(np.uint8))[:2]
    if lightest - darkest < DARK and not painted.all():  # one colour: the trimap is in the alpha channel
        return cover
    # Unpainted pixels take the part that no paint plays.
    grey[~painted] = BACKGROUND if darkest > DARK else UNKNOWN
    return grey
