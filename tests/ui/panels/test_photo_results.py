"""What Cut-out and Cartoon were asked for arrives, in its place, whatever the user does next."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QPushButton

import studio
from studio.assistants.picture import Picture
from studio.document import Document, PaintLayer, Rect
from studio.document.arrange import grouped
from studio.document.selection import Selection
from studio.document.transform import reframed, turned
from studio.files.drawings import open_drawing, save_drawing
from studio.ui.controllers.clipboard import PictureData
from studio.ui.panels.matte import stored
from tests.assistants.matte.scenes import go_offline, scene
from tests.ui.panels.drops import drop, files

both = pytest.mark.parametrize("key", ["matte", "cartoon"])


@pytest.fixture
def take(window, settle, monkeypatch):
    """Gives a panel the layer at 200, 100. The full-size result is not made yet."""
    go_offline(monkeypatch)

    def take(key, selection=None, group=False):
        controller = window.controller
        drawing = Document.blank(900, 700).with_added(PaintLayer.from_array("fur", scene().picture, 200, 100))
        window.file_controller.start(replace(grouped(drawing) if group else drawing, selection=selection))
        panel = window.panel(key)
        panel.source.take_layer()
        settle()
        if key == "matte":
            trimap = np.zeros_like(stored.trimap_of(controller.document))
            if group:
                trimap[100:484, 200:712] = 255
            else:
                trimap[:] = scene().trimap[: trimap.shape[0], : trimap.shape[1]]
                trimap[[0, -1], [0, -1]] = 255
            controller.commit("Paint", controller.document.with_attachment(stored.TRIMAP, trimap))
        return panel

    return take


def send(panel, target):
    [menu] = (button.menu() for button in panel.findChildren(QPushButton) if button.menu())
    next(action for action in menu.actions() if action.data() == target).trigger()


@both
def test_quitting_waits_for_a_result_bound_for_a_file(window, take, answers, qtbot, tmp_path, key):
    panel = take(key)
    answers.path, answers.choice = tmp_path / "out.png", "Discard"
    with qtbot.waitSignal(window.closed, timeout=60_000):
        send(panel, "file")
        window.close()
    assert Image.open(answers.path).size == (512, 384)


@both
def test_saving_straight_after_apply_saves_the_result(window, take, answers, settle, tmp_path, key):
    take(key).apply_button.click()
    answers.path = tmp_path / "work.ora"
    window.file_controller.save()
    settle()
    assert len(open_drawing(answers.path).document.layers) == 4


@both
def test_apply_lands_once_though_the_next_photo_comes_first(window, take, settle, key):
    panel = take(key)
    panel.apply_button.click()
    panel.apply_button.click()
    panel.receive(Picture("next", np.full((50, 50, 4), 200, np.uint8)))
    settle()
    [result] = window.controller.document.layers[3:]
    assert result.name.startswith("fur ")


@both
def test_a_result_does_not_land_in_another_drawing(window, take, settle, key):
    send(take(key), "layer")
    window.controller.open(fresh := Document.blank(100, 100))
    settle()
    assert window.controller.document is fresh


@both
@pytest.mark.parametrize("group", [False, True])
def test_the_layer_gives_way_in_one_step_even_after_a_crop(window, take, settle, key, group):
    panel = take(key, group=group)
    window.controller.commit("Crop", cropped := reframed(window.controller.document, Rect(150, 50, 500, 400)))
    panel.apply_button.click()
    settle()
    *_, original, result = window.controller.document.layers
    assert (original.visible, result.visible) == (False, True)
    assert result.tiles.bounds == Rect(50, 50, 512, 384)
    window.controller.undo()
    assert window.controller.document == cropped


@pytest.mark.parametrize("thumbnail", ["result", "photo"])
@pytest.mark.parametrize("selection", [None, Selection.of_rect(Rect(200, 100, 256, 192))])
def test_a_thumbnail_dragged_after_a_crop_lands_on_its_layer(
    window, take, settle, qtbot, monkeypatch, selection, thumbnail
):
    panel = take("matte", selection)
    qtbot.waitUntil(panel.result.isEnabled, timeout=30_000)
    window.controller.commit("Crop", reframed(window.controller.document, Rect(150, 50, 500, 400)))
    settle()
    monkeypatch.setattr(
        "studio.ui.widgets.pictures.start_drag", lambda _, picture: drop(window, PictureData(picture))
    )
    view = panel.result if thumbnail == "result" else panel.source.view
    qtbot.mousePress(view, Qt.MouseButton.LeftButton, pos=QPoint(5, 5))
    qtbot.mouseMove(view, QPoint(90, 40))
    qtbot.mouseRelease(view, Qt.MouseButton.LeftButton)
    settle()
    landed = window.controller.document.layers[3].tiles.bounds
    assert landed == Rect.of_mask(view.picture.pixels[..., 3], 50, 50)


@pytest.mark.parametrize("applied", [False, True])
def test_nothing_shows_round_a_cutout_that_was_sent_to_cartoon(window, take, settle, applied):
    cutout = take("matte")
    if applied:
        cutout.apply_button.click()
        settle()
    send(cutout, "cartoon")
    settle()
    window.controller.commit("Crop", reframed(window.controller.document, Rect(150, 50, 700, 600)))
    window.panel("cartoon").apply_button.click()
    settle()
    *earlier, cartoon = window.controller.document.layers[2:]
    assert [layer.visible for layer in earlier] == [False] * (1 + applied)
    assert cartoon.visible and cartoon.tiles.bounds == Rect(50, 50, 512, 384)


def test_the_layer_gives_way_after_reopening(window, take, settle, tmp_path):
    panel = take("matte")
    save_drawing(window.controller.document, tmp_path / "work.ora")
    window.controller.open(open_drawing(tmp_path / "work.ora").document)
    panel.apply_button.click()
    settle()
    assert [layer.visible for layer in window.controller.document.layers[2:]] == [False, True]


@both
@pytest.mark.parametrize("why", ["turned", "selected"])
def test_a_layer_that_is_not_the_photo_stays_in_view(window, take, settle, why, key):
    panel = take(key, Selection.of_rect(Rect(200, 100, 256, 192)) if why == "selected" else None)
    if why == "turned":
        window.controller.commit("Turn", turned(window.controller.document, True))
    panel.apply_button.click()
    settle()
    assert [layer.visible for layer in window.controller.document.layers[2:]] == [True, True]


def test_several_photos_are_drawn_as_set_and_quitting_waits_for_them(window, answers, qtbot, tmp_path):
    paths = [tmp_path / f"{name}.jpg" for name in "abc"]
    for path in paths:
        Image.fromarray(scene().picture).save(path)
    paths[1].write_bytes(b"no")
    panel, answers.path = window.panel("cartoon"), tmp_path
    panel.sliders["ink"].setValue(40)
    with qtbot.waitSignal(window.controller.exporting.busy_changed):
        drop(panel.source, files(*paths))
    with qtbot.waitSignal(window.closed, timeout=60_000):
        window.close()
    assert sorted(path.name for path in tmp_path.glob("*.png")) == ["a.png", "c.png"]
    assert "Saved 2 of 3 cartoons" in answers.asked[0] and "b.jpg" in answers.asked[0]
    wanted = studio.cartoonize(studio.open_image(paths[2]), ink=0.4)
    assert np.array_equal(Image.open(tmp_path / "c.png"), wanted)
