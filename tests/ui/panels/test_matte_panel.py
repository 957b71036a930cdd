from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QLabel
from skimage import data

import studio
from studio.assistants.picture import Picture
from studio.document import flatten
from studio.files.drawings import open_drawing, save_drawing
from tests.assistants.matte.scenes import difference, go_offline, need_models, scene
from tests.ui.panels.drops import drop, files


@pytest.fixture
def panel(window):
    return window.panel("matte")


@pytest.fixture
def marked(panel, settle, answers, monkeypatch, tmp_path):
    """The panel, offline, with a photo and a loaded trimap."""
    go_offline(monkeypatch)
    panel.assistant.take(Picture.from_image("fur", Image.fromarray(scene().picture)))
    settle()
    answers.path = tmp_path / "trimap.png"
    Image.fromarray(scene().trimap).save(answers.path)
    panel.load_button.click()
    settle()
    return panel


def shown(panel):
    return flatten(panel.preview.compare(panel.assistant.documents.document)[1])


def test_offline_it_says_why_and_scribbles_work(panel, pen, settle, answers, monkeypatch):
    go_offline(monkeypatch)
    answers.choice = "Download"
    photo = np.full((200, 300, 3), (30, 60, 160), np.uint8)
    photo[50:150, 100:200] = 230, 170, 40
    panel.assistant.take(Picture.from_image("square", Image.fromarray(photo)))
    settle()
    assert "download" in panel.hint.text() and "scribble" in panel.hint.text()
    assert not panel.apply_button.isEnabled()
    pen.stroke([(130, 100), (170, 100)])
    settle()
    assert not np.array_equal(shown(panel)[100, 150], shown(panel)[60, 150])  # the lone scribble shows
    pen.eraser = True
    pen.stroke([(20, 20), (20, 180), (280, 180), (280, 20)])
    settle()
    assert difference(panel.preview.draft.state.alpha, (photo[..., 0] > 100) * 255) < 0.02


def test_a_stroke_changes_the_matte_and_undo_takes_it_back(marked, pen, settle):
    before = marked.preview.draft.state.alpha
    y, x = np.argwhere(scene().trimap == 255).mean(0).astype(int)
    marked.corrections.brushes.buttons["drop"].click()
    pen.stroke([(x - 10, y), (x + 10, y)])
    settle()
    assert not shown(marked)[scene().trimap == 0].any()  # no overlay came on
    assert (before[y, x], marked.preview.draft.state.alpha[y, x]) == (255, 0)
    marked.assistant.documents.undo()
    settle()
    assert marked.preview.draft.state.alpha[y, x] == 255
    assert np.array_equal(marked.session.trimap(marked.assistant.request), scene().trimap)


def test_what_was_removed_shows_faintly_only_while_it_can_be_brought_back(marked, window, settle):
    marked.corrections.brushes.buttons["keep"].click()
    settle()
    assert 40 < shown(marked)[scene().trimap == 0][:, 3].mean() < 120
    window.commands["pan"].trigger()
    settle()
    assert not shown(marked)[scene().trimap == 0].any()


def test_fill_marks_a_whole_region(marked, pen, settle):
    y, x = np.argwhere(scene().trimap == 0)[500]
    marked.corrections.brushes.buttons["unknown"].click()
    marked.corrections.fill.click()
    pen.stroke([(x, y)])
    settle()
    changed = marked.session.trimap(marked.assistant.request) != scene().trimap
    assert changed.sum() > 5000 and not scene().trimap[changed].any()


@pytest.mark.parametrize(
    ("view", "colour"),
    [
        ("checker", (0, 0, 0, 0)),
        ("black", (0, 0, 0, 255)),
        ("white", (255, 255, 255, 255)),
        ("alpha", (0, 0, 0, 255)),
    ],
)
def test_views(marked, settle, view, colour):
    marked.assistant.set(ghost=False)
    marked.controls["view"].buttons[view].click()
    settle()
    assert (shown(marked)[scene().trimap == 0] == colour).all()
    kept = shown(marked)[scene().trimap == 255][:, :3]
    assert (kept == (255 if view == "alpha" else scene().picture[scene().trimap == 255])).all()


def test_the_layer_and_the_thumbnail_are_what_the_api_gives(marked, settle, qtbot):
    expected = studio.matte(scene().picture, scene().trimap)
    qtbot.waitUntil(marked.result.isEnabled, timeout=30_000)
    assert np.array_equal(marked.result.picture.pixels, expected)
    marked.apply_button.click()
    settle()
    document = marked.assistant.documents.document
    assert np.array_equal(document.active.tiles.read(document.rect), expected)
    assert not marked.preview.showing


def test_a_large_photo_is_edited_small_and_applied_whole(panel, pen, settle, monkeypatch):
    go_offline(monkeypatch)
    monkeypatch.setattr("studio.assistants.matte.session.TRIMAP_PIXELS", 192 * 256)
    panel.assistant.take(Picture.from_image("fur", Image.fromarray(scene().picture)))
    settle()
    assert panel.preview.stage.width == 256
    panel.assistant.correct("Paint", panel.session.editing(lambda _: scene().trimap[::2, ::2].copy()))
    panel.apply_button.click()
    settle()
    document = panel.assistant.documents.document
    assert difference(document.active.tiles.read(document.rect)[..., 3], scene().alpha) < 0.04


