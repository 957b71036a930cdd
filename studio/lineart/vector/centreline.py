"""Ink as editable strokes along the middle of its lines, and fills for its solid blacks."""

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from skimage.morphology import skeletonize

from studio.lineart.vector.branches import find_branches
from studio.lineart.vector.fitting import Spans, fit
from studio.lineart.vector.junctions import join
from studio.lineart.vector.solids import crest_of, depth_of, edges_of, find_solids
from studio.runtime.progress import Progress

_FAINT = 64
_SPECK = 2  # pixels, as in Potrace
_WORKING_WIDTH = 3  # a picture is reduced for as long as its thin lines stay this wide
_WIDEST_LINE = 0.02  # of the picture's longer side
_WIDTH_STEP = 1.4  # a stroke has one width, so one that swells by more is cut in two


class Vectors(NamedTuple):
    strokes: list[tuple[np.ndarray, float]]  # curve and width
    fills: list[list[np.ndarray]]  # closed curves, of which the inner ones are holes


def trace_centre_lines(ink: np.ndarray, progress: Progress) -> Vectors:
    """`ink` is H x W uint8, 255 where it is solid."""
    mask = _inked(ink)
    if not mask.any():
        return Vectors([], [])
    depth = depth_of(mask)
    widest = max(8.0, _WIDEST_LINE * max(ink.shape))
    thin, usual = np.minimum(np.percentile(2 * depth[crest_of(depth)] - 0.5, [5, 50]), widest)
    if (shrink := int(thin / _WORKING_WIDTH)) > 1:
        ink = np.pad(ink, [(0, -side % shrink) for side in ink.shape], "edge")
        ink = cv2.resize(ink, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
        mask = _inked(ink)
        depth = depth_of(mask)
    scale = max(shrink, 1)
    progress.report(0.2, "Finding solid blacks")
    solids = find_solids(mask, depth, usual / scale, widest / scale)
    fills = _fills(solids, ink) if solids.any() else []
    strokes = _strokes(mask, solids, depth, usual / scale, ink, progress)
    return Vectors(
        [(curve * scale, width * scale) for curve, width in strokes],
        [[curve * scale for curve in fill] for fill in fills],
    )


def _inked(ink: np.ndarray) -> np.ndarray:
    """Ink above half of its line's own darkness, so that a hairline does not break where it pales."""
    mask = (ink > _FAINT) & (ink > cv2.dilate(ink, np.ones((3, 3), np.uint8)) // 2)
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    piece = labels[mask]
    mask[mask] = (np.bincount(piece, ink[mask] > 127, count) > _SPECK)[piece]
    return mask


def _fills(solids: np.ndarray, ink: np.ndarray) -> list[list[np.ndarray]]:
    edges, solid = edges_of(solids, ink)
    spans = fit(edges, np.zeros(len(edges.points)), ink)
    bounds = np.searchsorted(spans.chain, np.arange(len(solid) + 1))
    fills: dict[int, list[np.ndarray]] = {}
    for number, (first, stop) in zip(solid.tolist(), pairwise(bounds), strict=True):
        fills.setdefault(number, []).append(spans.curve(first, stop))
    return list(fills.values())


def _strokes(
    mask: np.ndarray, solids: np.ndarray, depth: np.ndarray, width: float, ink: np.ndarray, progress: Progress
) -> list[tuple[np.ndarray, float]]:
    progress.report(0.4, "Following the lines")
    if solids.any():
        # Thinned together with each solid's rim, lines run on into the solid instead of ending short of it.
        hollow = mask & ~(solids & (depth > width + 0.5))
        skeleton = skeletonize(hollow) & ~solids
    else:
        skeleton = skeletonize(mask)
    if not skeleton.any():
        return []
    progress.report(0.6, "Joining the lines")
    strokes, widths = join(find_branches(skeleton, depth, ink), ink)
    progress.report(0.8, "Fitting curves")
    return _by_width(fit(strokes, widths, ink))


def _by_width(spans: Spans) -> list[tuple[np.ndarray, float]]:
    lengths = (np.abs(np.diff(spans.controls)).sum(1) + 1e-6).tolist()
    widths, chain = spans.widths.tolist(), spans.chain.tolist()
    starts, length, area = [0], 0.0, 0.0
    for index, width in enumerate(widths):
        mean = area / length if length else width
        low, high = sorted((width, mean))
        swells = high > max(_WIDTH_STEP * low, low + 0.8) and min(length, lengths[index]) > 3 * high
        if chain[index] != chain[starts[-1]] or swells:
            starts.append(index)
            length = area = 0.0
        length += lengths[index]
        area += lengths[index] * width
    means = np.add.reduceat(spans.widths * lengths, starts) / np.add.reduceat(lengths, starts)
    bounds = pairwise([*starts, len(widths)])
    return [
        (spans.curve(first, stop), mean) for (first, stop), mean in zip(bounds, means.tolist(), strict=True)
    ]
