"""The dock that holds the assistants' panels, one in front at a time."""

from pkgutil import resolve_name

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QStackedWidget, QVBoxLayout, QWidget

from studio.assistants.registry import ASSISTANTS
from studio.ui.canvas.widget import Canvas
from studio.ui.controllers.assistant import AssistantController
from studio.ui.controllers.assistants import Assistants
from studio.ui.panels.base import Panel
from studio.ui.widgets.basics import Segments


class AssistantsDock(QWidget):
    def __init__(self, assistants: Assistants, canvas: Canvas) -> None:
        super().__init__()
        self._canvas = canvas
        self.by_name: dict[str, Panel] = {}
        self.tabs = Segments(
            [(it.name, it.title, it.icon, it.purpose) for it in ASSISTANTS.values()], stacked=True
        )
        self.tabs.setContentsMargins(10, 2, 10, 4)
        self._stack = QStackedWidget()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.tabs)
        layout.addWidget(self._stack, 1)
        self.setMinimumWidth(300)
        self.tabs.chosen.connect(assistants.bring_to_front)
        assistants.front_changed.connect(self._show)
        assistants.preview_changed.connect(canvas.set_preview)

    def sizeHint(self) -> QSize:
        return QSize(320, 600)

    def _show(self, assistant: AssistantController) -> None:
        name = assistant.entry.name
        if name not in self.by_name:
            self.by_name[name] = resolve_name(assistant.entry.panel)(assistant, self._canvas)
            self._stack.addWidget(self.by_name[name])
        self.tabs.set_current(name)
        self._stack.setCurrentWidget(self.by_name[name])
        self._canvas.set_panel_tool(None)
