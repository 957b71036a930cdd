"""Measuring and shaping binary masks."""

import cv2
import numpy as np


def distance_inside(mask: np.ndarray) -> np.ndarray:
    """H x W float32 distance transform: from each pixel to the nearest outside a bool or uint8 mask."""
    return cv2.distanceTransform(np.ascontiguousarray(mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)


def disc(diameter: int) -> np.ndarray:
    """A round kernel for OpenCV's morphology."""
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter, diameter))


def as_mask(condition: np.ndarray) -> np.ndarray:
    """0 or 255 for each bool."""
    return condition.view(np.uint8) * np.uint8(255)


def connected_to(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The 4-connected parts of a mask that hold a seed."""
    count, parts = cv2.connectedComponents(mask, connectivity=4)
    reached = np.zeros(count, bool)
    reached[parts[(seeds & mask) > 0]] = True
    return as_mask(reached)[parts]
