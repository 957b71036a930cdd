import io
import os
import shutil
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

from studio.assistants.picture import Picture
from studio.assistants.search.query import document_query, query_thumbnails
from studio.document import Document, Group, PaintLayer, Rect, Selection
from studio.runtime.hub import HubModel
from studio.runtime.weights import finetuned_folder, shipped
from studio.ui.controllers.jobs import Policy
from studio.ui.panels.search.grid import ResultModel, mark_rect
from studio.ui.qimage import from_qimage
from tests.assistants.search.pictures import CAT, CUP, PHOTOS, drawn, need_siglip, photo, photo_folder
from tests.ui.panels.drops import drop, on_canvas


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


def drop_result(panel, row, at=(200, 200)):
    panel.grid.setCurrentIndex(index := panel.results.index(row))
    drop(panel.window(), panel.results.mimeData([index]), on_canvas(panel.window(), *at), panel.grid)


def test_an_empty_library_says_how_to_begin(empty):
    assert "Add a folder" in empty.hint.text()
    assert empty.add_button.isVisible()


def test_the_download_is_offered_with_its_size_and_skipped_files_are_listed(panel, answers):
    assert "372 MB" in answers.asked[0]
    assert panel.library_footer.meaning_button.isVisible()
    assert panel.library_footer.summary.text() == f"{len(PHOTOS)} photos, 1 skipped"
    assert "broken.jpg" in panel.library_footer.dialog.skipped.toPlainText()


def test_results_follow_the_pen_the_selection_and_undo(panel, window, pen, settle):
    draw(pen, CUP)
    settle()
    assert panel.results.paths[0].stem == "cup"
    assert not any(view.image.isNull() for view in panel.layers)
    window.grab()
    settle()
    assert not panel.results.index(0).data(Qt.ItemDataRole.DecorationRole).isNull()

    draw(pen, CAT, (900, 500))
    controller = window.controller
    controller.commit(
        "Select", replace(controller.document, selection=Selection.of_rect(Rect(880, 480, 500, 500)))
    )
    settle()
    assert panel.results.paths[0].stem == "cat"
    for _ in range(len(CAT) + 1):
        controller.undo()
    settle()
    assert panel.results.paths[0].stem == "cup"


def test_an_opened_scan_and_a_sent_photo_are_queries(panel, window, settle):
    window.controller.open(Document.from_array("Scan", np.asarray(drawn(CAT).convert("RGBA"))))
    settle()
    assert panel.results.paths[0].stem == "cat"
    panel.assistant.take(Picture.from_image("Photo", photo("rocket")))
    settle()
    assert panel.results.paths[0].stem == "rocket"
    panel.back_button.click()
    settle()
    assert panel.results.paths[0].stem == "cat"


def test_a_dropped_result_becomes_a_faded_layer_that_is_not_searched_by(panel, window, pen, settle):
    draw(pen, CUP)
    settle()
    before, found = window.controller.document, list(panel.results.paths)
    drop_result(panel, 3)
    settle()
    _, reference, sketch = window.controller.document.layers
    assert (reference.name, reference.opacity < 0.5) == (found[3].stem, True)
    assert sketch is before.active and window.controller.document.active is sketch
    assert panel.results.paths == found


def test_preview_and_more_like_this(panel, pen, settle):
    draw(pen, CUP)
    settle()
    chosen = panel.results.paths[2]
    panel.grid.setCurrentIndex(panel.results.index(2))
    menu = panel.result_actions.menu()
    actions = {action.text(): action for action in menu.actions()}
    actions["Large preview"].trigger()
    settle()
    assert panel.result_actions.large.isVisible() and panel.result_actions.large.caption.text() == str(chosen)
    actions["More like this"].trigger()
    settle()
    assert panel.results.paths[0] == chosen
    panel.window().file_controller.start(Document.blank(50, 50))
    settle()
    assert not panel.results.paths


