"""The real window, a pen to draw in it, and scripted answers for its dialogs."""

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication, QFileDialog

from studio.ui.app.window import Window
from studio.ui.canvas.testing import Pen
from studio.ui.widgets import basics


class Answers:
    """Set `choice` to the button to press (None cancels) and `path` to the file to pick."""

    def __init__(self):
        self.choice = None
        self.path = None
        self.asked = []

    def ask(self, parent, question, detail, *choices, cancel="Cancel"):
        self.asked.append(f"{question}\n{detail}")
        return self.choice if self.choice in choices else None

    def pick(self, *arguments, **options):
        return str(self.path or ""), ""


@pytest.fixture
def answers(monkeypatch):
    scripted = Answers()
    monkeypatch.setattr(basics, "ask", scripted.ask)
    monkeypatch.setattr(QFileDialog, "getOpenFileName", scripted.pick)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", scripted.pick)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_, **__: scripted.pick()[0])
    return scripted


@pytest.fixture
def new_window(qtbot, home, answers):
    """Opens windows, and at the end closes them and waits for their threads."""
    windows = []

    def make():
        windows.append(Window())
        windows[-1].resize(1366, 740)
        with qtbot.waitExposed(windows[-1]):
            windows[-1].show()
        return windows[-1]

    yield make
    answers.choice = "Discard"
    for window in windows:
        window.close()
        window.controller.jobs.close()
        window.controller.jobs.join()
        QApplication.processEvents()
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def window(new_window):
    return new_window()


@pytest.fixture
def pen(window):
    return Pen(window.canvas)


@pytest.fixture
def settle(qtbot, window):
    """`settle()` waits until no job runs and the canvas is up to date."""

    def wait(of=window, timeout=60_000):
        qtbot.waitUntil(lambda: not of.controller.jobs.busy and of.canvas.settled, timeout=timeout)

    return wait
