"""What Cut-out and Cartoon were asked for arrives, in its place, whatever the user does next."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QWidget

import studio
from studio.assistants.picture import Picture
from studio.assistants.registry import ASSISTANTS
from studio.assistants.session import Source
from studio.document import Document, PaintLayer, Rect
from studio.document.arrange import grouped
from studio.document.selection import Selection
from studio.document.transform import canvas_rotated, reframed, transformed
from studio.files.drawings import open_drawing, save_drawing
from studio.ui.controllers.clipboard import PictureData
from tests.assistants.matte.scenes import go_offline, scene
from tests.ui.panels.drops import drop, files, on_canvas, send

# Qt 6.8 makes this event only from a QPoint, which the newest Qt deprecates.
pytestmark = pytest.mark.filterwarnings("ignore:.*QDragEnterEvent:DeprecationWarning")
both = pytest.mark.parametrize("key", ["matte", "cartoon"])


@pytest.fixture
def take(window, settle, monkeypatch):
    """Gives a panel the layer at 200, 100. The full-size result is not made yet."""
    go_offline(monkeypatch)

    def take(key, selection=None, group=False):
        drawing = Document.blank(900, 700).with_added(PaintLayer.from_array("fur", scene().picture, 200, 100))
        window.file_controller.start(replace(grouped(drawing) if group else drawing, selection=selection))
        panel = window.panel(key)
        panel.take_layer()
        settle()
        if key == "matte":
            trimap = np.zeros_like(panel.session.trimap(panel.assistant.request))
            trimap[:] = scene().trimap[: trimap.shape[0], : trimap.shape[1]]
            trimap[[0, -1], [0, -1]] = 255
            panel.assistant.correct("Paint", panel.session.editing(lambda _: trimap))
        return panel

    return take


@both
def test_quitting_waits_for_a_result_bound_for_a_file(window, take, answers, qtbot, tmp_path, key):
    panel = take(key)
    answers.path, answers.choice = tmp_path / "out.png", "Discard"
    with qtbot.waitSignal(window.closed, timeout=60_000):
        send(panel, "file")
        window.close()
    assert Image.open(answers.path).size == (512, 384)


@both
def test_apply_lands_once_though_the_next_photo_comes_first(window, take, settle, key):
    panel = take(key)
    panel.apply_button.click()
    panel.apply_button.click()
    panel.assistant.take(Picture("next", np.full((50, 50, 4), 200, np.uint8)))
    settle()
    [result] = (layer for layer in window.controller.document.layers[3:] if layer.visible)
    assert result.name == f"{panel.assistant.entry.title} · fur"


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
    assert result.bounds == Rect(50, 50, 512, 384)
    window.controller.undo()
    assert window.controller.document == cropped


def test_a_dragged_result_lands_where_it_is_dropped_with_the_move_tool(
    window, take, settle, qtbot, monkeypatch
):
    panel = take("matte")
    qtbot.waitUntil(panel.result.isEnabled, timeout=30_000)

    def drag(view, picture, result_of):
        data = PictureData(picture, result_of=result_of)
        plain = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        (event := QDragEnterEvent(QPoint(), Qt.DropAction.CopyAction, data, *plain)).source = lambda: view
        window.dragEnterEvent(event)
        drop(window, data, on_canvas(window, 300, 400), view)

    monkeypatch.setattr("studio.ui.panels.thumbnail.start_drag", drag)
    qtbot.mousePress(panel.result, Qt.MouseButton.LeftButton, pos=QPoint(5, 5))
    qtbot.mouseMove(panel.result, QPoint(90, 40))
    qtbot.mouseRelease(panel.result, Qt.MouseButton.LeftButton)
    settle()
    photo, result = window.controller.document.layers[2:]
    assert photo.visible and result.bounds == Rect(44, 208, 512, 384)
    assert window.canvas.tool is window.toolbox.tools["transform"] and not panel.corrections.brushes.current


@both
def test_a_reopened_result_stays_where_the_user_moved_it(window, take, settle, key):
    panel, controller = take(key), window.controller
    panel.apply_button.click()
    settle()
    controller.commit("Move", transformed(controller.document, np.array([[1.0, 0, 30], [0, 1, -20]])))
    controller.commit("Crop", reframed(controller.document, Rect(150, 50, 700, 600)))
    panel.reopen_button.click()
    settle()
    panel.apply_button.click()
    settle()
    *_, old, new = controller.document.layers
    assert new.tiles == old.tiles and new.bounds == Rect(80, 30, 512, 384) and not old.visible


def test_two_cutouts_of_one_photo_each_keep_their_trimap(window, take, settle):
    panel, controller = take("matte"), window.controller
    first, photo = panel.session.trimap(panel.assistant.request), controller.document.active
    panel.apply_button.click()
    settle()
    cutout = controller.document.active
    panel.assistant.take(Source((photo.id,)))
    settle()
    panel.assistant.correct("Paint", panel.session.editing(lambda _: 255 - first))
    panel.apply_button.click()
    settle()
    controller.amend(replace(controller.document, active_id=cutout.id))
    panel.reopen_button.click()
    settle()
    assert np.array_equal(panel.preview.draft.state.trimap, first)


def test_a_deleted_result_takes_its_trimap_with_it(window, take, settle):
    take("matte").apply_button.click()
    settle()
    window.commands["delete_layer"].trigger()
    assert not any(layer.data for layer in window.controller.document.walk())


def test_a_result_whose_photo_was_deleted_says_so(window, take, settle):
    panel, controller = take("cartoon"), window.controller
    photo = controller.document.active
    panel.apply_button.click()
    settle()
    controller.commit("Delete", controller.document.spliced(photo.id, lambda _: ()))
    panel.reopen_button.click()
    settle()
    assert "has been deleted" in panel.status.error.text() and not panel.assistant.source


def test_nothing_shows_round_a_cutout_that_was_sent_to_cartoon(window, take, settle):
    send(take("matte"), "cartoon")
    settle()
    window.controller.commit("Crop", reframed(window.controller.document, Rect(150, 50, 700, 600)))
    window.panel("cartoon").apply_button.click()
    settle()
    layers = window.controller.document.layers[2:]
    assert [(it.name, it.visible) for it in layers] == [
        ("fur", False),
        ("Cut-out · fur", False),
        ("Cartoon · fur", True),
    ]
    assert layers[-1].bounds == Rect(50, 50, 512, 384)


def test_the_layer_gives_way_after_reopening(window, take, settle, tmp_path):
    panel = take("matte")
    save_drawing(window.controller.document, tmp_path / "work.ora")
    window.controller.open(open_drawing(tmp_path / "work.ora").document)
    settle()
    panel.apply_button.click()
    settle()
    assert [layer.visible for layer in window.controller.document.layers[2:]] == [False, True]


@both
@pytest.mark.parametrize("lasso", [False, True])
def test_a_selected_part_is_taken_alone_and_its_layer_stays_in_view(window, take, settle, key, lasso):
    part = Rect(200, 100, 256, 192)
    corners = np.array([(200.0, 100), (456, 100), (456, 292), (300, 292), (200, 200)])
    panel = take(key, Selection.of_polygon(corners, part) if lasso else Selection.of_rect(part))
    window.controller.commit("Crop", reframed(window.controller.document, Rect(150, 50, 700, 600)))
    panel.apply_button.click()
    settle()
    photo, result = window.controller.document.layers[2:]
    assert photo.visible and result.bounds == part.moved(-150, -50)
    assert not lasso or not result.tiles.read(Rect(50, 222, 20, 20))[..., 3].any()


def test_the_trimap_turns_with_its_photo(window, take, settle):
    panel = take("matte")
    trimap = panel.session.trimap(panel.assistant.request)
    window.controller.commit("Turn", canvas_rotated(window.controller.document, True))
    assert np.array_equal(panel.session.trimap(panel.assistant.request), np.rot90(trimap, -1))


def test_no_widget_takes_files_as_a_move(window, settle, monkeypatch, tmp_path):
    """After a move, Windows Explorer deletes the files."""
    go_offline(monkeypatch)
    Image.new("RGB", (40, 40), "red").save(tmp_path / "photo.png")
    data, taken = files(tmp_path / "photo.png"), set()
    for name in ASSISTANTS:
        window.panel(name)
    window.show_training()
    for widget in [it for it in (window, *window.findChildren(QWidget)) if it.acceptDrops()]:
        for offered in (Qt.DropAction.MoveAction | Qt.DropAction.CopyAction, Qt.DropAction.MoveAction):
            rest = offered, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier
            for event in (QDragEnterEvent(QPoint(5, 5), *rest), QDropEvent(QPointF(5, 5), *rest)):
                assert event.proposedAction() == Qt.DropAction.MoveAction
                QApplication.sendEvent(widget, event)
                if not event.isAccepted():
                    break
                assert event.dropAction() == Qt.DropAction.CopyAction, widget
                taken.add(widget)
            settle()
    assert taken >= {window, window.reference, *(window.panel(it) for it in ("search", "matte", "cartoon"))}


def test_several_photos_are_drawn_as_set_and_quitting_waits_for_them(window, answers, qtbot, tmp_path):
    paths = [tmp_path / f"{name}.jpg" for name in "abc"]
    for path in paths:
        Image.fromarray(scene().picture).save(path)
    paths[1].write_bytes(b"no")
    panel, answers.path = window.panel("cartoon"), tmp_path
    panel.controls["ink"].setValue(40)
    with qtbot.waitSignal(window.controller.exporting.busy_changed):
        drop(panel, files(*paths))
    with qtbot.waitSignal(window.closed, timeout=60_000):
        window.close()
    assert sorted(path.name for path in tmp_path.glob("*.png")) == ["a.png", "c.png"]
    assert "Saved 2 of 3 cartoons" in answers.asked[0] and "b.jpg" in answers.asked[0]
    wanted = studio.cartoonize(studio.open_image(paths[2]), ink=0.4)
    assert np.array_equal(Image.open(tmp_path / "c.png"), wanted)
