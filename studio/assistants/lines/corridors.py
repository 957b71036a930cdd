"""Keeps a line that the user erased or replaced from coming back when the rough is traced again.

A corridor is a polyline with a radius along it (N x 3). Traced ink that runs along inside one is left out;
ink that crosses it stays. It is never wider than half the way to the next line that runs beside it.
"""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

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

# For each traced line: a hash of the corridors near it, and what they left of it. Most drafts change neither.
_known: WeakKeyDictionary[Line, tuple[int, list[Line] | None]] = WeakKeyDictionary()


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
    around: dict[int, list[np.ndarray]] = {}
    for path in corridors:
        box = Rect.around_points(path[:, :2]).grown(int(path[:, 2].max()) + 2)
        for index in ink.near(box).tolist():
            around.setdefault(index, []).append(path)
    changes = {}
    for index, near in around.items():
        if isinstance(line := ink.items[index], Line):
            key = hash(tuple(path.tobytes() for path in near))
            known = _known.get(line)
            if not known or known[0] != key:
                known = _known[line] = key, _outside(line, [subdivided(path) for path in near])
            if known[1] is not None:
                changes[index] = known[1]
    return ink.replaced(changes)


def _outside(line: Line, corridors: list[np.ndarray]) -> list[Line] | None:
    """What is left of a line, or None if all of it is."""
    path, limit = subdivided(line.samples), max(0, *(float(it[:, 2].max()) for it in corridors))
    inside, along = clearance([path], corridors, limit)[0] <= 0, distances(path)
    shortest = 0 if inside.mean() >= MOST_OF_IT else SHORTEST_RUN
    if not (hidden := [(run[0], run[-1]) for run in runs(along, inside) if run[-1] - run[0] >= shortest]):
        return None
    # A corridor narrows where another line passes, but the line that it is for goes on through there.
    widened = [np.column_stack([it[:, :2], np.full(len(it), it[:, 2].max())]) for it in corridors]
    outside = along[clearance([path], widened, limit)[0] > 0]
    rest = np.reshape([0, *np.ravel(hidden), along[-1]], (-1, 2)).tolist()
    return only(line, [(a, b) for a, b in rest if b - a > LEFTOVER and ((outside > a) & (outside < b)).any()])
