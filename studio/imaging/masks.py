"""Measuring and shaping binary masks."""

import cv2
import numpy as np


def distance_inside(mask: np.ndarray) -> np.ndarray:
    """H x W float32 distance transform: from each pixel to the nearest outside a bool or uint8 mask."""
    return cv2.distanceTransform(np.ascontiguousarray(mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)


def disc(diameter: int) -> np.ndarray:
    """A round kernel for OpenCV's morphology."""
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter, diameter))
