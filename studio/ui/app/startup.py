"""Starts the application. The window comes first; everything slow loads behind it."""

import ctypes
import os
import signal
import sys
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from studio.assistants.registry import ASSISTANTS
from studio.paths import APPLICATION_ID, RESOURCES
from studio.runtime import tuning
from studio.ui.app.system_check import check_system

if TYPE_CHECKING:
    from studio.ui.app.window import Window
    from studio.ui.canvas.proximity import Application


def make_application() -> "Application":
    from PySide6.QtCore import Qt
    from PySide6.QtGui import QColorSpace, QIcon, QSurfaceFormat

    from studio.ui.canvas.proximity import Application

    if sys.platform == "darwin":  # which otherwise shows the pixels as the screen's own, often Display P3
        surface = QSurfaceFormat.defaultFormat()
        surface.setColorSpace(QColorSpace(QColorSpace.NamedColorSpace.SRgb))
        QSurfaceFormat.setDefaultFormat(surface)
    if sys.platform == "win32":  # the taskbar would show and pin Python
        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID(APPLICATION_ID)
    app = Application.instance() or Application(["inkdesk"])
    assert isinstance(app, Application)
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
        resolve_name("studio.document.fill")
    finally:
        tuning.resume_collector()
    return device_name(pick_device())


def start(window: "Window", files: list[Path]) -> None:
    """What follows the first frame."""
    from studio.ui.controllers.jobs import Policy

    os.environ.setdefault(tuning.DEVICE_VARIABLE, window.controller.settings.get("device", "auto"))
    last = window.controller.settings.get("assistant", "")
    window.assistants.bring_to_front(last if last in ASSISTANTS else next(iter(ASSISTANTS)))
    if files:
        window.take(files)
    window.recovery.offer()
    window.controller.jobs.queue(Policy.QUEUE).submit(
        lambda _: warm_up(), partial(_show_device, window), failed=window.controller.warn
    )


def _show_device(window: "Window", name: str) -> None:
    from studio.runtime.device import gpu_failure

    window.status.device.setText(name)
    if cause := gpu_failure():
        window.controller.say(f"The assistants run on the CPU, as the graphics card failed: {cause}")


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
    app.files_opened.connect(window.take)
    window.closed.connect(app.quit)
    window.show()
    return app.exec()
