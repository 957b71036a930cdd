"""Trimaps: uint8 arrays that label each pixel as background, unknown or foreground."""

import cv2
import numpy as np

from studio.imaging.masks import distance_inside

BACKGROUND, UNKNOWN, FOREGROUND = 0, 128, 255
SCRIBBLED = 0.7  # a trimap with more unknown than this is scribbles
SURVIVES = 48  # of 255: a shrunken pixel keeps a label that covered more of it than this


def banded(fg: np.ndarray, bg: np.ndarray, margin: float | np.ndarray) -> np.ndarray:
    """A trimap that knows the two boolean masks only deeper inside than `margin` pixels."""
    trimap = np.full(fg.shape, UNKNOWN, np.uint8)
    trimap[distance_inside(fg) > margin] = FOREGROUND
    trimap[distance_inside(bg) > margin] = BACKGROUND
    return trimap


def unknown_depth(trimap: np.ndarray) -> float:
    """The greatest distance from an unknown pixel to a known one, to about four pixels."""
    return min(4 * float(distance_inside(trimap[::4, ::4] == UNKNOWN).max()), max(trimap.shape))


def resized(trimap: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A clean trimap at another width and height. Thin scribbles survive shrinking."""
    if size[0] * size[1] >= trimap.size:
        return cv2.LUT(cv2.resize(trimap, size), label_table(UNKNOWN))
    fg, bg = (
        cv2.resize(cv2.inRange(trimap, value, value), size, interpolation=cv2.INTER_AREA) > SURVIVES
        for value in (FOREGROUND, BACKGROUND)
    )
    small = np.full(size[::-1], UNKNOWN, np.uint8)
    small[fg & ~bg], small[bg & ~fg] = FOREGROUND, BACKGROUND
    return small


def is_scribbles(trimap: np.ndarray) -> bool:
    return int(np.count_nonzero(trimap == UNKNOWN)) > SCRIBBLED * trimap.size


def completed(trimap: np.ndarray) -> np.ndarray:
    """Scribbles as they are meant: an area that only one kind of scribble surrounds is of that kind.

    In a full trimap such an area marks a hole or a wisp, so one that is mostly known comes back as it is.
    """
    if not is_scribbles(trimap):
        return trimap
    unknown = cv2.inRange(trimap, UNKNOWN, UNKNOWN)
    count, labels = cv2.connectedComponents(unknown, connectivity=4)
    fg, bg = (
        np.bincount(
            labels[cv2.dilate(cv2.inRange(trimap, value, value), None) & unknown > 0], minlength=count
        )
        > 0
        for value in (FOREGROUND, BACKGROUND)
    )
    meant = np.select([fg & ~bg, bg & ~fg], [FOREGROUND, BACKGROUND], UNKNOWN).astype(np.uint8)
    return np.where(unknown, meant[labels], trimap)


def label_table(unknown: int) -> np.ndarray:
    """A look-up table from each grey to the label of the nearest of black, the grey `unknown` and white."""
    values = np.arange(256)
    return np.select(
        [values <= unknown // 2, values > (unknown + 255) // 2], [BACKGROUND, FOREGROUND], UNKNOWN
    ).astype(np.uint8)


def fault(trimap: np.ndarray) -> str | None:
    """Why no matte can be made from a trimap, if none can."""
    low, high = cv2.minMaxLoc(trimap)[:2]
    lacks = ["foreground (white)"] * (high < FOREGROUND) + ["background (black)"] * (low == UNKNOWN)
    return f"The trimap marks no {' and no '.join(lacks)}. A stroke of it is enough." if lacks else None
