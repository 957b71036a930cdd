"""Whether a pen is over the tablet. One held still is silent, and only the application hears it come."""

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

_NEAR = {QEvent.Type.TabletEnterProximity: True, QEvent.Type.TabletLeaveProximity: False}


class Application(QApplication):
    pen_near = False

    def event(self, event: QEvent) -> bool:
        Application.pen_near = _NEAR.get(event.type(), Application.pen_near)
        return super().event(event)
