"""A choice between the shipped models and the user's own."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox


class ModelChooser(QComboBox):
    """`shipped` maps titles to files; models finetuned for `task` follow, found anew at each click."""

    chosen = Signal()

    def __init__(self, task: str, shipped: Mapping[str, Path | None]) -> None:
        super().__init__()
        self._task, self._shipped = task, shipped
        self._paths: list[Path | None] = []
        self.setAccessibleName("Model")
        self.setToolTip("The model to use. Assistants > Train makes one from your own pictures.")
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.reload()
        self.setMinimumContentsLength(10)
        self.activated.connect(self.chosen)

    @property
    def path(self) -> Path | None:
        return self._paths[self.currentIndex()]

    def reload(self) -> None:
        from studio.runtime.weights import finetuned

        current = self.path if self._paths else None
        models = [*self._shipped.items(), *((path.stem, path) for path in finetuned(self._task))]
        self._paths = [path for _, path in models]
        self.clear()
        self.addItems([title for title, _ in models])
        self.setCurrentIndex(self._paths.index(current) if current in self._paths else 0)

    def showPopup(self) -> None:
        self.reload()
        super().showPopup()
