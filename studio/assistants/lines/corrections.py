"""The user's corrections of live ink, which outlast new strokes and other settings.

They are strokes in the rough's `data["lines"]`, so that they move, merge and are saved with it. A brush's
kind says what a stroke stands for; its pressure is a width or radius, as a share of the brush's size.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from studio.assistants.lines import corridors, marks
from studio.document import Attachment, Brush, Document, Rect, Selection, Stroke
from studio.document.ink import Color, Ink, Item, Line, Shape, areas
from studio.document.ink.curves import subdivided
from studio.document.ink.painting import erased_along
from studio.document.strokes import PRESSURE, TILT_X

LINE, SHAPE = "pinned line", "pinned shape"  # in the ink's colour, whatever that becomes
OWN_COLOUR = " in its own colour"
CORRIDOR, HOLE = "corridor", "hole"  # where a traced line, or a traced shape, is left out
STRENGTH = "strength"  # an area; the brush's opacity is its strength

REDRAWN = 6  # pixels from a corridor within which a later stroke opens it again
HOLE_MARGIN = 2  # pixels
REMNANT = 0.3  # a traced shape with less than this share outside a hole goes altogether


def _stroke(kind: str, paths: Sequence[np.ndarray], time: float, **brush: object) -> Stroke:
    """For one or more N x 3 paths. Each sample's tilt holds the number of its path."""
    samples = np.concatenate(paths).astype(float)
    size = max(float(samples[:, 2].max()), 1.0)
    rings = np.repeat(np.arange(len(paths)), [len(path) for path in paths])
    columns = [samples[:, :2], samples[:, 2] / size, rings, 0 * rings, np.full(len(rings), time)]
    return Stroke(Brush(kind, size, **brush), np.column_stack(columns))  # type: ignore[arg-type]


def _path(stroke: Stroke, factor: float = 1.0) -> np.ndarray:
    return np.column_stack([stroke.points, stroke.samples[:, PRESSURE] * stroke.brush.size * factor])


def _shape(stroke: Stroke, color: Color = (0, 0, 0)) -> Shape:
    paths = np.split(stroke.points, np.flatnonzero(np.diff(stroke.samples[:, TILT_X])) + 1)
    return Shape(tuple(path[:-1] if len(path) > 1 else path for path in paths), color)


def _of(rough: Document, kind: str) -> list[Stroke]:
    return [mark for mark in marks.of(rough) if mark.brush.kind.removesuffix(OWN_COLOUR) == kind]


