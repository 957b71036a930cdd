"""The record of what the pen did."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from studio.document.geometry import Rect

# Columns of `Stroke.samples`: canvas pixels, 0 to 1, degrees, and seconds on the drawing's clock.
X, Y, PRESSURE, TILT_X, TILT_Y, TIME = range(6)
AIRBRUSH_HARDNESS = 0.5  # under this, pressure sets only how much a brush covers


def arc_lengths(points: NDArray[np.floating]) -> NDArray[np.float64]:
    """How far along a path of N x 2 points each of them lies."""
    return np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum())


@dataclass(frozen=True, slots=True)
class Brush:
    kind: str = "pencil"  # or "ink" or "eraser"; an assistant's marks have kinds of their own
    size: float = 5.0  # diameter in pixels at full pressure
    color: tuple[int, int, int] = (40, 40, 46)
    opacity: float = 1.0
    hardness: float = 1.0  # 0 fades from the centre, like an airbrush


@dataclass(frozen=True, eq=False)
class Stroke:
    brush: Brush
    samples: NDArray[np.float64]  # N x 6, read-only

    def __post_init__(self) -> None:
        samples = np.array(np.reshape(self.samples, (-1, 6)), np.float64)
        samples.flags.writeable = False
        object.__setattr__(self, "samples", samples)

    @property
    def points(self) -> NDArray[np.float64]:
        """N x 2: x, y."""
        return self.samples[:, :2]

    @cached_property
    def bounds(self) -> Rect:
        """Around its points, without the brush's width."""
        return Rect.around_points(self.points).grown(1)

    @property
    def start(self) -> float:
        return float(self.samples[0, TIME])

    @property
    def end(self) -> float:
        return float(self.samples[-1, TIME])

    def pieces(self, keep: NDArray[np.bool_]) -> list[Stroke]:
        """The runs of samples for which `keep` is true."""
        if keep.all():
            return [self]
        edges = np.flatnonzero(np.diff(keep, prepend=False, append=False)).reshape(-1, 2)
        return [Stroke(self.brush, self.samples[first:last]) for first, last in edges]

    def transformed(self, matrix: NDArray[np.float64]) -> Stroke:
        """Through a 2 x 3 affine matrix."""
        samples = self.samples.copy()
        samples[:, :2] = self.points @ matrix[:, :2].T + matrix[:, 2]
        (a, b, _), (c, d, _) = matrix.tolist()
        size = self.brush.size * abs(a * d - b * c) ** 0.5
        return Stroke(replace(self.brush, size=size), samples)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Stroke):
            return NotImplemented
        return self.brush == other.brush and np.array_equal(self.samples, other.samples)
