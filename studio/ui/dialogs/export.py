"""The dialog for exporting the drawing as one picture."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QLayout, QSpinBox, QWidget

from studio.document import Document
from studio.document.paper import paper
from studio.files.export import ExportOptions, has_ink
from studio.files.formats import FORMATS, Format
from studio.files.pdf.writer import ink_as_pixels
from studio.ui.controllers.settings import Settings
from studio.ui.dialogs.size_fields import SizeFields, dialog_form
from studio.ui.widgets.basics import label

_FORMATS = {it.name: it for it in FORMATS if it.encode}
_BEST_QUALITY = 100
_HINT_WIDTH = 290  # so that the dialog keeps its width


class ExportDialog(QDialog):
    """It offers only what the chosen format can hold, and starts with the last export's format and unit."""

    def __init__(self, parent: QWidget, document: Document, settings: Settings) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export picture")
        self._document, self._settings = document, settings
        self.kind = QComboBox()
        self.kind.addItems(list(_FORMATS))
        self.fields = SizeFields(self, document, linked=True, sharp=True)
        self.quality = QSpinBox(minimum=1, maximum=_BEST_QUALITY)
        self.transparent = QCheckBox("&Transparent, without the paper")
        self.transparent.setChecked(not ((sheet := paper(document)) and sheet.visible))
        self.one_bit = QCheckBox("&Line art in pure black and white (1-bit)")
        self.threshold = QSpinBox(minimum=1, maximum=99, value=50, suffix=" %")
        self.threshold.setToolTip("What is less bright than this becomes black. More gives bolder lines.")
        self.curves = QCheckBox("Ink layers as &curves")
        self.curves.setChecked(True)
        self.note = label(role="hint")
        for hint in (self.note, self.fields.note):
            hint.setMinimumWidth(_HINT_WIDTH)
        self._form = form = dialog_form(self)
        form.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)  # it shrinks when a row goes
        form.addRow("&Format", self.kind)
        self.fields.add_to(form)
        form.addRow("&Quality", self.quality)
        for box in (self.transparent, self.one_bit):
            form.addRow("", box)
        form.addRow("Thre&shold", self.threshold)
        form.addRow("", self.curves)
        form.addRow("", self.note)
        form.addRow(self.fields.buttons)
        self.fields.ok.setText("Export…")
        self.kind.setCurrentText(settings.get("export/format", ""))
        self.fields.unit.setCurrentText(settings.get("export/unit", ""))
        self.kind.currentTextChanged.connect(lambda _: self._on_format())
        for box in (self.one_bit, self.curves):
            box.toggled.connect(lambda _: self._show())
        self.accepted.connect(self._remember)
        self._on_format()

    @property
    def format(self) -> Format:
        return _FORMATS[self.kind.currentText()]

    @property
    def options(self) -> ExportOptions:
        return ExportOptions(
            self.fields.size,
            self.fields.resolution,
            self.quality.value() if self.format.quality else None,
            self._is_on(self.transparent),
            round(self.threshold.value() * 255 / 100) if self._is_on(self.one_bit) else None,
            self.curves.isChecked(),
        )

    def resume(self, last: ExportOptions) -> None:
        """Starts from an earlier export of this drawing."""
        self.fields.set_page(*last.size or self.fields.size, last.dpi or self.fields.resolution)
        if self._form.isRowVisible(self.transparent):
            self.transparent.setChecked(bool(last.transparent))
        self.curves.setChecked(last.curves)
        if last.threshold is not None:
            self.threshold.setValue(round(last.threshold * 100 / 255))
            self.one_bit.setChecked(True)

    def _is_on(self, box: QCheckBox) -> bool:
        return box.isChecked() and self._form.isRowVisible(box)

    def _on_format(self) -> None:
        found = self.format
        self.quality.setValue(self._settings.get(f"export/{found.name}", found.quality or _BEST_QUALITY))
        self.quality.setToolTip("100 is lossless." if found.quality == _BEST_QUALITY else "")
        self._show()

    def _show(self) -> None:
        found, show = self.format, self._form.setRowVisible
        show(self.quality, bool(found.quality))
        show(self.one_bit, found.one_bit)
        show(self.threshold, one_bit := self._is_on(self.one_bit))
        show(self.transparent, not (found.opaque or one_bit))
        show(self.curves, bool(found.encode_curves) and not one_bit and has_ink(self._document))
        names = ink_as_pixels(self._document) if self._is_on(self.curves) else []
        listed = ", ".join(f"“{name}”" for name in names)
        self.note.setText(f"These become pixels, because of clipping or a blend mode: {listed}")
        show(self.note, bool(names))

    def _remember(self) -> None:
        self._settings.set("export/format", self.format.name)
        self._settings.set("export/unit", self.fields.unit.currentText())
        self._settings.set(f"export/{self.format.name}", self.quality.value())
