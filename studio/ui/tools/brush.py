"""Pencil, ink and eraser."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from studio.document import Brush, Document, InkLayer, Layer, PaintLayer, Tiles
from studio.document.arrange import editable, paintable
from studio.document.brush import StrokePainter
from studio.document.mask import BLACK
from studio.document.mask_edits import enabled_mask
from studio.document.stroke_order import with_stroke
from studio.document.strokes import AIRBRUSH_HARDNESS
from studio.errors import InkdeskError
from studio.ui.canvas.tool import Pointer, Tool
from studio.ui.tools.brush_options import BrushOptions
from studio.ui.tools.brush_settings import FIRST_COLOR, MAX_SIZE, BrushSettings

_MOUSE_PRESSURE = 0.8
_MAX_LAG = 0.12  # seconds, with the stabiliser at its strongest
_MAX_PAUSE = 3600  # seconds; a longer one is a clock that jumped
_DROPOUT_DECAY = 0.6  # on the pressure, for each sample that has none
_MIN_INTERVAL, _MAX_INTERVAL = 0.003, 0.016  # seconds: timestamps repeat, and stop while a mouse rests


class Stabiliser:
    """Two low-pass filters in a row over x, y and pressure: the ink trails the pen, and shakes even out."""

    def __init__(self, strength: float) -> None:
        self._lag = strength**1.5 * _MAX_LAG / 2
        self._pen = self._middle = self._ink = np.empty(0)

    def follow(self, pen: Sequence[float], seconds: float) -> list[float]:
        self._pen = np.array(pen)
        if not (self._lag and self._ink.size):
            self._middle = self._ink = self._pen
            return self._ink.tolist()
        smoothing = 1 - math.exp(-min(max(seconds, _MIN_INTERVAL), _MAX_INTERVAL) / self._lag)
        self._middle = self._middle + (self._pen - self._middle) * smoothing
        self._ink = self._ink + (self._middle - self._ink) * smoothing
        return self._ink.tolist()

    def catch_up(self) -> Iterator[list[float]]:
        """The rest of the way to where the pen lifted."""
        while math.dist(self._pen[:2], self._ink[:2]) > 0.5:
            yield self.follow(self._pen.tolist(), 0.012)


def _for_ink(brush: Brush, layer: Layer) -> Brush:
    """The brush as an ink layer can hold it: a line has no grain and no soft edge."""
    if brush.hardness < AIRBRUSH_HARDNESS:
        raise InkdeskError(
            "An ink layer holds only hard lines. For a soft brush, use a paint layer or a mask."
        )
    if brush.kind == "eraser":
        return replace(brush, hardness=1.0, opacity=1.0)
    # The graphite that the brushes start with would show beside black ink.
    is_beside_black = isinstance(layer, InkLayer) and layer.ink and layer.ink.items[-1].color == BLACK
    color = BLACK if is_beside_black and "#" + bytes(brush.color).hex() == FIRST_COLOR else brush.color
    return replace(brush, kind="ink", color=color, hardness=1.0)


class BrushTool(Tool):
    uses_color = True
    hint = "[ and ] change the size, Shift-click draws a straight line, Ctrl picks a colour, Space pans."

    def __init__(self, brush_settings: BrushSettings, kind: str) -> None:
        self._brush_settings = brush_settings
        self.kind = kind
        self._eraser_end = False
        self._painters: list[StrokePainter] = []
        self._clock_offset = math.inf
        self._last_end: tuple[int, list[float]] | None = None  # a layer's id, and a point

    @property
    def diameter(self) -> float:  # type: ignore[override]
        return self._brush_settings.current["eraser" if self._eraser_end else self.kind].size

    def make_options(self) -> BrushOptions:
        return BrushOptions(self._brush_settings, self.kind)

    def resize(self, factor: float) -> None:
        size = self._brush_settings.current[self.kind].size
        step = max(round(abs(size * factor - size)), 1)
        self._brush_settings.adjust(
            self.kind, size=min(max(size + math.copysign(step, factor - 1), 1), MAX_SIZE)
        )

    def hover(self, pointer: Pointer) -> None:
        self._eraser_end = pointer.eraser

    def press(self, pointer: Pointer) -> None:
        self.hover(pointer)
        document = self.canvas.controller.document
        kind = "eraser" if pointer.eraser else self.kind
        brush, limit, selection = self._brush_settings.brush(kind), document.rect, document.selection
        try:
            mask = document.active_mask and enabled_mask(document)
            on_ink = isinstance(document.active, InkLayer) and not mask
            layer = editable(document) if mask or on_ink else paintable(document)
            brush = _for_ink(brush, layer) if on_ink else brush
        except InkdeskError as error:
            self.canvas.controller.warn(str(error))
            return
        self._layer_id, self._on_mask, wet = layer.id, bool(mask), None
        if mask:
            black = replace(brush, color=BLACK)
            self._painters = [
                StrokePainter(mask.tiles, black, limit, selection, inverted=bool(mask.background))
            ]
            draft = document.with_layer(layer.id, mask=replace(mask, tiles=self._painters[0].tiles))
        else:
            self._painters = [StrokePainter(layer.tiles, brush, limit, selection, layer.alpha_lock)]
            tiles = self._painters[0].tiles
            pixels = {"drawn": (layer.ink, tiles)} if isinstance(layer, InkLayer) else {"tiles": tiles}
            draft = document.with_layer(layer.id, **pixels)
        if not mask and kind != "eraser" and self.canvas.preview.covers(layer):
            self._painters.append(StrokePainter(Tiles(), brush, limit, selection))
            wet = PaintLayer("Wet", self._painters[1].tiles)
        self.canvas.set_draft(draft, wet)
        self._start_clock(document, pointer)
        self._pressure = 0.0
        if pointer.shift and (start := self._line_start(layer, kind)):
            self._add((*start, _MOUSE_PRESSURE), pointer)
            pointer = pointer._replace(pen=False)
        self._stabiliser = Stabiliser(self._brush_settings.current[kind].stabiliser)
        self.move(pointer)

    def move(self, pointer: Pointer) -> None:
        if not self._painters:
            return
        if not pointer.pen:
            self._pressure = _MOUSE_PRESSURE
        elif pointer.pressure > 0:
            self._pressure = self._brush_settings.curve(pointer.pressure)
        else:  # some pens report no pressure for a sample or two in mid-stroke
            self._pressure *= _DROPOUT_DECAY
        self._pen = pointer
        elapsed = pointer.time + self._clock_offset - self._time
        self._add(self._stabiliser.follow((pointer.x, pointer.y, self._pressure), elapsed), pointer)

    def release(self, pointer: Pointer) -> None:
        if not self._painters:
            return
        for point in self._stabiliser.catch_up():
            self._add(point, self._pen)
        self.canvas.refresh(self._painters[0].catch_up())
        (painter, *wet), self._painters = self._painters, []
        controller = self.canvas.controller
        document, stroke = controller.document, painter.stroke
        self._last_end = self._layer_id, stroke.points[-1].tolist()
        # A job may have changed the drawing while the pen was down.
        if painter.dirty and (layer := document.find(self._layer_id)):
            if self._on_mask and layer.mask:
                mask = replace(layer.mask, tiles=painter.finish(layer.mask.tiles))
                document = document.with_layer(layer.id, mask=mask)
            elif not self._on_mask and isinstance(layer, PaintLayer):
                painted = with_stroke(layer, stroke, painter.finish(layer.tiles), document.selection)
                document = document.spliced(layer.id, lambda _: [painted])
            elif not self._on_mask and isinstance(layer, InkLayer):
                from studio.document.ink.painting import with_ink_stroke

                inked = with_ink_stroke(layer, stroke, document.selection)
                document = document.spliced(layer.id, lambda _: [inked])
            preview = self.canvas.preview
            if (
                stroke.brush.kind == "eraser"
                and not self._on_mask
                and preview.covers(layer)
                and preview.erased
            ):
                document = preview.erased(document, layer.id, stroke)
            if wet:
                self.canvas.preview.add_wet(stroke, wet[0].finish())
        self.canvas.set_draft(document)
        controller.commit("Erase" if stroke.brush.kind == "eraser" else "Stroke", document)
        self.canvas.set_draft(None)

    def cancel(self) -> None:
        self._painters = []
        self.canvas.set_draft(None)

    def _line_start(self, layer: Layer, kind: str) -> list[float] | None:
        """Where the last stroke on this layer ended. Erasing and painting on a mask leave no record there."""
        if (self._on_mask or kind == "eraser") and self._last_end and self._last_end[0] == layer.id:
            return self._last_end[1]
        return layer.strokes[-1].points[-1].tolist() if layer.strokes else None

    def _start_clock(self, document: Document, pointer: Pointer) -> None:
        """Event times count from any moment; a drawing's own clock only goes forward."""
        last = document.clock
        if not last < pointer.time + self._clock_offset < last + _MAX_PAUSE:
            self._clock_offset = last + 0.5 - pointer.time
        self._time = pointer.time + self._clock_offset

    def _add(self, point: Sequence[float], pointer: Pointer) -> None:
        """`point` is x, y and pressure."""
        self._time = max(self._time, pointer.time + self._clock_offset)
        sample = *point, pointer.tilt_x, pointer.tilt_y, self._time
        dirty = [painter.add(sample) for painter in self._painters]
        self.canvas.refresh(dirty[0])
