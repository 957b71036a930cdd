"""The strokes of a drawing, checked against its pixels."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from studio.assistants.lines.strokes.paths import FIRM, SHORTEST_PART, PenPath, passes_of, path_of, runs_of
from studio.assistants.tracer.skeleton import values_at
from studio.document import Document, Rect, Stroke, flatten
from studio.document.ink.curves import refined
from studio.imaging.line_art import darkness_of, on_paper

PALE = 215  # a stroke lighter than this in every channel covers mistakes; it is no line
MARK, TRACE = 60, 2  # levels under white: of a pixel that needs explaining, and of one that shows a stroke
UNEXPLAINED_SHARE, UNEXPLAINED_MOST = 0.02, 150  # of the marked pixels, and in all: more makes it a picture
FRINGE = 4  # px around a stroke's brush that it may have marked
KEPT_SHARE = 0.3  # of a stroke under a Keep mark, for it to count as firm


def _is_line(stroke: Stroke) -> bool:
    return min(stroke.brush.color) < PALE


def _explains(strokes: Sequence[Stroke], marked: np.ndarray, rect: Rect) -> bool:
    """Whether the strokes cover nearly all of `marked`, a uint8 mask of `rect` that this clears."""
    total = cv2.countNonZero(marked)
    for stroke in strokes:
        points = refined(stroke.points, np.array([len(stroke.points)]))[0] - rect[:2]
        track = np.vstack([points, points[-1:]]).astype(np.int32)
        lean = 1 + max(np.hypot(*stroke.samples[:, 3:5].T).max() - 40, 0) / 20  # a tilted pencil is broader
        cv2.polylines(marked, [track], False, 0, round(stroke.brush.size * lean) + 2 * FRINGE)
    return cv2.countNonZero(marked) <= min(UNEXPLAINED_SHARE * total, UNEXPLAINED_MOST)


def drawn_strokes(rough: Document, rgb: np.ndarray) -> list[Stroke] | None:
    """The recorded lines, in drawing order; None if `rgb`, the flattened rough, shows more than them."""
    recorded = (stroke for layer in rough.walk(visible_only=True) for stroke in layer.strokes)
    strokes, darkness = sorted(filter(_is_line, recorded), key=lambda stroke: stroke.start), darkness_of(rgb)
    return (
        strokes
        if _explains(strokes, (darkness > (MARK if strokes else TRACE)).view(np.uint8), rough.rect)
        else None
    )


def appended_strokes(
    old: Document, new: Document, rect: Rect
) -> tuple[list[Stroke], np.ndarray, Rect] | None:
    """The lines drawn since `old`, with the pixels of `rect` and `rect`; None if more changed there."""
    before, after = ({layer.id: layer for layer in each.walk(visible_only=True)} for each in (old, new))
    added: list[Stroke] = []
    if before.keys() != after.keys():
        return None
    for key, layer in after.items():
        count = len(before[key].strokes)
        if len(layer.strokes) < count or (count and layer.strokes[count - 1] is not before[key].strokes[-1]):
            return None
        added += layer.strokes[count:]
    if not added or not all(map(_is_line, added)):
        return None
    was, rgb = (on_paper(flatten(each, rect)) for each in (old, new))
    changed = (cv2.absdiff(darkness_of(was), darkness_of(rgb)) > MARK).view(np.uint8)
    return (
        (sorted(added, key=lambda stroke: stroke.start), rgb, rect)
        if _explains(added, changed, rect)
        else None
    )


def visible_paths(
    strokes: Sequence[Stroke], pixels: float, rgb: np.ndarray, rect: Rect, keep: np.ndarray | None
) -> list[PenPath]:
    """The parts of strokes that show in `rgb`, the pixels of `rect`: not erased, masked or painted over.

    `pixels` is the size of a unit. Strokes under 255 in the uint8 mask `keep` count as firm.
    """
    shows, paths = cv2.dilate(darkness_of(rgb), None) >= TRACE, []
    for stroke in strokes:
        path = path_of(stroke, pixels)
        at = path.points * pixels - complex(rect.x + 0.5, rect.y + 0.5)
        if keep is not None and np.mean(values_at(keep, at) == 255) > KEPT_SHARE:
            path = replace(path, firmness=max(path.firmness, FIRM))
        for start, stop in runs_of(values_at(shows, at)):
            if stop - start >= min(SHORTEST_PART, len(at)):
                paths += passes_of(path.part(start, stop))
    return paths
