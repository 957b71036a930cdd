"""Ink for a drawing that is still being drawn.

Where the recorded strokes account for the rough's pixels, the ink is made from those strokes. A scan, or
anything else that was not drawn here, goes through the network, and a change redoes the part around it.
"""

from pathlib import Path

import cv2
import numpy as np

from studio.assistants.lines import marks
from studio.assistants.lines.api import network
from studio.assistants.lines.rough import Calibration, trace_part, trace_rough
from studio.assistants.lines.strokes.inking import StrokeInk
from studio.assistants.lines.strokes.paths import unit_of
from studio.assistants.lines.strokes.recorded import appended_strokes, drawn_strokes, visible_paths
from studio.assistants.lines.style import LineStyle, styled, usual_width
from studio.document import Document, Rect, Stroke, changed_rect, flatten
from studio.document.ink import Color, Ink, Item, Line
from studio.document.ink.erasing import only, spans_where
from studio.imaging.line_art import on_paper
from studio.imaging.regions import bounding_region
from studio.runtime.progress import Progress

NEARBY = 24  # working pixels around changed ones in which the ink is redone
CONTEXT = 48  # working pixels around those that the network sees


class LiveInk:
    """`rough` is a document with only the layers to be cleaned; its Keep marks are honoured.

    Items of `ink` that a change did not touch stay the same objects.
    """

    def __init__(
        self,
        rough: Document,
        strength: float,
        weights: Path | None,
        style: LineStyle,
        colour: Color,
        progress: Progress,
    ) -> None:
        self.rough, self.strength, self.weights = rough, strength, weights
        self.usual_width: float | None = None  # px, of the first lines that were inked
        self.is_exact = True  # False once a part of a picture was redone and spliced in
        self._look = style, colour
        self._styled: dict[Item, Item] = {}
        self._strokes: list[Stroke] = []
        self._stroke_ink: StrokeInk | None = None
        self._calibration: Calibration | None = None
        self._black = self.ink = Ink()
        self._read_all(progress)
        self._restyle()

    def can_follow(self, rough: Document, strength: float, weights: Path | None) -> bool:
        """Whether `follow` will do, or the whole rough must be measured again."""
        if (strength, weights, rough.rect) != (self.strength, self.weights, self.rough.rect):
            return False
        if self._stroke_ink:
            return True
        changed = changed_rect(self.rough, rough)
        return changed.width * changed.height < rough.width * rough.height / 2 and bool(self._black)

    def follow(self, rough: Document, style: LineStyle, colour: Color) -> None:
        """Redo the ink around what changed."""
        old, self.rough = self.rough, rough
        marked = marks.difference(old, rough)
        if changed := (changed_rect(old, rough) | marked) & rough.rect:
            if self._calibration:
                self._redo_part(self._calibration, _differing(old, rough, changed) | marked)
            elif marked or not self._add_strokes(appended_strokes(old, rough, changed)):
                self._read_all(Progress())
        if (style, colour) != self._look:
            self._look, self._styled = (style, colour), {}
        self._restyle()

    def _read_all(self, progress: Progress) -> None:
        rough, rect = self.rough, self.rough.rect
        rgb, keep = on_paper(flatten(rough, rect)), marks.painted(rough, rect)
        strokes = drawn_strokes(rough, rgb)
        progress.check()
        if strokes is None:
            self._stroke_ink = None
            self._black, self._calibration = trace_rough(
                network(self.weights), rgb, self.strength, keep, progress
            )
            return
        self._strokes, self._stroke_ink = (
            strokes,
            StrokeInk(self.strength, unit_of(strokes), self._stroke_ink),
        )
        self._stroke_ink.extend(visible_paths(strokes, self._stroke_ink.pixels, rgb, rect, keep))
        self._black = self._stroke_ink.ink

    def _add_strokes(self, added: tuple[list[Stroke], np.ndarray, Rect] | None) -> bool:
        if not added or not self._stroke_ink or unit_of(self._strokes + added[0]) != self._stroke_ink.pixels:
            return False
        strokes, rgb, rect = added
        self._strokes += strokes
        self._stroke_ink.extend(visible_paths(strokes, self._stroke_ink.pixels, rgb, rect, None))
        self._black = self._stroke_ink.ink
        return True

    def _redo_part(self, calibration: Calibration, changed: Rect) -> None:
        core = changed.grown(round(NEARBY / calibration.scale)) & self.rough.rect
        if not changed or not core:
            return
        seen = core.grown(round(CONTEXT / calibration.scale)) & self.rough.rect
        rgb, keep = on_paper(flatten(self.rough, seen)), marks.painted(self.rough, seen)
        new = trace_part(network(self.weights), calibration, rgb, seen.slices, keep)
        old = self._black
        outside = {index: _cut(old.items[index], core, seen, False) for index in old.near(core).tolist()}
        self._black = old.replaced(outside) + Ink(
            part for item in new.items for part in _cut(item, core, seen, True)
        )
        self.is_exact = False

    def _restyle(self) -> None:
        black, known = self._black, self._styled
        is_mostly_new = 2 * len(known.keys() & black.items) < len(black)  # as when a layer was scaled
        if is_mostly_new or not self.usual_width:
            self.usual_width, known = usual_width(black), {}
        new = black.take([index for index, item in enumerate(black.items) if item not in known])
        fresh = styled(new, *self._look, self.usual_width)
        known |= zip(new.items, fresh.items, strict=True)
        self._styled = {item: known[item] for item in black.items}
        places = {item: index for index, item in enumerate(self.ink.items + fresh.items)}
        self.ink = (self.ink + fresh).take([places[item] for item in self._styled.values()])


def _differing(old: Document, new: Document, rect: Rect) -> Rect:
    """Around the pixels within `rect` that differ."""
    difference = cv2.absdiff(flatten(old, rect), flatten(new, rect)).view(np.uint32)[..., 0]
    region = bounding_region(difference)
    return Rect.of_region(region).moved(rect.x, rect.y) if region else Rect()


def _cut(item: Item, core: Rect, seen: Rect, inside: bool) -> list[Item]:
    """What of an item lies inside `core`, or outside it. A shape is inside if all of it was `seen`."""
    if not isinstance(item, Line):
        box = Ink([item]).bounds
        return [item] * (bool(box & core and box & seen.grown(-1) == box) == inside)

    def is_wanted(points: np.ndarray) -> np.ndarray:
        return ((points[:, :2] >= core[:2]) & (points[:, :2] < (core.right, core.bottom))).all(1) == inside

    wanted = is_wanted(item.samples)
    if wanted.all() or not wanted.any():
        return [item] * bool(wanted[0])
    return [*only(item, spans_where(item, is_wanted))]
