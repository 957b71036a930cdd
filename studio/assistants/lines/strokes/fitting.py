"""One curve through a group of strokes, as a principal curve: project, average, smooth, and again."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from studio.assistants.lines.strokes.affinity import REACH
from studio.assistants.lines.strokes.paths import SPACING
from studio.assistants.tracer.skeleton import xy
from studio.assistants.tracer.smoothing import STIFF, spline, stiffness_of
from studio.document.ink.curves import packed, resampled
from studio.imaging.chains import Chains, as_complex, dot, unit

STIFFNESS, VALUE_STIFFNESS = 30.0, 500.0  # of the splines; the first grows with the spread of the strokes
END_FADE = 8  # samples over which a stroke's weight grows from its end, so that the curve has no step there
WIDEST_SPREAD = 25  # square units
ASIDE = 13.0  # units from the curve at which a point counts half; it may belong to a branch
CORNER_STIFFNESS = 12.0  # of the spline on which corners are looked for
ROUNDS = 2
ALIGNED = 0.4  # the cosine between directions that agree
RECENT, SHORTEST_LOOP = 10, 15  # samples
CLOSING = 12.0  # units between the ends of a curve that one stroke spans, for it to be a loop
LOOP_SLACK = 0.075  # of its length: how far from a loop the rest of its stroke may run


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
            # A stroke adds nothing from where it runs along the guide for good.
            is_new = np.abs(rest[:, None] - guide[:-RECENT:2]).min(1, initial=np.inf) > CLOSING
            if is_new.mean() > 0.5:
                rest = rest[: len(rest) - int(is_new[::-1].argmax())]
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
        # A spiral passes its start too, and then goes its own way.
        astray = cKDTree(xy(guide[:at])).query(xy(guide[at:]))[0].max()
        is_aligned = dot(_heading(guide, at), _heading(guide, 0)) > ALIGNED
        if is_aligned and astray < min(CLOSING, LOOP_SLACK * at * SPACING):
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
            score = (len(rest) - 2) * max(abs(along) - ALIGNED, 0) / (3 + gap) ** 2
            if score > best_score:
                best, best_score = (number, rest), score
    return best


def fit_curve(strokes: list[np.ndarray], weights: np.ndarray, values: np.ndarray) -> tuple[Curve, np.ndarray]:
    """The curve for strokes of complex points SPACING apart, and each of their points' distance from it.

    `weights` has one value for each stroke, and `values` a row for each of their points.
    """
    chains = Chains(*packed(strokes), np.zeros(len(strokes), bool))
    fade = np.minimum((chains.margin + 1) / np.minimum(END_FADE, chains.sizes / 3)[chains.owner], 1) ** 2
    curve, weights = _guide(strokes), weights[chains.owner]
    is_loop = len(curve) > SHORTEST_LOOP and abs(curve[0] - curve[-1]) < 2 * SPACING
    line = Chains(curve, np.array([len(curve)]), np.array([is_loop]))

    def totals(values: np.ndarray) -> np.ndarray:
        return np.bincount(index, values, len(curve)) + 1e-12

    for _ in range(ROUNDS):
        index, offset = _nearest(curve, chains.points)
        beside = weights * (np.abs(offset.real) < 2 * SPACING) * (np.abs(offset) < 3 * ASIDE)
        weight = beside * fade / (1 + (np.abs(offset) / ASIDE) ** 4)
        shift = totals(weight * offset.imag) / totals(weight) * (totals(weight) > 1e-9)
        # A faint stroke alone still places the line, but the faded end of one does not.
        pull = totals(weight) / (totals(beside) + 1e-9) + 1e-3
        spread = np.average(offset.imag**2, weights=weight + 1e-12)
        middles = curve + 1j * unit(np.gradient(curve)) * shift
        # Stiff along gentle curves, and not at all at a corner.
        share = (
            stiffness_of(
                replace(line, points=spline(line, middles, pull, CORNER_STIFFNESS)), np.ones(len(curve))
            )
            / STIFF
        )
        curve = spline(line, middles, pull, STIFFNESS * (1 + min(spread, WIDEST_SPREAD)) * share)
    means = [spline(line, totals(weight * each) / totals(weight), pull, VALUE_STIFFNESS) for each in values.T]
    counts = spline(line, totals(np.ones(len(index))), np.ones(len(curve)), VALUE_STIFFNESS)
    line, source = replace(line, points=curve).opened()
    return Curve(line.points, np.column_stack(means)[source], counts[source]), np.abs(offset)
