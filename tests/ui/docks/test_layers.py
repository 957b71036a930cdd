import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication, QLineEdit

from studio.document import PaintLayer

ODD = '<b>&"猫'


@pytest.fixture
def click(window, qtbot):
    def on(layer, part, held=Qt.KeyboardModifier.NoModifier):
        rows = window.layers.list
        qtbot.mouseClick(
            rows.viewport(), Qt.MouseButton.LeftButton, held, pos=rows.part(layer.id, part).center()
        )

    return on


def test_clicks_hide_lock_and_choose(window, click):
    paper, sketch = window.controller.document.layers
    click(sketch, "visible")
    click(paper, "locked")
    assert window.controller.document.active.id == sketch.id
    click(paper, "name")
    document = window.controller.document
    assert (document.active.id, document.active.locked, document.layers[1].visible) == (
        paper.id,
        False,
        False,
    )


def test_several_layers_are_picked_then_grouped_or_deleted(window, click):
    layers = [PaintLayer(name) for name in "ABC"]
    window.controller.commit("Add", window.controller.document.with_added(*layers))
    for command, left in ("group", ["Group 1"]), ("delete_layer", []):
        click(layers[2], "name")
        click(layers[0], "name", Qt.KeyboardModifier.ShiftModifier)
        click(layers[1], "name", Qt.KeyboardModifier.ControlModifier)
        window.commands[command].trigger()
        assert [layer.name for layer in window.controller.document.layers] == ["Paper", "Sketch", "B", *left]
        assert window.layers.list.chosen == {window.controller.document.active.id}
        window.commands["undo"].trigger()


def test_a_right_click_on_a_slider_opens_no_menu(window):
    slider = window.options.page.sliders["size"]
    QApplication.sendEvent(slider, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, QPoint(5, 5), QPoint()))
    assert QApplication.activePopupWidget() is None


def test_an_odd_name_stays_text_everywhere(window, qtbot, pen, answers, settle, tmp_path):
    window.commands["rename"].trigger()
    editor = window.layers.list.findChild(QLineEdit)
    editor.setText(ODD)
    qtbot.keyClick(editor, Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: window.controller.document.active.name == ODD)
    assert "&lt;b&gt;&amp;" in window.layers.list.currentItem().toolTip(0)
    window.commands["lock"].trigger()
    pen.stroke([(5, 5)])
    assert (
        ODD in window.canvas_area.toast.text()
        and window.canvas_area.toast.textFormat() == Qt.TextFormat.PlainText
    )
    answers.path = tmp_path / "odd.ora"
    window.commands["save"].trigger()
    settle()
    window.file_controller.open(answers.path)
    settle()
    assert window.layers.list.currentItem().text(0) == ODD


def test_a_drag_of_the_opacity_slider_is_one_step(window, qtbot):
    slider, start = window.layers.opacity, window.controller.document
    qtbot.mousePress(slider, Qt.MouseButton.LeftButton, pos=slider.rect().center() / 2)
    qtbot.mouseMove(slider, slider.rect().center())
    qtbot.mouseRelease(slider, Qt.MouseButton.LeftButton)
    assert window.controller.document.active.opacity == pytest.approx(0.5, abs=0.02)
    window.commands["undo"].trigger()
    assert window.controller.document is start and slider.value() == 100


EDITS = """new_layer duplicate delete_layer lower_layer group merge lock alpha_lock clip
flip_vertical clear flood turn_left"""


def test_every_layer_command_changes_the_drawing_and_undoes(window, pen, settle):
    window.controller.commit("Add", window.controller.document.with_added(PaintLayer("Top")))
    pen.stroke([(100, 100), (300, 200), (320, 500)])
    start = window.controller.document
    for name in EDITS.split():
        window.commands[name].trigger()
        settle()
        assert window.controller.document != start, name
        assert len(window.layers.list.rows) == len(list(window.controller.document.walk()))
        window.commands["undo"].trigger()
        assert window.controller.document is start, name


def test_a_small_layer_fills_its_thumbnail_and_can_be_made_a_reference(window, qtbot):
    dot = PaintLayer.from_array("Dot", np.full((30, 40, 3), (255, 0, 0), np.uint8), 1270, 500)
    window.controller.commit("Add", window.controller.document.with_added(dot))
    qtbot.waitUntil(lambda: (dot.id, "picture") in window.layers.list.thumbnails.images)
    image = window.layers.list.thumbnails.images[dot.id, "picture"]
    assert image.pixel(0, 0) == image.pixel(image.width() - 1, image.height() - 1) == 0xFFFF0000
    window.commands["reference"].trigger()
    assert window.controller.document.active.reference and window.commands["reference"].isChecked()
