"""Carrying the ends of lines on to the lines that they meet, so that a bucket fill does not leak."""

import cv2
import numpy as np
from scipy.spatial import cKDTree

from studio.assistants.tracer.skeleton import values_at, xy
from studio.assistants.tracer.walls import needed_walls
from studio.document.ink.curves import unpacked
from studio.imaging.chains import Chains, dot, unit

SNAP = 2.5  # px from which an end is put on a line
BRIDGE = 20  # px from which it is carried on to a line ahead
AHEAD, SIDEWAYS = 0.6, 10  # the least cosine of that turn is the first, less the second over the distance
LOOK_STEP, NEIGHBOURS = 6, 10  # px between the places ahead at which it looks, and the points found at each
# An end is always carried this nearly straight on, by this share of its line's length; else only to seal.
STRAIGHT, CARRY = 0.8, 0.3
GAP_SHARE = 0.12  # of the shorter line: the most bare paper that is bridged, so that dashes stay apart
STUB = 8  # points; an end that meets only a line this short still looks further


def extended_ends(
    lines: Chains, meets: np.ndarray, support: np.ndarray, solid: np.ndarray, gap: float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """For each point, the place that it reaches, and whether it is an end that meets nothing.

    An end reaches a line beside it, or one ahead across the H x W `support`, or a `solid`. Other points stay.
    `meets` says which points lie in a junction of the skeleton. To seal a region, an end may also cross
    up to `gap` px of bare paper.
    """
    points = lines.points
    ends = np.concatenate([lines.first[~lines.closed], lines.last[~lines.closed]])
    outward = lines.heading(4)[ends] * np.repeat([-1, 1], len(ends) // 2)
    places = points[ends, None] + outward[:, None] * np.arange(0, BRIDGE, LOOK_STEP)
    near = cKDTree(xy(points), balanced_tree=False).query(xy(places), NEIGHBOURS)[1]
    near = near.reshape(len(ends), places.shape[1] * NEIGHBOURS).clip(max=len(points) - 1)
    step, owner = points[near] - points[ends, None], lines.owner[near]
    distance, ahead = np.abs(step), dot(unit(step), outward[:, None])
    is_other = (owner != lines.owner[ends, None]) | (np.abs(near - ends[:, None]) > 2 * distance + 6)
    is_close = is_other & (distance < np.where(meets[ends], SNAP, SNAP / 2)[:, None])
    penalty = BRIDGE * 3 * (lines.sizes[owner] < STUB)
    is_ahead = is_other & (ahead > AHEAD - SIDEWAYS / (distance + 1)) & (distance < BRIDGE)
    is_ahead &= ~(is_close & (penalty == 0)).any(1, keepdims=True)
    paths = points[ends[np.nonzero(is_ahead)[0]]] + step[is_ahead] * np.linspace(0, 1, BRIDGE)[:, None]
    is_inked = np.zeros_like(is_ahead)
    is_inked[is_ahead] = values_at(support, paths).all(0)
    shorter = np.minimum(lines.sizes[owner], lines.sizes[lines.owner[ends, None]])
    is_ahead &= is_inked | (distance < np.minimum(gap, GAP_SHARE * shorter))
    cost = np.where(is_close, distance, np.where(is_ahead, distance * (2 - ahead), np.inf)) + penalty
    best = np.arange(len(ends)), cost.argmin(1)
    found, targets = np.isfinite(cost[best]), near[best]
    is_natural = (ahead[best] > STRAIGHT) & (distance[best] < CARRY * lines.sizes[lines.owner[ends]])
    is_natural &= is_inked[best]
    doubtful = np.flatnonzero(found & ~is_natural & (distance[best] > SNAP))
    if len(doubtful := doubtful[np.argsort(-cost[best][doubtful])]):
        bridges = points[np.column_stack([ends, targets])]
        paper = _paper(lines, bridges[found], solid)
        found[doubtful] = needed_walls(paper, bridges[doubtful].mean(1), unit(step[best][doubtful]))

    reached, is_free = points.copy(), np.zeros(len(points), bool)
    at_solid = values_at(solid, points[ends] + SNAP * outward)
    is_free[ends[~found & ~at_solid]] = True
    is_free[targets[found]] = False
    for end, target in zip(ends[found].tolist(), targets[found].tolist(), strict=True):
        # One at a time, so that two ends meet and do not swap places.
        reached[end] = (
            reached[target] if abs(reached[target] - points[target]) <= SNAP / 2 else points[target]
        )
    reached[ends[at_solid]] = (points[ends] + SNAP * outward)[at_solid]
    return reached, is_free


def _paper(lines: Chains, bridges: np.ndarray, solid: np.ndarray) -> np.ndarray:
    """H x W bool: what is left between the lines, N x 2 ends of bridges, and the solids."""
    paper, opened = (~solid).view(np.uint8), lines.opened()[0]
    paths = unpacked(np.rint(xy(opened.points)).astype(np.int32), opened.sizes)
    return cv2.polylines(paper, [*paths, *np.rint(xy(bridges)).astype(np.int32)], False, 0).view(bool)
