"""Spreads the labels of the paper in under the lines."""

import cv2
import numpy as np

FLOOD_LEVELS = (56, 88, 120, 152, 184, 216)  # of ink
FLOOD_STEPS = 48  # pixels that one level may travel


def spread_under(labels: np.ndarray, ink: np.ndarray) -> np.ndarray:
    """Replaces each 0 in H x W int32 `labels`, and gives each pixel's depth in solid ink.

    Soft ink is flooded from light to dark, as by a watershed, so that a colour runs up the grey crease of a
    hair tip. Solid ink takes the nearest label.
    """
    _flood(labels, ink)
    solid = (labels == 0).view(np.uint8)
    # Only the pixels at the ink's edge are sources, which keeps their table small.
    shore = cv2.dilate(solid, None) > solid
    depth, nearest = cv2.distanceTransformWithLabels(
        (~shore).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5, labelType=cv2.DIST_LABEL_PIXEL
    )
    covered = solid.view(bool)
    labels[covered] = labels[shore][nearest[covered] - 1]
    depth *= solid
    return depth


def _flood(labels: np.ndarray, ink: np.ndarray) -> None:
    height, width = labels.shape
    owners, levels = labels.ravel(), ink.ravel()

    def neighbours(at: np.ndarray) -> np.ndarray:
        """4 x N flat indices. At the picture's edge a pixel is its own neighbour."""
        column = at % width
        above, below = at - width * (at >= width), at + width * (at < (height - 1) * width)
        return np.stack([at - (column > 0), at + (column < width - 1), above, below])

    waiting = np.flatnonzero((owners == 0) & (levels <= FLOOD_LEVELS[-1]))
    for level in FLOOD_LEVELS:
        waiting = waiting[owners[waiting] == 0]
        front = waiting[levels[waiting] <= level]
        for _ in range(FLOOD_STEPS):
            around = neighbours(front)
            beside = owners[around]
            lightest = np.where(beside > 0, levels[around], np.uint8(255)).argmin(axis=0)
            owners[front] = taken = beside[lightest, np.arange(len(front))]
            around = around[:, taken > 0].ravel()
            front = np.sort(around[(owners[around] == 0) & (levels[around] <= level)])
            front = front[np.diff(front, prepend=-1) > 0]  # several times quicker than np.unique
            if not len(front):
                break
