"""The middle of the window: the canvas, and the few things that float over it.

They are the canvas's siblings. As its children, their tablet events would pass up to it and draw.
"""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QVBoxLayout, QWidget

from studio.ui.canvas.welcome import Welcome
from studio.ui.canvas.widget import Canvas
from studio.ui.widgets.basics import Segments


class Toast(QLabel):
    """A short message that goes away by itself, or at a click."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setMargin(10)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.hide)
        self.hide()

    def show_message(self, message: str, failure: bool) -> None:
        self.setProperty("role", "alarm" if failure else "toast")
        self.style().polish(self)
        self.setText(message)
        self._timer.start((4000 if failure else 1500) + 50 * len(message))
        self.place()
        self.show()
        self.raise_()

    def place(self) -> None:
        room = self.parentWidget().rect()  # type: ignore[union-attr]
        width = min(self.fontMetrics().horizontalAdvance(self.text()) + 48, room.width() - 40, 620)
        self.resize(width, self.heightForWidth(width))
        self.move((room.width() - width) // 2, room.height() - self.height() - 44)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.hide()


class CanvasArea(QWidget):
    def __init__(self, canvas: Canvas, recent: Sequence[Path]) -> None:
        super().__init__()
        self._canvas = canvas
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(canvas)
        self.welcome = Welcome(self, recent, canvas.controller.jobs)
        self._switch_card = QFrame(self)
        self._switch_card.setProperty("role", "card")
        inner = QHBoxLayout(self._switch_card)
        inner.setContentsMargins(3, 3, 3, 3)
        self.switch = Segments(
            [
                ("drawing", " Drawing ", "", "Back to your drawing"),
                ("stage", " Photo ", "", "The assistant's picture"),
            ]
        )
        self.switch.chosen.connect(lambda key: canvas.preview.set_enabled(key == "stage"))
        inner.addWidget(self.switch)
        self._switch_card.hide()
        self.toast = Toast(self)
        canvas.controller.noticed.connect(self.toast.show_message)
        canvas.preview_changed.connect(self._show_switch)
        canvas.pressed.connect(self.welcome.dismiss)
        canvas.controller.changed.connect(self.welcome.dismiss)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.welcome.place()
        self._switch_card.adjustSize()
        # In a corner, which a fitted picture seldom reaches; the middle is where heads are.
        self._switch_card.move(self.width() - self._switch_card.width() - 8, 8)
        self.toast.place()

    def _show_switch(self) -> None:
        preview = self._canvas.preview
        self._switch_card.setVisible(preview.stage is not None)
        self.switch.set_current("stage" if preview.enabled else "drawing")
        if preview.showing:
            self.welcome.dismiss()
