import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QCheckBox, QComboBox

from studio.document import Document, PaintLayer, Rect, flatten
from studio.ui.dialogs.adjust import AdjustDialog
from studio.ui.widgets.basics import Segments
from studio.ui.widgets.slider import Slider

RED, BLUE = [255, 0, 0], [0, 0, 255]
PLACES = 40, 200, 400, 600  # outside, and in each box


@pytest.fixture(autouse=True)
def boxes(window, settle):
    """Three inked boxes in a row, the first with a gap, over an empty layer."""
    ink = np.zeros((500, 800, 4), np.uint8)
    ink[98:402, 98:702, 3] = 255
    for x in (102, 302, 502):
        ink[102:398, x : x + 196] = 0
    ink[90:110, 180:210] = 0
    document = Document.blank(800, 500).with_added(PaintLayer.from_array("Ink", ink))
    window.controller.open(document.with_added(PaintLayer("Colour"), below=True))
    window.brush_settings.set_color(QColor("red"))
    settle()


@pytest.fixture
def use(window, pen, settle):
    def drag(tool, *points, mode="cross", modifier="NoModifier"):
        window.commands[tool].trigger()
        window.options.page.findChild(Segments).buttons[mode].click()
        pen.modifiers = Qt.KeyboardModifier[modifier]
        pen.stroke(points)
        settle()
        return window.controller.document

    return drag


@pytest.fixture
def dialog(window, settle):
    def opened(command, *values):
        window.commands[command].trigger()
        shown = next(it for it in window.findChildren(AdjustDialog) if it.isVisible())
        for slider, value in zip(shown.findChildren(Slider), values, strict=False):
            slider.setValue(value)
        settle()
        return shown

    return opened


def color_at(document, x):
    return flatten(document)[250, x, :3].tolist()


def reds(document):
    return [x for x in PLACES if color_at(document, x) == RED]


def selected(document):
    return [x for x in PLACES if document.selection.contains(np.array([[x, 250.0]]))[0]]


def test_a_drag_or_a_lasso_is_one_fill(window, use):
    assert reds(use("fill", (200, 250), (300, 250), (400, 250))) == [200, 400]
    window.commands["undo"].trigger()
    assert not window.controller.document.active.tiles
    assert reds(use("fill", (250, 50), (750, 50), (750, 450), (250, 450), mode="lasso")) == [400, 600]


def test_the_buckets_options(window, use):
    window.commands["fill"].trigger()
    window.options.page.findChild(QCheckBox).click()
    assert reds(use("fill", (200, 250))) == [40, 200]
    window.commands["undo"].trigger()
    window.options.page.findChild(QComboBox).setCurrentText("This Layer")
    assert reds(use("fill", (200, 250))) == list(PLACES)


def test_the_wand_takes_areas_to_the_middle_of_their_lines(use):
    assert use("wand", (400, 250)).selection.rect == Rect(300, 100, 200, 300)
    assert selected(use("wand", (200, 250), modifier="ShiftModifier")) == [200, 400]
    assert selected(use("wand", (400, 250), modifier="AltModifier")) == [200]


def test_selecting_by_colour_and_from_a_layer(window, use, settle):
    use("fill", (200, 250))
    use("fill", (600, 250))
    assert selected(use("wand", (200, 250), mode="color")) == [200, 600]
    window.commands["deselect"].trigger()
    window.commands["select_alpha"].trigger()
    settle()
    assert window.controller.document.selection.rect[::2] == (100, 600)


@pytest.mark.parametrize(("command", "by"), [("grow", 10), ("shrink", -10)])
def test_a_selection_grows_and_shrinks(window, use, dialog, settle, command, by):
    assert not window.commands[command].isEnabled()
    before = use("wand", (400, 250)).selection.rect
    dialog(command, 10).accept()
    settle()
    assert window.controller.document.selection.rect == before.grown(by)


def test_a_feathered_selection_fills_softly(window, use, dialog, settle):
    use("wand", (400, 250))
    dialog("feather", 20).accept()
    window.commands["flood"].trigger()
    settle()
    assert 20 < color_at(window.controller.document, 310)[1] < 100


@pytest.mark.parametrize(
    ("command", "values", "expected"),
    [("hue_saturation", [-120], BLUE), ("levels", [0, 0, 255, 0, 100], [100, 0, 0])],
)
def test_an_adjustment_is_previewed_then_cancelled_or_kept(
    window, use, dialog, settle, command, values, expected
):
    before = use("fill", (400, 250))
    shown = dialog(command, *values)
    assert color_at(window.canvas.shown, 400) == expected and window.controller.document is before
    shown.preview.click()
    assert color_at(window.canvas.shown, 400) == RED
    shown.preview.click()
    shown.reject()
    settle()
    assert color_at(window.canvas.shown, 400) == RED and window.controller.document is before
    dialog(command, *values).accept()
    settle()
    assert color_at(window.controller.document, 400) == expected
    window.commands["undo"].trigger()
    assert window.controller.document == before


def test_one_press_matches_a_layer_to_a_dark_blue_scene(window, settle):
    night = PaintLayer.from_array("Night", np.full((500, 800, 3), (30, 40, 90), np.uint8))
    figure = PaintLayer.from_array("Figure", np.full((100, 100, 3), 200, np.uint8), 350, 200)
    window.controller.commit("Add", window.controller.document.with_added(night, figure))
    window.commands["match_color"].trigger()
    settle()
    red, green, blue = color_at(window.controller.document, 400)
    assert red < green < blue < 160
