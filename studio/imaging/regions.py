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


def aligned(region: Region, step: int, shape: tuple[int, ...], margin: int = 0) -> Region:
    """A region grown by `margin` and then to multiples of `step`, inside `shape`."""
    rows, columns = (
        slice(
            max((span.start - margin) // step * step, 0), min(-(-(span.stop + margin) // step) * step, side)
        )
        for span, side in zip(region, shape, strict=False)
    )
    return rows, columns


def scaled(region: Region, factor: float) -> Region:
    rows, columns = (
        slice(int(np.floor(span.start * factor)), int(np.ceil(span.stop * factor))) for span in region
    )
    return rows, columns


def whole(shape: tuple[int, ...]) -> Region:
    return slice(0, shape[0]), slice(0, shape[1])
