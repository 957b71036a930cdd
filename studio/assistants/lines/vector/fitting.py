"""Few cubic Béziers through many points, for all chains at once.

Least squares with Newton reparametrisation, after Schneider (Graphics Gems, 1990). Nodes are chosen
with free handles, by splitting and then merging; only then are the handles at each node lined up.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from studio.assistants.lines.vector.corners import with_corners
from studio.imaging.chains import Chains, cover_at, dot, ragged, unit

FINE = 3.5  # pixels: lines thinner than this cannot stray from their ink by enough to see
_SMOOTHING = 6
_SAMPLES = (8, 16, 32, 64, 128, 512, 2048)  # a span is fitted at the first count that is half its points
_ALIGNED_SLACK = 1.5  # lining handles up may raise the error by this factor


@dataclass(frozen=True)
class Spans:
    """Béziers in order along their chains."""

    controls: np.ndarray  # N x 4
    chain: np.ndarray
    widths: np.ndarray

    def curve(self, first: int, stop: int) -> np.ndarray:
        return np.concatenate([self.controls[first, :1], self.controls[first:stop, 1:].ravel()])

    def curves(self) -> list[np.ndarray]:
        """One for each chain."""
        starts = np.flatnonzero(np.diff(self.chain, prepend=-1)).tolist()
        return [self.curve(first, stop) for first, stop in pairwise([*starts, len(self.chain)])]


def fit(chains: Chains, widths: np.ndarray, ink: np.ndarray) -> Spans:
    """`widths` has the line's width at each point, which sets the size of what counts as detail."""
    chains, widths = chains.resampled(widths)
    chains = _drawn_back(_pressed_in(chains, widths, ink), widths, ink)
    chains, corners = with_corners(chains, widths, ink)
    chains = chains.smoothed(_SMOOTHING, corners)
    first_corner = np.minimum.reduceat(np.where(corners, chains.position, len(corners)), chains.first)
    line, source = chains.opened(np.where(first_corner < len(corners), first_corner, 0))
    corners, widths = corners[source], widths[source]
    corners[line.first[~chains.closed]] = corners[line.last[~chains.closed]] = True
    nodes = corners.copy()
    rings = chains.closed & (first_corner == len(chains.points))
    for quarter in range(5):  # two Béziers would make an egg of a circle
        nodes[(line.first + (line.sizes - 1) * quarter // 4)[rings]] = True
    fixed = nodes.copy()
    tolerance = 0.35 + 0.05 * np.minimum(line.median(widths), 10)[line.owner]

    _split(line, nodes, tolerance)
    _merge(line, nodes, fixed, tolerance)
    for _ in range(2):
        _split_swelling(line, nodes, widths)
    for _ in range(4):
        starts, stops = _spans(line, nodes)
        controls, errors, worst = _aligned(line, starts, stops, corners)
        poor = (errors > _ALIGNED_SLACK * tolerance[starts]) & (stops - starts > 3)
        if not poor.any():
            break
        nodes[worst[poor]] = True
    return Spans(controls, line.owner[starts], _span_widths(line, widths, starts, stops))


def _pressed_in(chains: Chains, widths: np.ndarray, ink: np.ndarray) -> Chains:
    """Moves a bold pen over where it sticks out of the ink on one side, as on a short cut past a fork."""
    pen = np.minimum(widths, chains.median(widths)[chains.owner])
    at = np.flatnonzero(pen >= FINE)
    for _ in range(2 if len(at) else 0):
        across = 1j * unit(chains.points[chains.beside(at, 4)] - chains.points[chains.beside(at, -4)])
        rims = cover_at(ink, chains.points[at] + np.array([[0.5], [-0.5]]) * (pen[at] - 1) * across)
        astray = np.abs(rims[0] - rims[1]) > 0.15
        at, across = at[astray], across[astray]
        steps = (np.arange(6)[:, None] + 0.5) / 12 * pen[at]
        left, right = (
            np.minimum.accumulate(cover_at(ink, chains.points[at] + side * steps * across)).sum(0)
            for side in (1, -1)
        )
        points = chains.points.copy()
        points[at] += (left - right) * pen[at] / 12 * across
        chains = replace(chains, points=points)
    return chains


def _drawn_back(chains: Chains, widths: np.ndarray, ink: np.ndarray) -> Chains:
    """Shortens a bold line whose round cap would poke out of the far side of the line that it ends on."""
    pen = chains.median(widths)
    bold = (pen >= FINE) & ~chains.closed & (chains.sizes > pen + 4)
    tips, inward = np.r_[chains.first[bold], chains.last[bold]], np.repeat([1, -1], bold.sum())
    radius = np.tile(pen[bold], 2) / 2
    outward = unit(chains.points[tips] - chains.points[tips + 3 * inward])
    cover = cover_at(ink, chains.points[tips] + (np.arange(6)[:, None] + 0.5) / 6 * radius * outward)
    excess = (radius * (1 - cover.mean(0) / cover[0].clip(0.5)) - 0.3).clip(0, 0.5 * radius)
    end, step = ragged(radius.astype(int) + 1)
    points = chains.points.copy()
    points[tips[end] + step * inward[end]] -= (excess * outward)[end] * (1 - step / radius[end])
    return replace(chains, points=points)


def _spans(line: Chains, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    at = np.flatnonzero(nodes)
    within = line.owner[at[:-1]] == line.owner[at[1:]]
    return at[:-1][within], at[1:][within]


def _split(line: Chains, nodes: np.ndarray, tolerance: np.ndarray) -> None:
    starts, stops = _spans(line, nodes)
    while len(starts):
        _, errors, worst = _beziers(line.points, starts, stops)
        poor = (errors > tolerance[starts]) & (stops - starts > 3)
        nodes[worst[poor]] = True
        starts, stops = np.r_[starts[poor], worst[poor]], np.r_[worst[poor], stops[poor]]


def _merge(line: Chains, nodes: np.ndarray, fixed: np.ndarray, tolerance: np.ndarray) -> None:
    """Drop each node whose two spans do as one, trying every other node at a time."""
    untried = nodes & ~fixed
    while untried.any():
        at = np.flatnonzero(nodes)
        odd = np.flatnonzero(untried[at])
        odd = odd[(odd % 2 == 0) | ~(untried[at[odd - 1]] | untried[at[odd + 1]])]
        starts, middles, stops = at[odd - 1], at[odd], at[odd + 1]
        errors = _beziers(line.points, starts, stops)[1]
        nodes[middles[(errors < tolerance[middles]) & (line.points[starts] != line.points[stops])]] = False
        untried[middles] = False


def _split_swelling(line: Chains, nodes: np.ndarray, widths: np.ndarray) -> None:
    """Cut in three each span that swells or tapers, so that its parts can have widths of their own."""
    starts, stops = _spans(line, nodes)
    cuts = starts + (stops - starts) * np.arange(4)[:, None] // 3
    thirds = _span_widths(line, widths, cuts[:-1].ravel(), cuts[1:].ravel()).reshape(3, -1)
    nodes[cuts[:, differ(thirds.min(0), thirds.max(0)) & (stops - starts > 5 * thirds.max(0) + 6)]] = True


def differ(thin: Any, thick: Any) -> Any:
    """Whether the eye would take these, numbers or arrays, for two widths of line."""
    return (thick > 1.3 * thin) & (thick > thin + 1)


def _aligned(
    line: Chains, starts: np.ndarray, stops: np.ndarray, corners: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Like `_beziers`, with one tangent for both sides of each node that is no corner."""
    free = _beziers(line.points, starts, stops)[0]
    leaving, arriving = free[:, 1] - free[:, 0], free[:, 3] - free[:, 2]
    following = np.arange(1, len(starts) + 1)
    ends = stops == line.last[line.owner[stops]]
    following[ends] = np.searchsorted(starts, line.first[line.owner[stops[ends]]])  # round a closed chain
    smooth = ~corners[stops]
    arriving[smooth] = leaving[following[smooth]] = (arriving + leaving[following])[smooth]
    return _beziers(line.points, starts, stops, np.stack([unit(leaving), -unit(arriving)], 1))


def _beziers(
    points: np.ndarray, starts: np.ndarray, stops: np.ndarray, tangents: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each span: its four control points, its greatest error, and the point at which to split it."""
    controls = np.empty((len(starts), 4), complex)
    errors, worst = np.empty(len(starts)), np.empty(len(starts), int)
    counts = np.take(_SAMPLES, np.searchsorted(_SAMPLES, (stops - starts) / 2), mode="clip")
    for count in np.unique(counts):
        chosen = np.flatnonzero(counts == count)
        first, length = starts[chosen], (stops - starts)[chosen]
        steps = np.rint(np.linspace(0, 1, count)[:, None] * length).astype(int)
        samples = (points[first + steps] - points[first]).astype(np.complex64)
        directions = None if tangents is None else tangents[chosen].T.astype(np.complex64)
        handles, distances = _least_squares(samples, (steps / length).astype(np.float32), directions)
        controls[chosen] = np.stack([points[first], *(points[first] + handles), points[first + length]], 1)
        errors[chosen] = distances.max(0)
        farthest = steps[distances.argmax(0), np.arange(len(chosen))]
        worst[chosen] = first + farthest.clip(np.maximum(length // 4, 1), length - np.maximum(length // 4, 1))
    return controls, errors, worst


def _least_squares(
    samples: np.ndarray, t: np.ndarray, directions: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Handles (2 x N) and distances for M x N samples that start at 0, with first guesses `t`."""
    end = samples[-1]
    length = np.abs(np.diff(samples, axis=0)).sum(0)
    stiffness = 1e-3  # settles spans with too few points to decide their handles
    for _ in range(4):
        s = 1 - t
        b1, b2, b3 = 3 * s * s * t, 3 * s * t * t, t * t * t
        rest = samples - (b2 + b3) * end
        a11, a12, a22 = (b1 * b1).sum(0) + stiffness, (b1 * b2).sum(0), (b2 * b2).sum(0) + stiffness
        r1, r2 = (b1 * rest).sum(0) + stiffness * end / 3, (b2 * rest).sum(0) - stiffness * end / 3
        if directions is not None:
            a12, r1, r2 = a12 * dot(*directions), dot(r1, directions[0]), dot(r2, directions[1])
        arms = np.stack([a22 * r1 - a12 * r2, a11 * r2 - a12 * r1]) / (a11 * a22 - a12 * a12)
        if directions is not None:
            arms = directions * arms.clip(0.08 * length, length)
        p1, p2 = arms[0], end + arms[1]
        miss = b1 * p1 + b2 * p2 + b3 * end - samples
        velocity = (s * s) * (3 * p1) + (s * t) * (6 * (p2 - p1)) + (t * t) * (3 * (end - p2))
        step = (dot(miss, velocity) / (dot(velocity, velocity) + 1e-6)).clip(-0.1, 0.1)
        t = (t - 1.5 * step).clip(0, 1)  # overshooting makes up for how slowly this converges
    return np.stack([p1, p2]), np.abs(miss - step * velocity)


def _span_widths(line: Chains, widths: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Medians, which a bulge at a corner or a junction does not sway."""
    span, position = ragged(stops - starts + 1)
    at = starts[span] + position
    return Chains(line.points[at], stops - starts + 1, np.zeros(len(starts), bool)).median(widths[at])
