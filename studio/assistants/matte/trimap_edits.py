"""Edits to a trimap. None changes the one it is given."""

import cv2
import numpy as np

from studio.assistants.matte.trimap import BACKGROUND, FOREGROUND, UNKNOWN
from studio.imaging.masks import distance_inside

WIDEST_BAND = 0.045  # of the long side: the widest band that a picked object gets


def stroked(trimap: np.ndarray, points: np.ndarray, diameter: float, value: int) -> np.ndarray:
    """With a round brush drawn along `points` (N x 2, x and y)."""
    path = np.floor(np.vstack([points, points[-1:]])).astype(np.int32)
    return cv2.polylines(trimap.copy(), [path], False, value, max(round(diameter), 1))


def filled(trimap: np.ndarray, x: float, y: float, value: int) -> np.ndarray:
    """With the evenly marked region around a pixel changed to `value`."""
    if not (0 <= y < trimap.shape[0] and 0 <= x < trimap.shape[1]):
        return trimap
    return cv2.floodFill(trimap.copy(), None, (int(x), int(y)), value)[1]


def with_object(trimap: np.ndarray, picked: np.ndarray) -> np.ndarray:
    """With the foreground of the trimap `picked` added."""
    if trimap.min() > BACKGROUND:  # nothing is cut away yet, so the object is the subject
        return np.where(trimap == FOREGROUND, trimap, picked)
    return np.maximum(trimap, picked)


def without_object(trimap: np.ndarray, picked: np.ndarray) -> np.ndarray:
    """With the foreground of the trimap `picked` taken away."""
    rest = np.where(picked == UNKNOWN, picked, ~picked)
    if trimap.max() < FOREGROUND:  # nothing is kept yet, so all else is the subject
        return np.where(trimap == BACKGROUND, trimap, rest)
    trimap = np.minimum(trimap, rest)
    # The object's own unknown band would stay behind as a faint outline.
    reach = WIDEST_BAND * max(trimap.shape) / 4
    stray = (distance_inside(picked[::4, ::4] == BACKGROUND) < reach) & (
        distance_inside(trimap[::4, ::4] != FOREGROUND) > reach
    )
    stray = cv2.resize(stray.view(np.uint8), trimap.shape[::-1], interpolation=cv2.INTER_NEAREST)
    trimap[stray.view(bool) & (trimap == UNKNOWN)] = BACKGROUND
    return trimap
