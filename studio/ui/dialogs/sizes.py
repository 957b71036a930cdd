"""The dialog for a new drawing's size, and for changing the size of the open one."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QFormLayout, QSpinBox, QWidget

from studio.document import Document, Rect
from studio.document.geometry import MAX_PIXELS
from studio.ui.controllers.document import NEW_SIZE
from studio.ui.widgets.basics import label

_PAGES = {
    "Sketch": (*NEW_SIZE, 300),
    "Square": (3000, 3000, 300),
    "A4 portrait": (2480, 3508, 300),
    "A4 landscape": (3508, 2480, 300),
    "US Letter": (2550, 3300, 300),
    "Comic page, B5 at 600 dpi": (4299, 6071, 600),
    "Full HD": (1920, 1080, 96),
    "4K": (3840, 2160, 96),
}
_ANCHORS = (
    "Top left",
    "Top",
    "Top right",
    "Left",
    "Centre",
    "Right",
    "Bottom left",
    "Bottom",
    "Bottom right",
)
_MAX_SIDE = 30_000


def _spin_box(low: int, high: int, value: int, suffix: str) -> QSpinBox:
    box = QSpinBox(minimum=low, maximum=max(high, value), suffix=suffix)
    box.setValue(value)
    return box


class SizeDialog(QDialog):
    """`mode` is "new", "canvas" (pixels stay as they are) or "scale" (proportions stay)."""

    def __init__(self, parent: QWidget, mode: str, document: Document) -> None:
        super().__init__(parent)
        self._old = document.rect
        self.setWindowTitle({"new": "New drawing", "canvas": "Canvas size", "scale": "Scale drawing"}[mode])
        self.across = _spin_box(1, _MAX_SIDE, document.width, " px")
        self.down = _spin_box(1, _MAX_SIDE, document.height, " px")
        self.dpi = _spin_box(1, 9600, round(document.dpi), " dpi")
        self._old_dpi = document.dpi
        self.choice = QComboBox(self)
        self._note = label(role="hint", wrap=False)
        self._buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        self._buttons.accepted.connect(self.accept)
        self._buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.setContentsMargins(18, 18, 18, 14)
        form.setSpacing(10)
        form.setLabelAlignment(Qt.AlignmentFlag.AlignVCenter)
        if mode == "new":
            self.choice.addItems(list(_PAGES))
            self.choice.textActivated.connect(self._apply_page_size)
            self._apply_page_size("Sketch")
            form.addRow("&Page", self.choice)
        elif mode == "canvas":
            self.choice.addItems(_ANCHORS)
            self.choice.setCurrentText("Centre")
            form.addRow("&Keep in place", self.choice)
        else:
            self.choice.hide()
            self.across.valueChanged.connect(
                lambda n: self._set_silently(self.down, n * document.height / document.width)
            )
            self.down.valueChanged.connect(
                lambda n: self._set_silently(self.across, n * document.width / document.height)
            )
        for name, box in (("&Width", self.across), ("&Height", self.down), ("&Resolution", self.dpi)):
            form.addRow(name, box)
            box.valueChanged.connect(self._show_print_size)
        form.addRow(self._note)
        form.addRow(self._buttons)
        self.setMinimumWidth(340)
        self._show_print_size()

    @property
    def resolution(self) -> float:
        return self._old_dpi if self.dpi.value() == round(self._old_dpi) else float(self.dpi.value())

    @property
    def frame(self) -> Rect:
        """The new canvas, in the old one's pixels."""
        row, column = divmod(max(self.choice.currentIndex(), 0), 3)
        width, height = self.across.value(), self.down.value()
        return Rect(
            (self._old.width - width) * column // 2, (self._old.height - height) * row // 2, width, height
        )

    def _apply_page_size(self, name: str) -> None:
        for box, value in zip((self.across, self.down, self.dpi), _PAGES[name], strict=True):
            box.setValue(value)

    @staticmethod
    def _set_silently(box: QSpinBox, value: float) -> None:
        box.blockSignals(True)
        box.setValue(round(value))
        box.blockSignals(False)

    def _show_print_size(self) -> None:
        width, height, per_pixel = self.across.value(), self.down.value(), 2.54 / self.dpi.value()
        fits = width * height <= MAX_PIXELS
        printed = f"Prints at {width * per_pixel:.1f} × {height * per_pixel:.1f} cm"
        self._note.setText(
            printed if fits else f"That is over the limit of {MAX_PIXELS // 10**6} megapixels."
        )
        self._buttons.button(QDialogButtonBox.StandardButton.Ok).setEnabled(fits)
