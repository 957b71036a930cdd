"""The mode that selects whole lines, to move, restyle or delete them together."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from studio.document.ink import Ink
from studio.document.ink.brushing import applied, smoothing
from studio.document.ink.picking import item_at, lassoed
from studio.errors import InkdeskError
from studio.ui.tools.lines.mode import Gesture, Mode, Runner
from studio.ui.widgets.basics import icon_button

WIDTH_STEP = 1.2
SMOOTHING = 4  # pixels
LIVE_ITEMS = 12  # more are moved as a highlight, and drawn when the pen lifts


class SelectMode(Mode):
    title, label, icon = "Select", "Move lines", "lasso"
    hint = "Click or lasso lines, then drag them, restyle them or press Delete. Shift adds, Alt takes away."

    def __init__(self) -> None:
        super().__init__()
        self.selected = Ink()  # items that an edit or undo has replaced no longer count
        self.offset = np.zeros(2)  # of a drag in progress
        self._moving = False

    @property
    def has_trail(self) -> bool:  # type: ignore[override]
        return not self._moving

    def options(self, run: Runner) -> list[QWidget]:
        changes: list[tuple[str, str, Callable[[Ink, Gesture], Ink]]] = [
            ("arrow-expand-vertical", "Thicken", lambda ink, _: ink.widened(WIDTH_STEP)),
            ("arrow-collapse-vertical", "Thin", lambda ink, _: ink.widened(1 / WIDTH_STEP)),
            ("sine-wave", "Smooth", lambda ink, _: applied(ink, smoothing(SMOOTHING))),
            ("palette-outline", "Recolour", lambda ink, gesture: ink.recolored(gesture.color)),
        ]
        buttons = [
            icon_button(
                icon, f"{verb} the selected lines", partial(run, partial(self._restyle, verb, change))
            )
            for icon, verb, change in changes
        ]
        return [
            *buttons,
            icon_button("trash-can-outline", "Delete the selected lines", partial(run, self.delete)),
        ]

    def delete(self, gesture: Gesture) -> None:
        gesture.target.commit("Delete lines", gesture.ink.without(self._indices(gesture.ink).tolist()))
        self.selected = Ink()

    def hover(self, gesture: Gesture) -> None:
        self._hit = item_at(gesture.ink, gesture.points[0], gesture.reach)
        self.marked = gesture.ink.items[self._hit.item].paths if self._hit else ()

    def press(self, gesture: Gesture) -> None:
        self._held = gesture.ink.shared_with(self.selected)
        plain = not (gesture.pointer.shift or gesture.pointer.alt)
        self._moving = bool(plain and self._hit and self._hit.item in self._held)

    def move(self, gesture: Gesture) -> Ink | None:
        if gesture.dragged:
            self.marked = ()
        if not (self._moving and gesture.dragged):
            return None
        self.offset = np.subtract(gesture.points[-1], gesture.points[0])
        if len(self._held) > LIVE_ITEMS:
            return None
        return gesture.ink.swapped(self._held, gesture.ink.take(self._held).moved(*self.offset))

    def release(self, gesture: Gesture) -> Ink:
        ink, pointer, offset, self.offset = gesture.ink, gesture.pointer, self.offset, np.zeros(2)
        if self._moving and gesture.dragged:
            self.selected = ink.take(self._held).moved(*offset)
            return ink.swapped(self._held, self.selected)
        clicked = np.array([self._hit.item] if self._hit else [], int)
        found = lassoed(ink, np.array(gesture.points)) if gesture.dragged else clicked
        if pointer.alt or pointer.shift:
            found = (np.setdiff1d if pointer.alt else np.union1d)(self._held, found)
        self.selected = ink.take(found)
        return ink

    def _indices(self, ink: Ink) -> np.ndarray:
        if not len(indices := ink.shared_with(self.selected)):
            raise InkdeskError("Click or lasso some lines first.")
        return indices

    def _restyle(self, verb: str, change: Callable[[Ink, Gesture], Ink], gesture: Gesture) -> None:
        indices = self._indices(gesture.ink)
        self.selected = change(gesture.ink.take(indices), gesture)
        gesture.target.commit(f"{verb} lines", gesture.ink.swapped(indices, self.selected))
