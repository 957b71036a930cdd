import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtWidgets import QApplication
from skimage import data

from studio.document import Document
from tests.assistants.matte.scenes import go_offline, need_models

FACE, SUIT, SHUTTLE, WALL = (225, 120), (170, 300), (415, 170), (330, 30)


@pytest.fixture
def selected(window, settle):
    """With a photo open: which of four points the selection holds."""
    window.file_controller.start(Document.from_array("Photo", data.astronaut()))

    def read():
        settle()
        selection = window.controller.document.selection
        return selection and selection.contains(np.array([FACE, SUIT, SHUTTLE, WALL], float)).tolist()

    return read


def test_select_subject_is_one_undo_step(window, selected):
    need_models()
    window.commands["select_subject"].trigger()
    face, suit, _, wall = selected()
    assert face and suit and not wall
    window.controller.undo()
    assert selected() is None


def test_hovering_shows_and_a_click_or_a_box_selects(window, pen, selected):
    need_models()
    window.commands["object"].trigger()
    pen.hover(*SUIT)
    assert selected() is None and window.canvas.tool.highlight.contains(QPointF(*FACE))
    QApplication.sendEvent(window.canvas, QEvent(QEvent.Type.Leave))
    assert window.canvas.tool.highlight.isEmpty()
    pen.stroke([SUIT])
    assert selected() == [True, True, False, False]
    pen.modifiers = Qt.KeyboardModifier.ShiftModifier
    pen.stroke([(355, 0), (470, 290)])
    assert selected() == [True, True, True, False]


def test_a_blank_drawing_has_no_subject(window, qtbot):
    need_models()
    with qtbot.waitSignal(window.controller.noticed, timeout=60_000) as notice:
        window.commands["select_subject"].trigger()
    assert "no clear subject" in notice.args[0] and window.controller.document.selection is None


def test_only_a_click_asks_for_the_download(window, pen, selected, answers, monkeypatch):
    go_offline(monkeypatch)
    window.commands["object"].trigger()
    pen.hover(*SUIT)
    assert selected() is None and not answers.asked
    pen.stroke([SUIT])
    assert selected() is None and "SAM" in answers.asked[0]
