"""Like and unlike: the marks on results, and the row that counts them and takes them back."""

from pathlib import Path

from PySide6.QtWidgets import QHBoxLayout, QWidget

from studio.ui.controllers.assistant import AssistantController
from studio.ui.panels.controls import watch
from studio.ui.widgets.basics import fill, icon_button, label

# Whether it is a like: its title and its icon.
MARKS = {True: ("Like", "thumb-up"), False: ("Unlike", "thumb-down")}


class MarksRow(QWidget):
    def __init__(self, assistant: AssistantController) -> None:
        super().__init__()
        self._assistant = assistant
        self.summary = label(role="hint", wrap=False)
        self.undo_button = icon_button("undo", "Take back the last mark", self._take_back)
        self.clear_button = icon_button("close", "Clear the marks", lambda: assistant.set(marks={}))
        fill(QHBoxLayout(self), self.summary, None, self.undo_button, self.clear_button, spacing=2)
        watch(assistant, "marks", self._show)

    def toggle(self, path: Path, liked: bool) -> None:
        marks = dict(self._assistant.parameters["marks"])
        if marks.pop(path, None) != liked:
            marks[path] = liked
        self._assistant.set(marks=marks)

    def _take_back(self) -> None:
        self._assistant.set(marks=dict(list(self._assistant.parameters["marks"].items())[:-1]))

    def _show(self, marks: dict[Path, bool]) -> None:
        liked = sum(marks.values())
        self.summary.setText(f"{liked} liked, {len(marks) - liked} unliked")
        self.setVisible(bool(marks))
