"""A photo in, its cartoon out, with a brush for more or less detail."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from studio.assistants.cartoon.session import CartoonSession
from studio.assistants.cartoon.settings import LESS_DETAIL, LINE_ART, MORE_DETAIL, PLAIN_DETAIL
from studio.ui.canvas.tool import Pointer
from studio.ui.panels.photo import PhotoPanel
from studio.ui.tools.mark_and_box import MarkTool
from studio.ui.widgets.basics import Segments, column, label
from studio.ui.widgets.slider import Slider

BRUSHES = [
    ("more", "More", "plus-circle-outline", "Paint where you want finer shapes and more lines"),
    ("less", "Less", "minus-circle-outline", "Paint where you want bolder shapes and fewer lines"),
    ("plain", "Reset", "eraser", "Paint to take the other two away"),
]
VALUES = {"more": MORE_DETAIL, "less": LESS_DETAIL, "plain": PLAIN_DETAIL}
TRAILS = {
    "more": QColor(40, 180, 90, 110),
    "less": QColor(40, 70, 200, 110),
    "plain": QColor(128, 128, 128, 110),
}


class CartoonPanel(PhotoPanel):
    def make_body(self) -> Sequence[QWidget]:
        *settings, compare = super().make_body()
        self.brushes = Segments(BRUSHES)
        self.brush_size = Slider("Size", 5, 400, 80, " px", "[ and ] change it too", 2)
        self._brush: MarkTool | None = None
        self._detail = column(label("Detail brush"), self.brushes, self.brush_size)
        self._tone = next(it for it in settings if it.isAncestorOf(self.controls["tone"]))
        self.brushes.chosen.connect(self._take_brush)
        self.brush_size.valueChanged.connect(self._resize_brush)
        self.tool_dropped.connect(partial(self.brushes.set_current, None))
        return *settings, self._detail, compare

    def show_state(self) -> None:
        super().show_state()
        self._tone.setVisible(self.assistant.parameters["style"] == LINE_ART)
        self._detail.setEnabled(self.assistant.source is not None)

    def _take_brush(self, kind: str) -> None:
        def stroke(points: np.ndarray, pointer: Pointer) -> None:
            session, erases = self.assistant.session, pointer.secondary or pointer.eraser or pointer.alt
            assert isinstance(session, CartoonSession)
            value = PLAIN_DETAIL if erases else VALUES[kind]
            if stage := self.preview.stage:
                paint = partial(session.painting_detail, points, self.brush_size.value(), value, stage.rect)
                self.assistant.correct("Paint detail", paint)

        def resized(diameter: float) -> None:
            self.brush_size.show_value(round(diameter))

        self._brush = MarkTool(stroke, TRAILS[kind], self.brush_size.value(), resized)
        self._brush.hint = f"{self.brushes.buttons[kind].toolTip()}. The right button or Alt resets."
        self.use_tool(self._brush)
        self.brushes.set_current(kind)

    def _resize_brush(self, diameter: int) -> None:
        if self._brush:
            self._brush.diameter = diameter
