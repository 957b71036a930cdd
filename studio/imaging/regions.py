"""Rectangular parts of a picture, as pairs of slices."""

import cv2
import numpy as np

from studio.runtime.tiling import Region


def bounding_region(mask: np.ndarray, within: Region | None = None) -> Region | None:
    """The smallest region around the non-zero pixels of a uint8 or bool `mask`, if it has any `within`."""
    rows, columns = within or (slice(0, None), slice(0, None))
    x, y, width, height = cv2.boundingRect(mask[rows, columns].view(np.uint8))
    top, left = rows.start + y, columns.start + x
    return (slice(top, top + height), slice(left, left + width)) if width else None
