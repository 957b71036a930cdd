"""What to train: the assistant, the folder, a name and the time. Remembered for a later Resume."""

from pathlib import Path

from PySide6.QtCore import QRegularExpression, Signal
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QDoubleSpinBox, QFileDialog, QVBoxLayout, QWidget

from studio.assistants.registry import ASSISTANTS
from studio.assistants.training import TASK_INFO
from studio.ui.controllers.settings import Settings
from studio.ui.training.run import FinetunedModel
from studio.ui.widgets.basics import Segments, button, label, line_edit, row

_NOT_IN_NAMES = '\\/:*?"<>|'
_MINUTES = 5.0
TAUGHT = {name: it for name, it in ASSISTANTS.items() if it.trainer}


class Form(QWidget):
    changed = Signal()

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self.tasks = Segments([(task, it.title, it.icon, "") for task, it in TAUGHT.items()], stacked=True)
        self._data = label(role="hint")
        self.folder = line_edit("Folder", "A folder of your own work")
        self.browse = button("Choose…", self._choose_folder)
        self.name = line_edit("Name")
        self.name.setMaxLength(60)
        forbidden = QRegularExpression.escape(_NOT_IN_NAMES)
        self.name.setValidator(QRegularExpressionValidator(QRegularExpression(f"[^{forbidden}]*"), self))
        self.minutes = QDoubleSpinBox(minimum=0.1, maximum=1440, decimals=1, suffix=" minutes")
        self.minutes.setAccessibleName("Time")

        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        sections: dict[str, list[QWidget]] = {
            "Assistant": [self.tasks],
            "Learn from": [row(self.folder, self.browse), self._data],
            "Name of the new model": [self.name],
            "Train for": [self.minutes],
        }
        for title, widgets in sections.items():
            for widget in (label(title, "heading"), *widgets):
                layout.addWidget(widget)
            layout.addSpacing(6)

        task = settings.get("training/task", "lines")
        self._show_task(task if task in TASK_INFO else "lines")
        self.tasks.chosen.connect(self._show_task)
        self.folder.textChanged.connect(self._name_after_folder)
        self.name.textChanged.connect(self.changed)

    @property
    def data_folder(self) -> Path | None:
        path = Path(self.folder.text().strip()).expanduser()
        return path if self.folder.text().strip() and path.is_dir() else None

    @property
    def model(self) -> FinetunedModel:
        return FinetunedModel(
            self.tasks.current or "lines", self.name.text().strip(" .") or self.name.placeholderText()
        )

    def remember(self) -> None:
        task = self.model.task
        self._settings.set("training/task", task)
        self._settings.set(f"training/{task}/folder", self.folder.text())
        self._settings.set(f"training/{task}/name", self.name.text())
        self._settings.set(f"training/{task}/minutes", self.minutes.value())
        self._settings.flush()

    def _show_task(self, task: str) -> None:
        self.tasks.set_current(task)
        self._data.setText(TASK_INFO[task].data)
        self.folder.setText(self._settings.get(f"training/{task}/folder", ""))
        self.name.setText(self._settings.get(f"training/{task}/name", ""))
        self.minutes.setValue(self._settings.get(f"training/{task}/minutes", _MINUTES))
        self._name_after_folder()

    def _name_after_folder(self) -> None:
        name = "".join(" " if it in _NOT_IN_NAMES else it for it in Path(self.folder.text().strip()).name)
        self.name.setPlaceholderText(name[: self.name.maxLength()].strip(" .") or "My style")
        self.changed.emit()

    def _choose_folder(self) -> None:
        if chosen := QFileDialog.getExistingDirectory(
            self, "Learn from", str(self.data_folder or Path.home())
        ):
            self.folder.setText(str(Path(chosen)))
