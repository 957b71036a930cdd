"""The user's keep and drop marks: N x 5 float32, a row for each segment: x, y, x, y, diameter.

A negative diameter drops. Later marks cover earlier ones.
"""

import numpy as np

from studio.document import Document, Rect

ATTACHMENT = "lines/marks"
KEEP, DROP = 255, 1


def of(document: Document) -> np.ndarray:
    return np.asarray(document.attachments.get(ATTACHMENT, np.zeros((0, 5), np.float32)))


def with_mark(marks: np.ndarray, points: np.ndarray, diameter: float, keep: bool) -> np.ndarray:
    ends = np.vstack([points, points[-1:]])
    sizes = np.full(len(points), diameter if keep else -diameter)
    return np.vstack([marks, np.column_stack([ends[:-1], ends[1:], sizes])]).astype(np.float32)


def difference(old: np.ndarray, new: np.ndarray) -> Rect:
    """Around the marks that one has and the other lacks."""
    shared = min(len(old), len(new))
    shared = shared if np.array_equal(old[:shared], new[:shared]) else 0
    changed = np.vstack([old[shared:], new[shared:]])
    if not len(changed):
        return Rect()
    return Rect.around_points(changed[:, :4].reshape(-1, 2)).grown(int(np.abs(changed[:, 4]).max() / 2) + 2)


def painted(marks: np.ndarray, rect: Rect) -> np.ndarray:
    """H x W uint8: KEEP, DROP or 0."""
    import cv2  # the panel imports this module while the window starts

    plane = np.zeros((rect.height, rect.width), np.uint8)
    for x0, y0, x1, y1, diameter in (
        (marks.round() - (rect.x, rect.y, rect.x, rect.y, 0)).astype(int).tolist()
    ):
        cv2.line(plane, (x0, y0), (x1, y1), KEEP if diameter > 0 else DROP, max(abs(diameter), 1))
    return plane
