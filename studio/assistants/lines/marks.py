"""Keep and Drop marks, from version 1 drawings: strokes that move with a layer, and paint nothing."""

import numpy as np

from studio.document import Document, Rect, Stroke

KEEP, DROP = 255, 1
REDRAWN_MARGIN = 14  # pixels around a stroke in which it lifts an older mark


def of(document: Document) -> list[Stroke]:
    return [
        mark
        for it in document.walk(visible_only=True)
        if "lines" in it.data
        for mark in it.data["lines"].strokes
    ]


def difference(old: Document, new: Document) -> Rect:
    """Around the marks that one has and the other lacks."""
    before, after = ({id(mark): mark for mark in of(each)} for each in (old, new))
    rect = Rect()
    for key in before.keys() ^ after.keys():
        mark = before.get(key) or after[key]
        rect |= Rect.around_points(mark.points).grown(int(mark.brush.size / 2) + 2)
    return rect


def painted(document: Document, rect: Rect) -> np.ndarray | None:
    """H x W uint8 of KEEP, DROP or 0, if there are marks. A line drawn over a mark is judged afresh."""
    import cv2  # the panel imports this module while the window starts

    if not (marks := of(document)):
        return None
    first = min(mark.start for mark in marks)
    strokes = (stroke for layer in document.walk(visible_only=True) for stroke in layer.strokes)
    redrawn = [stroke for stroke in strokes if stroke.start > first and stroke.brush.kind != "eraser"]
    plane = np.zeros((rect.height, rect.width), np.uint8)
    for stroke in sorted(redrawn + marks, key=lambda stroke: stroke.start):
        value = {"keep": KEEP, "drop": DROP}.get(stroke.brush.kind, 0)
        track = np.vstack([stroke.points, stroke.points[-1:]]).round().astype(np.int32) - rect[:2]
        width = round(stroke.brush.size + (0 if value else REDRAWN_MARGIN))
        cv2.polylines(plane, [track.astype(np.int32)], False, value, max(width, 1))
    return plane
