import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QApplication

from studio.document import PaintLayer, Rect, flatten
from studio.ui.dialogs.sizes import SizeDialog
from studio.ui.tools.brush_settings import PRESETS
from studio.ui.widgets.slider import Slider

BLOCK = Rect(600, 500, 400, 200)


@pytest.fixture
def block(window):
    pixels = np.random.default_rng(0).integers(0, 256, (200, 400, 3), np.uint8)
    window.controller.commit(
        "Add", window.controller.document.with_added(PaintLayer.from_array("Block", pixels, 600, 500))
    )
    return window.controller.document.active.tiles


@pytest.fixture
def use(window, pen, settle):
    def drag(tool, *points, modifier="NoModifier"):
        if window.toolbox.current != tool:
            window.commands[tool].trigger()
        pen.modifiers = Qt.KeyboardModifier[modifier]
        pen.stroke(points)
        settle()
        return window.controller.document

    return drag


def test_rectangle_and_lasso_add_subtract_and_drop(use):
    assert use("rectangle", (100, 100), (300, 200)).selection.rect == Rect(100, 100, 200, 100)
    use("lasso", (400, 100), (600, 100), (400, 300), modifier="ShiftModifier")
    selection = use("rectangle", (50, 50), (150, 400), modifier="AltModifier").selection
    inside = selection.contains(np.array([(120, 150), (200, 150), (450, 150), (580, 280)]))
    assert inside.tolist() == [False, True, True, False]
    assert use("lasso", (10, 10)).selection is None


def test_move_scale_and_rotate(use, block):
    assert use("transform", (800, 600), (850, 630)).active.tiles == block.moved(50, 30)
    scaled = use("transform", (1050, 730), (1450, 930)).active.tiles.bounds
    assert scaled == pytest.approx((650, 530, 800, 400), abs=3)
    turned = use("transform", (1750, 730), (1060, 1400), modifier="ShiftModifier").active.tiles.bounds
    assert turned == pytest.approx((850, 330, 400, 800), abs=3)


def test_shrinking_and_growing_back_loses_nothing(use, block):
    use("transform", (1000, 700), (700, 550))
    assert use("transform", (700, 550), (1000, 700)).active.tiles == block


def test_arrow_keys_nudge_and_each_nudge_undoes(window, block, qtbot, settle):
    window.commands["transform"].trigger()
    for _ in range(3):
        qtbot.keyClick(window.canvas, Qt.Key.Key_Right)
    settle()
    assert window.controller.document.active.tiles == block.moved(3, 0)
    window.commands["undo"].trigger()
    assert window.controller.document.active.tiles == block.moved(2, 0)


def test_the_bucket_fills_under_the_ink(window, use):
    use("ink", *[(500 + 200 * np.cos(t), 500 + 200 * np.sin(t)) for t in np.linspace(0, 6.5, 120)])
    for name in ("new_layer", "lower_layer"):
        window.commands[name].trigger()
    window.brush_settings.set_color(QColor("red"))
    pixels = flatten(use("fill", (500, 500)))
    assert (pixels[500, 500].tolist(), pixels[100, 100].tolist()) == ([255, 0, 0, 255], [255] * 4)


def test_crop_and_canvas_size(window, use, block, settle, monkeypatch):
    assert use("crop", (600, 500), (1000, 700)).active.tiles.bounds == Rect(0, 0, 400, 200)
    monkeypatch.setattr(SizeDialog, "exec", lambda dialog: dialog.across.setValue(600) or True)
    window.commands["canvas_size"].trigger()
    settle()
    document = window.controller.document
    assert (document.rect, document.active.tiles.bounds) == (Rect(0, 0, 600, 200), Rect(100, 0, 400, 200))


def test_cut_and_paste_keep_place_and_transparency(window, use, block, settle):
    before = flatten(use("lasso", (550, 450), (900, 450), (550, 800)))
    window.commands["cut"].trigger()
    settle()
    assert flatten(window.controller.document)[520, 620].tolist() == [255] * 4
    image = QApplication.clipboard().image()
    assert (image.pixelColor(280, 190).alpha(), image.pixelColor(70, 70).alpha()) == (0, 255)
    window.commands["paste"].trigger()
    settle()
    assert (flatten(window.controller.document) != before).any(axis=2).sum() < 1000  # only the soft edge
    assert len(window.controller.document.layers) == 4


def test_only_the_part_of_a_stroke_that_painted_is_recorded(window, pen):
    across = [(x, 300) for x in range(100, 900, 20)]
    window.commands["rectangle"].trigger()
    pen.stroke([(400, 200), (500, 300), (600, 400)])
    window.commands["pencil"].trigger()
    pen.stroke(across)
    window.commands["deselect"].trigger()
    window.commands["alpha_lock"].trigger()
    pen.stroke(across)
    xs = np.concatenate([stroke.points[:, 0] for stroke in window.controller.document.active.strokes])
    assert len(xs) > 15 and 399 < xs.min() < xs.max() < 601


def test_each_tool_brings_its_own_options_and_the_canvas_stays_put(window, qtbot):
    place = window.canvas.mapToGlobal(window.canvas.rect().topLeft())
    for name in window.toolbox.tools:
        window.toolbox.choose(name)
        qtbot.wait(1)
        assert window.canvas.mapToGlobal(window.canvas.rect().topLeft()) == place
    window.toolbox.choose("fill")
    window.options.page.findChild(Slider).setValue(55)
    window.brush_settings.choose(PRESETS["Marker"])
    assert window.toolbox.current == "ink" and window.options.page.presets.text() == "Marker"
    window.toolbox.choose("fill")
    assert window.options.page.findChild(Slider).value() == window.canvas.tool.tolerance == 55
