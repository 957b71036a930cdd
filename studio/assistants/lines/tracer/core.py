"""The tracer's steps in order: thin the ridges, link branches, drop unsure strokes, smooth, and measure."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import cKDTree
from skimage.morphology import skeletonize

from studio.assistants.lines.tracer.linking import link_branches
from studio.assistants.lines.tracer.shapes import trace_shapes
from studio.assistants.lines.tracer.skeleton import (
    Branches,
    chain_means,
    find_branches,
    select,
    values_at,
    xy,
)
from studio.assistants.lines.tracer.smoothing import running_max, smoothed, stiffness_of
from studio.assistants.lines.tracer.widths import measure_lines
from studio.document.ink import Ink
from studio.imaging.chains import Chains, dot, unit
from studio.imaging.masks import distance_inside
from studio.runtime.progress import Progress

SPUR = 2.0  # px by which a side branch must stand out of its line
SPECK = 2.0  # px of ink; a mark that stands alone needs more
JUNCTION_RADIUS = 2  # points
FIRST_STIFFNESS = 3.0
LOOSEST = 0.004  # the weight in the spline of a point with no probability
LONGEST_COPY = 24  # points; a shorter stroke goes if longer ones cover it
SNAP = 2.5  # px from which an end at a junction is put on the line that it meets
TOUCH = 1.5  # px from a line within which a point lies on it
NEIGHBOURS = 8
JOINING = 0.5
POWER = 4
FIRM = 0.95
SUPPRESSION = 10.0
COVERED = 0.85
BRIDGE = 9.0
AHEAD = 0.4


class InkMaps(NamedTuple):
    """What is traced; each is H x W."""

    coverage: np.ndarray  # uint8, 255 for solid ink; gives the lines their widths and exact places
    ridges: np.ndarray  # bool; is thinned to the lines
    probability: np.ndarray  # uint8, of a line on each of those ridges
    support: np.ndarray  # bool; where a line may cross a gap in the ridges
    solid: np.ndarray  # bool; is filled


def trace_maps(
    maps: InkMaps, threshold: float = 0, progress: Progress | None = None, thinnest: float = 0
) -> Ink:
    """Black shapes, then lines, in the maps' pixels. Strokes less probable than `threshold`, 0..1, go."""
    progress = progress or Progress()
    shapes = trace_shapes(maps.solid, maps.coverage)
    coverage, skeleton = maps.coverage, skeletonize(maps.ridges)
    if shapes:
        covered = cv2.dilate(maps.solid.view(np.uint8), None) > 0
        coverage = coverage * ~maps.solid
        skeleton &= ~covered
    if not skeleton.any():
        return shapes
    progress.check()
    depth = distance_inside(np.pad(coverage > 127, 1))[1:-1, 1:-1].copy()
    branches = _without_spurs(find_branches(skeleton), maps.probability, depth, threshold)
    if not len(branches.attached):
        return shapes
    junctions = np.zeros(skeleton.shape, bool)
    ends = branches.chains.points[np.column_stack([branches.chains.first, branches.chains.last])]
    junctions[ends.imag[branches.attached].astype(int), ends.real[branches.attached].astype(int)] = True
    by_junction = cv2.dilate(junctions.view(np.uint8), None).view(bool)
    lines = link_branches(branches, maps.probability, maps.support, depth)
    lines = _without_unsure(lines, maps.probability, by_junction, threshold)
    if not len(lines.sizes):
        return shapes
    progress.check()
    lines = _without_copies(lines, maps.probability, depth)

    meets = values_at(by_junction, lines.points)
    in_junction = running_max(lines, meets, JUNCTION_RADIUS - 1)
    weights = (values_at(maps.probability, lines.points) / 255) ** POWER * np.where(
        in_junction, 0.25, 1
    ) + LOOSEST
    stiffness = stiffness_of(lines, weights)
    lines = smoothed(lines, weights, np.minimum(stiffness, FIRST_STIFFNESS))
    centres, widths = measure_lines(lines, coverage, depth, in_junction)
    lines = smoothed(replace(lines, points=centres), weights, stiffness)
    lines = _snapped(lines, meets, maps)
    amount = np.add.reduceat(widths, lines.first) + chain_means(lines, widths) ** 2
    kept = ((amount > SPECK) | (np.add.reduceat(meets, lines.first) > 0))[lines.owner]
    return shapes + _as_ink(select(lines, kept), widths[kept].clip(thinnest), stiffness[kept] == 0)


