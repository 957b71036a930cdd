"""The tracer's steps in order: thin the ridges, link branches, drop unsure strokes, smooth, and measure."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from skimage.morphology import skeletonize

from studio.assistants.tracer.directions import tangents
from studio.assistants.tracer.ends import SNAP, extended_ends
from studio.assistants.tracer.linking import link_branches
from studio.assistants.tracer.pruning import pruned_branches, without_copies, without_unsure
from studio.assistants.tracer.shapes import trace_shapes
from studio.assistants.tracer.skeleton import chain_means, select, values_at, xy
from studio.assistants.tracer.smoothing import running_max, smoothed, stiffness_of
from studio.assistants.tracer.widths import inked_widths, measure_lines
from studio.document.ink import Ink
from studio.imaging.chains import Chains
from studio.imaging.masks import distance_inside
from studio.runtime.progress import Progress

SPECK = 2.0  # px of ink; a mark that stands alone needs more
# A point's weight in the spline is its probability to a power, less in a junction, and never under LOOSEST.
WEIGHT_POWER, JUNCTION_WEIGHT, LOOSEST = 2, 0.25, 0.004
CORNER_WEIGHT = 0.05
DIRECTION_WEIGHT = 8  # of a clear predicted direction, in that spline
GAP = 14  # px that a rough may leave open, and an inker would close
FIRST_STIFFNESS = 3.0  # of the spline that only takes out the pixels' steps


class InkMaps(NamedTuple):
    """What is traced; each is H x W."""

    coverage: np.ndarray  # uint8, 255 for solid ink; gives the lines their widths and exact places
    ridges: np.ndarray  # bool; is thinned to the lines
    probability: np.ndarray  # uint8, of a line on each of those ridges
    support: np.ndarray  # bool; where a line may cross a gap in the ridges
    solid: np.ndarray  # bool; is filled
    directions: np.ndarray | None = None  # as `misfit` takes them


def trace_maps(
    maps: InkMaps,
    threshold: float = 0,
    progress: Progress | None = None,
    thinnest: float | None = None,
) -> Ink:
    """Black shapes, then lines, in the maps' pixels. Strokes less probable than `threshold`, 0..1, go.

    With `thinnest`, a width in pixels, the lines are an inker's: steadier than the coverage, tapered,
    and closed over small gaps.
    """
    progress = progress or Progress()
    shapes = trace_shapes(maps.solid, maps.coverage)
    coverage, ridges = maps.coverage, maps.ridges
    if shapes:
        coverage = coverage * ~maps.solid
    depth = distance_inside(np.pad(coverage > 127, 1))[1:-1, 1:-1].copy()
    if shapes:  # thinning shortens a line by half its width, so it must reach that far into a solid
        ridges = ridges & ~cv2.erode(maps.solid.view(np.uint8), None, iterations=2 + int(depth.max())).view(
            bool
        )
    skeleton = skeletonize(ridges)
    if shapes:
        skeleton &= ~cv2.dilate(maps.solid.view(np.uint8), None).view(bool)
    progress.check()
    if (branches := pruned_branches(skeleton, depth)) is None:
        return shapes
    junctions = branches.chains.points[np.column_stack([branches.chains.first, branches.chains.last])]
    by_junction = np.zeros(skeleton.shape, np.uint8)
    by_junction[
        junctions.imag[branches.attached].astype(int), junctions.real[branches.attached].astype(int)
    ] = 1
    by_junction = cv2.dilate(by_junction, None).view(bool)
    lines = link_branches(branches, maps.probability, maps.support, depth, maps.directions)
    lines = without_unsure(lines, maps.probability, threshold, maps.directions)
    if not len(lines.sizes):
        return shapes
    progress.check()
    lines = without_copies(lines, maps.probability, depth)

    meets = values_at(by_junction, lines.points)
    in_junction = running_max(lines, meets, 1)
    sure = values_at(maps.probability, lines.points) / 255
    weights = sure**WEIGHT_POWER * np.where(in_junction, JUNCTION_WEIGHT, 1) + LOOSEST
    stiffness = stiffness_of(lines, weights)
    lines = smoothed(lines, weights, np.minimum(stiffness, FIRST_STIFFNESS))
    centres, widths = measure_lines(lines, coverage, depth, in_junction, maps.coverage)
    if thinnest is not None:  # a ridge cuts its corners, so there the two sides are carried on
        weights = weights * np.where(running_max(lines, stiffness == 0, 1), CORNER_WEIGHT, 1)
    guide = None
    if maps.directions is not None:
        guide = DIRECTION_WEIGHT * tangents(maps.directions, lines.points, lines.heading(2))
    lines = smoothed(replace(lines, points=centres), weights, stiffness, guide)
    reached, is_free = extended_ends(lines, meets, maps.support, maps.solid, 0 if thinnest is None else GAP)

    amount = np.add.reduceat(widths, lines.first) + chain_means(lines, widths) ** 2
    kept = ((amount > SPECK) | (np.add.reduceat(meets, lines.first) > 0))[lines.owner]
    if thinnest is not None:
        widths = inked_widths(lines, widths, sure, is_free, thinnest)
    return shapes + _as_ink(select(lines, kept), widths[kept], stiffness[kept] == 0, reached[kept])


def _as_ink(lines: Chains, widths: np.ndarray, is_corner: np.ndarray, reached: np.ndarray) -> Ink:
    """With every second point, all corners, and each end followed by the place that it `reached`."""
    lines, source = lines.opened()
    is_end, reached = lines.margin == 0, reached[source]
    counts = ((lines.position % 2 == 0) | is_end | is_corner[source]) * 1
    counts += np.abs(reached - lines.points) > SNAP / 2
    samples = np.column_stack([xy(lines.points) + 0.5, widths[source]]).repeat(counts, 0)
    outermost = counts.cumsum() - np.where(lines.position == 0, counts, 1)
    samples[outermost[is_end], :2] = xy(reached[is_end]) + 0.5
    return Ink.from_chains(samples, np.add.reduceat(counts, lines.first))
