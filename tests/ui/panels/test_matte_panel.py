import numpy as np
import pytest
from PIL import Image
from skimage import data

import studio
from studio.assistants.picture import Picture
from studio.document import flatten
from studio.files.drawings import open_drawing, save_drawing
from studio.ui.panels.matte import stored
from tests.assistants.matte.scenes import difference, go_offline, need_models, scene
from tests.ui.panels.drops import drop, files


@pytest.fixture
def panel(window):
    return window.panel("matte")


@pytest.fixture
def marked(panel, settle, answers, monkeypatch, tmp_path):
    """The panel, offline, with a photo and a loaded trimap."""
    go_offline(monkeypatch)
    panel.receive(Picture.from_image("fur", Image.fromarray(scene().picture)))
    settle()
    answers.path = tmp_path / "trimap.png"
    Image.fromarray(scene().trimap).save(answers.path)
    panel.load_button.click()
    settle()
    return panel


def shown(panel):
    return flatten(panel.preview.compare(panel.controller.document)[1])


def test_offline_it_says_why_and_scribbles_work(panel, pen, settle, answers, monkeypatch):
    go_offline(monkeypatch)
    answers.choice = "Download"
    photo = np.full((200, 300, 3), (30, 60, 160), np.uint8)
    photo[50:150, 100:200] = 230, 170, 40
    panel.receive(Picture.from_image("square", Image.fromarray(photo)))
    settle()
    assert "download" in panel.hint.text() and "Scribble" in panel.hint.text()
    assert not panel.apply_button.isEnabled()
    pen.stroke([(130, 100), (170, 100)])
    pen.eraser = True
    pen.stroke([(20, 20), (20, 180), (280, 180), (280, 20)])
    settle()
    panel.overlay.click()
    settle()
    assert difference(shown(panel)[..., 3], (photo[..., 0] > 100) * 255) < 0.02


def test_a_stroke_changes_the_matte_and_undo_takes_it_back(marked, pen, settle):
    before = marked.follower.frame.alpha
    y, x = np.argwhere(scene().trimap == 255).mean(0).astype(int)
    marked.corrections.brushes.buttons["drop"].click()
    pen.stroke([(x - 10, y), (x + 10, y)])
    settle()
    assert (before[y, x], marked.follower.frame.alpha[y, x]) == (255, 0)
    marked.controller.undo()
    settle()
    assert marked.follower.frame.alpha[y, x] == 255
    assert np.array_equal(stored.trimap_of(marked.controller.document), scene().trimap)


def test_fill_marks_a_whole_region(marked, pen, settle):
    y, x = np.argwhere(scene().trimap == 0)[500]
    marked.corrections.brushes.buttons["unknown"].click()
    marked.corrections.fill.click()
    pen.stroke([(x, y)])
    settle()
    changed = stored.trimap_of(marked.controller.document) != scene().trimap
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
    marked.overlay.setChecked(False)
    marked.view.buttons[view].click()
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
    document = marked.controller.document
    assert np.array_equal(document.active.tiles.read(document.rect), expected)
    assert not marked.preview.showing


def test_a_large_photo_is_edited_small_and_applied_whole(panel, pen, settle, monkeypatch):
    go_offline(monkeypatch)
    monkeypatch.setattr(stored, "TRIMAP_PIXELS", 192 * 256)
    panel.receive(Picture.from_image("fur", Image.fromarray(scene().picture)))
    settle()
    assert panel.preview.stage.width == 256
    panel.controller.commit(
        "Paint", panel.controller.document.with_attachment(stored.TRIMAP, scene().trimap[::2, ::2].copy())
    )
    panel.apply_button.click()
    settle()
    document = panel.controller.document
    assert difference(document.active.tiles.read(document.rect)[..., 3], scene().alpha) < 0.04


def test_photo_and_trimap_are_saved_with_the_drawing(marked, new_window, settle, tmp_path):
    save_drawing(marked.controller.document, tmp_path / "work.ora")
    other = new_window()
    other.controller.open(open_drawing(tmp_path / "work.ora").document)
    again = other.panel("matte")
    settle(other)
    assert again.source.picture.name == "fur"
    assert np.array_equal(again.follower.frame.trimap, scene().trimap)
    assert np.array_equal(again.source.picture.pixels[..., :3], scene().picture)


def test_undoing_the_photo_empties_the_panel(marked, settle):
    marked.controller.undo()
    marked.controller.undo()
    settle()
    assert marked.source.picture is None and not marked.preview.showing
    marked.controller.redo()
    settle()
    assert marked.preview.showing


def test_a_dropped_photo_is_cut_out_and_corrected_by_clicks(panel, pen, settle, tmp_path):
    need_models()
    Image.fromarray(data.astronaut()).save(tmp_path / "pilot.png")
    drop(panel.source, files(tmp_path / "pilot.png"))
    settle()
    face, shuttle = (120, 225), (170, 415)
    assert (panel.follower.frame.alpha[face], panel.follower.frame.alpha[30, 330]) == (255, 0)
    panel.corrections.pickers.buttons["add"].click()
    pen.stroke([(355, 0), (470, 290)])
    settle()
    assert panel.follower.frame.alpha[shuttle] == 255
    panel.corrections.pickers.buttons["remove"].click()
    pen.stroke([shuttle[::-1]])
    settle()
    assert panel.follower.frame.alpha[face] == 255 and panel.follower.frame.alpha[shuttle] < 20


def test_many_photos_go_to_a_folder_without_replacing_anything(panel, settle, answers, tmp_path, qtbot):
    need_models()
    Image.fromarray(data.astronaut()).save(tmp_path / "pilot.jpg")
    (tmp_path / "broken.jpg").write_bytes(b"no")
    (tmp_path / "pilot.png").write_bytes(b"earlier work")
    answers.path = tmp_path
    drop(panel.source, files(tmp_path / "broken.jpg", tmp_path / "pilot.jpg"))
    qtbot.waitUntil((tmp_path / "pilot-2.png").exists, timeout=60_000)
    settle()
    assert Image.open(tmp_path / "pilot-2.png").getchannel("A").getextrema() == (0, 255)
    assert (tmp_path / "pilot.png").read_bytes() == b"earlier work"
