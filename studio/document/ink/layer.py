"""The layer that holds curves."""

from __future__ import annotations

import sys
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from studio.document.ink.cache import redrawn_tiles
from studio.document.ink.model import Ink
from studio.document.layers import Layer
from studio.document.selection import Selection
from studio.document.stroke_order import not_erased
from studio.document.strokes import Stroke
from studio.document.tiles import Tiles
from studio.document.warp import Matrix


@dataclass(frozen=True)
class InkLayer(Layer):
    """Lines and shapes. `replace(layer, ink=...)` draws what changed, so `tiles` always show `ink`."""

    ink: Ink = field(default_factory=Ink)
    strokes: tuple[Stroke, ...] = ()  # of the brushes, for replay; cut where their ink has gone
    drawn: tuple[Ink, Tiles] = field(default=(Ink(), Tiles()), compare=False, repr=False)

    def __post_init__(self) -> None:
        ink, tiles = self.drawn
        if ink is not self.ink:
            object.__setattr__(self, "drawn", (self.ink, redrawn_tiles(tiles, ink, self.ink)))
            if self.strokes:
                object.__setattr__(self, "strokes", tuple(not_erased(self.strokes, tiles, self.tiles)))

    @property
    def tiles(self) -> Tiles:  # type: ignore[override]
        return self.drawn[1]

    def warped(self, matrix: Matrix) -> Self:
        ink, drawn = self.ink.transformed(matrix), (Ink(), Tiles())
        if np.array_equal(matrix, np.column_stack([np.eye(2), matrix[:, 2].round()])):
            drawn = ink, self.tiles.moved(*matrix[:, 2].astype(int).tolist())
        return replace(
            self, ink=ink, drawn=drawn, strokes=tuple(it.transformed(matrix) for it in self.strokes)
        )

    def cut(self, selection: Selection, inside: bool) -> Self:
        from studio.document.ink.areas import cut, selected_area  # Shapely and OpenCV are slow to load

        ink = cut(self.ink, selected_area(selection), inside)
        drawn = (Ink(), Tiles()) if inside else self.drawn
        return replace(self, ink=ink, drawn=drawn, strokes=selection.cut(self.strokes, inside))

    def joined(self, top: Self) -> Self:
        strokes = sorted(self.strokes + top.strokes, key=lambda stroke: stroke.start)
        return replace(self, ink=self.ink + top.ink, strokes=tuple(strokes))

    def unshared_bytes(self, other: Self | None) -> int:
        other = other or type(self)("")
        if other.ink is self.ink:
            return 0
        own = self.ink.take(self.ink.missing_from(other.ink))
        lists = sys.getsizeof(self.ink.items) * 2 + self.ink.boxes.nbytes
        samples = sum(path.nbytes for item in own.items for path in item.paths)
        return lists + samples + self.tiles.unshared_bytes(other.tiles)
