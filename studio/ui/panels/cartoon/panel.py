"""A photo in, its cartoon out, with a brush for more or less detail."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from studio.assistants.cartoon.session import CartoonSession
from studio.assistants.cartoon.settings import LESS_DETAIL, LINE_ART, MORE_DETAIL, PLAIN_DETAIL
from studio.ui.canvas.tool import Pointer
from studio.ui.panels.brush_size import LESS_TRAIL, MORE_TRAIL, BrushSize
from studio.ui.panels.photo import PhotoPanel
from studio.ui.widgets.basics import Segments, column, label

BRUSHES = [
    ("more", "More", "plus-circle-outline", "Paint where you want finer shapes and more lines"),
    ("less", "Less", "minus-circle-outline", "Paint where you want bolder shapes and fewer lines"),
    ("plain", "Reset", "eraser", "Paint to take the other two away"),
]
VALUES = {"more": MORE_DETAIL, "less": LESS_DETAIL, "plain": PLAIN_DETAIL}
TRAILS = {"more": MORE_TRAIL, "less": LESS_TRAIL, "plain": QColor(128, 128, 128, 110)}


class CartoonPanel(PhotoPanel):
    def make_body(self) -> Sequence[QWidget]:
        *settings, compare = super().make_body()
        self.brushes = Segments(BRUSHES)
        self.brush_size = BrushSize(5, 400, 80)
        self._detail = column(label("Detail brush"), self.brushes, self.brush_size)
        self._tone = next(it for it in settings if it.isAncestorOf(self.controls["tone"]))
        self.brushes.chosen.connect(self._take_brush)
        self.tool_dropped.connect(partial(self.brushes.set_current, None))
        return *settings, self._detail, compare

    def show_state(self) -> None:
        super().show_state()
        self._tone.setVisible(self.assistant.parameters["style"] == LINE_ART)
        self._detail.setEnabled(self.assistant.source is not None)

    def _take_brush(self, kind: str) -> None:
        def stroke(points: np.ndarray, pointer: Pointer) -> None:
            session = self.assistant.session
            assert isinstance(session, CartoonSession)
            value = PLAIN_DETAIL if pointer.opposite else VALUES[kind]
            if stage := self.preview.stage:
                paint = partial(session.painting_detail, points, self.brush_size.value(), value, stage.rect)
                self.assistant.correct("Paint detail", paint)

        brush = self.brush_size.brush(stroke, TRAILS[kind])
        brush.hint = f"{self.brushes.buttons[kind].toolTip()}. The right button or Alt resets."
        self.use_tool(brush)
        self.brushes.set_current(kind)
