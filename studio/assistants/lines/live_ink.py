"""Ink for a drawing that is still being drawn."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from studio.assistants.lines import marks
from studio.assistants.lines.api import Colour, coloured, network
from studio.assistants.lines.order import TimedStroke
from studio.assistants.lines.page import on_paper
from studio.assistants.lines.sheet import BLOCK, Nib, Sheet
from studio.document import Document, Rect, Stroke, Tiles, changed_rect, flatten
from studio.document.order import order_layers, visible_strokes
from studio.document.strokes import PRESSURE
from studio.imaging.regions import aligned
from studio.runtime.progress import Progress

PALE = 215  # a stroke lighter than this in every channel covers mistakes; it is no line


def _timed(stroke: Stroke, layer: int) -> tuple[Rect, TimedStroke]:
    timed = TimedStroke(stroke.points, layer, float(stroke.samples[:, PRESSURE].mean()))
    return Rect.around_points(stroke.points).grown(2), timed


def _is_line(stroke: Stroke) -> bool:
    return stroke.brush.kind != "eraser" and min(stroke.brush.color) < PALE


def timed_strokes(rough: Document) -> list[tuple[Rect, TimedStroke]]:
    """The strokes that can be seen, oldest first, each with its bounds."""
    strokes = list(filter(_is_line, visible_strokes(rough)))
    first, second, _ = map(len, order_layers([stroke.points for stroke in strokes]))
    return [_timed(stroke, 1 + (n >= first) + (n >= second)) for n, stroke in enumerate(strokes)]


def _appended(old: Document, new: Document) -> list[Stroke] | None:
    """The lines drawn since `old`; None if strokes changed in any other way."""
    before, after = (
        {layer.id: layer.strokes for layer in each.walk(visible_only=True)} for each in (old, new)
    )
    added: list[Stroke] = []
    for key, strokes in after.items():
        count = len(before.get(key, ()))
        if len(strokes) < count or (count and strokes[count - 1] is not before[key][-1]):
            return None
        added += strokes[count:]
    return added if before.keys() == after.keys() and all(map(_is_line, added)) else None


class LiveInk:
    """`rough` is a document with only the layers to be cleaned; its selection and marks are honoured."""

    def __init__(
        self,
        rough: Document,
        strength: float,
        weights: Path | None,
        nib: Nib,
        colour: Colour,
        progress: Progress,
    ) -> None:
        self.rough, self.strength, self.weights, self.nib, self.colour = rough, strength, weights, nib, colour
        self._strokes = timed_strokes(rough)
        rgb, strokes, keep = self._inputs(rough.rect)
        progress.check()
        self._sheet = Sheet(network(weights), rgb, strength, strokes, keep, progress)
        self.is_exact = True  # False once parts were redone, with the scale and order of an earlier state
        self.tiles = Tiles()
        self._draw(rough.rect)

    @property
    def usual_width(self) -> float | None:
        return self._sheet.usual_width

    def can_follow(self, rough: Document, strength: float, weights: Path | None) -> bool:
        """Whether `follow` will do, or the whole rough must be measured again."""
        same = (strength, weights, rough.rect) == (self.strength, self.weights, self.rough.rect)
        changed = changed_rect(self.rough, rough)
        is_small = changed.width * changed.height < rough.width * rough.height / 2
        return same and is_small and self.usual_width is not None

    def follow(self, rough: Document, nib: Nib, colour: Colour) -> None:
        """Redo the ink around what changed."""
        old, self.rough = self.rough, rough
        redraw = marks.difference(old, rough)
        if changed := (changed_rect(old, rough) | redraw) & rough.rect:
            added = _appended(old, rough)
            self._strokes = (
                timed_strokes(rough) if added is None else self._strokes + [_timed(s, 3) for s in added]
            )
            region = aligned(changed.slices, BLOCK, self._sheet.shape)
            if altered := self._sheet.read(region, *self._inputs(Rect.of_region(region))):
                redraw |= Rect.of_region(self._sheet.refresh(altered))
            self.is_exact = False
        if (
            self._look(nib, colour) != self._look(self.nib, self.colour)
            or rough.selection is not old.selection
        ):
            self.nib, self.colour, redraw = nib, colour, rough.rect
        if redraw := redraw & rough.rect:
            self._draw(redraw)

    def _look(self, nib: Nib, colour: Colour) -> object:
        return replace(nib, width=nib.width or self.usual_width), colour

    def _inputs(self, rect: Rect) -> tuple[np.ndarray, list[TimedStroke], np.ndarray | None]:
        pixels, right, bottom = flatten(self.rough, rect), rect.right, rect.bottom
        strokes = [
            stroke
            for (x, y, width, height), stroke in self._strokes
            if x < right and y < bottom and x + width > rect.x and y + height > rect.y
        ]
        return on_paper(pixels), strokes, marks.painted(self.rough, rect)

    def _draw(self, rect: Rect) -> None:
        ink = self._sheet.ink(self.nib, rect.slices)
        if (marked := marks.painted(self.rough, rect)) is not None:
            ink[marked == marks.DROP] = 0
        if self.rough.selection:
            ink = cv2.multiply(ink, self.rough.selection.read(rect), scale=1 / 255)
        self.tiles = self.tiles.written(coloured(ink, self.colour), rect.x, rect.y)
