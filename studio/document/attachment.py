"""An assistant's own data on a layer. The document only moves, saves and deletes it with that layer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from studio.document.strokes import Stroke
from studio.document.warp import Matrix


@dataclass(frozen=True, eq=False)
class Attachment:
    values: Mapping[str, Any] = field(default_factory=dict)  # as JSON holds them: lists, not tuples
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)  # made read-only, not copied
    strokes: tuple[Stroke, ...] = ()  # in canvas pixels; they move with the layer's pixels
    # From canvas positions when it was attached to those now: all transforms of the whole layer since.
    matrix: Matrix = field(default_factory=lambda: np.eye(2, 3))

    def __post_init__(self) -> None:
        for array in self.arrays.values():
            array.flags.writeable = False

    def transformed(self, matrix: Matrix) -> Attachment:
        """After its whole layer has gone through a 2 x 3 affine matrix."""
        strokes = tuple(stroke.transformed(matrix) for stroke in self.strokes)
        return replace(self, strokes=strokes, matrix=matrix @ np.vstack([self.matrix, (0, 0, 1)]))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Attachment):
            return NotImplemented
        if (self.values, self.strokes, set(self.arrays)) != (other.values, other.strokes, set(other.arrays)):
            return False
        pairs = [(self.matrix, other.matrix), *((a, other.arrays[name]) for name, a in self.arrays.items())]
        return all(a is b or (a.dtype == b.dtype and np.array_equal(a, b)) for a, b in pairs)