def test_photo_and_trimap_are_saved_with_the_drawing(marked, new_window, settle, tmp_path):
    save_drawing(marked.assistant.documents.document, tmp_path / "work.ora")
    other = new_window()
    other.controller.open(open_drawing(tmp_path / "work.ora").document)
    again = other.panel("matte")
    settle(other)
    assert again.photo.picture.name == "fur"
    assert np.array_equal(again.preview.draft.state.trimap, scene().trimap)
    assert np.array_equal(again.photo.picture.pixels[..., :3], scene().picture)


def test_undoing_the_photo_empties_the_panel(marked, settle):
    marked.assistant.documents.undo()
    marked.assistant.documents.undo()
    settle()
    assert marked.photo.picture is None and not marked.preview.showing
    marked.assistant.documents.redo()
    settle()
    assert marked.preview.showing


def test_a_dropped_photo_is_cut_out_and_corrected_by_clicks(panel, pen, settle, tmp_path):
    need_models()
    Image.fromarray(data.astronaut()).save(tmp_path / "pilot.png")
    drop(panel, files(tmp_path / "pilot.png"))
    settle()
    face, shuttle = (120, 225), (170, 415)
    assert (panel.preview.draft.state.alpha[face], panel.preview.draft.state.alpha[30, 330]) == (255, 0)
    panel.corrections.pickers.buttons["add"].click()
    pen.stroke([(355, 0), (470, 290)])
    settle()
    assert panel.preview.draft.state.alpha[shuttle] == 255
    panel.corrections.pickers.buttons["remove"].click()
    pen.hover(*shuttle[::-1])
    settle()
    highlight = panel.canvas.tool.highlight
    assert highlight.contains(QPointF(*shuttle[::-1])) and not highlight.contains(QPointF(*face[::-1]))
    pen.stroke([shuttle[::-1]])
    settle()
    assert panel.preview.draft.state.alpha[face] == 255 and panel.preview.draft.state.alpha[shuttle] < 20


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (1, 700), (3000, 2), (90, 90)])
def test_a_tiny_thin_or_blank_picture_has_no_subject_and_can_still_be_marked(panel, settle, shape):
    need_models()
    panel.assistant.take(Picture("speck", np.full((*shape, 4), 255, np.uint8)))
    settle()
    assert any("no clear subject" in label.text() for label in panel.status.findChildren(QLabel))
    assert shown(panel).shape == (*shape, 4) and shown(panel).min() == 255
    assert panel.corrections.pickers.current == "add"
    panel.assistant.correct("Paint", panel.session.editing(lambda trimap: trimap | 255))
    panel.apply_button.click()
    settle()
    assert panel.assistant.documents.document.active.name == "Cut-out · speck"


def test_many_photos_go_to_a_folder_without_replacing_anything(panel, settle, answers, tmp_path, qtbot):
    need_models()
    Image.fromarray(data.astronaut()).save(tmp_path / "pilot.jpg")
    (tmp_path / "broken.jpg").write_bytes(b"no")
    (tmp_path / "pilot.png").write_bytes(b"earlier work")
    answers.path = tmp_path
    drop(panel, files(tmp_path / "broken.jpg", tmp_path / "pilot.jpg"))
    qtbot.waitUntil((tmp_path / "pilot-2.png").exists, timeout=60_000)
    settle()
    assert Image.open(tmp_path / "pilot-2.png").getchannel("A").getextrema() == (0, 255)
    assert (tmp_path / "pilot.png").read_bytes() == b"earlier work"


@pytest.mark.parametrize("end", ["apply", "close"])
def test_a_file_holds_no_photo_but_in_a_layer(marked, window, settle, tmp_path, end):
    controller = window.controller
    [photo] = (layer for layer in controller.document.walk() if layer.name == "fur")
    (marked.apply_button if end == "apply" else marked.close_button).click()
    settle()
    if end == "apply":
        controller.amend(replace(controller.document, active_id=photo.id))
        window.commands["delete_layer"].trigger()
    save_drawing(controller.document, tmp_path / "work.ora")
    layers = list(open_drawing(tmp_path / "work.ora").document.walk())
    assert "fur" not in [layer.name for layer in layers]
    assert not any(data.arrays for layer in layers for data in layer.data.values())
    for result in layers[2:] if end == "apply" else ():
        assert not result.tiles.read(controller.document.rect)[scene().trimap == 0].any()


def test_no_export_holds_the_removed_background(marked, window, settle, answers, tmp_path):
    marked.apply_button.click()
    settle()
    answers.choice = "Export"
    for command, name in ("export_clear", "out.png"), ("export_layers", "out.psd"):
        answers.path = tmp_path / name
        window.commands[command].trigger()
        settle()
    assert not np.asarray(Image.open(tmp_path / "out.png"))[scene().trimap == 0].any()
    names = [layer.name for layer in open_drawing(tmp_path / "out.psd").document.walk()]
    assert "Cut-out · fur" in names and "fur" not in names and "left out" in answers.asked[-1]
