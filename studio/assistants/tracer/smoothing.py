"""Smoothing splines (Whittaker 1923) for many chains at once, which break at corners."""

from dataclasses import replace

import numpy as np
from scipy.linalg import solveh_banded

from studio.imaging.chains import Chains, ragged, turn, unit

SUPPLE, STIFF = 2.0, 200.0  # how hard a line resists bending: in a tight curve, and in a gentle one
GENTLE = 15  # degrees turned over twice FAR steps
NEAR, FAR = 4, 8  # steps to either side over which a turn is measured
BEND_REACH = 8  # steps around a tight curve that are supple too
CORNER = 45  # degrees
SURE_CORNER = 0.2  # the least weight of a corner; on a less sure line, a sharp turn is a wobble
WRAP = 24  # points by which a closed chain is carried past its start


def spline(
    chains: Chains,
    values: np.ndarray,
    weights: np.ndarray,
    stiffness: np.ndarray | float,
    tangents: np.ndarray | None = None,
) -> np.ndarray:
    """The x that minimises the sum of weights * |x - values|^2 + stiffness * |second difference of x|^2.

    All arrays have one value for each point; `values` may be complex. Each step of x is also drawn
    to the unit vector along `tangents`, with their length as its weight.
    """
    extra = WRAP * chains.closed
    owner, position = ragged(sizes := chains.sizes + 2 * extra)
    source = chains.first[owner] + (position - extra[owner]) % chains.sizes[owner]
    bends = np.broadcast_to(stiffness, weights.shape)[source] * (
        (position > 0) & (position < sizes[owner] - 1)
    )
    before, after, weights = np.roll(bends, 1), np.roll(bends, -1), weights[source] + 1e-6
    bands = np.stack([weights + before + 4 * bends + after, -2 * (bends + after), after])
    wanted = weights * values[source]
    if tangents is not None:
        here, ahead = tangents[source], np.roll(tangents[source], -1)
        pull = np.minimum(np.abs(here), np.abs(ahead)) * (position < sizes[owner] - 1)
        bands[:2] += pull + np.roll(pull, 1), -pull
        wanted += np.roll(step := pull * unit(here + ahead), 1) - step
    solved = solveh_banded(bands, wanted, lower=True, check_finite=False)
    return solved[(position >= extra[owner]) & (position < (sizes - extra)[owner])]


def stiffness_of(chains: Chains, weights: np.ndarray) -> np.ndarray:
    """For each point: high along gentle curves, low in tight ones and 0 at a corner."""
    points = chains.points
    near, far = (
        turn(points - points[chains.ahead(-steps)], points[chains.ahead(steps)] - points)
        * ((chains.margin >= NEAR - 1) | chains.closed[chains.owner])
        for steps in (NEAR, FAR)
    )
    # On an arc the turn doubles with the reach; at a corner it hardly grows.
    is_corner = (near > CORNER) & (near > 0.7 * far) & (near >= running_max(chains, near, 3))
    is_corner &= weights > SURE_CORNER
    bend = running_max(chains, np.maximum(near, far), BEND_REACH)
    return (STIFF * (GENTLE / bend.clip(GENTLE)) ** 3).clip(SUPPLE) * ~is_corner


def smoothed(
    chains: Chains, weights: np.ndarray, stiffness: np.ndarray | float, tangents: np.ndarray | None = None
) -> Chains:
    """The chains' own points through `spline`. Open ends stay about where they are."""
    is_end = (chains.margin == 0) & ~chains.closed[chains.owner]
    return replace(chains, points=spline(chains, chains.points, weights + 0.3 * is_end, stiffness, tangents))


def running_max(chains: Chains, values: np.ndarray, steps: int) -> np.ndarray:
    """For each point, the highest of `values` within that many steps along its chain."""
    before, after = chains.ahead(-1), chains.ahead(1)
    for _ in range(steps):
        values = np.maximum(np.maximum(values[before], values[after]), values)
    return values


def running_mean(chains: Chains, values: np.ndarray, rounds: int) -> np.ndarray:
    """`values` blurred along their chains; the deviation is the root of two thirds of `rounds`."""
    before, after = chains.ahead(-1), chains.ahead(1)
    for _ in range(rounds):
        values = (values[before] + values + values[after]) * (1 / 3)
    return values
