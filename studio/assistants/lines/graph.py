"""Thin lines as a graph of points about a pixel apart."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components


@dataclass(frozen=True)
class Graph:
    points: np.ndarray  # N x 2: x, y
    edges: np.ndarray  # M x 2: indices of points

    @classmethod
    def of_skeleton(cls, skeleton: np.ndarray) -> "Graph":
        padded = np.pad(skeleton, 1)
        width, on = padded.shape[1], padded.ravel()
        at = np.flatnonzero(on)
        edges = []
        for step, detours in ((1, ()), (width, ()), (width + 1, (1, width)), (width - 1, (-1, width))):
            joined = on[at + step]
            for detour in detours:  # a diagonal beside a corner would close a triangle
                joined &= ~on[at + detour]
            edges.append(np.stack([np.flatnonzero(joined), np.searchsorted(at, at[joined] + step)], 1))
        return cls(np.stack([at % width - 1, at // width - 1], 1).astype(np.float32), np.concatenate(edges))

    @cached_property
    def degrees(self) -> np.ndarray:
        return np.bincount(self.edges.ravel(), minlength=len(self.points))

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        a, b = self.edges.T
        ones = np.ones(2 * len(a), np.float32)
        return sparse.csr_array((ones, (np.r_[a, b], np.r_[b, a])), shape=(len(self.points),) * 2)

    def only(self, kept: np.ndarray) -> "Graph":
        renumbered = np.cumsum(kept) - 1
        return Graph(self.points.compress(kept, 0), renumbered[self._among(kept)])

    def pieces(self, members: np.ndarray) -> np.ndarray:
        """A label for each point: members that are joined share one, and the others have their own."""
        a, b = self._among(members).T
        starts = np.r_[0, np.bincount(a, minlength=len(members)).cumsum()]
        links = sparse.csr_array((np.ones(len(a)), b[a.argsort(kind="stable")], starts), (len(members),) * 2)
        return connected_components(links, directed=False)[1]

    def blurred(self, values: np.ndarray, rounds: int) -> np.ndarray:
        """`values`, one for each point, evened out along the lines."""
        counts = self.degrees + np.float32(1)
        for _ in range(rounds):
            values = (values + self.adjacency @ values) / counts
        return values

    def highest(self, values: np.ndarray, steps: int) -> np.ndarray:
        """For each point, the highest of `values` within that many steps."""
        values, (a, b) = values.astype(np.float64), np.r_[self.edges, self.edges[:, ::-1]].T
        for _ in range(steps):
            np.maximum.at(values, a, values[b])
        return values

    def without_loose(
        self, members: np.ndarray | bool, most: float = np.inf, worth: np.ndarray | None = None
    ) -> "Graph":
        """Without each run of `members` that has a free end, no junction and a total `worth` up to `most`.

        Unless `worth` says otherwise, each point is worth 1.
        """
        plain = members & (self.degrees <= 2)
        if not (plain & (self.degrees < 2)).any():
            return self
        piece = self.pieces(plain)
        loose = (np.bincount(piece, self.degrees < 2) > 0) & (np.bincount(piece, worth) <= most)
        return self.only(~(plain & loose[piece]))

    def worth_keeping(self, worth: np.ndarray, least: float) -> "Graph":
        """Only the connected pieces whose points are worth more than `least` in all."""
        piece = self.pieces(np.ones(len(self.points), bool))
        return self.only(np.bincount(piece, worth)[piece] > least)

    def drawn(self, shape: tuple[int, ...]) -> np.ndarray:
        """uint8, with 1 at each point."""
        plane = np.zeros(shape, np.uint8)
        x, y = np.rint(self.points).astype(int).T
        plane[y, x] = 1
        return plane

    def sample(self, plane: np.ndarray) -> np.ndarray:
        return values_at(plane, self.points)

    def _among(self, members: np.ndarray) -> np.ndarray:
        return self.edges.compress(members[self.edges[:, 0]] & members[self.edges[:, 1]], 0)


def values_at(plane: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The nearest pixel for each x, y in the last axis of `points`."""
    x, y = np.moveaxis(np.rint(points).astype(np.intp), -1, 0)
    return plane.take(np.ravel_multi_index((y, x), plane.shape, mode="clip"))
