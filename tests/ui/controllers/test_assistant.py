"""The contract that every registered assistant keeps, tried through its real panel."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtWidgets import QMenu

from studio.assistants.registry import ASSISTANTS
from studio.assistants.results import applied_at
from studio.assistants.session import Source
from studio.document import Document, PaintLayer, flatten
from studio.errors import InkdeskError
from studio.files.drawings import open_drawing
from studio.runtime.hub import HubModel
from tests.assistants.lines.sketches import rough
from tests.assistants.search.pictures import photo_folder

pytestmark = pytest.mark.parametrize("name", [*ASSISTANTS, "toy"])


@pytest.fixture
def panel(toy, window, settle, answers, monkeypatch, tmp_path, name):
    """Offline, with a draft of a small scan on show, and ready for Apply."""
    monkeypatch.setattr(HubModel, "folder", lambda _: None)
    scan = PaintLayer.from_array("Scan", np.dstack([rough().reshape(384, 384, -1)[..., 0]] * 3), 20, 10)
    window.file_controller.start(Document.blank(420, 400).with_added(scan))
    panel = window.panel(name)
    panel.assistant.take(Source.of_active(window.controller.document))
    settle()
    if name == "matte":
        trimap = np.pad(np.pad(np.full((100, 100), 255, np.uint8), 8, constant_values=128), 134)
        panel.assistant.correct("Paint", panel.session.editing(lambda _: trimap))
    if name == "search":
        answers.path = photo_folder(tmp_path / "photos")
        panel.add_button.click()
        settle()
        panel.grid.setCurrentIndex(panel.results.index(0))
    settle()
    assert panel.preview.draft and panel.apply_button.isEnabled()
    return panel


def other_values(panel):
    """A parameter's name, and two values for it, of which the last is not the default."""
    parameters = panel.assistant.entry.parameters
    if numbers := [name for name, it in parameters.items() if isinstance(it.default, float)]:
        return numbers[0], 0.9, 0.8
    return ("spread", False, True) if "spread" in parameters else ("view", "white", "black")


def hold(monkeypatch, session, method):
    """Makes a session's method wait, stoppably, until the event that is returned is set."""
    gate, real = threading.Event(), getattr(session, method)

    def held(*arguments):
        while not gate.wait(0.002):
            arguments[-1].report(0.5, "Working")
        return real(*arguments)

    monkeypatch.setattr(session, method, held)
    return gate


def results(document):
    return [layer for layer in document.layers if applied_at(document, layer.id)]


def test_the_newest_request_wins_and_stop_or_a_failure_costs_nothing(
    window, panel, settle, qtbot, monkeypatch, name
):
    assistant, document, (parameter, *values) = (
        panel.assistant,
        window.controller.document,
        other_values(panel),
    )
    gate, shown = hold(monkeypatch, assistant.session, "draft"), panel.preview.draft
    assistant.set(**{parameter: values[1]})
    qtbot.waitUntil(panel.status.cancel_button.isVisible)
    panel.status.cancel_button.click()
    settle()
    assert panel.preview.draft.request is shown.request

    for value in values:
        assistant.set(**{parameter: value})
    gate.set()
    settle()
    assert panel.preview.draft.request.parameters[parameter] == values[-1]

    def fail(*_):
        raise InkdeskError("It broke")

    with monkeypatch.context() as patch:
        patch.setattr(assistant.session, "draft", fail)
        patch.setattr(assistant.session, "result", fail)
        for action in (lambda: assistant.set(**{parameter: values[0]}), panel.apply_button.click):
            action()
            settle()
            assert panel.status.error.text() == "It broke" and window.controller.document is document
    panel.apply_button.click()
    settle()
    assert len(results(window.controller.document)) == 1


def test_apply_is_one_undo_step_in_order_with_the_pen(window, panel, pen, settle, monkeypatch, name):
    controller, gate = window.controller, hold(monkeypatch, panel.assistant.session, "result")
    window.commands["new_layer"].trigger()
    window.commands["pencil"].trigger()
    pen.stroke([(10, 10), (90, 90)])
    settle()
    before = controller.document
    panel.assistant.apply()
    pen.stroke([(10, 90), (90, 10)])
    controller.undo()  # the stroke
    assert controller.document is before and panel.assistant.is_applying
    controller.undo()  # Apply, which has not landed
    settle()
    assert controller.document is before

    gate.set()
    for _ in range(2):
        panel.assistant.apply()
    settle()
    assert len(results(controller.document)) == 1
    controller.undo()
    assert controller.document is before


@pytest.mark.parametrize("command", ["save", "quit"])
def test_save_and_quit_wait_for_apply(window, panel, answers, settle, monkeypatch, tmp_path, name, command):
    gate = hold(monkeypatch, panel.assistant.session, "result")
    answers.path, answers.choice = tmp_path / "work.ora", "Save"
    panel.apply_button.click()
    window.commands[command].trigger()
    assert window.isVisible() and not answers.path.exists()
    gate.set()
    settle()
    assert len(results(open_drawing(answers.path).document)) == 1
    assert window.isVisible() == (command == "save")


def test_a_result_reopens_the_next_day_as_it_was(window, new_window, panel, answers, settle, tmp_path, name):
    parameter, _, value = other_values(panel)
    panel.assistant.set(**{parameter: value})
    settle()
    asked = panel.preview.draft
    panel.assistant.apply()
    answers.path = tmp_path / "work.ora"
    window.commands["save"].trigger()
    settle()

    later = new_window()
    later.file_controller.open(answers.path)
    settle(later)
    [first] = results(document := later.controller.document)
    later.controller.amend(replace(document, active_id=first.id))
    later.commands["reopen"].trigger()
    settle(later)
    again = later.assistants.front
    assert again.entry.name == name
    saved = [key for key, it in again.entry.parameters.items() if it.saved]
    assert [again.parameters[key] for key in saved] == [panel.assistant.parameters[key] for key in saved]
    if asked.layers:  # Search's draft is no picture, and its next result is another photo
        again.apply()
        settle(later)
        later.controller.undo()
        later.controller.undo()
        later.controller.redo()
        again.apply()
        settle(later)
        assert [it.visible for it in results(later.controller.document)] == [False, True]
        assert np.array_equal(flatten(later.controller.document), flatten(document))


def test_it_has_a_tab_and_is_a_send_to_target(toy, window, settle, pen, monkeypatch, name):
    monkeypatch.setattr(HubModel, "folder", lambda _: None)
    pen.stroke([(10, 10), (90, 90)])
    actions = (action for menu in window.menuBar().findChildren(QMenu) for action in menu.actions())
    next(action for action in actions if action.data() == name).trigger()
    settle()
    assert window.panels.tabs.buttons[name].isChecked()
    assert window.assistants.front.source.layer_ids == (window.controller.document.active.id,)
    assert not window.panel(name).status.error.text() and not window.canvas_area.toast.isVisible()
