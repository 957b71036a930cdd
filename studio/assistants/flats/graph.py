"""Regions as a graph, with the features from which the grouper works."""

from typing import NamedTuple

import numpy as np

from studio.assistants.flats import measurements as columns
from studio.assistants.flats.measurements import GRID, Measurements, by_pair, summed

NODE_FEATURES, EDGE_FEATURES = 10, 18
LOG_AREA, LOG_DEPTH, LOG_PERIMETER = range(3)  # the first features of a node
LOGIT, PROBABILITY, UNLIKENESS, LOG_LENGTH = range(4)  # and of an edge


class Graph(NamedTuple):
    """Each border is two edges, one each way. Lengths are in panel sizes."""

    nodes: np.ndarray  # N x NODE_FEATURES
    places: np.ndarray  # N x 2
    embeddings: np.ndarray  # N x D
    ends: np.ndarray  # 2 x E: from and to
    edges: np.ndarray  # E x EDGE_FEATURES


def graph_of(measured: Measurements, node_of: np.ndarray) -> Graph:
    """With each piece in the node that `node_of` gives. The other features are scaled to lie near 0 and 1."""
    count = int(node_of.max()) + 1
    sums, depth = summed(node_of, measured.pieces, count), np.zeros(count)
    np.maximum.at(depth, node_of, measured.depths)
    area, rim = sums[:, columns.AREA], sums[:, columns.RIM]
    centres, embeddings = (sums[:, part] / area[:, None] for part in (columns.CENTRE, columns.EMBEDDED))

    ends, borders = _both_ways(node_of[measured.ends], measured.borders)
    start, end = ends
    length = borders[:, columns.LENGTH]
    along, around = borders / length[:, None], summed(start, borders, count)
    perimeter = around[:, columns.LENGTH] + rim + 1 / GRID
    grain, direction = around[:, columns.DIRECTION] / perimeter[:, None], along[:, columns.DIRECTION]

    def swept(origins: np.ndarray) -> np.ndarray:
        """The area between each border and a point: positive if it bulges away from the first node."""
        return (borders[:, columns.MOMENT] - (borders[:, columns.NORMAL] * origins).sum(1)) / 2

    bulge = np.tanh(25 * swept(along[:, columns.PLACE]) / length**2)  # things in front bulge outwards
    nodes = [
        *np.log([area, depth, perimeter]),
        np.log(area / depth**2) - 3,
        np.log(perimeter**2 / area) - 3.5,
        5 * sums[:, columns.INKED] / area - 1,
        5 * np.sqrt(rim / perimeter),
        3 * np.hypot(*grain.T) - 1.5,
        2 * np.bincount(start, bulge * length, count) / perimeter,
        np.log1p(np.bincount(start, minlength=count)) - 2,
    ]
    edges = [
        along[:, columns.LOGIT],
        along[:, columns.PROBABILITY],
        np.linalg.norm(embeddings[start] - embeddings[end], axis=1),
        np.log(length),
        *(5 * length / perimeter[ends] - 1),
        3 * along[:, columns.BARE],
        3 * along[:, columns.WEIGHT] - 1.5,
        3 * np.hypot(*direction.T) - 2,
        2.5 * (grain[start] * grain[end]).sum(1),
        2.5 * (grain[start] * direction).sum(1),
        np.log(area[end] / area[start]) / 3,
        np.log(depth[end] / depth[start]) / 1.5,
        2 * bulge,
        5 * np.hypot(*along[:, columns.NORMAL].T) - 3,
        2 * np.tanh(2 * swept(centres[start]) / area[start]),
        2 * np.tanh(-2 * swept(centres[end]) / area[end]),
        3 * along[:, columns.NORMAL][:, 1],  # above or below
    ]
    described, between = (np.stack(each, 1).astype(np.float32) for each in (nodes, edges))
    return Graph(described, centres.astype(np.float32), embeddings.astype(np.float32), ends, between)


def _both_ways(ends: np.ndarray, borders: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Without those inside a node."""
    apart = ends[0] != ends[1]
    back = borders[apart]
    back[:, columns.NORMAL.start :] *= -1
    return by_pair(np.hstack([ends[:, apart], ends[::-1, apart]]), np.vstack([borders[apart], back]))
