"""The tracer's steps in order: thin the ridges, link branches, drop unsure strokes, smooth, and measure."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import cKDTree
from skimage.morphology import skeletonize

from studio.assistants.lines.tracer.linking import link_branches
from studio.assistants.lines.tracer.pruning import pruned_branches, without_copies, without_unsure
from studio.assistants.lines.tracer.shapes import trace_shapes
from studio.assistants.lines.tracer.skeleton import chain_means, select, values_at, xy
from studio.assistants.lines.tracer.smoothing import running_max, smoothed, stiffness_of
from studio.assistants.lines.tracer.widths import inked_widths, measure_lines
from studio.document.ink import Ink
from studio.imaging.chains import Chains, dot, unit
from studio.imaging.masks import distance_inside
from studio.runtime.progress import Progress

SPECK = 2.0  # px of ink; a mark that stands alone needs more
# A point's weight in the spline is its probability to a power, less in a junction, and never under LOOSEST.
WEIGHT_POWER, JUNCTION_WEIGHT, LOOSEST = 4, 0.25, 0.004
FIRST_STIFFNESS = 3.0  # of the spline that only takes out the pixels' steps
SNAP = 2.5  # px from which an end is put on a line
BRIDGE = 18  # px from which it is carried on to a line ahead
AHEAD, SIDEWAYS = 0.85, 4.0  # the least cosine of that turn is the first, less the second over the distance
LOOK_STEP, NEIGHBOURS = 6, 10  # px between the places ahead at which it looks, and the points found at each


class InkMaps(NamedTuple):
    """What is traced; each is H x W."""

    coverage: np.ndarray  # uint8, 255 for solid ink; gives the lines their widths and exact places
    ridges: np.ndarray  # bool; is thinned to the lines
    probability: np.ndarray  # uint8, of a line on each of those ridges
    support: np.ndarray  # bool; where a line may cross a gap in the ridges
    solid: np.ndarray  # bool; is filled


def trace_maps(
    maps: InkMaps,
    threshold: float = 0,
    progress: Progress | None = None,
    thinnest: float | None = None,
) -> Ink:
    """Black shapes, then lines, in the maps' pixels. Strokes less probable than `threshold`, 0..1, go.

    With `thinnest`, a width in pixels, the lines are an inker's: steadier than the coverage, and tapered.
    """
    progress = progress or Progress()
    shapes = trace_shapes(maps.solid, maps.coverage)
    coverage, ridges = maps.coverage, maps.ridges
    if shapes:
        coverage = coverage * ~maps.solid
        ridges = ridges & ~cv2.erode(maps.solid.view(np.uint8), None, iterations=2).view(bool)
    skeleton = skeletonize(ridges)
    if shapes:
        skeleton &= ~cv2.dilate(maps.solid.view(np.uint8), None).view(bool)
    progress.check()
    depth = distance_inside(np.pad(coverage > 127, 1))[1:-1, 1:-1].copy()
    if (branches := pruned_branches(skeleton, maps.probability, depth, threshold)) is None:
        return shapes
    junctions = branches.chains.points[np.column_stack([branches.chains.first, branches.chains.last])]
    by_junction = np.zeros(skeleton.shape, np.uint8)
    by_junction[
        junctions.imag[branches.attached].astype(int), junctions.real[branches.attached].astype(int)
    ] = 1
    by_junction = cv2.dilate(by_junction, None).view(bool)
    lines = link_branches(branches, maps.probability, maps.support, depth)
    lines = without_unsure(lines, maps.probability, by_junction, threshold)
    if not len(lines.sizes):
        return shapes
    progress.check()
    lines = without_copies(lines, maps.probability, depth)

    meets = values_at(by_junction, lines.points)
    in_junction = running_max(lines, meets, 1)
    sure = (values_at(maps.probability, lines.points) / 255) ** WEIGHT_POWER
    weights = sure * np.where(in_junction, JUNCTION_WEIGHT, 1) + LOOSEST
    stiffness = stiffness_of(lines, weights)
    lines = smoothed(lines, weights, np.minimum(stiffness, FIRST_STIFFNESS))
    centres, widths = measure_lines(lines, coverage, depth, in_junction)
    lines, is_free = _snapped(smoothed(replace(lines, points=centres), weights, stiffness), meets, maps)

    amount = np.add.reduceat(widths, lines.first) + chain_means(lines, widths) ** 2
    kept = ((amount > SPECK) | (np.add.reduceat(meets, lines.first) > 0))[lines.owner]
    if thinnest is not None:
        widths = inked_widths(lines, widths, is_free, thinnest)
    return shapes + _as_ink(select(lines, kept), widths[kept], stiffness[kept] == 0)


def _snapped(lines: Chains, meets: np.ndarray, maps: InkMaps) -> tuple[Chains, np.ndarray]:
    """With each end carried onto the line that it met, or onto a line or solid just ahead across ink.

    Also says, for each point, whether it is an end that meets nothing.
    """
    points = lines.points.copy()
    ends = np.concatenate([lines.first[~lines.closed], lines.last[~lines.closed]])
    outward = lines.heading(4)[ends] * np.repeat([-1, 1], len(ends) // 2)
    at_solid = values_at(maps.solid, points[ends] + SNAP * outward)
    points[ends] += SNAP * outward * at_solid
    places = points[ends, None] + outward[:, None] * np.arange(0, BRIDGE, LOOK_STEP)
    near = cKDTree(xy(points), balanced_tree=False).query(xy(places), NEIGHBOURS)[1]
    near = near.reshape(len(ends), places.shape[1] * NEIGHBOURS).clip(max=len(points) - 1)
    step = points[near] - points[ends, None]
    distance, ahead = np.abs(step), dot(unit(step), outward[:, None])
    is_other = (lines.owner[near] != lines.owner[ends, None]) | (
        np.abs(near - ends[:, None]) > 2 * distance + 6
    )
    is_close = is_other & (distance < np.where(meets[ends], SNAP, SNAP / 2)[:, None])
    is_ahead = is_other & (ahead > AHEAD - SIDEWAYS / (distance + 1)) & (distance < BRIDGE)
    is_ahead &= ~is_close.any(1, keepdims=True)
    paths = points[ends[np.nonzero(is_ahead)[0]]] + step[is_ahead] * np.linspace(0, 1, BRIDGE)[:, None]
    is_ahead[is_ahead] = values_at(maps.support, paths).all(0)
    cost = np.where(is_close, distance, np.where(is_ahead, distance * (2 - ahead), np.inf))
    best = np.arange(len(ends)), cost.argmin(1)
    found = np.isfinite(cost[best])
    for end, target in zip(ends[found].tolist(), near[best][found].tolist(), strict=True):
        points[end] = points[target]  # one at a time, so that two ends meet and do not swap places
    is_free = np.zeros(len(points), bool)
    is_free[ends[~found & ~at_solid]] = True
    is_free[near[best][found]] = False
    return replace(lines, points=points), is_free


def _as_ink(lines: Chains, widths: np.ndarray, is_corner: np.ndarray) -> Ink:
    """With every second point, and all ends and corners."""
    lines, source = lines.opened()
    kept = (lines.position % 2 == 0) | (lines.margin == 0) | is_corner[source]
    samples = np.column_stack([xy(lines.points) + 0.5, widths[source]])[kept]
    return Ink.from_chains(samples, np.bincount(lines.owner[kept], minlength=len(lines.sizes)))
