"""From the network's map of where lines probably run to unbroken centre lines, as a graph."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree
from skimage.morphology import skeletonize

UNSURE = 0.45
FAINT = 0.10  # below this there is no line, even between two sure pieces
VALLEY = 0.85  # a pixel this far below its surroundings parts two lines
SPUR = 3  # pixels
SPECK = 5
BRIDGE = 7.0
SMOOTHING = 10  # rounds


@dataclass(frozen=True)
class Graph:
    points: np.ndarray  # N x 2: x, y, about a pixel apart
    edges: np.ndarray  # M x 2: indices of points

    def degrees(self) -> np.ndarray:
        return np.bincount(self.edges.ravel(), minlength=len(self.points))

    def adjacency(self) -> sparse.csr_array:
        a, b = self.edges.T
        ones = np.ones(2 * len(a), np.float32)
        return sparse.csr_array((ones, (np.r_[a, b], np.r_[b, a])), shape=(len(self.points),) * 2)

    def only(self, kept: np.ndarray) -> "Graph":
        renumbered = np.cumsum(kept) - 1
        return Graph(self.points[kept], renumbered[self.edges[kept[self.edges].all(1)]])

    def pieces(self, members: np.ndarray) -> np.ndarray:
        """A label for each point: members that are joined share one, and the others have their own."""
        inner = Graph(self.points, self.edges[members[self.edges].all(1)])
        return connected_components(inner.adjacency(), directed=False)[1]

    def sample(self, plane: np.ndarray) -> np.ndarray:
        return _at(plane, self.points)


def _at(plane: np.ndarray, points: np.ndarray) -> np.ndarray:
    index = np.rint(points).astype(int)
    return plane[index[..., 1].clip(0, plane.shape[0] - 1), index[..., 0].clip(0, plane.shape[1] - 1)]


def centre_lines(chance: np.ndarray, darkness: np.ndarray, sure: float) -> Graph:
    """`chance` is H x W float32. A stretch less likely than `sure` is kept only if it joins two others."""
    # Where the network is unsure of a line's place, its ridge is low, wide and lumpy: smooth it there.
    around = cv2.GaussianBlur(chance, (7, 7), 1.2)
    peak = cv2.dilate(chance, np.ones((5, 5), np.uint8))
    chance = around + (chance - around) * ((peak - UNSURE) * 4).clip(0, 1)
    around = cv2.GaussianBlur(chance, (5, 5), 1.1)
    graph = _pixel_graph(skeletonize((chance > FAINT) & (chance > VALLEY * around)))
    if not len(graph.edges):
        return graph
    certainty = np.maximum(peak, 1.5 * around)
    graph = _without_loose(graph, graph.degrees() <= 2, SPUR)
    graph = _bridged(graph, darkness)
    for _ in range(2):
        graph = _without_loose(graph, (graph.sample(certainty) < sure) & (graph.degrees() <= 2))
    graph = _without_loose(graph, graph.degrees() <= 2, SPUR)
    piece = graph.pieces(np.ones(len(graph.points), bool))
    weight = np.bincount(piece, graph.sample(certainty).clip(0, 1) ** 2)
    return _smoothed(graph.only(weight[piece] > SPECK), chance)


def _pixel_graph(skeleton: np.ndarray) -> Graph:
    padded = np.pad(skeleton, 1)
    width, on = padded.shape[1], padded.ravel()
    at = np.flatnonzero(on)
    edges = []
    for step, detours in ((1, ()), (width, ()), (width + 1, (1, width)), (width - 1, (-1, width))):
        joined = on[at + step]
        for detour in detours:  # a diagonal beside a corner would close a triangle
            joined &= ~on[at + detour]
        edges.append(np.stack([np.flatnonzero(joined), np.searchsorted(at, at[joined] + step)], 1))
    return Graph(np.stack([at % width - 1, at // width - 1], 1).astype(np.float32), np.concatenate(edges))


def _without_loose(graph: Graph, members: np.ndarray, longest: float = np.inf) -> Graph:
    """Remove each run of `members` that has a free end and at most `longest` points."""
    piece = graph.pieces(members)
    loose = (np.bincount(piece, graph.degrees() < 2) > 0) & (np.bincount(piece) <= longest)
    return graph.only(~(members & loose[piece]))


def _bridged(graph: Graph, darkness: np.ndarray) -> Graph:
    """Carry each free end on to a line just ahead of it, if the rough is unbroken in between."""
    degrees = graph.degrees()
    ends = np.flatnonzero(degrees == 1)
    if not len(ends):
        return graph
    adjacency, behind = graph.adjacency(), graph.points
    for _ in range(8):
        behind = adjacency @ behind / degrees.clip(1)[:, None]
    start = graph.points[ends]
    heading = start - behind[ends]
    heading /= np.linalg.norm(heading, axis=1, keepdims=True) + 1e-6
    distance, near = cKDTree(graph.points).query(start, 24, distance_upper_bound=BRIDGE)
    near = near.clip(0, len(graph.points) - 1)
    offset = graph.points[near] - start[:, None]
    ahead = (offset * heading[:, None]).sum(2) / distance.clip(1e-6)
    way = start[:, None, None] + offset[:, :, None] * np.linspace(0, 1, 8, dtype=np.float32)[:, None]
    inked = _at(darkness, way).min(2) > np.maximum(0.4 * _at(darkness, start), 40)[:, None]
    cost = np.where(inked & (ahead > 0.1) & (distance > 0), distance * (2 - ahead), np.inf)
    found = cost.min(1) < 1.3 * BRIDGE
    links = np.stack([ends, near[np.arange(len(ends)), cost.argmin(1)]], 1)[found]
    links = np.unique(np.sort(links, axis=1), axis=0)

    # Each bridge gets points of its own, so that edges stay short.
    a, b = graph.points[links.T]
    inner = np.concatenate([a + (b - a) * share for share in (0.25, 0.5, 0.75)])
    chain = [links[:, 0], *(len(graph.points) + np.arange(len(inner)).reshape(3, -1)), links[:, 1]]
    edges = np.stack([np.concatenate(chain[:-1]), np.concatenate(chain[1:])], 1)
    return Graph(np.concatenate([graph.points, inner]), np.concatenate([graph.edges, edges]))


def _smoothed(graph: Graph, chance: np.ndarray) -> Graph:
    """Move points from pixel centres to the crest of their ridge, then even them out along the line."""
    offsets = np.mgrid[-1:2, -1:2].reshape(2, 9).T.astype(np.float32)
    weights = _at(chance, graph.points[:, None] + offsets) + 0.02
    points = graph.points + 1.25 * (weights @ offsets) / weights.sum(1, keepdims=True)
    degrees = graph.degrees()[:, None]
    adjacency, free = graph.adjacency(), (degrees > 1).astype(np.float32)
    for step in [0.5, 0.5] + [0.6, -0.55, 0.3] * SMOOTHING:  # the backward steps keep small loops their size
        points += step * free * (adjacency @ points / degrees.clip(1) - points)
    return Graph(points, graph.edges)
