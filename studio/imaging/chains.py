"""Many polylines in one array, so that no step needs a Python loop over them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Chains:
    points: np.ndarray  # complex, one chain after another
    sizes: np.ndarray  # points in each chain, at least 1
    closed: np.ndarray  # a closed chain does not repeat its first point

    @cached_property
    def first(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def last(self) -> np.ndarray:
        return self.first + self.sizes - 1

    @cached_property
    def owner(self) -> np.ndarray:
        """For each point, its chain."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def position(self) -> np.ndarray:
        """For each point, its index within its chain."""
        return np.arange(len(self.points)) - self.first[self.owner]

    @cached_property
    def margin(self) -> np.ndarray:
        """For each point, the steps to the nearer end of its chain."""
        return np.minimum(self.position, self.sizes[self.owner] - 1 - self.position)

    def ahead(self, steps: int | np.ndarray) -> np.ndarray:
        """For each point, the index of the one `steps` on: round a closed chain, or up to an open end."""
        wanted = np.arange(len(self.points)) + steps
        outside = np.flatnonzero(self.margin < np.abs(steps))
        wanted[outside] = self.beside(outside, np.broadcast_to(steps, wanted.shape)[outside])
        return wanted

    def beside(self, at: np.ndarray, steps: int | np.ndarray) -> np.ndarray:
        """`ahead` for the points `at` alone."""
        owner = self.owner[at]
        wanted, size = self.position[at] + steps, self.sizes[owner]
        return self.first[owner] + np.where(self.closed[owner], wanted % size, wanted.clip(0, size - 1))

    def heading(self, steps: int) -> np.ndarray:
        return unit(self.points[self.ahead(steps)] - self.points[self.ahead(-steps)])

    def quantile(self, values: np.ndarray, share: float) -> np.ndarray:
        """For each chain, the value that this share of its points lie under."""
        order = np.argsort(self.owner * (np.ptp(values) + 1.0) + values)
        return values[order[self.first + ((self.sizes - 1) * share).astype(int)]]

    def opened(self, starts: np.ndarray | int = 0) -> tuple["Chains", np.ndarray]:
        """With each closed chain cut at its position `starts`, which is then also its last point.

        Also gives the index that each point had.
        """
        sizes = self.sizes + self.closed
        owner, position = ragged(sizes)
        source = self.first[owner] + (position + (starts * self.closed)[owner]) % self.sizes[owner]
        return Chains(self.points[source], sizes, np.zeros_like(self.closed)), source

    def resampled(self, values: np.ndarray) -> tuple["Chains", np.ndarray]:
        """Points about a pixel apart, and `values` at those points."""
        line, source = self.opened()
        along = np.cumsum(np.abs(np.diff(line.points, prepend=0)) + 1e-6)
        lengths = along[line.last] - along[line.first]
        steps = np.maximum(np.rint(lengths).astype(int), np.where(self.closed, 4, 1))
        sizes = steps + ~self.closed
        owner, position = ragged(sizes)
        wanted = along[line.first][owner] + position * (lengths / steps)[owner]
        points = np.interp(wanted, along, line.points)
        return Chains(points, sizes, self.closed), np.interp(wanted, along, values[source])


def ragged(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For runs of these sizes laid end to end: each item's run, and its index within the run."""
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(len(owner)) - (np.cumsum(sizes) - sizes)[owner]


def as_complex(points: np.ndarray) -> np.ndarray:
    """Of N x 2 points. A matrix product would wake BLAS's threads, which then spin on torch's cores."""
    return np.ascontiguousarray(points, np.float64).view(np.complex128)[:, 0]


def unit(vectors: np.ndarray) -> np.ndarray:
    return np.where(vectors == 0, 1, vectors / (np.abs(vectors) + 1e-12))


def turn(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The angle between two directions, in degrees."""
    return np.abs(np.angle(a * b.conj(), deg=True))


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a.real * b.real + a.imag * b.imag


def cover_at(ink: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Ink from 0 to 1 at any points, interpolated. There is none beyond the picture."""
    from scipy import ndimage  # slow to load, and the window starts without it

    where = np.empty((2, *points.shape), np.float32)
    np.subtract(points.imag, 0.5, out=where[0])
    np.subtract(points.real, 0.5, out=where[1])
    return ndimage.map_coordinates(ink, where, np.float32, order=1, mode="grid-constant") / 255
