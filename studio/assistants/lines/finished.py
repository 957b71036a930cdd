"""Tracing finished ink closely: draw the lines, and move their edges by what differs from the pixels."""

from dataclasses import replace

import cv2
import numpy as np

from studio.assistants.lines.vectorize import trace_coverage
from studio.assistants.tracer import trace_shapes
from studio.assistants.tracer.skeleton import values_at, xy
from studio.assistants.tracer.smoothing import spline
from studio.document import Rect
from studio.document.ink import Ink
from studio.document.ink import coverage as draw
from studio.document.ink.curves import packed, unpacked
from studio.imaging.chains import Chains, as_complex, cover_at
from studio.imaging.masks import disc, distance_inside
from studio.runtime.progress import Progress

FAINT = 20  # coverage, of 255, under which there is no line
ENLARGEMENT = 3  # at which fine lines are traced
ROUNDS = 6
STEP = 1.2  # px that an edge moves where all of its ink is wrong
STIFFNESS = 0.3  # of the spline through those moves
NARROWEST = 0.3  # px
BLACK, PALEST = 0.92, 0.15  # the opacity from which ink is opaque, and the least that it may have
FIRM = 0.85  # this share of a line is paler than its opacity; there it is thinner instead
FINE, SLACK = 5, 1.3  # px; a broader line is at most that much wider than the ink around its middle
LUMP = 3  # px; where the lines miss black this thick, it is a shape


def trace_finished(coverage: np.ndarray, progress: Progress | None = None) -> Ink:
    """Black ink for H x W uint8 coverage that holds nothing else. What is grey there is as pale."""
    ink = trace_coverage(coverage, progress, FAINT, ENLARGEMENT)
    rect, lines, shapes = Rect(0, 0, *coverage.shape[::-1]), ink.lines, Ink(ink.shapes)
    if shapes and len(inside := coverage[draw(shapes, rect) == 255]):
        tone = float(_opacity(np.quantile(inside, FIRM) / 255))
        shapes = Ink(replace(shape, opacity=tone) for shape in shapes.shapes)
    if not lines:
        return shapes
    samples, sizes = packed([line.samples for line in lines])
    chains = Chains(points := as_complex(samples[:, :2]), sizes, np.zeros(len(sizes), bool))
    tones = _opacity(chains.quantile(cover_at(coverage, points), FIRM))
    opacity, normals = tones[chains.owner], 1j * chains.heading(1)
    widths, is_closed = samples[:, 2] / opacity, np.array([line.closed for line in lines])

    def current() -> Ink:
        paths = unpacked(np.column_stack([xy(points), widths]), sizes)
        toned = zip(lines, paths, tones.tolist(), strict=True)
        return shapes + Ink(replace(line, samples=path, opacity=tone) for line, path, tone in toned)

    room = 2 * distance_inside(coverage > cv2.dilate(coverage, None) // 2) + SLACK
    for _ in range(ROUNDS):
        edges = points + np.array([[1], [-1]]) * normals * np.maximum(widths, 1) / 2
        missing = (cover_at(coverage, edges) - cover_at(draw(current(), rect), edges)) / opacity
        left, right = (spline(chains, STEP * side, np.ones(len(side)), STIFFNESS) for side in missing)
        points = points + normals * (left - right) / 2
        widths = (widths + left + right).clip(NARROWEST, values_at(room, points - 0.5 - 0.5j).clip(FINE))
        points[chains.last[is_closed]] = points[chains.first[is_closed]]
    ink = current()
    return _lumps(coverage, draw(ink, rect), float(np.median(widths))) + ink


def _lumps(coverage: np.ndarray, drawn: np.ndarray, usual: float) -> Ink:
    """Shapes for what a round pen of about the `usual` width cannot draw, such as a pupil under a brow."""
    missed = ((coverage > 255 * BLACK) & (drawn < 128)).view(np.uint8)
    near = cv2.dilate(cv2.erode(missed, disc(LUMP)), disc(2 * int(usual) + LUMP))
    return trace_shapes((coverage > 127) & (near > 0), coverage)


def _opacity(cover: np.ndarray) -> np.ndarray:
    return np.where(cover > BLACK, 1, np.maximum(cover, PALEST)).astype(float).round(2)
