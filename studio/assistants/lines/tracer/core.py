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
from studio.assistants.lines.tracer.widths import measure_lines
from studio.document.ink import Ink
from studio.imaging.chains import Chains, dot, unit
from studio.imaging.masks import distance_inside
from studio.runtime.progress import Progress

SPECK = 2.0  # px of ink; a mark that stands alone needs more
# A point's weight in the spline is its probability to a power, less in a junction, and never under LOOSEST.
WEIGHT_POWER, JUNCTION_WEIGHT, LOOSEST = 4, 0.25, 0.004
FIRST_STIFFNESS = 3.0  # of the spline that only takes out the pixels' steps
SNAP = 2.5  # px from which an end is put on a line
BRIDGE, AHEAD = 9, 0.4  # px from which it is carried on to a line ahead, and the least cosine of that
NEIGHBOURS = 24  # points among which it looks for one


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
    limits: tuple[float, float] = (0, np.inf),
) -> Ink:
    """Black shapes, then lines, in the maps' pixels. Strokes less probable than `threshold`, 0..1, go.

    `limits` are the least width in pixels, and the most as a multiple of the usual line's.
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
    lines = _snapped(smoothed(replace(lines, points=centres), weights, stiffness), meets, maps)

    amount = np.add.reduceat(widths, lines.first) + chain_means(lines, widths) ** 2
    kept = ((amount > SPECK) | (np.add.reduceat(meets, lines.first) > 0))[lines.owner]
    thinnest, heaviest = limits
    widths = widths.clip(thinnest, max(heaviest * np.median(widths), thinnest))
    return shapes + _as_ink(select(lines, kept), widths[kept], stiffness[kept] == 0)


def _snapped(lines: Chains, meets: np.ndarray, maps: InkMaps) -> Chains:
    """With each end carried onto the line that it met, or onto a line or solid just ahead across ink."""
    points = lines.points.copy()
    ends = np.concatenate([lines.first[~lines.closed], lines.last[~lines.closed]])
    outward = lines.heading(4)[ends] * np.repeat([-1, 1], len(ends) // 2)
    points[ends] += SNAP * outward * values_at(maps.solid, points[ends] + SNAP * outward)
    tree = cKDTree(xy(points), balanced_tree=False)
    distance, near = tree.query(xy(points[ends]), NEIGHBOURS, distance_upper_bound=BRIDGE)
    near = near.clip(max=len(points) - 1)
    step = points[near] - points[ends, None]
    ahead = dot(unit(step), outward[:, None])
    is_close = distance < np.where(meets[ends], SNAP, SNAP / 2)[:, None]
    cost = np.where(is_close, distance, np.where(ahead > AHEAD, SNAP + distance * (2 - ahead), np.inf))
    cost[(lines.owner[near] == lines.owner[ends, None]) & (np.abs(near - ends[:, None]) < 2 * BRIDGE)] = (
        np.inf
    )
    best = np.arange(len(ends)), cost.argmin(1)
    path = points[ends] + step[best] * np.linspace(0, 1, BRIDGE)[:, None]
    found = np.isfinite(cost[best]) & (values_at(maps.support, path).all(0) | is_close[best])
    for end, target in zip(ends[found].tolist(), near[best][found].tolist(), strict=True):
        points[end] = points[target]  # one at a time, so that two ends meet and do not swap places
    return replace(lines, points=points)


def _as_ink(lines: Chains, widths: np.ndarray, is_corner: np.ndarray) -> Ink:
    """With every second point, and all ends and corners."""
    lines, source = lines.opened()
    kept = (lines.position % 2 == 0) | (lines.margin == 0) | is_corner[source]
    samples = np.column_stack([xy(lines.points) + 0.5, widths[source]])[kept]
    return Ink.from_chains(samples, np.bincount(lines.owner[kept], minlength=len(lines.sizes)))
