"""Trimaps: uint8 planes that mark each pixel as background, unknown or foreground."""

import cv2
import numpy as np

from studio.imaging.masks import depth_of

BACKGROUND, UNKNOWN, FOREGROUND = 0, 128, 255
SCRIBBLED = 0.7  # a trimap with more unknown than this is scribbles


def banded(front: np.ndarray, back: np.ndarray, margin: float | np.ndarray) -> np.ndarray:
    """A trimap that knows the two boolean masks only deeper inside than `margin` pixels."""
    trimap = np.full(front.shape, UNKNOWN, np.uint8)
    trimap[depth_of(front) > margin] = FOREGROUND
    trimap[depth_of(back) > margin] = BACKGROUND
    return trimap


def unknown_depth(trimap: np.ndarray) -> float:
    """About how far the loneliest unknown pixel is from a known one."""
    return min(4 * float(depth_of(trimap[::4, ::4] == UNKNOWN).max()), max(trimap.shape))


def resized(trimap: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A clean trimap at another width and height. Thin scribbles survive shrinking."""
    if size[0] * size[1] >= trimap.size:
        return cv2.LUT(cv2.resize(trimap, size), nearest_marks(UNKNOWN))
    front, back = (
        cv2.resize(cv2.inRange(trimap, value, value), size, interpolation=cv2.INTER_AREA) > 48
        for value in (FOREGROUND, BACKGROUND)
    )
    small = np.full(size[::-1], UNKNOWN, np.uint8)
    small[front & ~back], small[back & ~front] = FOREGROUND, BACKGROUND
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
    front, back = (
        np.bincount(
            labels[cv2.dilate(cv2.inRange(trimap, value, value), None) & unknown > 0], minlength=count
        )
        > 0
        for value in (FOREGROUND, BACKGROUND)
    )
    meant = np.select([front & ~back, back & ~front], [FOREGROUND, BACKGROUND], UNKNOWN).astype(np.uint8)
    return np.where(unknown, meant[labels], trimap)


def nearest_marks(unknown: int) -> np.ndarray:
    """Sends each grey to the nearest of black, `unknown` and white."""
    values = np.arange(256)
    return np.select(
        [values <= unknown // 2, values > (unknown + 255) // 2], [BACKGROUND, FOREGROUND], UNKNOWN
    ).astype(np.uint8)


def fault(trimap: np.ndarray) -> str | None:
    """Why no matte can be made from a trimap, if none can."""
    low, high = cv2.minMaxLoc(trimap)[:2]
    lacks = ["foreground (white)"] * (high < FOREGROUND) + ["background (black)"] * (low == UNKNOWN)
    return f"The trimap marks no {' and no '.join(lacks)}. A stroke of it is enough." if lacks else None
