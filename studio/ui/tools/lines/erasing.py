"""Modes that act on what the pen clicks or strikes through: erase, recolour, and fill or empty."""

import math
from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QWidget

from studio.document.ink import Ink, Line
from studio.document.ink.areas import emptied, filled
from studio.document.ink.curves import stretch
from studio.document.ink.erasing import Span, erased, span_around
from studio.document.ink.picking import Hit, crossings, item_at, line_hits, shape_at
from studio.errors import InkdeskError
from studio.ui.tools.lines.mode import Gesture, Mode, Runner

GRAZE = 1.0  # widget pixels by which a strike may miss a line


class StrikeMode(Mode):
    """A drag takes the lines that it crosses or, if there are none, what it began on, as a click does."""

    has_trail = True
    whole = True

    def __init__(self) -> None:
        super().__init__()
        self.taken: dict[int, list[Span] | None] = {}  # None is the whole item
        self._struck: set[tuple[int, Span | None]] = set()
        self._crossings: tuple[Ink | None, dict[int, list[tuple[float, float]]]] = None, {}

    def hover(self, gesture: Gesture) -> None:
        hit = item_at(gesture.ink, gesture.points[0], gesture.reach)
        self.taken, self.marked, self._struck = {}, [], set()
        if hit:
            self._take(gesture.ink, hit)

    def press(self, gesture: Gesture) -> None:
        self._struck = set()

    def move(self, gesture: Gesture) -> None:
        if gesture.dragged:
            path = gesture.points[-2:] if self._struck else gesture.points[-20:]
            for hit in line_hits(gesture.ink, path, GRAZE * gesture.pixel):
                if not self._struck:
                    self.taken, self.marked = {}, []
                self._take(gesture.ink, hit)

    def _take(self, ink: Ink, hit: Hit) -> None:
        item, spans = ink.items[hit.item], None
        if isinstance(item, Line) and not self.whole:
            if self._crossings[0] is not ink:
                self._crossings = ink, {}
            known = self._crossings[1]
            if hit.item not in known:
                known[hit.item] = crossings(ink, hit.item)
            spans = span_around(item, hit.place, known[hit.item])
        if (key := (hit.item, spans[0] if spans else None)) not in self._struck:
            self._struck.add(key)
            self.taken[hit.item] = spans and [*(self.taken.get(hit.item) or ()), *spans]
            self.marked = [
                *self.marked,
                *([stretch(item.paths[0], *it) for it in spans] if spans else item.paths),
            ]


class EraseMode(StrikeMode):
    title, label, icon = "Erase", "Erase line", "eraser-variant"
    hint = "Click a line, or strike through several, to erase what turns red."
    removes = True
    whole = False

    def options(self, run: Runner) -> list[QWidget]:
        return [self.choice("whole", "How much to erase", {False: "Up to crossings", True: "Whole line"})]

    def release(self, gesture: Gesture) -> Ink:
        return erased(gesture.ink, self.taken)


class RecolorMode(StrikeMode):
    title, label, icon = "Colour", "Recolour line", "palette-outline"
    hint = "Click a line, or strike through several, to give them the current colour. Ctrl picks one."
    uses_color = True

    def release(self, gesture: Gesture) -> Ink:
        indices = np.array(list(self.taken), int)
        return gesture.ink.swapped(indices, gesture.ink.take(indices).recolored(gesture.color))


class FillMode(Mode):
    title, label, icon = "Fill", "Fill or empty", "circle-half-full"
    hint = "Click inside lines, or a grey spot, to fill a black there. Click a black to empty it."

    def hover(self, gesture: Gesture) -> None:
        index = shape_at(gesture.ink, gesture.points[0])
        self.marked = () if index is None else gesture.ink.items[index].paths

    def release(self, gesture: Gesture) -> Ink:
        from studio.document.fill_shapes import enclosed_area

        ink, (x, y), target = gesture.ink, gesture.points[0], gesture.target
        if (index := shape_at(ink, (x, y))) is not None:
            shape = ink.items[index]
            return (
                ink.replaced({index: [replace(shape, opacity=1)]})
                if shape.opacity < 1
                else emptied(ink, index)
            )
        if item_at(ink, (x, y), 0):
            raise InkdeskError("That is a line. Click the paper inside it, or zoom in.")
        if not (area := enclosed_area(target.layer.tiles, target.page, math.floor(x), math.floor(y))):
            raise InkdeskError("The lines around this area are not closed. Close the gap with Join.")
        return filled(ink, area, ink.color_near(area.rect) or gesture.color)
