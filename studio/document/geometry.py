"""Whole-pixel rectangles, and the largest that a drawing may be."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studio.errors import InkdeskError
from studio.imaging.regions import bounding_region
from studio.runtime.tiling import Region

MAX_PIXELS = 200_000_000


def check_size(width: int, height: int) -> None:
    """Refuses an empty picture, and one over `MAX_PIXELS`."""
    if width < 1 or height < 1:
        raise InkdeskError(f"{width} x {height} pixels is no picture")
    if width * height > MAX_PIXELS:
        raise InkdeskError(f"{width} x {height} pixels is over the limit of {MAX_PIXELS // 10**6} megapixels")


class Rect(NamedTuple):
    """False when empty. `a & b` is the overlap, `a | b` the smallest rectangle around both."""

    x: int = 0
    y: int = 0
    width: int = 0
    height: int = 0

    @classmethod
    def around(cls, left: float, top: float, right: float, bottom: float) -> Rect:
        x, y = math.floor(left), math.floor(top)
        return cls(x, y, max(math.ceil(right) - x, 0), max(math.ceil(bottom) - y, 0))

    @classmethod
    def around_points(cls, points: NDArray[np.floating]) -> Rect:
        """Of an N x 2 array of x, y."""
        (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0)
        return cls.around(left, top, right, bottom)

    @classmethod
    def of_mask(cls, mask: NDArray[np.generic], x: int = 0, y: int = 0) -> Rect:
        """Around what is not zero in an H x W array whose corner is at x, y."""
        region = bounding_region(mask)
        return cls.of_region(region).moved(x, y) if region else cls()

    @classmethod
    def of_region(cls, region: Region) -> Rect:
        """The reverse of `slices`."""
        return cls.around(region[1].start, region[0].start, region[1].stop, region[0].stop)

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height

    @property
    def slices(self) -> tuple[slice, slice]:
        """Rows and columns of an array whose corner is at 0, 0."""
        return slice(self.y, self.bottom), slice(self.x, self.right)

    def within(self, outer: Rect) -> tuple[slice, slice]:
        """Rows and columns of an array that covers `outer`."""
        x, y = self.x - outer.x, self.y - outer.y
        return slice(y, y + self.height), slice(x, x + self.width)

    def moved(self, dx: int, dy: int) -> Rect:
        return Rect(self.x + dx, self.y + dy, self.width, self.height)

    def grown(self, by: int) -> Rect:
        return Rect(self.x - by, self.y - by, self.width + 2 * by, self.height + 2 * by)

    def __bool__(self) -> bool:
        return self.width > 0 and self.height > 0

    def __and__(self, other: Rect) -> Rect:
        x, y = max(self.x, other.x), max(self.y, other.y)
        width, height = min(self.right, other.right) - x, min(self.bottom, other.bottom) - y
        return Rect(x, y, width, height) if width > 0 and height > 0 else Rect()

    def __or__(self, other: Rect) -> Rect:
        if not (self and other):
            return self or other
        x, y = min(self.x, other.x), min(self.y, other.y)
        return Rect(x, y, max(self.right, other.right) - x, max(self.bottom, other.bottom) - y)
