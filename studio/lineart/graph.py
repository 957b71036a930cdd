"""Thin lines as a graph of points about a pixel apart."""

from dataclasses import dataclass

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

    def degrees(self) -> np.ndarray:
        return np.bincount(self.edges.ravel(), minlength=len(self.points))

    def adjacency(self) -> sparse.csr_array:
        a, b = self.edges.T
        ones = np.ones(2 * len(a), np.float32)
        return sparse.csr_array((ones, (np.r_[a, b], np.r_[b, a])), shape=(len(self.points),) * 2)

    def only(self, kept: np.ndarray) -> "Graph":
        renumbered = np.cumsum(kept) - 1
        return Graph(self.points[kept], renumbered[self.edges[self._among(kept)]])

    def pieces(self, members: np.ndarray) -> np.ndarray:
        """A label for each point: members that are joined share one, and the others have their own."""
        inner = Graph(self.points, self.edges[self._among(members)])
        return connected_components(inner.adjacency(), directed=False)[1]

    def without_loose(self, members: np.ndarray, longest: float = np.inf) -> "Graph":
        """Without each run of `members` that has a free end, no junction and at most `longest` points."""
        degrees = self.degrees()
        members = members & (degrees <= 2)
        piece = self.pieces(members)
        loose = (np.bincount(piece, degrees < 2) > 0) & (np.bincount(piece) <= longest)
        return self.only(~(members & loose[piece]))

    def drawn(self, shape: tuple[int, ...]) -> np.ndarray:
        """uint8, with 1 at each point."""
        plane = np.zeros(shape, np.uint8)
        x, y = np.rint(self.points).astype(int).T
        plane[y, x] = 1
        return plane

    def sample(self, plane: np.ndarray) -> np.ndarray:
        return values_at(plane, self.points)

    def _among(self, members: np.ndarray) -> np.ndarray:
        return members[self.edges[:, 0]] & members[self.edges[:, 1]]


def values_at(plane: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The nearest pixel for each x, y in the last axis of `points`."""
    index = np.rint(points).astype(int)
    return plane[index[..., 1].clip(0, plane.shape[0] - 1), index[..., 0].clip(0, plane.shape[1] - 1)]