def test_marks_reorder_at_once_and_last_while_the_user_draws(panel, pen, settle, qtbot):
    def press(row, liked):
        at = mark_rect(panel.grid.visualRect(panel.results.index(row)), liked).center()
        qtbot.mouseClick(panel.grid.viewport(), Qt.MouseButton.LeftButton, pos=at)
        settle()

    draw(pen, CUP[:-1])
    settle()
    first, _, third, *_ = before = panel.results.paths
    press(2, True)
    press(panel.results.paths.index(first), False)
    assert panel.marks.summary.text() == "1 liked, 1 unliked"
    draw(pen, CUP[-1:])
    settle()
    assert (panel.results.paths[0], panel.results.paths[-1]) == (third, first)
    panel.marks.undo_button.click()
    press(0, True)
    assert panel.results.paths[0] == before[0] and not panel.marks.isVisible()
    press(1, True)
    for _ in CUP:
        panel.window().controller.undo()
    settle()
    assert not panel.results.paths and not panel.marks.isVisible()
    draw(pen, CUP)
    settle()
    press(1, True)
    panel.window().file_controller.start(Document.blank(50, 50))
    settle()
    assert not panel.results.paths and not panel.marks.isVisible()


def test_a_mirrored_match_is_placed_flipped(empty, window, answers, pen, settle, tmp_path):
    answers.path = tmp_path
    ImageOps.mirror(drawn(CUP)).save(tmp_path / "left.png")
    empty.add_button.click()
    draw(pen, CUP)
    settle()
    assert empty.results.mirrored == {tmp_path / "left.png"}
    empty.grid.setCurrentIndex(empty.results.index(0))
    empty.apply_button.click()
    settle()
    placed = window.controller.document.layers[1].tiles
    ink = placed.read(placed.bounds)[..., 0] < 128
    assert ink[:, : ink.shape[1] // 10].any() and not ink[:, -ink.shape[1] // 10 :].any()  # as `CUP` lies
    empty.controls["mirror"].click()
    settle()
    assert not empty.results.mirrored


def test_words_ask_for_their_own_download(panel, answers, settle, qtbot):
    qtbot.keyClicks(panel.words, "black")
    qtbot.waitUntil(panel.notice.isVisible)
    assert "1.2 GB" in panel.notice.text()
    qtbot.keyClick(panel.words, Qt.Key.Key_Return)
    settle()
    assert "1164 MB" in answers.asked[-1] and not panel.notice.isVisible()


def test_a_faded_reference_in_a_group_is_not_searched_by():
    scan = Document.from_array("Scan", np.asarray(drawn(CAT).convert("RGBA")))
    faded = PaintLayer.from_array("Photo", np.asarray(photo("rocket")), 40, 40, opacity=0.45, reference=True)
    grouped = replace(scan, layers=(Group("Group", children=(*scan.layers, faded)),))
    assert np.array_equal(*(query_thumbnails(document_query(each), 64) for each in (scan, grouped)))


def test_flats_and_shading_leave_the_query_to_the_ink(window, pen):
    for stroke in CAT:
        pen.stroke(stroke * 2 + (500, 300))
    drawn = window.controller.document
    inked = drawn.with_layer(drawn.active.id, strokes=())
    flat = PaintLayer.from_array(
        "Flat", np.random.default_rng(0).integers(0, 200, (900, 900, 3), np.uint8), 400, 200
    )
    window.controller.commit("Colour", inked.with_added(flat, PaintLayer("Shade", clipped=True), below=True))
    pen.stroke([(600, 500), (900, 700)])
    assert np.array_equal(
        *(query_thumbnails(document_query(each), 64) for each in (inked, window.controller.document))
    )


def test_another_drawing_ends_a_search_by_picture(panel, window, settle):
    panel.assistant.take(Picture.from_image("Photo", photo("rocket")))
    window.controller.open(Document.from_array("Scan", np.asarray(drawn(CAT).convert("RGBA"))))
    settle()
    assert panel.results.paths[0].stem == "cat"


def test_an_unplugged_folder_is_named_as_the_cause(panel, answers, pen, settle, tmp_path):
    answers.path.rename(tmp_path / "away")
    draw(pen, CUP)
    settle()
    assert "out of reach" in panel.hint.text()
    panel.library_footer.scan_button.click()
    settle()
    assert "out of reach" in panel.hint.text()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_result_whose_name_is_not_text_can_be_dropped(panel, window, answers, settle):
    panel.results.show([(answers.path / "cat.jpg").rename(answers.path / os.fsdecode(b"caf\xe9.jpg"))])
    drop_result(panel, 0)
    settle()
    assert len(window.controller.document.layers) == 3


def test_the_chosen_model_is_remembered(empty, window, new_window, settle):
    finetuned_folder("search").mkdir(parents=True)
    mine = shutil.copyfile(shipped("search"), finetuned_folder("search") / "Mine.safetensors")
    models = empty.controls["model"]
    models.show_value("search")
    models.setCurrentIndex(1)
    models.activated.emit(1)
    settle()
    window.controller.settings.flush()
    assert new_window().panel("search").assistant.request.parameters["model"] == mine


@pytest.mark.parametrize("while_open", [True, False])
def test_a_damaged_library_is_rebuilt_with_its_folders(panel, new_window, answers, settle, home, while_open):
    os.truncate(home / "library.sqlite", 20_000)
    window = panel.window() if while_open else new_window()
    panel = window.panel("search")
    panel.assistant.take(Picture.from_image("Sketch", drawn(CAT)))
    settle(window)
    assert "damaged" in panel.hint.text() and not panel.status.error.text()
    assert panel.rebuild_button.isVisible() and not panel.add_button.isVisible()
    panel.rebuild_button.click()
    settle(window)
    assert panel.library.contents.folders == [str(answers.path)]
    assert panel.results.paths[0].stem == "cat"
    assert (home / "library damaged 1.sqlite").stat().st_size == 20_000


def test_a_small_photo_is_fitted_to_the_sketch(panel, window, answers, pen, settle):
    small = Image.new("RGB", (150, 100), "lightblue")  # with its subject off centre
    small.paste(photo("cat").resize((70, 60)), (70, 30))
    small.save(answers.path / "small.png")
    draw(pen, [2 * stroke for stroke in CAT], (900, 500))
    settle()
    panel.results.show([answers.path / "small.png"])
    panel.grid.setCurrentIndex(panel.results.index(0))
    assert panel.apply_button.isVisible()
    panel.apply_button.click()
    settle()
    placed, sketch = (layer.tiles.bounds for layer in window.controller.document.layers[1:])
    scale = placed.width / 150
    cat = Rect.around(*(scale * np.array([70, 30, 140, 90]))).moved(placed.x, placed.y)
    overlap, both = cat & sketch, cat | sketch
    assert overlap.width * overlap.height > 0.6 * both.width * both.height


@pytest.mark.parametrize("answer", [None, "Download"])
def test_stopping_the_download_is_declining_it(panel, answers, pen, settle, qtbot, monkeypatch, answer):
    def endless(model, progress):
        while True:
            progress.report(0.5, "Downloading")
            time.sleep(0.01)

    monkeypatch.setattr(HubModel, "fetch", endless)
    answers.choice = answer
    qtbot.keyClicks(panel.words, "black\r")
    if answer:
        qtbot.waitUntil(lambda: panel.status.message.text() == "Downloading")
        panel.status.cancel_button.click()
    settle()
    draw(pen, CUP)
    settle()
    assert (panel.words.text(), panel.status.error.text()) == ("", "")
    assert panel.results.paths[0].stem == "cup"
    assert panel.library_footer.meaning_button.isVisible()


def test_words_reorder_the_results_as_they_are_typed(window, answers, pen, settle, qtbot, tmp_path):
    need_siglip()
    answers.path = photo_folder(tmp_path / "photos")
    photo("cat").convert("L").save(answers.path / "grey cat.jpg")
    panel = window.panel("search")
    panel.add_button.click()
    draw(pen, CAT)
    settle()
    for words, first in ("black and white", "grey cat"), ("ginger", "cat"):
        panel.words.clear()
        qtbot.keyClicks(panel.words, words)
        qtbot.waitUntil(lambda first=first: panel.results.paths[0].stem == first, timeout=60_000)
        assert "cat" in panel.results.paths[1].stem


def test_a_thumbnail_is_decoded_without_qt_which_can_deadlock_in_a_worker(window, settle, monkeypatch):
    monkeypatch.setattr(QImage, "fromData", None)
    Image.new("RGB", (31, 20), "red").save(jpeg := io.BytesIO(), "JPEG")
    results = ResultModel(window.controller.jobs.queue(Policy.QUEUE), {Path("red"): jpeg.getvalue()}.get)
    results.show([Path("red"), Path("gone")])
    cells = results.index(0), results.index(1)
    assert [cell.data(Qt.ItemDataRole.DecorationRole) for cell in cells] == [None, None]
    settle()
    red, gone = (results.data(cell, Qt.ItemDataRole.DecorationRole) for cell in cells)
    assert from_qimage(red)[19, 30].tolist() == pytest.approx([255, 0, 0, 255], abs=2)
    assert gone.isNull()
