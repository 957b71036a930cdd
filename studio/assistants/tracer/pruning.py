"""Leaving out what thinning made and the artist did not: spurs, unsure strokes and near copies."""

import numpy as np
from scipy.spatial import cKDTree

from studio.assistants.tracer.directions import misfit
from studio.assistants.tracer.skeleton import (
    Branches,
    chain_means,
    find_branches,
    select,
    values_at,
    xy,
)
from studio.imaging.chains import Chains

SPUR = 2.0  # px by which a side branch must stand out of its line
STROKE_COST = 3  # points of no probability that are counted with every stroke
MISFIT_SHARE = 0.5  # of its probability, which a point loses where it runs across the directions
LONGEST_COPY = 24  # points, of a sure and fine stroke that may be a copy
TOUCH = 1.5  # px from a better stroke within which a sure one is a copy,
SUPPRESSION = 7.0  # and how much further for an unlikely one
FIRM = 0.95  # the probability of a sure stroke
COVERED = 0.95  # the share of a copy's points that are so near
NEIGHBOURS = 24


def pruned_branches(skeleton: np.ndarray, depth: np.ndarray) -> Branches | None:
    """The skeleton's branches, if any, without short side branches that lead nowhere."""
    if not skeleton.any():
        return None
    chains, attached = branches = find_branches(skeleton)
    roots = np.where(attached[:, 0], chains.first, chains.last)
    is_short = chains.sizes <= values_at(depth, chains.points[roots]) + SPUR
    gone = ((attached.sum(1) == 1) & is_short)[chains.owner]
    if not gone.any():
        return branches
    # Found afresh, so that a line runs on where a spur was.
    gone[roots] = False
    skeleton = skeleton.copy()
    skeleton[chains.points.imag[gone].astype(int), chains.points.real[gone].astype(int)] = False
    return find_branches(skeleton)


def without_unsure(
    lines: Chains, probability: np.ndarray, threshold: float, directions: np.ndarray | None
) -> Chains:
    """A stroke is judged whole, so a faint stretch of a sure one stays. A short one must be surer."""
    sure = values_at(probability, lines.points) / 255
    if directions is not None:  # a rung between two lines is bright, but runs the wrong way
        sure *= 1 - MISFIT_SHARE * misfit(directions, lines.points, lines.heading(2))
    is_kept = np.add.reduceat(sure, lines.first) >= threshold * (lines.sizes + STROKE_COST)
    return select(lines, is_kept[lines.owner])


def without_copies(lines: Chains, probability: np.ndarray, depth: np.ndarray) -> Chains:
    """Non-maximum suppression among strokes: one goes if nearly all of it lies by a surer or longer one.

    The less sure it is, the further off that may be. This takes out what is left of a junction after
    strokes were linked across it, and the beads and rungs that thinning makes of a low, wide ridge.
    """
    sure = values_at(probability, lines.points) / 255
    rank = np.argsort(np.argsort(np.add.reduceat(sure, lines.first)))[lines.owner]
    doubt = (1 - chain_means(lines, sure) / FIRM).clip(0)
    reach = np.maximum(0.6 * values_at(depth, lines.points), TOUCH) + SUPPRESSION * doubt[lines.owner]
    is_short = lines.sizes < LONGEST_COPY * np.maximum(chain_means(lines, reach) / TOUCH, 1)
    asked = np.flatnonzero(is_short[lines.owner])
    tree = cKDTree(xy(lines.points), balanced_tree=False)
    distance, near = tree.query(xy(lines.points[asked]), NEIGHBOURS, distance_upper_bound=reach.max())
    is_better = rank.take(near, mode="clip") > rank[asked, None]
    is_covered = np.zeros(len(sure), bool)
    is_covered[asked] = ((distance <= reach[asked, None]) & is_better).any(1)
    return select(lines, (chain_means(lines, is_covered) < COVERED)[lines.owner])
