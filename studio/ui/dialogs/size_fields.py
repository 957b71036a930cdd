"""Width, height and resolution, typed in pixels, per cent, millimetres or inches."""

from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QDoubleSpinBox, QFormLayout, QSpinBox

from studio.document import Document
from studio.document.geometry import MAX_PIXELS
from studio.ui.widgets.basics import label

MM_PER_INCH = 25.4
_MAX_SIDE = 30_000
_MAX_DPI = 9600
_DIALOG_WIDTH = 380


class Unit(NamedTuple):
    suffix: str
    decimals: int
    per_inch: float = 0  # of a length on paper


UNITS = {
    "Pixels": Unit(" px", 0),
    "Per cent": Unit(" %", 1),
    "Millimetres": Unit(" mm", 1, MM_PER_INCH),
    "Inches": Unit(" in", 2, 1),
}


def dialog_form(dialog: QDialog) -> QFormLayout:
    form = QFormLayout(dialog)
    form.setContentsMargins(18, 18, 18, 14)
    form.setSpacing(10)
    form.setLabelAlignment(Qt.AlignmentFlag.AlignVCenter)
    dialog.setMinimumWidth(_DIALOG_WIDTH)
    return form


class SizeFields(QObject):
    """A new resolution keeps what is typed: the pixels or, in millimetres and inches, the print size."""

    def __init__(
        self, dialog: QDialog, document: Document, linked: bool, relative: bool = True, sharp: bool = False
    ) -> None:
        """`linked` keeps the proportions, and `relative` offers per cent.

        With `sharp`, a smaller print raises the resolution and loses no pixels, until a resolution is typed.
        """
        super().__init__(dialog)
        self._original, self._linked = (document.width, document.height), linked
        self._pixels = [float(side) for side in self._original]  # unrounded, so that units don't drift
        self.resolution = document.dpi
        self._least_resolution = document.dpi if sharp else None
        self.unit = QComboBox()
        self.unit.addItems([name for name in UNITS if relative or name != "Per cent"])
        self.across, self.down = self._boxes = QDoubleSpinBox(), QDoubleSpinBox()
        self.dpi = QSpinBox(minimum=1, maximum=max(_MAX_DPI, round(document.dpi)), suffix=" dpi")
        self.dpi.setValue(round(document.dpi))
        self.note = label(role="hint", wrap=False)
        kinds = QDialogButtonBox.StandardButton
        self.buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel)
        self.ok = self.buttons.button(kinds.Ok)  # off while the size is over the limit
        self.buttons.accepted.connect(dialog.accept)
        self.buttons.rejected.connect(dialog.reject)
        self.unit.currentTextChanged.connect(lambda _: self._show())
        self.dpi.valueChanged.connect(self._on_resolution)
        for axis, box in enumerate(self._boxes):
            box.valueChanged.connect(partial(self._on_length, axis))
        self._show()

    @property
    def size(self) -> tuple[int, int]:
        return max(round(self._pixels[0]), 1), max(round(self._pixels[1]), 1)

    def add_to(self, form: QFormLayout) -> None:
        rows = {"&Unit": self.unit, "&Width": self.across, "&Height": self.down, "&Resolution": self.dpi}
        for name, field in rows.items():
            form.addRow(name, field)
        form.addRow("", self.note)

    def set_page(self, width: float, height: float, dpi: float) -> None:
        """In pixels."""
        self.dpi.setValue(round(dpi))
        self._pixels, self.resolution = [width, height], float(dpi)
        self._show()

    def _pixels_per_unit(self, axis: int) -> float:
        unit = UNITS[self.unit.currentText()]
        if unit.per_inch:
            return self.resolution / unit.per_inch
        return self._original[axis] / 100 if unit is UNITS["Per cent"] else 1

    def _on_length(self, axis: int, value: float) -> None:
        if self._least_resolution and (per_inch := UNITS[self.unit.currentText()].per_inch):
            needed = min(self._original[axis] * per_inch / max(value, 0.1), _MAX_DPI)
            self.resolution = max(needed, self._least_resolution)
            with QSignalBlocker(self.dpi):
                self.dpi.setValue(round(self.resolution))
        self._pixels[axis] = value * self._pixels_per_unit(axis)
        if self._linked:
            self._pixels[1 - axis] = self._pixels[axis] * self._original[1 - axis] / self._original[axis]
        self._show(typing=axis)

    def _on_resolution(self, dpi: int) -> None:
        if UNITS[self.unit.currentText()].per_inch:
            self._pixels = [side * dpi / self.resolution for side in self._pixels]
        self.resolution, self._least_resolution = float(dpi), None
        self._show()

    def _show(self, typing: int | None = None) -> None:
        unit = UNITS[self.unit.currentText()]
        for axis, box in enumerate(self._boxes):
            if axis != typing:
                with QSignalBlocker(box):
                    step = self._pixels_per_unit(axis)
                    box.setSuffix(unit.suffix)
                    box.setDecimals(unit.decimals)
                    box.setRange(1 / step, max(_MAX_SIDE, self._pixels[axis]) / step)
                    box.setValue(self._pixels[axis] / step)
        width, height = self.size
        fits = width * height <= MAX_PIXELS
        across, down = (side * MM_PER_INCH / self.resolution for side in self.size)
        self.note.setText(
            f"{width} × {height} px; prints at {across:.0f} × {down:.0f} mm"
            if fits
            else f"That is over the limit of {MAX_PIXELS // 10**6} megapixels."
        )
        self.ok.setEnabled(fits)
