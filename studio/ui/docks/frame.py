"""The frame of a side panel."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDockWidget, QWidget

from studio.ui.widgets.basics import icon_button, label, row


class Dock(QDockWidget):
    """Dragged by its title to either side, or off the window to float."""

    def __init__(self, title: str, content: QWidget) -> None:
        super().__init__(title)
        self.setObjectName(title)
        self.setWidget(content)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)  # the keys stay with the canvas
        self.setAllowedAreas(Qt.DockWidgetArea.LeftDockWidgetArea | Qt.DockWidgetArea.RightDockWidgetArea)
        close = icon_button("close", f"Hide {title}", self.close, role="muted")
        close.setIconSize(QSize(13, 13))
        close.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._bar = row(label(title, "hint", wrap=False), None, close)
        self._bar.setContentsMargins(11, 3, 4, 0)
        self.setTitleBarWidget(self._bar)
