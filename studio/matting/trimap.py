"""Trimaps: uint8 planes that mark each pixel as background, unknown or foreground."""

import cv2
import numpy as np

from studio.errors import InkdeskError

BACKGROUND, UNKNOWN, FOREGROUND = 0, 128, 255
SCRIBBLED = 0.7  # a trimap with more unknown than this is scribbles
SHAPE_TOLERANCE = 0.02
DARK, LIGHT = 40, 215  # the grey that stands for unknown usually lies between these
MARGIN = 16  # and never this close to black or white


def banded(front: np.ndarray, back: np.ndarray, margin: float | np.ndarray) -> np.ndarray:
    """A trimap that knows the two boolean masks only deeper inside than `margin` pixels."""
    trimap = np.full(front.shape, UNKNOWN, np.uint8)
    trimap[depth(front) > margin] = FOREGROUND
    trimap[depth(back) > margin] = BACKGROUND
    return trimap


def depth(mask: np.ndarray) -> np.ndarray:
    """Each pixel's distance to the nearest one outside a boolean mask."""
    return cv2.distanceTransform(np.ascontiguousarray(mask).view(np.uint8), cv2.DIST_L2, 5)


def unknown_depth(trimap: np.ndarray) -> float:
    """About how far the loneliest unknown pixel is from a known one."""
    return min(4 * float(depth(trimap[::4, ::4] == UNKNOWN).max()), max(trimap.shape))


def resized(trimap: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A clean trimap at another width and height. Thin scribbles survive shrinking."""
    if size[0] * size[1] >= trimap.size:
        return cv2.LUT(cv2.resize(trimap, size), _table(UNKNOWN))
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


def read_trimap(pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A clean trimap for a photo of `shape`, from uint8 pixels as a paint program saved them.

    Any grey may stand for unknown, and so does transparency. Edges may be soft or compressed, and the
    size may differ if the proportions agree.
    """
    height, width = shape[:2]
    rows, columns = pixels.shape[:2]
    if abs(columns * height / (rows * width) - 1) > SHAPE_TOLERANCE + 1 / min(rows, columns):
        raise InkdeskError(
            f"The trimap is {columns} × {rows}, which is not the shape of the photo, {width} × {height}."
        )
    grey = _grey(pixels)
    if (rows, columns) != (height, width):
        grey = cv2.resize(
            grey, (width, height), interpolation=cv2.INTER_LINEAR if rows < height else cv2.INTER_AREA
        )
    counts = cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel()
    return cv2.LUT(grey, _table(_unknown_level(counts)))


def _unknown_level(counts: np.ndarray) -> int:
    """The grey that stands for unknown, from a trimap's histogram."""
    middle = counts[DARK:LIGHT]
    # A soft two-colour mask has every grey a little, and none much.
    if middle.max() > 4 * middle.mean():
        return DARK + int(middle.argmax())
    # Near black or white, as blue and yellow are, it must stand out and have both of those beside it.
    level = MARGIN + int(counts[MARGIN:-MARGIN].argmax())
    stands_out = counts[level] > 4 * counts[[level - MARGIN // 2, level + MARGIN // 2]].max()
    rarest = np.bincount(_table(level), counts, 256)[[BACKGROUND, UNKNOWN, FOREGROUND]].min()
    return level if stands_out and rarest > 0.005 * counts.sum() else UNKNOWN


def _table(unknown: int) -> np.ndarray:
    """Sends each grey to the nearest of black, `unknown` and white."""
    values = np.arange(256)
    return np.select(
        [values <= unknown // 2, values > (unknown + 255) // 2], [BACKGROUND, FOREGROUND], UNKNOWN
    ).astype(np.uint8)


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


def fault(trimap: np.ndarray) -> str | None:
    """Why no matte can be made from a trimap, if none can."""
    low, high = cv2.minMaxLoc(trimap)[:2]
    lacks = ["foreground (white)"] * (high < FOREGROUND) + ["background (black)"] * (low == UNKNOWN)
    return f"The trimap marks no {' and no '.join(lacks)}. A stroke of it is enough." if lacks else None
