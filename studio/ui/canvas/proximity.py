"""The events that only the application hears: a pen coming over the tablet, and files from the Finder."""

import sys
from pathlib import Path

from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

_NEAR = {QEvent.Type.TabletEnterProximity: True, QEvent.Type.TabletLeaveProximity: False}


class Application(QApplication):
    files_opened = Signal(list)  # the paths that macOS sent together
    pen_near = False  # one that is held still sends nothing else
    _paths: tuple[Path, ...] = ()

    def event(self, event: QEvent) -> bool:
        Application.pen_near = _NEAR.get(event.type(), Application.pen_near)
        if isinstance(event, QFileOpenEvent) and event.file():
            self._collect(event.file())
        return super().event(event)

    def _collect(self, name: str) -> None:
        if name in sys.orig_argv:  # Cocoa sends the command line's words too, once each
            sys.orig_argv.remove(name)
            return
        if not self._paths:
            QTimer.singleShot(0, self, self._emit_files)
        self._paths += (Path(name),)

    def _emit_files(self) -> None:
        paths, self._paths = self._paths, ()
        self.files_opened.emit(list(paths))
