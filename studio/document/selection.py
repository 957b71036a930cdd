"""The selected part of a drawing."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from studio.document.blend import Color, painted_through
from studio.document.geometry import Rect
from studio.document.strokes import Stroke
from studio.document.tiles import Pixels, Tiles


@dataclass(frozen=True, eq=False)
class Selection:
    rect: Rect
    mask: Pixels  # covers `rect`; 255 is selected

    @classmethod
    def of_rect(cls, rect: Rect) -> Selection | None:
        """Like every way to make one, gives None if nothing is selected."""
        return cls(rect, np.broadcast_to(np.uint8(255), rect[:1:-1])) if rect else None

    @classmethod
    def of_mask(cls, mask: Pixels, x: int = 0, y: int = 0) -> Selection | None:
        used = Rect.of_mask(mask)
        return cls(used.moved(x, y), mask[used.slices].copy()) if used else None

    @classmethod
    def of_polygon(cls, points: NDArray[np.float64], limit: Rect) -> Selection | None:
        """The anti-aliased inside of N x 2 points, as far as it lies in `limit`."""
        import cv2

        rect = Rect.around_points(points) & limit
        if not rect:
            return None
        mask = np.zeros((rect.height, rect.width), np.uint8)
        fixed = np.rint((points - (rect.x + 0.5, rect.y + 0.5)) * 16).astype(np.int32)
        cv2.fillPoly(mask, [fixed], (255,), cv2.LINE_AA, shift=4)
        return cls.of_mask(mask, rect.x, rect.y)

    @property
    def is_rectangle(self) -> bool:
        return not any(self.mask.strides)

    def read(self, rect: Rect) -> Pixels:
        """The H x W mask over any rectangle."""
        out = np.zeros((rect.height, rect.width), np.uint8)
        if part := rect & self.rect:
            out[part.within(rect)] = self.mask[part.within(self.rect)]
        return out

    def contains(self, points: NDArray[np.float64]) -> NDArray[np.bool_]:
        """For each of N x 2 points, whether it is more than half selected."""
        x, y = (np.floor(points).astype(int) - self.rect[:2]).T
        inside: NDArray[np.bool_] = (x >= 0) & (x < self.rect.width)
        inside &= (y >= 0) & (y < self.rect.height)
        inside[inside] = self.mask[y[inside], x[inside]] > 127
        return inside

    def cut(self, strokes: Iterable[Stroke], inside: bool = True) -> tuple[Stroke, ...]:
        """The pieces of the strokes that lie inside the selection, or those outside it."""
        return tuple(piece for it in strokes for piece in it.pieces(self.contains(it.points) == inside))

    def painted_on(self, tiles: Tiles, color: Color | None, alpha_lock: bool = False) -> Tiles:
        """`tiles` with the selected area in one colour; no colour erases it."""

        def paint(pixels: Pixels, part: Rect) -> None:
            pixels[:] = painted_through(pixels, self.read(part), color, alpha_lock)

        return tiles.edited(self.rect, paint)

    def plus(self, other: Selection) -> Selection:
        rect = self.rect | other.rect
        return Selection(rect, np.maximum(self.read(rect), other.read(rect)))

    def minus(self, other: Selection) -> Selection | None:
        mask = np.minimum(self.mask, 255 - other.read(self.rect))
        return Selection.of_mask(mask, self.rect.x, self.rect.y)
