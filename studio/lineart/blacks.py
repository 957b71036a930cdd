"""Deciding which shapes are solid black."""

import cv2
import numpy as np

POSSIBLE, LIKELY = 14, 55  # chances out of 255: for a pixel of a shape, and for the shape's mean
DARK = 120
SMALLEST = 6  # pixels


def solid_blacks(chance: np.ndarray, darkness: np.ndarray) -> np.ndarray | None:
    """A soft uint8 mask, if there are any. The network wavers inside a scribble, so each gets one answer."""
    if chance.max() < 2 * LIKELY:
        return None
    chance = cv2.GaussianBlur(chance, (5, 5), 1)
    possible = ((chance > POSSIBLE) & (cv2.GaussianBlur(darkness, (5, 5), 1) > DARK)) | (chance > 200)
    count, shapes = cv2.connectedComponents(possible.view(np.uint8))
    inside = shapes[possible]
    areas = np.bincount(inside, minlength=count)
    chosen = (np.bincount(inside, chance[possible], count) > LIKELY * areas) & (areas >= SMALLEST)
    mask = np.zeros_like(chance)
    mask[possible] = chosen[inside] * np.uint8(255)
    return cv2.GaussianBlur(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)), (5, 5), 1)
