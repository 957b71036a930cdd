"""One curve through a group of strokes, as a principal curve: project, average, smooth, and again."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from studio.assistants.lines.strokes.affinity import REACH
from studio.assistants.lines.strokes.paths import SPACING
from studio.assistants.lines.tracer.skeleton import xy
from studio.assistants.lines.tracer.smoothing import spline
from studio.document.ink.curves import resampled
from studio.imaging.chains import Chains, as_complex, dot, unit

STIFFNESS = 10.0
END_FADE = 16  # samples over which a stroke's say grows from its end, so that the curve has no step there
ROUNDS = 2
ALIGNED = 0.4  # the cosine between directions that agree
RECENT, SHORTEST_LOOP = 10, 15  # samples
CLOSING = 12.0  # units between the ends of a curve that one stroke spans, for it to be a loop


class Curve(NamedTuple):
    points: np.ndarray  # complex
    values: np.ndarray  # N x K: the weighted means of the strokes' values
    counts: np.ndarray  # how many strokes lie beside each point


def _nearest(curve: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each point, the index of the curve's nearest, and its offset: real along the curve."""
    index = cKDTree(xy(curve)).query(xy(points))[1]
    return index, (points - curve[index]) * unit(np.gradient(curve))[index].conj()


def _even(curve: np.ndarray) -> np.ndarray:
    return as_complex(resampled(xy(curve), SPACING))


def _guide(strokes: list[np.ndarray]) -> np.ndarray:
    """A first curve: the longest stroke, extended at both ends by whichever strokes go on from there."""
    left = sorted(strokes, key=len)
    guide = left.pop()
    for _ in range(2):
        if (loop := _loop(guide)) is not None:
            return loop
        while found := _continuation(guide, left):
            number, rest = found
            del left[number]
            if (loop := _loop(np.concatenate([guide, rest[1:]]))) is not None:
                return loop
            # A stroke that turns back along the guide adds nothing to it.
            behind = guide[:-RECENT:2]
            if not len(behind) or np.mean(np.abs(rest[::2, None] - behind).min(1) < CLOSING) < 0.5:
                # Eased in, since the two lie side by side.
                ease = np.maximum(1 - np.arange(len(rest)) / RECENT, 0)
                guide = np.concatenate([guide, (rest + (guide[-1] - rest[0]) * ease)[1:]])
        guide = guide[::-1]
    return _even(guide)


def _loop(guide: np.ndarray) -> np.ndarray | None:
    """The guide up to where it passes its own start again, if it does."""
    home = np.abs(guide[SHORTEST_LOOP:] - guide[0])
    if len(home) and home.min() < CLOSING:
        at = SHORTEST_LOOP + int(home.argmin())
        if dot(_heading(guide, at), _heading(guide, 0)) > ALIGNED:
            return _even(np.append(guide[:at], guide[0]))[:-1]
    return None


def _heading(points: np.ndarray, at: int) -> np.ndarray:
    return unit(points[min(at + 3, len(points) - 1)] - points[max(at - 3, 0)])


def _continuation(guide: np.ndarray, strokes: list[np.ndarray]) -> tuple[int, np.ndarray] | None:
    """The stroke that best goes on from the guide's last point, and its points from there."""
    best, best_score, heading = None, 0.0, _heading(guide, len(guide) - 1)
    for number, stroke in enumerate(strokes):
        distances = np.abs(stroke - guide[-1])
        if (gap := distances[at := int(distances.argmin())]) < REACH:
            along = float(dot(_heading(stroke, at), heading))
            rest = stroke[at:] if along > 0 else stroke[at::-1]
            if (score := (len(rest) - 2) * (abs(along) - ALIGNED) / (3 + gap) ** 2) > best_score and len(
                rest
            ) > 2:
                best, best_score = (number, rest), score
    return best


def fit_curve(strokes: list[np.ndarray], weights: np.ndarray, values: np.ndarray) -> tuple[Curve, np.ndarray]:
    """The curve for strokes of complex points SPACING apart, and each of their points' distance from it.

    `weights` has one value for each stroke, and `values` a row for each of their points.
    """
    chains = Chains(
        np.concatenate(strokes), np.array([len(each) for each in strokes]), np.zeros(len(strokes), bool)
    )
    say = (
        weights[chains.owner]
        * np.minimum((chains.margin + 1) / np.minimum(END_FADE, chains.sizes / 3)[chains.owner], 1) ** 2
    )
    curve = _guide(strokes)
    for _ in range(ROUNDS):
        index, offset = _nearest(curve, chains.points)
        weight = say * (np.abs(offset.real) < 2 * SPACING)
        total = np.bincount(index, weight, len(curve))
        line = Chains(
            curve, np.array([len(curve)]), np.array([len(curve) > 15 and abs(curve[0] - curve[-1]) < CLOSING])
        )
        shift = np.bincount(index, weight * offset.imag, len(curve)) / (total + 1e-12)
        # A faint stroke alone still places the line, but the faded end of one does not.
        trust = total / (np.bincount(index, weights[chains.owner], len(curve)) + 1e-12) + 1e-3
        spread = np.average(offset.imag**2, weights=weight + 1e-12)
        curve = spline(line, curve + 1j * unit(np.gradient(curve)) * shift, trust, STIFFNESS * (1 + spread))
    means = [
        spline(line, np.bincount(index, weight * column, len(curve)) / (total + 1e-12), trust, 500)
        for column in values.T
    ]
    counts = spline(line, np.bincount(index, minlength=len(curve)), np.ones(len(curve)), 500)
    line, source = replace(line, points=curve).opened()
    return Curve(line.points, np.column_stack(means)[source], counts[source]), np.abs(offset)
