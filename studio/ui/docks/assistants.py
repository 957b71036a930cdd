"""The dock that holds the four assistants, one in front at a time."""

import importlib

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QStackedWidget, QVBoxLayout, QWidget

from studio.ui.canvas.widget import Canvas
from studio.ui.catalogue import ASSISTANTS
from studio.ui.controllers.document import DocumentController
from studio.ui.panels.base import Panel
from studio.ui.widgets.basics import Segments


class Assistants(QWidget):
    def __init__(self, controller: DocumentController, canvas: Canvas) -> None:
        super().__init__()
        self._controller, self._canvas = controller, canvas
        self._panels: dict[str, Panel] = {}
        self.front: Panel | None = None
        self.tabs = Segments([(a.key, a.title, a.icon, a.purpose) for a in ASSISTANTS], stacked=True)
        self.tabs.setContentsMargins(10, 2, 10, 4)
        self.tabs.chosen.connect(self.open)
        self._stack = QStackedWidget()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.tabs)
        layout.addWidget(self._stack, 1)
        self.setMinimumWidth(300)

    def sizeHint(self) -> QSize:
        return QSize(320, 600)

    def open(self, key: str) -> Panel:
        """Brings a panel to the front, building it the first time."""
        if key not in self._panels:
            [assistant] = (assistant for assistant in ASSISTANTS if assistant.key == key)
            kind = getattr(importlib.import_module(assistant.module), assistant.panel)
            self._panels[key] = kind(self._controller, self._canvas)
            self._stack.addWidget(self._panels[key])
        panel, behind = self._panels[key], self.front
        self.tabs.set_current(key)
        if panel is not behind:
            self.front = panel
            self._stack.setCurrentWidget(panel)
            self._canvas.set_panel_tool(None)
            self._canvas.set_preview(panel.preview)
            for changed in filter(None, (behind, panel)):
                changed.in_front = changed is panel
                changed.front_changed()
        if panel.preview.stage:
            panel.preview.set_enabled(True)
        return panel
