"""The dialog for a new drawing's size, and for changing the size of the open one."""

from PySide6.QtWidgets import QComboBox, QDialog, QWidget

from studio.document import Document, Rect
from studio.ui.controllers.document import NEW_SIZE
from studio.ui.dialogs.size_fields import SizeFields, dialog_form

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


class SizeDialog(QDialog):
    """`mode` is "new", "canvas" (pixels stay as they are) or "scale" (proportions stay)."""

    def __init__(self, parent: QWidget, mode: str, document: Document) -> None:
        super().__init__(parent)
        self._old = document.rect
        self.setWindowTitle({"new": "New drawing", "canvas": "Canvas size", "scale": "Scale drawing"}[mode])
        self.fields = fields = SizeFields(self, document, linked=mode == "scale", relative=mode != "new")
        self.across, self.down = fields.across, fields.down
        self.choice = QComboBox(self)
        form = dialog_form(self)
        if mode == "new":
            self.choice.addItems(list(_PAGES))
            self.choice.textActivated.connect(lambda name: fields.set_page(*_PAGES[name]))
            fields.set_page(*_PAGES["Sketch"])
            form.addRow("&Page", self.choice)
        elif mode == "canvas":
            self.choice.addItems(_ANCHORS)
            self.choice.setCurrentText("Centre")
            form.addRow("&Keep in place", self.choice)
        else:
            self.choice.hide()
        fields.add_to(form)
        form.addRow(fields.buttons)

    @property
    def resolution(self) -> float:
        return self.fields.resolution

    @property
    def frame(self) -> Rect:
        """The new canvas, in the old one's pixels."""
        row, column = divmod(max(self.choice.currentIndex(), 0), 3)
        width, height = self.fields.size
        return Rect(
            (self._old.width - width) * column // 2, (self._old.height - height) * row // 2, width, height
        )
