"""From the network's map of where lines probably run to unbroken centre lines."""

import cv2
import numpy as np
from scipy.spatial import cKDTree
from skimage.morphology import skeletonize

from studio.assistants.lines.blacks import DISC
from studio.assistants.lines.fairing import faired
from studio.assistants.lines.graph import Graph, values_at
from studio.assistants.lines.knots import unknotted

UNSURE = 0.1  # a ridge this low is smoothed in full
FAINT = 0.045  # below this there is no line, even between two sure pieces
VALLEY = 0.85  # a pixel this far below its surroundings parts two lines
SPUR = 3  # pixels; an unsure spur, or one in shading, may be much longer
SPECK = 5  # pixels of sure line
BRIDGE = 13  # pixels
BROADEST_LINE = 11  # pixels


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
    marks = darkness - shade
    graph = _bridged(graph.without_loose(True, SPUR), cv2.dilate(marks, DISC))
    graph = unknotted(graph, np.maximum(chance, 1.2 * around), marks, shade)
    for _ in range(2):
        graph = graph.without_loose(graph.sample(certainty) < sure + graph.sample(shade).clip(0, 70) / 255)

    def worth(graph: Graph) -> np.ndarray:
        return graph.sample(certainty).clip(0, 1) ** 2

    doubt = 1 + graph.sample(shade).clip(0, 70) / 14
    graph = graph.without_loose(True, SPUR, np.minimum(2.5 * worth(graph) / doubt, 1))
    return faired(graph.worth_keeping(worth(graph), SPECK), chance)


def _bridged(graph: Graph, darkness: np.ndarray) -> Graph:
    """Carry each free end on to a line just ahead of it, if the rough is unbroken in between."""
    degrees = graph.degrees
    ends = np.flatnonzero(degrees == 1)
    if not len(ends):
        return graph
    adjacency, behind = graph.adjacency, graph.points
    for _ in range(8):
        behind = adjacency @ behind / degrees.clip(1)[:, None]
    start = graph.points[ends]
    heading = start - behind[ends]
    heading /= np.linalg.norm(heading, axis=1, keepdims=True) + 1e-6
    distance, near = cKDTree(graph.points).query(start, 40, distance_upper_bound=BRIDGE)
    near = near.clip(0, len(graph.points) - 1)
    offset = graph.points[near] - start[:, None]
    ahead = (offset * heading[:, None]).sum(2) / distance.clip(1e-6)
    cost = np.where((ahead > 0.1) & (distance > 0), distance * (2 - ahead), np.inf)
    end, target = np.nonzero(cost < 1.15 * BRIDGE)
    way = start[end] + offset[end, target] * np.linspace(0, 1, BRIDGE, dtype=np.float32)[:, None, None]
    tones = values_at(darkness, way)
    broken = tones.min(0) <= np.maximum(0.4 * tones[0], 40)
    cost[end[broken], target[broken]] = np.inf
    found = cost.min(1) < 1.15 * BRIDGE
    links = np.stack([ends, near[np.arange(len(ends)), cost.argmin(1)]], 1)[found]

    # Drawn and thinned afresh, so that a bridge which touches or crosses a line is joined to it.
    lines = graph.drawn(darkness.shape)
    cv2.polylines(lines, graph.points[links].astype(np.int32), False, 1)
    return Graph.of_skeleton(skeletonize(lines.view(bool)))
