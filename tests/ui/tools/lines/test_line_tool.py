from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractButton, QComboBox

from studio.document import Document, InkLayer, PaintLayer, Rect, flatten
from studio.document.ink import Ink, coverage, render
from studio.ui.widgets.slider import Slider
from tests.document.ink.drawn import line, soft_iou

PAGE = Rect(0, 0, 600, 500)
FRAME = line((100, 300), (300, 300), (300, 450), (100, 450), (100, 300))
ART = Ink(
    [
        line((50, 100), (550, 100)),
        line((450, 40), (450, 250)),
        line((50, 200), (200, 200)),
        line((210, 200), (380, 200)),
        FRAME,
    ]
)


class Desk:
    def __init__(self, window, pen):
        self.window, self.pen, self.tool, self.warnings = window, pen, window.toolbox.line_tool, []
        window.file_controller.start(Document.blank(*PAGE[2:]).with_added(InkLayer("Ink", ART)))
        window.canvas.view.set_zoom(1)
        window.controller.noticed.connect(lambda message, _: self.warnings.append(message))
        window.commands["correct"].trigger()

    @property
    def ink(self):
        return self.window.controller.document.layers[-1].ink

    def use(self, mode, *corners):
        """Chooses a mode by its button, and drags through the corners."""
        self.window.options.page.buttons.buttons[mode].click()
        if corners:
            self.pen.stroke(line(*corners).samples[:, :2].tolist())

    def press(self, name):
        [found] = (
            it
            for it in self.window.options.page.page.findChildren(QAbstractButton)
            if (it.text() or it.toolTip()).startswith(name)
        )
        found.click()

    def inked(self, x, y):
        return flatten(self.window.controller.document, Rect(x, y, 1, 1))[0, 0, 0] < 128


@pytest.fixture
def desk(window, pen):
    return Desk(window, pen)


@pytest.mark.parametrize(
    ("mode", "corners", "inked", "bare"),
    [
        ("erase", [(500, 70), (505, 130)], (440, 100), (470, 100)),
        ("erase", [(500, 104)], (440, 100), (470, 100)),
        ("erase", [(456, 150), (500, 130), (500, 70)], (450, 150), (470, 100)),
        ("pull", [(250, 102), (250, 142)], (250, 140), (250, 100)),
        ("redraw", [(150, 101), (200, 125), (300, 125), (350, 99)], (250, 125), (250, 100)),
        ("join", [(204, 203)], (205, 200), (390, 200)),
        ("join", [(378, 201), (449, 200)], (420, 200), (205, 200)),
        ("thicken", [(400, 101), (500, 101)], (420, 102), (452, 120)),
        ("thin", [(200, 101)], (500, 100), None),
        ("fill", [(200, 380)], (103, 303), (96, 380)),
        ("add", [(100, 30), (300, 30)], (200, 30), None),
    ],
)
def test_a_gesture_is_one_undo_step(desk, mode, corners, inked, bare):
    desk.use(mode, *corners)
    assert desk.ink != ART and not desk.warnings
    assert desk.inked(*inked) and not (bare and desk.inked(*bare))
    assert desk.window.canvas.shown == desk.window.controller.document
    desk.window.controller.undo()
    assert desk.ink is ART


def test_the_highlight_shows_what_will_go(desk, pen):
    pen.hover(500, 106)
    assert desk.tool.marked.rect.grown(-1) == Rect(450, 100, 101, 1)
    desk.window.options.page.findChild(QComboBox).setCurrentText("Whole line")
    pen.hover(500, 105)
    assert desk.tool.marked.rect.x < 51
    pen.stroke([(500, 105)])
    assert len(desk.ink) == len(ART) - 1 and not desk.tool.marked.paths


def test_a_drag_shows_at_once_and_escape_leaves_no_trace(desk, pen, qtbot):
    desk.use("pull")
    pen.press(250, 100)
    pen.move(250, 150)
    qtbot.waitUntil(lambda: desk.window.canvas.shown.layers[-1].ink is not ART)
    qtbot.keyClick(desk.window.canvas, Qt.Key.Key_Escape)
    pen.release(250, 150)
    assert desk.window.canvas.shown.layers[-1].ink is desk.ink is ART