def _place(paths: Sequence[np.ndarray]) -> bytes:
    """Tells items apart by where they lie, whatever their widths and the float error of a transform."""
    points = np.concatenate(paths)[:, :2].astype(np.float32)
    return np.rint(10 * points[:: len(points) // 4 + 1]).astype(int).tobytes() + len(points).to_bytes(4)


def _with_marks(document: Document, layer_id: int, added: Sequence[Stroke]) -> Document:
    old = document.lineage(layer_id)[-1].data.get("lines", Attachment())
    return document.with_data(layer_id, "lines", replace(old, strokes=(*old.strokes, *added)))


def recorded(
    document: Document, layer_ids: Sequence[int], old: Ink, new: Ink, color: Color, boldness: float
) -> Document:
    """The drawing, with the edit of live ink from `old` to `new` stored on the last of the rough's layers.

    `color` and `boldness` are those of the ink, which pinned lines go on following.
    """
    gone, added = old.take(old.missing_from(new)), new.take(new.missing_from(old))
    traced = {_place(item.paths): item for item in gone.items}
    for layer in filter(None, map(document.find, layer_ids)):
        if data := layer.data.get("lines"):
            pinned = (mark for mark in data.strokes if mark.brush.kind.startswith((LINE, SHAPE)))
            replaced = {id(mark) for mark in pinned if traced.pop(_place([mark.points]), None)}
            kept = tuple(mark for mark in data.strokes if id(mark) not in replaced)
            document = document.with_data(layer.id, "lines", replace(data, strokes=kept))
    paths = [subdivided(line.samples) for line in added.lines]
    apart = corridors.clearance(paths, corridors.centres([line.samples for line in gone.lines]), REDRAWN)
    closed = [item.samples for item in traced.values() if isinstance(item, Line)]
    closed += [
        run
        for path, gaps in zip(paths, apart, strict=True)
        for run in corridors.runs(path, gaps > REDRAWN / 2)
    ]
    time, staying = document.clock, new.take(new.shared_with(old))
    strokes = [_stroke(CORRIDOR, [path], time) for path in corridors.corridors_along(closed, staying)]
    strokes += [_stroke(HOLE, item.paths, time) for item in traced.values() if isinstance(item, Shape)]
    for item in added.items:
        kind = (LINE if isinstance(item, Line) else SHAPE) + OWN_COLOUR * (item.color != color)
        strokes.append(
            _stroke(
                kind,
                [path * (1, 1, 1 / boldness) for path in item.paths],
                time,
                color=item.color,
                opacity=item.opacity,
            )
        )
    return _with_marks(document, layer_ids[-1], strokes)


def unpinned(document: Document, layer_id: int, eraser: Stroke) -> Document:
    """Without the pinned ink that a stroke of the eraser covers on a layer."""
    if not (data := document.lineage(layer_id)[-1].data.get("lines")):
        return document
    strokes = []
    for mark in data.strokes:
        kind, color, opacity = mark.brush.kind, mark.brush.color, mark.brush.opacity
        if kind.startswith((LINE, SHAPE)) and mark.bounds & eraser.bounds.grown(int(eraser.brush.size)):
            ink = Ink([Line(_path(mark)) if kind.startswith(LINE) else _shape(mark)])
            rest = erased_along(ink, eraser, document.selection)
            strokes += [
                _stroke(kind, it.paths, mark.start, color=color, opacity=opacity) for it in rest.items
            ]
        else:
            strokes.append(mark)
    return document.with_data(layer_id, "lines", replace(data, strokes=tuple(strokes)))


def corrected(ink: Ink, rough: Document, color: Color, boldness: float) -> Ink:
    """Traced ink without what the user removed or replaced, and with what they pinned.

    A selection does not cut what is pinned, but leaves out what lies wholly outside it.
    """

    def paint(mark: Stroke) -> Color:
        return mark.brush.color if mark.brush.kind.endswith(OWN_COLOUR) else color

    def shown(kind: str) -> list[Stroke]:
        selection = rough.selection
        return [it for it in _of(rough, kind) if not selection or selection.contains(it.points).any()]

    lines = [Line(_path(mark, boldness), paint(mark), mark.brush.opacity) for mark in shown(LINE)]
    shapes = [_shape(mark, paint(mark)) for mark in shown(SHAPE)]
    drawn = [stroke for layer in rough.walk(visible_only=True) for stroke in layer.strokes]
    ink = corridors.cleared(
        _without_dropped(ink, rough), _closed_corridors(_of(rough, CORRIDOR), drawn, Ink(lines))
    )
    for hole in _of(rough, HOLE):
        ink = _without_hole(ink, hole, drawn)
    return Ink(shapes) + ink + Ink(lines)


def _without_dropped(ink: Ink, rough: Document) -> Ink:
    """Version 1 marks are brushed areas."""
    if not _of(rough, "drop") or (plane := marks.painted(rough, rough.rect)) is None:
        return ink
    dropped = Selection.of_mask((plane == marks.DROP) * np.uint8(255))
    return areas.cut(ink, areas.selected_area(dropped), inside=False, clear_of_ends=True) if dropped else ink


def _closed_corridors(stored: list[Stroke], drawn: list[Stroke], pinned: Ink) -> list[np.ndarray]:
    """A line that is drawn along a corridor later is meant, unless a pinned line runs there."""
    first = min((mark.start for mark in stored), default=np.inf)
    closed, later = [], [stroke for stroke in drawn if stroke.start > first]
    for mark in stored:
        path, box = _path(mark), mark.bounds
        over = [it.points for it in later if it.start > mark.start and it.bounds & box]
        if not over:
            closed.append(path)
            continue
        held = pinned.take(pinned.near(box.grown(REDRAWN))).lines
        [redrawn], [taken] = (
            corridors.clearance([path], corridors.centres(paths), REDRAWN)
            for paths in (over, [it.samples for it in held])
        )
        closed += corridors.runs(path, (redrawn > REDRAWN) | (taken <= REDRAWN))
    return closed


def _without_hole(ink: Ink, hole: Stroke, drawn: list[Stroke]) -> Ink:
    area = areas.area_of(_shape(hole)).buffer(HOLE_MARGIN)
    if any(it.start > hole.start and shapely.contains_xy(area, it.points).mean() > 0.5 for it in drawn):
        return ink
    changes: dict[int, Sequence[Item]] = {}
    for index in ink.near(Rect.around_points(hole.points)).tolist():
        if isinstance(shape := ink.items[index], Shape) and (whole := areas.area_of(shape)).intersects(area):
            rest = whole - area
            changes[index] = areas.shapes_of(rest, shape.color) if rest.area > REMNANT * whole.area else []
    return ink.replaced(changes)


def with_strength(document: Document, layer_id: int, selection: Selection, strength: float) -> Document:
    """With a strength of its own for the selected area, in place of any that the same area had."""
    paths = [
        path for shape in areas.shapes_of(areas.selected_area(selection), (0, 0, 0)) for path in shape.paths
    ]
    if not paths:
        return document
    if data := document.lineage(layer_id)[-1].data.get("lines"):
        kept = (
            it for it in data.strokes if it.brush.kind != STRENGTH or _place([it.points]) != _place(paths)
        )
        document = document.with_data(layer_id, "lines", replace(data, strokes=tuple(kept)))
    return _with_marks(document, layer_id, [_stroke(STRENGTH, paths, document.clock, opacity=strength)])


def strength_areas(rough: Document) -> list[tuple[float, areas.Area]]:
    """Each strength that an area has of its own, oldest first."""
    return [(mark.brush.opacity, areas.area_of(_shape(mark))) for mark in _of(rough, STRENGTH)]
