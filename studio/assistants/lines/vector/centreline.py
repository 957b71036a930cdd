"""Ink as editable strokes along the middle of its lines, and fills for its solid blacks."""

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from skimage.morphology import skeletonize

from studio.assistants.lines.vector.branches import find_branches
from studio.assistants.lines.vector.fitting import Spans, differ, fit
from studio.assistants.lines.vector.junctions import join
from studio.assistants.lines.vector.solids import crest_of, edges_of, find_solids
from studio.assistants.lines.vector.touchups import touched_up
from studio.imaging.masks import depth_of
from studio.runtime.progress import Progress

_FAINT = 64
_MARGIN = 1 + 1j
_SPECK = 2  # pixels, as in Potrace
_WORKING_WIDTH = 8  # a picture is reduced for as long as its thin lines stay this wide
_WIDEST_LINE = 0.02  # of the picture's longer side


class Vectors(NamedTuple):
    strokes: list[tuple[np.ndarray, float]]  # curve and width
    fills: list[list[np.ndarray]]  # closed curves, of which the inner ones are holes


def trace_centre_lines(ink: np.ndarray, progress: Progress) -> Vectors:
    """`ink` is H x W uint8, 255 where it is solid."""
    widest = max(8.0, _WIDEST_LINE * max(ink.shape))
    page, mask, depth = _measured(ink)
    if not mask.any():
        return Vectors([], [])
    thin, usual = np.minimum(np.percentile(2 * depth[crest_of(depth)] - 0.5, [5, 70]), widest)
    scale = max(int(thin / _WORKING_WIDTH), 1)
    if scale > 1:
        ink = np.pad(ink, [(0, -side % scale) for side in ink.shape], "edge")
        page, mask, depth = _measured(
            cv2.resize(ink, None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_AREA)
        )
    progress.report(0.2, "Finding solid blacks")
    solids = find_solids(mask, depth, usual / scale, widest / scale)
    fills = _fills(solids, page) if solids.any() else []
    strokes = _strokes(mask, solids, depth, usual / scale, page, progress)
    return Vectors(
        [((curve - _MARGIN) * scale, width * scale) for curve, width in strokes],
        [[(curve - _MARGIN) * scale for curve in fill] for fill in fills],
    )


def _measured(ink: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The ink with a margin of paper, which gives every shape an edge; its mask; and the mask's depth."""
    page = np.pad(ink, 1)
    mask = _inked(page)
    return page, mask, depth_of(mask)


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
    fills: dict[int, list[np.ndarray]] = {}
    for number, curve in zip(solid.tolist(), spans.curves(), strict=True):
        fills.setdefault(number, []).append(curve)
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
    return touched_up(_by_width(fit(strokes, widths, ink)), mask, solids, depth, ink)


def _by_width(spans: Spans) -> list[tuple[np.ndarray, float]]:
    """An SVG path has one width, so a stroke that swells or tapers becomes several."""
    lengths = (np.abs(np.diff(spans.controls)).sum(1) + 1e-6).tolist()
    widths, chain = spans.widths.tolist(), spans.chain.tolist()
    starts, length, area = [0], 0.0, 0.0
    for index, width in enumerate(widths):
        mean = area / length if length else width
        low, high = sorted((width, mean))
        swells = differ(low, high) and min(length, lengths[index]) > 1.5 * high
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