def test_the_pens_other_end_erases_in_any_mode(desk, pen):
    pen.eraser = True
    desk.use("pull", (100, 180), (100, 220))
    assert not desk.inked(100, 200)


def test_close_all_gaps_and_recolour(desk, settle):
    desk.use("join")
    desk.window.options.page.findChild(Slider).setValue(8)
    assert len(desk.tool.marked.paths) == 1
    desk.press("Close all")
    settle()
    assert desk.warnings[-1].endswith("closed: 1")
    assert len(desk.ink) == len(ART) - 1
    desk.window.brush_settings.set_color(QColor(200, 0, 0))
    desk.use("colour", (100, 180), (100, 220))
    assert flatten(desk.window.controller.document)[200, 350].tolist() == [200, 0, 0, 255]


def test_a_black_can_be_thinned(desk):
    desk.use("fill", (200, 380))
    before = Ink(desk.ink.shapes).bounds
    desk.use("thin", (200, 380))
    assert Ink(desk.ink.shapes).bounds == before.grown(-4)


def test_lassoed_lines_move_restyle_and_delete(desk, qtbot):
    desk.use("select", (30, 170), (400, 170), (400, 230), (30, 230))
    desk.pen.stroke([(100, 200), (100, 220), (100, 240)])
    assert desk.inked(300, 240) and not desk.inked(300, 200)
    desk.press("Thicken")
    assert [it.samples[0, 2] for it in desk.ink.lines] == pytest.approx([4, 4, 4.8, 4.8, 4])
    qtbot.keyClick(desk.window.canvas, Qt.Key.Key_Delete)
    assert desk.ink == ART.without([2, 3])


def test_a_locked_layer_and_a_drawing_without_ink_are_explained(desk):
    controller = desk.window.controller
    controller.commit("Lock", controller.document.with_layer(controller.document.active.id, locked=True))
    desk.use("erase", (500, 100))
    assert desk.ink is ART and "locked" in desk.warnings[-1]
    desk.window.file_controller.start(Document.blank(600, 500))
    desk.use("erase", (500, 100))
    assert "Convert to Ink Layer" in desk.warnings[-1]


def test_a_missed_line_snaps_to_the_rough(desk):
    controller, wanted = desk.window.controller, Ink([line((350, 320), (520, 400), color=(170, 170, 170))])
    rough = PaintLayer.from_array("Rough", render(wanted, PAGE))
    controller.commit("Rough", replace(controller.document.with_added(rough, below=True), active_id=0))
    desk.use("add", (350, 326), (430, 351), (520, 406))
    assert soft_iou(coverage(desk.ink.take([-1]), PAGE), coverage(wanted, PAGE)) > 0.75


def test_line_art_converts_to_ink_and_back(desk, settle):
    window = desk.window
    window.commands["to_paint"].trigger()
    settle()
    painted = window.controller.document.active
    assert isinstance(painted, PaintLayer)
    window.commands["to_ink"].trigger()
    settle()
    assert len(desk.ink.lines) == len(ART) and window.controller.document.active.id == painted.id
    assert soft_iou(coverage(desk.ink, PAGE), coverage(ART, PAGE)) > 0.93


def test_the_brush_eraser_and_bucket_work_on_curves(desk, pen, settle):
    window = desk.window
    window.toolbox.choose("ink")
    points = [(350 + 8 * n, 400 + 30 * np.sin(n / 4)) for n in range(25)]
    pen.press(*points[0])
    for n, point in enumerate(points):
        pen.move(*point, pressure=0.3 + n / 40)
    wet = window.canvas.shown.layers[-1].tiles.read(Rect(320, 340, 180, 120))[..., 3]
    pen.release(*points[-1])
    assert len(desk.ink.lines) == len(ART) + 1 and len(window.controller.document.active.strokes) == 1
    assert soft_iou(wet, coverage(desk.ink, Rect(320, 340, 180, 120))) > 0.93
    window.toolbox.choose("eraser")
    pen.stroke([(250, 70), (250, 100), (250, 130)])
    assert len(desk.ink.lines) == len(ART) + 2 and not desk.inked(250, 100)
    window.toolbox.choose("fill")
    pen.stroke([(200, 380)])
    settle()
    assert len(desk.ink.shapes) == 1 and desk.inked(104, 304)
