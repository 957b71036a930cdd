import numpy as np
import pytest
from PySide6.QtCore import Qt

from studio.document import Document, PaintLayer, Rect, Selection, flatten
from studio.ui.tools.select import select

ACROSS = [(50, 150), (200, 150), (350, 150)]


@pytest.fixture
def do(window, settle):
    red = PaintLayer.from_array("Red", np.full((300, 400, 3), (255, 0, 0), np.uint8))
    window.file_controller.start(Document.blank(400, 300).with_added(red))

    def commands(*names):
        for name in names:
            window.commands[name].trigger()
            settle()

    return commands


def is_red(window, x=200, y=150):
    return flatten(window.controller.document, Rect(x, y, 1, 1))[0, 0].tolist() == [255, 0, 0, 255]


@pytest.mark.parametrize("from_selection", [False, True])
def test_the_eraser_hides_and_a_brush_shows_again(window, pen, do, from_selection):
    before = window.controller.document.active.tiles
    do(*["select_all"] * from_selection, "mask", "eraser")
    pen.stroke(ACROSS)
    assert not is_red(window) and is_red(window, y=20)
    do("toggle_mask")
    pen.stroke(ACROSS)
    assert is_red(window) and "turned off" in window.canvas_area.toast.text()
    assert not window.commands["apply_mask"].isEnabled()
    do("toggle_mask", "ink")
    window.brush_settings.adjust("ink", size=40)
    pen.stroke(ACROSS)
    layer = window.controller.document.active
    assert is_red(window) and layer.tiles is before and not layer.strokes
    do("undo", "apply_mask")
    assert not is_red(window) and not window.controller.document.active.mask


def test_clear_fill_and_the_bucket_act_on_the_mask(window, pen, do, settle):
    before = window.controller.document.active.tiles
    do("mask")
    select(window.controller, Selection.of_rect(Rect(100, 100, 200, 100)))
    for command in ("clear", "cut"):
        do(command)
        assert not is_red(window) and is_red(window, y=20)
        do("flood")
    do("deselect", "fill")
    assert is_red(window)
    pen.stroke([(20, 20)])
    settle()
    assert not is_red(window) and window.controller.document.active.tiles is before
    do("delete_mask")
    assert is_red(window)


def test_the_thumbnails_choose_what_is_painted(window, do, qtbot):
    do("mask")
    rows, layer_id = window.layers.list, window.controller.document.active.id
    qtbot.waitUntil(lambda: (layer_id, "mask") in rows.thumbnails.images)

    def click(part, modifier=Qt.KeyboardModifier.NoModifier):
        qtbot.mouseClick(
            rows.viewport(), Qt.MouseButton.LeftButton, modifier, rows.part(layer_id, part).center()
        )
        return window.controller.document

    assert not click("picture").active_mask and not window.commands["mask"].isChecked()
    assert click("mask").active_mask and window.commands["mask"].isChecked()
    assert not click("mask", Qt.KeyboardModifier.ShiftModifier).active.mask.enabled
