"""From the network's map of where lines probably run to unbroken centre lines."""

import cv2
import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree
from skimage.morphology import skeletonize

from studio.lineart.graph import Graph, values_at
from studio.lineart.knots import unknotted

UNSURE = 0.3  # a ridge this low is smoothed in full
FAINT = 0.045  # below this there is no line, even between two sure pieces
VALLEY = 0.85  # a pixel this far below its surroundings parts two lines
SPUR = 3  # pixels
SPECK = 5  # pixels of sure line
BRIDGE = 11  # pixels
BROADEST_LINE = 11  # pixels
SMOOTHING = 10  # rounds


def centre_lines(chance: np.ndarray, darkness: np.ndarray, sure: float) -> Graph:
    """`chance` is H x W float32. A stretch less likely than `sure` is kept only if it joins two others."""
    # Where the network is unsure of a line's place, its ridge is low, wide and lumpy: smooth it there.
    around = cv2.GaussianBlur(chance, (7, 7), 1.2)
    peak = cv2.dilate(chance, np.ones((5, 5), np.uint8))
    chance = around + (chance - around) * ((peak - UNSURE) * 4).clip(0, 1)
    around = cv2.GaussianBlur(chance, (5, 5), 1.1)
    graph = Graph.of_skeleton(skeletonize((chance > FAINT) & (chance > VALLEY * around)))
    if not len(graph.edges):
        return graph
    crest = cv2.dilate(chance, np.ones((3, 3), np.uint8))
    certainty = np.maximum(crest, 1.5 * around)
    # Shading is full of things that look a little like lines, so there a line needs more proof.
    shade = cv2.morphologyEx(darkness, cv2.MORPH_OPEN, np.ones((BROADEST_LINE,) * 2, np.uint8))
    graph = _bridged(
        _without_spurs(graph),
        cv2.dilate(darkness - shade, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))),
    )
    graph = unknotted(graph, np.maximum(chance, 1.2 * around), shade)
    for _ in range(2):
        graph = graph.without_loose(graph.sample(certainty) < sure + graph.sample(shade).clip(0, 70) / 255)
    graph = _without_spurs(graph)
    piece = graph.pieces(np.ones(len(graph.points), bool))
    weight = np.bincount(piece, graph.sample(certainty).clip(0, 1) ** 2)
    return _smoothed(graph.only(weight[piece] > SPECK), chance)


def _without_spurs(graph: Graph) -> Graph:
    return graph.without_loose(np.ones(len(graph.points), bool), SPUR)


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
    distance, near = cKDTree(graph.points).query(start, 40, distance_upper_bound=BRIDGE)
    near = near.clip(0, len(graph.points) - 1)
    offset = graph.points[near] - start[:, None]
    ahead = (offset * heading[:, None]).sum(2) / distance.clip(1e-6)
    way = start[:, None, None] + offset[:, :, None] * np.linspace(0, 1, BRIDGE, dtype=np.float32)[:, None]
    inked = values_at(darkness, way).min(2) > np.maximum(0.4 * values_at(darkness, start), 40)[:, None]
    cost = np.where(inked & (ahead > 0.1) & (distance > 0), distance * (2 - ahead), np.inf)
    found = cost.min(1) < 1.15 * BRIDGE
    links = np.stack([ends, near[np.arange(len(ends)), cost.argmin(1)]], 1)[found]

    # Drawn and thinned afresh, so that a bridge which touches or crosses a line is joined to it.
    lines = graph.drawn(darkness.shape)
    cv2.polylines(lines, graph.points[links].astype(np.int32), False, 1)
    return Graph.of_skeleton(skeletonize(lines.view(bool)))


def _smoothed(graph: Graph, chance: np.ndarray) -> Graph:
    """Move points from pixel centres to the crest of their ridge, then even them out along the line."""
    offsets = np.mgrid[-1:2, -1:2].reshape(2, 9).T.astype(np.float32)
    weights = values_at(chance, graph.points[:, None] + offsets) + 0.02
    points = graph.points + 1.25 * (weights @ offsets) / weights.sum(1, keepdims=True)
    degrees, adjacency = graph.degrees().astype(np.float32), graph.adjacency()
    mean = (sparse.diags_array(1 / degrees.clip(1)) @ adjacency).tocsr()
    free = np.repeat(degrees[:, None] > 1, 2, 1).astype(np.float32)
    doubt = mean @ (mean @ (1.6 * (0.7 - weights.max(1))).clip(0, 0.6))[:, None]
    # An unsure line wanders, and is pulled taut. The backward steps keep small, sure loops their size.
    rounds = [0.6 * free, -0.55 * free, (0.3 + doubt) * free, doubt * free, doubt * free]
    for step in [0.5 * free] * 2 + rounds * SMOOTHING:
        points += step * (mean @ points - points)
    return Graph(points, graph.edges)
