from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from studio.document import Document, Rect, Selection
from studio.runtime.hub import HubModel
from studio.ui.picture import Picture
from tests.search.pictures import CAT, CUP, PHOTOS, drawn, photo, photo_folder


@pytest.fixture
def empty(window, settle, monkeypatch):
    """The panel on a machine without SigLIP."""
    monkeypatch.setattr(HubModel, "folder", lambda _: None)
    monkeypatch.setattr(HubModel, "fetch", lambda *_: pytest.fail("a download without consent"))
    panel = window.panel("search")
    settle()
    return panel


@pytest.fixture
def panel(empty, answers, settle, tmp_path):
    answers.path = photo_folder(tmp_path / "photos")
    (answers.path / "broken.jpg").write_text("no picture")
    empty.add_button.click()
    settle()
    return empty


def draw(pen, strokes, shift=(100, 100)):
    for stroke in strokes:
        pen.stroke(stroke + shift)


def test_an_empty_library_says_how_to_begin(empty):
    assert "Add a folder" in empty.hint.text()
    assert empty.add_button.isVisible()


def test_the_download_is_offered_with_its_size_and_skipped_files_are_listed(panel, answers):
    assert "1535 MB" in answers.asked[0]
    assert panel.shelf.meaning_button.isVisible()
    assert panel.shelf.summary.text() == f"{len(PHOTOS)} photos, 1 skipped"
    assert "broken.jpg" in panel.shelf.dialog.skipped.toPlainText()


def test_results_follow_the_pen_the_selection_and_undo(panel, window, pen, settle):
    draw(pen, CUP)
    settle()
    assert panel.results.paths[0].stem == "cup"
    assert not any(view.image.isNull() for view in panel.layers)
    window.grab()
    settle()
    assert not panel.results.index(0).data(Qt.ItemDataRole.DecorationRole).isNull()

    draw(pen, CAT, (900, 500))
    desk = window.desk
    desk.commit("Select", replace(desk.document, selection=Selection.of_rect(Rect(880, 480, 500, 500))))
    settle()
    assert panel.results.paths[0].stem == "cat"
    for _ in range(len(CAT) + 1):
        desk.undo()
    settle()
    assert panel.results.paths[0].stem == "cup"


def test_an_opened_scan_and_a_sent_photo_are_queries(panel, window, settle):
    window.desk.open(Document.from_array("Scan", np.asarray(drawn(CAT).convert("RGBA"))))
    settle()
    assert panel.results.paths[0].stem == "cat"
    panel.receive(Picture.from_image("Photo", photo("rocket")))
    settle()
    assert panel.results.paths[0].stem == "rocket"
    panel.back_button.click()
    settle()
    assert panel.results.paths[0].stem == "cat"


def test_a_dropped_result_becomes_a_faded_layer_that_is_not_searched_by(panel, window, pen, settle):
    draw(pen, CUP)
    settle()
    before, found = window.desk.document, list(panel.results.paths)
    data, at = panel.results.mimeData([panel.results.index(3)]), QPointF(200, 200)
    rest = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    QApplication.sendEvent(window.canvas, QDragEnterEvent(at, *rest))
    QApplication.sendEvent(window.canvas, QDropEvent(at, *rest))
    settle()
    _, reference, sketch = window.desk.document.layers
    assert (reference.name, reference.opacity < 0.5) == (found[3].stem, True)
    assert sketch is before.active and window.desk.document.active is sketch
    assert panel.results.paths == found


def test_preview_and_more_like_this(panel, pen, settle):
    draw(pen, CUP)
    settle()
    chosen = panel.results.paths[2]
    panel.grid.setCurrentIndex(panel.results.index(2))
    menu = panel.result_menu()
    actions = {action.text(): action for action in menu.actions()}
    actions["Large preview"].trigger()
    settle()
    assert panel.large.isVisible() and panel.large.caption.text() == str(chosen)
    actions["More like this"].trigger()
    settle()
    assert panel.results.paths[0] == chosen
