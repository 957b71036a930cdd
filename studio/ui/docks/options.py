"""The options bar along the top of the window: it shows the current tool's own page."""

from PySide6.QtWidgets import QHBoxLayout, QWidget

from studio.ui.canvas.tool import Tool
from studio.ui.canvas.widget import Canvas
from studio.ui.widgets.basics import fill


class ToolOptions(QWidget):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas = canvas
        self._tool: Tool | None = None
        self.page = QWidget()
        self._layout = QHBoxLayout(self)
        fill(self._layout, self.page)
        canvas.tool_changed.connect(self._show_page)
        canvas.preview_changed.connect(self._show_page)
        self._show_page()

    def _show_page(self) -> None:
        if (tool := self._canvas.tool) is self._tool:
            return
        old, self._tool, self.page = self.page, tool, (tool and tool.make_options()) or QWidget()
        self._layout.replaceWidget(old, self.page)
        old.hide()
        old.deleteLater()
        self.page.show()
        self.setMinimumHeight(max(self.minimumHeight(), self.page.sizeHint().height()))  # no jumping
        self.setFocusProxy(self.page.findChild(QWidget))  # type: ignore[arg-type]
