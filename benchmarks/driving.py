"""Drives the real window, painted offscreen unless QT_QPA_PLATFORM names a platform."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from studio.document import Document
from studio.ui.app.startup import make_application, warm_up
from studio.ui.app.window import Window


class Wait(NamedTuple):
    seconds: float
    stall: float


@contextmanager
def opened_window(home: Path | None = None) -> Iterator[Window]:
    """As it is a few seconds after launch. Any failure that it reports ends the benchmark."""
    with tempfile.TemporaryDirectory() as fresh:
        os.environ["INKDESK_HOME"] = str(home or fresh)
        make_application()
        warm_up()
        window, failures = Window(), list[str]()
        window.controller.noticed.connect(lambda message, failed: failures.extend([message] * failed))
        window.resize(1366, 740)
        window.show()
        finish(window, partial(window.panel, "lines"))
        yield window
        failures += filter(None, (panel.status.error.text() for panel in window.panels.by_name.values()))
        finish(window, partial(window.file_controller.start, Document.blank(1, 1)))
        window.close()
        window.controller.jobs.close()
        window.controller.jobs.join()
    if failures:
        raise RuntimeError("\n".join(failures))


def wait_until(done: Callable[[], object]) -> float:
    """Runs the event loop, and returns the longest that it was held up."""
    loop, ticks = QEventLoop(), [time.perf_counter()]

    def tick() -> None:
        ticks.append(time.perf_counter())
        if done():
            loop.quit()

    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.stop()
    return float(np.diff(ticks).max())


def finish(window: Window, action: Callable[[], object], done: Callable[[], object] | None = None) -> Wait:
    """Until the result of an action is painted: by default, until no job but an autosave is left."""

    def idle() -> bool:
        autosave = window.recovery.job
        skipped = window.file_controller.writing if autosave and autosave.pending else None
        return not any(queue.busy for queue in window.controller.jobs.queues if queue is not skipped)

    began = time.perf_counter()
    action()
    blocked = time.perf_counter() - began
    stall = wait_until(lambda: (done or idle)() and window.canvas.settled)
    QApplication.processEvents()
    return Wait(time.perf_counter() - began, max(stall, blocked))
