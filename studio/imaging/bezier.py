"""Few cubic Béziers through many points, for all chains at once. Points are complex numbers x + iy.

Least squares with Newton reparametrisation, after Schneider (Graphics Gems, 1990). Nodes are chosen
with free handles, by splitting and then merging; only then are the handles at each node lined up.
"""

import numpy as np

from studio.imaging.chains import Chains, dot, unit

_SAMPLES = (8, 16, 32, 64, 128, 512, 2048)  # a span is fitted at the first count that is half its points
_ALIGNED_SLACK = 1.5  # lining handles up may raise the error by this factor


def fit_beziers(line: Chains, corners: np.ndarray, tolerance: float) -> list[np.ndarray]:
    """For each open chain of two or more evenly spaced points: a start, then two handles and an end for
    each Bézier. `corners` says for each point whether it must be a sharp node."""
    corners = corners.copy()
    corners[line.first] = corners[line.last] = True
    nodes = corners.copy()
    nodes[(line.first + line.sizes // 2)[line.points[line.first] == line.points[line.last]]] = True
    fixed = nodes.copy()
    _split(line, nodes, tolerance)
    _merge(line, nodes, fixed, tolerance)
    for _ in range(4):
        starts, stops = _spans(line, nodes)
        controls, errors, worst = _aligned(line, starts, stops, corners)
        poor = (errors > _ALIGNED_SLACK * tolerance) & (stops - starts > 3)
        if not poor.any():
            break
        nodes[worst[poor]] = True
    chains = np.split(controls, np.searchsorted(starts, line.first[1:]))
    return [np.append(spans[0, 0], spans[:, 1:]) for spans in chains]


def _spans(line: Chains, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    at = np.flatnonzero(nodes)
    within = line.owner[at[:-1]] == line.owner[at[1:]]
    return at[:-1][within], at[1:][within]


def _split(line: Chains, nodes: np.ndarray, tolerance: float) -> None:
    starts, stops = _spans(line, nodes)
    while len(starts):
        _, errors, worst = _beziers(line.points, starts, stops)
        poor = (errors > tolerance) & (stops - starts > 3)
        nodes[worst[poor]] = True
        starts, stops = np.r_[starts[poor], worst[poor]], np.r_[worst[poor], stops[poor]]


def _merge(line: Chains, nodes: np.ndarray, fixed: np.ndarray, tolerance: float) -> None:
    """Drop each node whose two spans do as one, trying every other node at a time."""
    untried = nodes & ~fixed
    while untried.any():
        at = np.flatnonzero(nodes)
        odd = np.flatnonzero(untried[at])
        odd = odd[(odd % 2 == 0) | ~(untried[at[odd - 1]] | untried[at[odd + 1]])]
        starts, middles, stops = at[odd - 1], at[odd], at[odd + 1]
        errors = _beziers(line.points, starts, stops)[1]
        nodes[middles[(errors < tolerance) & (line.points[starts] != line.points[stops])]] = False
        untried[middles] = False


def _aligned(
    line: Chains, starts: np.ndarray, stops: np.ndarray, corners: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Like `_beziers`, with one tangent for both sides of each node that is no corner."""
    free = _beziers(line.points, starts, stops)[0]
    leaving, arriving = free[:, 1] - free[:, 0], free[:, 3] - free[:, 2]
    smooth = np.flatnonzero(~corners[stops])
    arriving[smooth] = leaving[smooth + 1] = arriving[smooth] + leaving[smooth + 1]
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
