"""Rectangular parts of a picture, as pairs of slices."""

import numpy as np

from studio.runtime.tiling import Region


def bounding_region(mask: np.ndarray, within: Region | None = None) -> Region | None:
    """The smallest region around the non-zero pixels of `mask`, if it has any `within`."""
    rows, columns = within or (slice(0, None), slice(0, None))
    part = mask[rows, columns]
    down = np.flatnonzero(part.any(axis=1)).tolist()
    if not down:
        return None
    across = np.flatnonzero(part[down[0] : down[-1] + 1].any(axis=0)).tolist()
    top, left = rows.start, columns.start
    return slice(top + down[0], top + down[-1] + 1), slice(left + across[0], left + across[-1] + 1)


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
