"""Inking centre lines: anti-aliased, at any size and width."""

import cv2
import numpy as np
from scipy.sparse.csgraph import dijkstra

from studio.assistants.lines.graph import Graph, values_at

CHUNK = 200_000  # pixel visits at a time, to stay in the processor's cache
TAPER = 9  # steps


def draw(ink: np.ndarray, graph: Graph, widths: np.ndarray) -> None:
    """Draw each edge into H x W uint8 `ink` as a round-ended stroke. `widths` has one value a point."""
    if not len(graph.edges):
        return
    starts, stops = graph.points[graph.edges.T].astype(np.float32)
    radii = widths[graph.edges].mean(1, dtype=np.float32) / 2 + 0.5
    corners = np.ceil(np.minimum(starts, stops) - radii[:, None])
    sides = (np.maximum(starts, stops) + radii[:, None] - corners).max(1).astype(int) + 1
    height, width = ink.shape
    for side in np.unique(sides):
        alike, steps = np.flatnonzero(sides == side), np.arange(side, dtype=np.float32)
        for chosen in np.array_split(alike, len(alike) * side**2 // CHUNK + 1):
            # Edges run along the last axis, which keeps numpy's inner loops long.
            x, y = corners[chosen, 0] + steps[None, :, None], corners[chosen, 1] + steps[:, None, None]
            dx, dy = x - starts[chosen, 0], y - starts[chosen, 1]
            ux, uy = np.ascontiguousarray((stops - starts)[chosen].T)
            along = ((dx * ux + dy * uy) / (ux * ux + uy * uy + 1e-6)).clip(0, 1)
            cover = radii[chosen] - np.sqrt((dx - along * ux) ** 2 + (dy - along * uy) ** 2)
            hit = (cover > 0) & ((x >= 0) & (x < width)) & ((y >= 0) & (y < height))
            index = (y.astype(np.int32) * width + x.astype(np.int32))[hit]
            np.maximum.at(ink.reshape(-1), index, (cover[hit].clip(0, 1) * 255 + 0.5).astype(np.uint8))


def rough_weight(graph: Graph, darkness: np.ndarray) -> np.ndarray:
    """For each point, the width of a black line that holds as much pigment as the rough does there."""
    neighbour = np.arange(len(graph.points))
    neighbour[graph.edges[:, 1]], neighbour[graph.edges[:, 0]] = graph.edges.T
    along = graph.points[neighbour] - graph.points
    across = (along[:, ::-1] * (1, -1) / (np.hypot(*along.T)[:, None] + 1e-6)).astype(np.float32)
    steps = np.arange(7, dtype=np.float32)[:, None, None, None] * np.array([[[-1]], [[1]]], np.float32)
    # Outwards on both sides, up to the first gap, and less the shading that lies beyond.
    falling = np.minimum.accumulate(
        values_at(darkness, graph.points.astype(np.float32) + steps * across)
    ).astype(np.float32)
    shade = np.minimum(falling[-1], falling[0] / 2) * (falling[-1] < 200)
    weight = (falling - shade).sum((0, 1)) - (falling[0] - shade).mean(0)
    return graph.blurred(weight, 22) / 255


def touch(graph: Graph, chance: np.ndarray) -> np.ndarray:
    """For each point, its share of the full width: faint lines are finer. `chance` is uint8.

    A bundle of strokes makes a low but wide ridge, and is no faint line, so the whole ridge counts.
    """
    mass = graph.sample(cv2.GaussianBlur(chance, (9, 9), 1.6))
    return graph.blurred(np.interp(mass, (35, 100), (0.5, 1)), 14)


def taper(graph: Graph, shape: tuple[int, ...]) -> np.ndarray:
    """For each point, its share of the width as the pen lifts. A line that leaves the picture goes on."""
    inside = ((graph.points > 3) & (graph.points < np.subtract(shape[::-1], 4))).all(1)
    ends = np.flatnonzero((graph.degrees == 1) & inside)
    steps = dijkstra(graph.adjacency, indices=ends, min_only=True, limit=TAPER).clip(0, TAPER)
    return 0.45 + 0.55 * steps / graph.highest(steps, TAPER).clip(1)  # a short dash still reaches full width
