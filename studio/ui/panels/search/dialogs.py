"""The large preview of a result, and the list of the library's folders and skipped files."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QListWidget, QPlainTextEdit, QVBoxLayout, QWidget

from studio.ui.widgets.basics import button, label, row
from studio.ui.widgets.fitted import FittedImage


class LargePreview(QDialog):
    """Stays open beside the drawing. The left and right arrow keys step through the results."""

    stepped = Signal(int)

    def __init__(self, parent: QWidget, buttons: list[QWidget]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Reference photo")
        self.resize(760, 620)
        self.view, self.caption = FittedImage(), label(role="hint")
        self.view.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        layout = QVBoxLayout(self)
        layout.addWidget(self.view, 1)
        layout.addWidget(self.caption)
        layout.addWidget(row(*buttons))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self.stepped.emit(-1 if event.key() == Qt.Key.Key_Left else 1)
        else:
            super().keyPressEvent(event)


class FolderList(QDialog):
    def __init__(
        self, parent: QWidget, add: Callable[[], object], remove: Callable[[str], object], models: QWidget
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Photo library")
        self.resize(560, 380)
        self.folders, self.skipped = QListWidget(), QPlainTextEdit(readOnly=True)
        self._paths: list[str] = []
        self._skipped_title = label("Files that could not be read", "heading")
        self.remove_button = button(
            "Remove",
            lambda: remove(self._paths[self.folders.currentRow()]),
            "folder-remove-outline",
            "Take the folder out of the library. Its photos stay where they are.",
        )
        self.remove_button.setEnabled(False)
        self.folders.currentRowChanged.connect(lambda number: self.remove_button.setEnabled(number >= 0))
        layout = QVBoxLayout(self)
        layout.addWidget(label("Folders", "heading"))
        layout.addWidget(self.folders, 1)
        layout.addWidget(row(button("Add folder…", add, "folder-plus-outline"), self.remove_button, None))
        layout.addWidget(self._skipped_title)
        layout.addWidget(self.skipped, 1)
        layout.addWidget(label("Model", "heading"))
        layout.addWidget(models)

    def show_library(self, folders: list[str], skipped: dict[str, str]) -> None:
        self._paths = folders
        self.folders.clear()
        self.folders.addItems(folders)
        for widget in self._skipped_title, self.skipped:
            widget.setVisible(bool(skipped))
        self.skipped.setPlainText("\n".join(skipped.values()))
