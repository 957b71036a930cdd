"""Starts the application. The window comes first; everything slow loads behind it."""

import signal
import sys
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from studio.assistants.registry import ASSISTANTS
from studio.paths import RESOURCES
from studio.runtime import tuning
from studio.ui.app.system_check import check_system

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from studio.ui.app.window import Window


def make_application() -> "QApplication":
    from PySide6.QtCore import Qt
    from PySide6.QtGui import QIcon
    from PySide6.QtWidgets import QApplication

    from studio.ui.canvas.proximity import Application

    app = QApplication.instance() or Application(["inkdesk"])
    assert isinstance(app, QApplication)
    # Only now: some platforms turn these on while the application is made. They drop pen samples.
    app.setAttribute(Qt.ApplicationAttribute.AA_CompressHighFrequencyEvents, False)
    app.setAttribute(Qt.ApplicationAttribute.AA_CompressTabletEvents, False)
    app.setApplicationName("Inkdesk")
    app.setDesktopFileName("inkdesk")
    app.setWindowIcon(QIcon(str(RESOURCES / "inkdesk.svg")))
    tuning.tune_for_window()
    tuning.resume_collector()
    return app


def warm_up() -> str:
    """Imports the slow libraries, on a worker thread. Returns the name of the device that torch will use."""
    tuning.pause_collector()
    try:
        tuning.preload_torch()
        from studio.runtime.device import device_name, pick_device

        for assistant in ASSISTANTS.values():
            resolve_name(assistant.panel)
    finally:
        tuning.resume_collector()
    return device_name(pick_device())


def start(window: "Window", files: list[Path]) -> None:
    """What follows the first frame."""
    from studio.ui.controllers.jobs import Policy

    last = window.controller.settings.get("assistant", "")
    window.assistants.bring_to_front(last if last in ASSISTANTS else next(iter(ASSISTANTS)))
    if files:
        window.take(files)
    window.recovery.offer()
    window.controller.jobs.queue(Policy.QUEUE).submit(
        lambda _: warm_up(), window.status.device.setText, failed=window.controller.warn
    )


def run(files: list[Path]) -> int:
    check_system()
    from PySide6.QtCore import Qt, QTimer

    from studio.ui.app.window import Window
    from studio.ui.controllers.jobs import explain

    app = make_application()
    window = Window()
    # Ctrl+C in the terminal ends it as a crash would, which leaves the autosave to recover.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.excepthook = lambda _kind, error, _trace: window.controller.warn(explain(error))
    later = partial(QTimer.singleShot, 0, window, partial(start, window, files))
    window.canvas.painted.connect(later, Qt.ConnectionType.SingleShotConnection)
    window.closed.connect(app.quit)
    window.show()
    return app.exec()
