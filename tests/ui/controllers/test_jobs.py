import threading
import time

import numpy as np
import pytest

from studio.document import PaintLayer, transform
from studio.errors import InkdeskError
from studio.runtime.hub import HubModel
from studio.ui.controllers.jobs import Policy


def forever(progress):
    while True:
        progress.report(0.5, "Working")
        time.sleep(0.002)


def test_the_newest_request_wins_and_a_short_job_still_shows(window, settle):
    queue, gate, shown = window.controller.jobs.queue(), threading.Event(), []
    queue.submit(lambda _: gate.wait() and "first", shown.append)
    for name in ("second", "third"):
        queue.submit(lambda _, name=name: name, shown.append)
    gate.set()
    settle()
    queue.submit(forever, shown.append)
    queue.submit(lambda _: {"kept": (1, 2)}, shown.append)
    settle()
    assert shown == ["first", "third", {"kept": (1, 2)}]


def test_background_work_waits_for_interactive_work(window, settle):
    gate, order = threading.Event(), []
    window.controller.jobs.queue().submit(lambda _: (gate.wait(), order.append("interactive")))
    window.controller.jobs.queue(Policy.BACKGROUND).submit(
        lambda progress: (progress.check(), order.append("background"))
    )
    time.sleep(0.05)
    gate.set()
    settle()
    assert order == ["interactive", "background"]


def test_progress_shows_in_the_panel_and_stop_stops(window, qtbot, settle):
    panel, shown = window.panel("lines"), []
    panel.assistant.drafter.drafts.submit(forever, shown.append)
    qtbot.waitUntil(panel.status.cancel_button.isVisible)
    assert panel.status.message.text() == "Working"
    panel.status.cancel_button.click()
    settle()
    assert not shown and not panel.status.cancel_button.isVisible()


def refuse(_):
    raise InkdeskError("<b>a.png</b> is broken")


@pytest.mark.parametrize(
    ("work", "words"),
    [
        (refuse, "<b>a.png</b> is broken"),
        (lambda _: np.zeros(1 << 55), "not enough memory"),
        (lambda _: 1 / 0, "ZeroDivision"),
    ],
)
def test_a_failed_job_is_explained_and_the_next_one_runs(window, pen, settle, work, words):
    pen.stroke([(10, 10), (90, 90)])
    panel, document, shown = window.panel("lines"), window.controller.document, []
    panel.assistant.drafter.drafts.submit(work)
    settle()
    assert words in panel.status.error.text()
    panel.assistant.drafter.drafts.submit(lambda _: 1, shown.append)
    settle()
    assert shown == [1] and not panel.status.error.isVisible()
    assert window.controller.document is document


def test_closing_the_drawing_or_the_window_mid_job_stops_it(window, settle):
    panel, shown = window.panel("lines"), []
    panel.assistant.drafter.drafts.submit(forever, shown.append)
    window.file_controller.open_sample(lambda: None)
    settle()
    panel.assistant.drafter.drafts.submit(forever, shown.append)
    assert window.close()
    settle()
    assert not shown


def gated(gate, edit):
    return lambda document: gate.wait() and edit(document)


def test_a_slow_edit_goes_to_the_layer_it_was_asked_for_and_keeps_later_strokes(window, pen, settle):
    controller, gate = window.controller, threading.Event()
    pen.stroke([(10, 10), (90, 90)])
    controller.edit("Clear", gated(gate, transform.cleared))
    controller.commit("New", controller.document.with_added(PaintLayer("Top")))
    pen.stroke([(10, 10), (90, 90)])
    gate.set()
    settle()
    assert [len(layer.strokes) for layer in controller.document.layers] == [0, 0, 1]
    assert controller.document.active.name == "Top"


def test_undo_takes_back_an_edit_that_has_not_landed(window, pen, settle):
    gate = threading.Event()
    pen.stroke([(10, 10), (90, 90)])
    document = window.controller.document
    window.controller.edit("Clear", gated(gate, transform.cleared))
    window.commands["undo"].trigger()
    gate.set()
    settle()
    assert window.controller.document is document


@pytest.mark.parametrize("choice", [None, "Download"])
def test_a_download_is_asked_for_and_its_failure_is_shown(window, answers, settle, monkeypatch, choice):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    panel, calls, answers.choice = window.panel("lines"), [], choice
    panel.downloads.need(
        [HubModel("Absent", "nobody/absent", 12)], lambda: calls.append("ready"), lambda: calls.append("not")
    )
    settle()
    assert "Absent: 12 MB" in answers.asked[0]
    assert calls == ["not"]
    assert ("Could not download Absent" in panel.status.error.text()) == bool(choice)
