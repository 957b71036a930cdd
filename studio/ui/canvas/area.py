"""The middle of the window: the canvas, and the few things that float over it.

They are the canvas's siblings. As its children, their tablet events would pass up to it and draw.
"""

from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QVBoxLayout, QWidget

from studio.paths import RESOURCES
from studio.ui.canvas.widget import Canvas
from studio.ui.widgets.basics import Segments, button, label, row

_STEPS = (
    "Sketch on this page, or drop in a scan.",
    "Press Clean, in the Lines panel.",
    "Apply the ink as a layer, and export it.",
)


def _card(parent: QWidget, margin: int) -> tuple[QFrame, QHBoxLayout]:
    card = QFrame(parent)
    card.setProperty("role", "card")
    layout = QHBoxLayout(card)
    layout.setContentsMargins(margin, margin, margin, margin)
    return card, layout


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
    sample_wanted = Signal()
    file_wanted = Signal()

    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas = canvas
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(canvas)
        self._build_welcome()
        self._switch_card, inner = _card(self, 3)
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
        canvas.pressed.connect(self.dismiss_welcome)
        canvas.controller.changed.connect(self.dismiss_welcome)

    def dismiss_welcome(self) -> None:
        self.welcome.hide()
        self._buttons.hide()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._sample.setVisible(self.width() > 660)
        for card in (self.welcome, self._switch_card):
            card.adjustSize()
        self.welcome.move(self.rect().center() - self.welcome.rect().center())
        self.welcome.layout().activate()  # type: ignore[union-attr]
        self._buttons.move(self._button_slot.mapTo(self, QPoint()))
        self._switch_card.move((self.width() - self._switch_card.width()) // 2, 8)
        self.toast.place()

    def _build_welcome(self) -> None:
        """The pen goes straight through the card, so its buttons lie on it and are not in it."""
        self.welcome, layout = _card(self, 22)
        self.welcome.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.sample_button = button("Try the sample", self.sample_wanted.emit, "auto-fix", primary=True)
        self._buttons = row(self.sample_button, button("Open…", self.file_wanted.emit, "folder-open-outline"))
        self._buttons.setParent(self)
        self._buttons.adjustSize()
        self._button_slot = QWidget()
        self._button_slot.setFixedSize(self._buttons.size())
        self._sample = QLabel(scaledContents=True)
        self._sample.setPixmap(QPixmap(RESOURCES / "sample.png"))
        self._sample.setFixedSize(240, 180)
        text_column = QVBoxLayout()
        text_column.setSpacing(8)
        text_column.addWidget(label("Draw a rough, get clean ink", "title", wrap=False))
        text_column.addStretch()
        for number, step in enumerate(_STEPS, 1):
            text_column.addWidget(
                row(label(str(number), "step", wrap=False), label(step, wrap=False), None, spacing=9)
            )
        text_column.addSpacing(6)
        text_column.addStretch()
        text_column.addWidget(self._button_slot)
        layout.setSpacing(24)
        layout.addWidget(self._sample)
        layout.addLayout(text_column)

    def _show_switch(self) -> None:
        preview = self._canvas.preview
        self._switch_card.setVisible(preview.stage is not None)
        self.switch.set_current("stage" if preview.enabled else "drawing")
        if preview.showing:
            self.dismiss_welcome()
