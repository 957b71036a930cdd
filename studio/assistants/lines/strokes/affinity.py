"""How likely two strokes are to mean one line: their geometry and surroundings, and a small perceptron."""

from functools import cache
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file
from scipy.spatial import cKDTree

from studio.assistants.lines.strokes.paths import SPACING
from studio.assistants.tracer.skeleton import xy
from studio.document.ink.curves import packed
from studio.imaging.chains import Chains
from studio.runtime.weights import shipped

STEP = 2 * SPACING  # units between the points that are compared
REACH = 20.0  # units; strokes further apart than this are never compared
NEAR = 4.0  # units within which strokes touch
PARALLEL = 0.4  # the sine of the angle within which strokes run side by side
BATCH = 4000  # points at a time


class Pairs(NamedTuple):
    """Strokes that come near each other."""

    later: np.ndarray  # P indices
    earlier: np.ndarray
    weights: np.ndarray  # P: grows with the length over which they run side by side
    features: np.ndarray  # P x F


def find_pairs(paths: list[np.ndarray], first: int = 0) -> Pairs:
    """Each path from `first` on, with those before it. A path is complex points, as in `PenPath`."""
    points, sizes = packed([path[::2] for path in paths])
    strokes = Chains(points, sizes, np.zeros(len(sizes), bool))
    tree, heading = cKDTree(xy(strokes.points)), strokes.heading(1)
    found = []
    for start in range(strokes.first[first], len(strokes.points), BATCH):
        part = cKDTree(xy(strokes.points[start : start + BATCH]))
        near = part.sparse_distance_matrix(tree, REACH, output_type="ndarray")
        near = near[strokes.owner[near["j"]] < strokes.owner[near["i"] + start]]
        # For each point, only the nearest point of each other stroke.
        key = near["i"] * len(strokes.sizes) + strokes.owner[near["j"]]
        order = np.argsort(key * (REACH + 1) + near["v"])
        near = near[order[np.diff(key[order], prepend=-1) > 0]]
        found.append(np.stack([near["i"] + start, near["j"]]))
    here, there = np.concatenate(found, 1)
    key = strokes.owner[here] * len(strokes.sizes) + strokes.owner[there]
    order = np.argsort(key, kind="stable")
    here, there = here[order], there[order]
    starts = np.flatnonzero(np.diff(key[order], prepend=-1))
    later, earlier = strokes.owner[here[starts]], strokes.owner[there[starts]]

    offset = (strokes.points[here] - strokes.points[there]) * heading[there].conj()
    abreast = np.abs(offset.real) < 0.7 * STEP  # else it lies beyond the other stroke's end
    aside, distance = np.abs(offset.imag), np.abs(offset - offset.real * abreast)
    angle = np.abs((heading[here] * heading[there].conj()).imag)
    across = ((strokes.points[there] - strokes.points[here]) * heading[here].conj()).imag

    def mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values * weights, starts) / np.add.reduceat(weights, starts)

    beside, closest = abreast + 1e-3, np.exp(-distance / 1.5)
    count = np.add.reduceat(beside, starts)
    gap = mean(aside, beside)
    shorter, longer = np.sort([strokes.sizes[later], strokes.sizes[earlier]], 0)
    to_end = np.sort([strokes.margin[here], strokes.margin[there]], 0)
    lengths = [
        gap,
        mean(aside**2, beside) ** 0.5,
        np.abs(mean(offset.imag, beside)),  # far under the gap if they cross
        np.minimum.reduceat(distance, starts),
        np.maximum.reduceat(aside * abreast, starts),
        mean(aside, closest),
        mean(to_end[0], closest),
        mean(to_end[1], closest),
        count,
        np.add.reduceat(1.0 * (distance < NEAR), starts),
        shorter,
        longer,
        30 * mean(angle, beside),
        30 * mean(angle, closest),
        30 * np.maximum.reduceat(angle * abreast, starts),
        *(mean(each, beside) for each in _surroundings(here, across, abreast & (angle < PARALLEL))),
    ]
    features = np.column_stack([*np.log1p(lengths), 3 * np.minimum(count / shorter, 1)])
    return Pairs(later, earlier, (count + 1) ** 0.5, features.astype(np.float32))


def _surroundings(point: np.ndarray, across: np.ndarray, is_parallel: np.ndarray) -> np.ndarray:
    """4 x N, for N strokes that each lie `across` from a `point`, to its left or right.

    Of the parallel ones: how many lie nearer, the widest gap on the way, the gap beyond, and their number.
    """
    result, at = np.zeros((4, len(point))), np.flatnonzero(is_parallel)
    at = at[np.lexsort((np.abs(across[at]), across[at] > 0, point[at]))]
    away, is_first = np.abs(across[at]), np.diff(2 * point[at] + (across[at] > 0), prepend=-1) > 0
    side, gap = np.cumsum(is_first) - 1, np.where(is_first, away, np.diff(away, prepend=0))
    result[:, at] = (
        np.arange(len(at)) - np.flatnonzero(is_first)[side],
        np.maximum.accumulate(gap + 2 * REACH * side) - 2 * REACH * side,  # which starts anew on each side
        np.where(np.roll(is_first, -1), REACH, np.roll(gap, -1)),
        np.bincount(point[at])[point[at]],
    )
    return result


@cache
def _weights() -> dict[str, np.ndarray]:
    return load_file(shipped("lines-strokes"))


def same_line_logits(features: np.ndarray) -> np.ndarray:
    """P logits for P x F features."""
    weights = _weights()
    hidden = np.maximum(np.einsum("pf,hf->ph", features, weights["0.weight"]) + weights["0.bias"], 0)
    return np.einsum("ph,h->p", hidden, weights["2.weight"][0]) + weights["2.bias"]