def _without_spurs(
    branches: Branches, probability: np.ndarray, depth: np.ndarray, threshold: float
) -> Branches:
    """Without side branches that lead nowhere and are short or unsure."""
    chains, attached = branches
    root = chains.points[np.where(attached[:, 0], chains.first, chains.last)]
    is_short = chains.sizes <= values_at(depth, root) + SPUR
    is_unsure = chain_means(chains, values_at(probability, chains.points)) < 255 * threshold * 0.7
    kept = ~((attached.sum(1) == 1) & (is_short | is_unsure))
    return Branches(select(chains, kept[chains.owner]), attached[kept])


def _without_unsure(
    lines: Chains, probability: np.ndarray, by_junction: np.ndarray, threshold: float
) -> Chains:
    """A stroke is judged whole, so a faint stretch of a sure one stays. One that joins two needs less."""
    sure = chain_means(lines, values_at(probability, lines.points)) / 255
    joins = values_at(by_junction, lines.points[[lines.first, lines.last]]).all(0)
    return select(lines, (sure >= threshold * np.where(joins, JOINING, 1))[lines.owner])


def _without_copies(lines: Chains, probability: np.ndarray, depth: np.ndarray) -> Chains:
    """Non-maximum suppression among strokes: one goes if nearly all of it lies by a surer or longer one.

    The less sure it is, the further off that may be. This takes out what is left of a junction after
    strokes were linked across it, and the beads and rungs that thinning makes of a low, wide ridge.
    """
    sure = values_at(probability, lines.points).clip(0, 255) / 255
    rank = np.argsort(np.argsort(np.add.reduceat(sure, lines.first)))[lines.owner]
    doubt = (1 - chain_means(lines, sure) / FIRM).clip(0)
    asked = np.flatnonzero(((lines.sizes < LONGEST_COPY) | (doubt > 0))[lines.owner])
    reach = np.maximum(0.6 * values_at(depth, lines.points), TOUCH) + SUPPRESSION * doubt[lines.owner]
    distance, near = cKDTree(xy(lines.points)).query(
        xy(lines.points[asked]), 3 * NEIGHBOURS, distance_upper_bound=reach.max()
    )
    is_covered = np.zeros(len(sure), bool)
    is_covered[asked] = (
        (distance <= reach[asked, None]) & (rank.take(near, mode="clip") > rank[asked, None])
    ).any(1)
    return select(lines, (chain_means(lines, is_covered) < COVERED)[lines.owner])


def _snapped(lines: Chains, meets: np.ndarray, maps: InkMaps) -> Chains:
    """With each end carried onto the line that it met, or onto a line or solid just ahead across ink."""
    points = lines.points.copy()
    ends = np.concatenate([lines.first[~lines.closed], lines.last[~lines.closed]])
    outward = lines.heading(4)[ends] * np.repeat([-1, 1], len(ends) // 2)
    points[ends] += SNAP * outward * values_at(maps.solid, points[ends] + SNAP * outward)
    distance, near = cKDTree(xy(points)).query(xy(points[ends]), 3 * NEIGHBOURS, distance_upper_bound=BRIDGE)
    near = near.clip(max=len(points) - 1)
    step = points[near] - points[ends, None]
    ahead = dot(unit(step), outward[:, None])
    cost = np.where((ahead > AHEAD) | (meets[ends, None] & (distance < SNAP)), distance * (2 - ahead), np.inf)
    cost[(lines.owner[near] == lines.owner[ends, None]) & (np.abs(near - ends[:, None]) < 2 * BRIDGE)] = (
        np.inf
    )
    best = np.arange(len(ends)), cost.argmin(1)
    path = points[ends] + step[best] * np.linspace(0, 1, int(BRIDGE))[:, None]
    found = np.isfinite(cost[best]) & (values_at(maps.support, path).all(0) | (distance[best] < SNAP))
    for end, target in zip(ends[found].tolist(), near[best][found].tolist(), strict=True):
        points[end] = points[target]  # one at a time, so that two ends meet and do not swap places
    return replace(lines, points=points)


def _as_ink(lines: Chains, widths: np.ndarray, is_corner: np.ndarray) -> Ink:
    """With every second point, and all ends and corners."""
    lines, source = lines.opened()
    kept = (lines.position % 2 == 0) | (lines.margin == 0) | is_corner[source]
    samples = np.column_stack([xy(lines.points) + 0.5, widths[source]])[kept]
    return Ink.from_chains(samples, np.bincount(lines.owner[kept], minlength=len(lines.sizes)))
