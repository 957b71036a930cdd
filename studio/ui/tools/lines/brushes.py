"""Modes that are brushed along a line: its width, and smoothing."""

from PySide6.QtWidgets import QWidget

from studio.document.ink import Ink, Shape
from studio.document.ink.areas import grown
from studio.document.ink.brushing import Brushing, Effect, applied, smoothing, widening
from studio.document.ink.picking import item_at
from studio.ui.tools.lines.mode import Gesture, Mode, Runner

_WHERE = "Start on a line to change only that one; a click changes all of it."
SMOOTHEST = 0.6  # of the brush's radius: the blur at an amount of 100%


class BrushMode(Mode):
    size = 50
    amount = 40  # percent

    def effect(self, gesture: Gesture) -> Effect:
        raise NotImplementedError

    def options(self, run: Runner) -> list[QWidget]:
        return [self.slider("amount", "Amount", 5, 100, "%", "How much one stroke does")]

    def hover(self, gesture: Gesture) -> None:
        self._landed = item_at(gesture.ink, gesture.points[0], gesture.reach)
        self.marked = gesture.ink.items[self._landed.item].paths if self._landed else ()

    def press(self, gesture: Gesture) -> None:
        self._brush = Brushing(gesture.ink, self.effect(gesture), self.radius(gesture), self._landed)
        self._last = gesture.points[0]

    def move(self, gesture: Gesture) -> Ink | None:
        if not gesture.dragged:
            return None
        start, self._last, self.marked = self._last, gesture.points[-1], ()
        return self._brush.move(start, self._last)

    def release(self, gesture: Gesture) -> Ink:
        if gesture.dragged or not self._landed:
            return self._brush.move(self._last, gesture.points[-1])
        index = self._landed.item
        return gesture.ink.replaced({index: applied(gesture.ink.take([index]), self.effect(gesture)).items})


class ThickenMode(BrushMode):
    title, label, icon = "Thicken", "Line width", "arrow-expand-vertical"
    hint = f"Brush along a line to thicken it; Alt thins. {_WHERE}"
    thickens = True

    def effect(self, gesture: Gesture) -> Effect:
        factor = 1 + self.amount / 100
        return widening(factor if self.thickens != gesture.reversed else 1 / factor)

    def release(self, gesture: Gesture) -> Ink:
        if not (self._landed and isinstance(shape := gesture.ink.items[self._landed.item], Shape)):
            return super().release(gesture)
        share = self.amount / 100 * (1 if self.thickens != gesture.reversed else -1)
        return gesture.ink.replaced({self._landed.item: grown(shape, share, gesture.reach)})


class ThinMode(ThickenMode):
    title, icon = "Thin", "arrow-collapse-vertical"
    hint = f"Brush along a line to thin it; Alt thickens. {_WHERE}"
    thickens = False


class SmoothMode(BrushMode):
    title, label, icon = "Smooth", "Smooth line", "sine-wave"
    hint = f"Brush along a line to take out its wobble. {_WHERE}"

    def effect(self, gesture: Gesture) -> Effect:
        return smoothing(max(SMOOTHEST * self.radius(gesture) * self.amount / 100, 2))
