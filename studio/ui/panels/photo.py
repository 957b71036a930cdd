"""The panel of an assistant that works on one photo: where that comes from, its parameters, and Apply."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QWidget

from studio.assistants.session import Source
from studio.ui.canvas.widget import Canvas
from studio.ui.controllers import file_dialogs
from studio.ui.controllers.assistant import AssistantController
from studio.ui.controllers.batch_drop import convert_all
from studio.ui.controllers.clipboard import accept_copy, incoming
from studio.ui.panels.base import Panel
from studio.ui.panels.thumbnail import PictureView
from studio.ui.widgets.basics import button, row


class PhotoPanel(Panel):
    def __init__(self, assistant: AssistantController, canvas: Canvas) -> None:
        super().__init__(assistant, canvas)
        self.photo = PictureView("Drop one photo here, or many", 76)
        self.photo.clicked.connect(self.choose_file)
        self.result = PictureView("", 64, assistant.entry.name)
        sources = row(
            button("File", self.choose_file, "folder-open-outline", "Choose a picture file"),
            button("Layer", self.take_layer, "layers-outline", "Use the active layer, or its selected part"),
            button("Paste", self.paste, "content-paste", "Use the picture on the clipboard"),
        )
        for widget in (self.photo, sources, *self.make_body()):
            self.body.addWidget(widget)
        if any(parameter.advanced for parameter in assistant.entry.parameters.values()):
            self.body.addWidget(self.advanced_section())
        self.body.addStretch()
        self.footer.addWidget(self.result)
        self.footer.addWidget(row(self.apply_button, self.send_button, self.close_button))
        self.setAcceptDrops(True)

    def make_body(self) -> Sequence[QWidget]:
        """What goes under the photo."""
        parameters = self.assistant.entry.parameters
        plain = [self.labelled(name) for name in self.controls if not parameters[name].advanced]
        return [*plain, self.compare_box()]

    def show_state(self) -> None:
        super().show_state()
        source, draft, current = self.assistant.source, self.preview.draft, self.assistant.drafter.current
        self.photo.set_picture(draft.photo if draft else None)
        finished = current.picture if current else None
        if finished or not draft:  # otherwise the last one stays, greyed out
            self.result.set_picture(finished)
        self.result.setVisible(self.result.picture is not None)
        self.result.setEnabled(finished is not None)
        self.send_button.setEnabled(self.apply_button.isEnabled())
        self.close_button.setEnabled(source is not None)

    def trigger(self) -> None:
        if self.assistant.source:
            self.preview.set_enabled(True)
            self.assistant.refresh(force=True)
        else:
            self.choose_file()

    def take_layer(self) -> None:
        self.assistant.take(Source.of_active(self.assistant.documents.document))

    def choose_file(self) -> None:
        if path := file_dialogs.choose_picture(self, self.assistant.documents.settings):
            self.assistant.take(path)

    def paste(self) -> None:
        if found := incoming(QApplication.clipboard().mimeData()):
            self.assistant.take(found[0])
        else:
            self.status.show_error("There is no picture on the clipboard.")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.source() not in (self.photo, self.result):
            accept_copy(event)

    def dropEvent(self, event: QDropEvent) -> None:
        found = incoming(event.mimeData()) if accept_copy(event) else []
        paths = [it for it in found if isinstance(it, Path)]
        if len(paths) > 1 or any(path.is_dir() for path in paths):
            # Later, so that the program the files came from is not held up by a dialog.
            convert = partial(self._convert_all, paths)
            QTimer.singleShot(0, self, lambda: self.downloads.need(self.assistant.entry.models, convert))
        elif found:
            self.assistant.take(found[0])

    def _convert_all(self, paths: list[Path]) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Save the results in", str(paths[0].parent)):
            convert_all(self.assistant, paths, Path(folder))
