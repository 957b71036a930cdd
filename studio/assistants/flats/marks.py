"""The user's dabs and splitting strokes. They are kept on the ink's layer, and move with it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from studio.assistants.flats.ink_layers import KEY
from studio.assistants.session import Request
from studio.document import Attachment, Brush, Document, Stroke
from studio.document.strokes import arc_lengths

DAB, CLEAR, SPLIT = "dab", "clear", "split"  # kinds of brush


def marks_of(request: Request) -> tuple[Stroke, ...]:
    """Oldest first."""
    return tuple(mark for layer in request.layers if KEY in layer.data for mark in layer.data[KEY].strokes)


def path_of(points: np.ndarray) -> np.ndarray:
    """N x 2 points along a path, less than a pixel apart."""
    along = arc_lengths(points)
    places = np.linspace(0, along[-1], int(1.5 * along[-1]) + 1)
    return np.column_stack([np.interp(places, along, axis) for axis in points.T])


def pixels_of(mark: Stroke, shape: tuple[int, ...]) -> np.ndarray:
    """The flat indices of the pixels that its middle passes over on the canvas."""
    x, y = np.floor(path_of(mark.points)).astype(np.intp).T
    inside = (x >= 0) & (x < shape[1]) & (y >= 0) & (y < shape[0])
    return np.unique(y[inside] * shape[1] + x[inside])


def colour_of(dab: Stroke) -> tuple[int, int, int, int]:
    """RGBA."""
    return (0, 0, 0, 0) if dab.brush.kind == CLEAR else (*dab.brush.color, 255)


def packed_colours(dabs: Sequence[Stroke]) -> np.ndarray:
    return np.array(list(map(colour_of, dabs)), np.uint8).ravel().view("<u4")


def recoloured(colours: np.ndarray, request: Request) -> Document:
    """With each dab in the commonest of the H x W packed colours under it. On 0 it clears."""
    return _with_marks(request, [_matched(colours, mark) for mark in marks_of(request)])


def as_reopened(colours: np.ndarray, applied: Sequence[Stroke], dabs: Sequence[Stroke]) -> list[Stroke]:
    """The dabs among the `applied` marks, recoloured. Each that is still one of `dabs` is that object."""
    current = {(dab.brush, dab.points.tobytes()): dab for dab in dabs}
    earlier = (_matched(colours, mark) for mark in applied if mark.brush.kind != SPLIT)
    return [current.get((dab.brush, dab.points.tobytes()), dab) for dab in earlier]


def _matched(colours: np.ndarray, mark: Stroke) -> Stroke:
    under, counts = np.unique(colours.flat[pixels_of(mark, colours.shape)], return_counts=True)
    if mark.brush.kind == SPLIT or not len(under):
        return mark
    red, green, blue, alpha = int(under[counts.argmax()]).to_bytes(4, "little")
    return replace(mark, brush=replace(mark.brush, kind=DAB if alpha else CLEAR, color=(red, green, blue)))


def with_mark(kind: str, colour: tuple[int, int, int], points: np.ndarray, request: Request) -> Document:
    mark = Stroke(Brush(kind, 1, colour), np.pad(points, ((0, 0), (0, 4))))
    return _with_marks(request, (*marks_of(request), mark))


def without_marks_near(points: np.ndarray, reach: float, request: Request) -> Document:
    from scipy.spatial import cKDTree  # slow to load, and the window starts without it

    eraser, marks = cKDTree(path_of(points)), marks_of(request)
    kept = [mark for mark in marks if eraser.query(path_of(mark.points))[0].min() > reach]
    return _with_marks(request, kept) if len(kept) < len(marks) else request.document


def without_marks(request: Request) -> Document:
    return _with_marks(request, ()) if marks_of(request) else request.document


def _with_marks(request: Request, marks: Sequence[Stroke]) -> Document:
    """All on the top layer of the source."""
    document = request.document
    for layer in request.layers:
        own = tuple(marks) if layer.id == request.layers[-1].id else ()
        if own or KEY in layer.data:
            document = document.with_data(
                layer.id, KEY, replace(layer.data.get(KEY, Attachment()), strokes=own)
            )
    return document
