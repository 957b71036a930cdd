"""Keeps a line that the user erased or replaced from coming back when the rough is traced again.

A corridor is a polyline with a radius along it (N x 3). Traced ink that runs along inside one is left out;
ink that crosses it stays. It is never wider than half the way to the next line that runs beside it.
"""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from studio.document import Rect
from studio.document.ink import Ink, Line
from studio.document.ink.curves import SPACING, distances, packed, subdivided, unpacked
from studio.document.ink.erasing import only

PARALLEL = 0.85  # the least cosine between lines that run the same way
WIDEST = 1.5, 3.0  # a corridor's radius: this many line widths, plus this many pixels
MARGIN = 0.1  # pixels; where two lines coincide, the radius is below zero and both stay
SHORTEST_RUN = 16  # pixels; a line that is inside a corridor for less only brushes it,
MOST_OF_IT = 0.6  # unless that is this share of the line
LEFTOVER = 10  # pixels; a shorter piece beside a corridor goes too


def _with_tangents(paths: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Packed N x 5 samples, whose last columns are unit tangents (0 for a dot), and each path's size."""
    samples, sizes = packed(list(paths))
    here, last = np.arange(len(samples)), np.repeat(sizes.cumsum() - 1, sizes)
    first = last - np.repeat(sizes, sizes) + 1
    chords = samples[np.minimum(here + 1, last), :2] - samples[np.maximum(here - 1, first), :2]
    lengths = np.hypot(*chords.T)[:, None]
    return np.hstack([samples, np.where(lengths > SPACING / 2, chords / lengths.clip(1e-9), 0)]), sizes


def clearance(paths: Sequence[np.ndarray], others: Sequence[np.ndarray], limit: float) -> list[np.ndarray]:
    """For each sample of each path: how far it lies to the side of the nearest of `others` that runs the same
    way, less that one's third column. It is infinite if none is within `limit`."""
    if not (paths and others):
        return [np.full(len(path), np.inf) for path in paths]
    (own, sizes), (other, _) = _with_tangents(paths), _with_tangents(others)
    trees = [KDTree(samples[:, :2], balanced_tree=False, compact_nodes=False) for samples in (own, other)]
    pairs = trees[0].sparse_distance_matrix(trees[1], limit + SPACING, output_type="ndarray")
    sample, apart, result = pairs["i"], pairs["v"], np.full(len(own), np.inf)
    a, b = own[sample], other[pairs["j"]]
    along = np.abs(((a[:, :2] - b[:, :2]) * b[:, 3:]).sum(1))
    is_dot = ~(a[:, 3:].any(1) & b[:, 3:].any(1))
    beside = is_dot | (np.abs((a[:, 3:] * b[:, 3:]).sum(1)) > PARALLEL)
    aside = np.sqrt((apart**2 - np.minimum(along, SPACING) ** 2).clip(0)) - b[:, 2]
    np.minimum.at(result, sample[beside], aside[beside])
    return unpacked(result, sizes)


def centres(lines: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Polylines as corridors of no radius."""
    return [subdivided(np.pad(line[:, :2], ((0, 0), (0, 1)))) for line in lines]


def runs(path: np.ndarray, wanted: np.ndarray) -> list[np.ndarray]:
    """The stretches of a path whose samples are `wanted`."""
    edges = np.flatnonzero(np.diff(wanted, prepend=False, append=False)).reshape(-1, 2)
    return [path[start:stop] for start, stop in edges]


def corridors_along(paths: Sequence[np.ndarray], staying: Ink) -> list[np.ndarray]:
    """Corridors for lines (N x 3 samples each), which spare the ink that is `staying`."""
    corridors = []
    for path in map(subdivided, paths):
        widest = WIDEST[0] * float(path[:, 2].max()) + WIDEST[1]
        near = staying.take(staying.near(Rect.around_points(path[:, :2]).grown(int(2 * widest)))).lines
        [room] = clearance([path], centres([line.samples for line in near]), 2 * widest)
        corridors.append(np.column_stack([path[:, :2], np.minimum(room / 2 - MARGIN, widest)]))
    return corridors


def cleared(ink: Ink, corridors: Sequence[np.ndarray]) -> Ink:
    """Without the stretches of lines that run inside corridors."""
    if not corridors:
        return ink
    limit = max(0, *(float(path[:, 2].max()) for path in corridors))
    boxes = (Rect.around_points(path[:, :2]).grown(int(limit) + 1) for path in corridors)
    near = np.unique(np.concatenate([ink.near(box) for box in boxes])).tolist()
    lines = {index: item for index in near if isinstance(item := ink.items[index], Line)}
    paths = [subdivided(line.samples) for line in lines.values()]
    corridors = [subdivided(path) for path in corridors]
    gaps = clearance(paths, corridors, limit)
    touched = [
        (item, path, gap <= 0)
        for item, path, gap in zip(lines.items(), paths, gaps, strict=True)
        if gap.min() <= 0
    ]
    # A corridor narrows where another line passes, but the line that it is for goes on through there.
    widened = [np.column_stack([path[:, :2], np.full(len(path), path[:, 2].max())]) for path in corridors]
    changes = {}
    for ((index, line), path, inside), loose in zip(
        touched, clearance([it[1] for it in touched], widened, limit), strict=True
    ):
        along, shortest = distances(path), 0 if inside.mean() >= MOST_OF_IT else SHORTEST_RUN
        if hidden := [(run[0], run[-1]) for run in runs(along, inside) if run[-1] - run[0] >= shortest]:
            rest = np.reshape([0, *np.ravel(hidden), along[-1]], (-1, 2)).tolist()
            outside = along[loose > 0]
            kept = [(a, b) for a, b in rest if b - a > LEFTOVER and ((outside > a) & (outside < b)).any()]
            changes[index] = only(line, kept)
    return ink.replaced(changes)
