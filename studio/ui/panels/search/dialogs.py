"""The large preview of a result, and the list of the library's folders and skipped files."""

from collections.abc import Callable

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QDialog, QListWidget, QPlainTextEdit, QVBoxLayout, QWidget

from studio.ui.widgets.basics import button, label, row


class FittedImage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.image = QImage()

    def show_image(self, image: QImage) -> None:
        self.image = image
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        target = QRect(
            self.rect().topLeft(), self.image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
        )
        target.moveCenter(self.rect().center())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(target, self.image)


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
        self.resize(600, 440)
        self.folders, self.skipped = QListWidget(), QPlainTextEdit(readOnly=True)
        self._paths: list[str] = []
        self._skipped_title = label(role="heading")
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
        layout.addWidget(row(label("Shape model", wrap=False), models))

    def show_library(self, folders: list[str], skipped: dict[str, str]) -> None:
        self._paths = folders
        self.folders.clear()
        self.folders.addItems(folders)
        self._skipped_title.setText(f"Skipped: {len(skipped):,}")
        self.skipped.setPlainText("\n".join(skipped.values()))
