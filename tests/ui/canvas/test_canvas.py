import os
import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

from studio.assistants.picture import Picture
from studio.assistants.session import Draft, Request, Source
from studio.document import Document, PaintLayer, Rect, Tiles, flatten
from studio.document.brush import paint_stroke
from studio.document.strokes import PRESSURE, TILT_X, TIME
from studio.ui.qimage import from_qimage
from studio.ui.tools.brush_settings import PressureCurve
from studio.ui.tools.mark_and_box import MarkTool

WAVE = [(200 + 30.25 * step, 700 + 200 * np.sin(step / 5)) for step in range(50)]
LEFT = Qt.MouseButton.LeftButton


def strokes(window):
    return window.controller.document.active.strokes


def on_screen(window, x, y):
    while not window.canvas.settled:
        QTest.qWait(1)
    at = window.canvas.view.to_widget.map(QPointF(x, y))
    return from_qimage(window.canvas.grab().toImage())[int(at.y()), int(at.x()), :3].tolist()


def test_a_stroke_keeps_every_sample_and_can_be_painted_again(window, pen):
    changes = []
    window.controller.changed.connect(changes.append)
    pen.stroke(WAVE, pressure=0.5, tilt=(20, -10))
    [stroke], [change] = strokes(window), changes
    assert np.allclose(stroke.points, WAVE)
    assert np.allclose(stroke.samples[:, PRESSURE : TILT_X + 2], (0.5, 20, -10))
    assert np.allclose(np.diff(stroke.samples[:, TIME]), 0.008)
    tiles = window.controller.document.active.tiles
    assert tiles == paint_stroke(Tiles(), stroke, window.controller.document.rect)
    assert change.rect & tiles.bounds == tiles.bounds


def test_ink_is_on_screen_before_the_pen_lifts_and_undo_takes_it_off(window, pen):
    window.commands["ink"].trigger()
    window.brush_settings.adjust("ink", size=40, stabiliser=0)
    pen.press(200, 200, 1)
    pen.move(600, 200, 1)
    assert on_screen(window, 590, 200) == [38, 38, 44]
    window.controller.undo()
    assert on_screen(window, 400, 200) == [255, 255, 255]
    window.commands["redo"].trigger()
    assert on_screen(window, 400, 200) == [38, 38, 44]


def test_the_eraser_end_erases(window, pen):
    pen.stroke(WAVE)
    pen.eraser = True
    pen.stroke(WAVE)
    assert not window.controller.document.active.tiles


def test_tablet_quirks_make_one_unbroken_stroke(window, pen, qtbot):
    canvas = window.canvas
    qtbot.mousePress(canvas, LEFT, pos=QPoint(100, 300))  # the mouse's echo comes first
    pen.press(200, 200)
    pen.press(200, 200)
    qtbot.mouseMove(canvas, QPoint(400, 400))
    pen.move(300, 200, pressure=0)
    pen.milliseconds -= 16
    pen.move(400, 200)
    pen.release(400, 200)
    qtbot.mouseRelease(canvas, LEFT)
    [stroke] = strokes(window)
    assert np.allclose(stroke.points, [(200, 200), (300, 200), (400, 200)])
    assert stroke.samples[:, PRESSURE].min() > 0
    assert np.diff(stroke.samples[:, TIME]).min() >= 0


def test_the_mouse_draws_and_escape_takes_a_stroke_back(window, qtbot):
    for escape in (False, True):
        qtbot.mousePress(window.canvas, LEFT, pos=QPoint(100, 300))
        qtbot.mouseMove(window.canvas, QPoint(300, 320))
        if escape:
            qtbot.keyClick(window.canvas, Qt.Key.Key_Escape)
        qtbot.mouseRelease(window.canvas, LEFT, pos=QPoint(300, 320))
    assert [len(stroke.samples) for stroke in strokes(window)] == [2]


def test_the_stabiliser_calms_a_shaky_line_and_still_reaches_its_end(window, pen):
    shaky = [(200 + 8 * step, 500 + 10 * (-1) ** step) for step in range(100)]
    window.brush_settings.adjust("pencil", stabiliser=0.6)
    pen.stroke(shaky)
    points = strokes(window)[0].points
    assert points[30:90, 1].std() < 1
    assert np.hypot(*(points[-1] - shaky[-1])) < 1


def test_the_pressure_curve_shapes_what_is_recorded(window, pen):
    window.brush_settings.curve = PressureCurve(0.1, 0.8, 0.7)
    pen.stroke(WAVE, pressure=0.4)
    assert np.allclose(strokes(window)[0].samples[:, PRESSURE], 0.8)


def test_a_locked_layer_says_why_it_takes_no_stroke(window, pen):
    window.commands["lock"].trigger()
    pen.stroke(WAVE)
    assert not strokes(window)
    assert "“Sketch” is locked" in window.canvas_area.toast.text()


def test_an_edit_that_lands_in_mid_stroke_is_kept_with_it(window, pen, settle):
    pen.press(200, 200)
    window.brush_settings.set_color(QColor("red"))
    window.commands["flood"].trigger()
    settle()
    pen.move(600, 200)
    pen.release(600, 200)
    pixels = flatten(window.controller.document)
    assert pixels[900, 900].tolist() == [255, 0, 0, 255]
    assert pixels[200, 300:500, 0].mean() < 200


@pytest.mark.parametrize(
    ("modifier", "moved"),
    [("NoModifier", "centre"), ("ControlModifier", "zoom"), ("ShiftModifier", "angle")],
)
def test_space_pans_zooms_and_rotates_without_drawing(window, pen, qtbot, modifier, moved):
    view = window.canvas.view
    before = {"centre": view.to_widget, "zoom": view.zoom, "angle": view.angle}
    qtbot.keyPress(window.canvas, Qt.Key.Key_Space)
    pen.modifiers = Qt.KeyboardModifier[modifier]
    pen.stroke([(300, 300), (700, 300)])
    after = {"centre": view.to_widget, "zoom": view.zoom, "angle": view.angle}
    assert {key for key in before if before[key] != after[key]} == {"centre", moved}
    assert not strokes(window)


def test_a_stroke_lands_under_the_pen_in_a_turned_and_mirrored_view(window, pen):
    for name in ("rotate_right", "mirror", "zoom_in", "ink"):
        window.commands[name].trigger()
    window.brush_settings.adjust("ink", size=30)
    pen.stroke([(900, 700), (1100, 700)], pressure=1)
    assert on_screen(window, 1000, 700) == [38, 38, 44]
    pen.modifiers = Qt.KeyboardModifier.ControlModifier
    pen.stroke([(1000, 800)])
    assert window.brush_settings.color == QColor("white")


def test_two_fingers_zoom_and_rotate_unless_the_pen_is_near(window, pen):
    canvas, device = window.canvas, QTest.createTouchDevice()

    def pinch():
        for step, second in [
            ("press", (400, 300)),
            ("move", (420, 320)),
            ("move", (300, 500)),
            ("release", (300, 500)),
        ]:
            touch = QTest.touchEvent(canvas, device, False)
            getattr(touch, step)(0, QPoint(300, 300), canvas)
            getattr(touch, step)(1, QPoint(*second), canvas)
            touch.commit()

    zoom = canvas.view.zoom
    pinch()
    assert (canvas.view.zoom / zoom, canvas.view.angle) == pytest.approx((2, 90))
    pen.hover(500, 500)
    pinch()
    assert (canvas.view.zoom / zoom, canvas.view.angle) == pytest.approx((2, 90))
    assert not strokes(window)


def test_a_palm_moves_nothing_before_the_pen_arrives_or_while_it_is_held_still(window, pen, qapp, qtbot):
    canvas, device, start = window.canvas, QTest.createTouchDevice(), window.canvas.view.to_widget

    def touch(step, x):
        getattr(QTest.touchEvent(canvas, device, False), step)(0, QPoint(x, 300), canvas).commit()

    touch("press", 300)
    touch("move", 350)
    assert canvas.view.to_widget != start
    qapp.sendEvent(qapp, QEvent(QEvent.Type.TabletEnterProximity))
    pen.hover(500, 500)
    touch("release", 350)
    qtbot.wait(700)
    for expect_still in True, False:
        for step, x in ("press", 300), ("move", 350), ("release", 350):
            touch(step, x)
        assert (canvas.view.to_widget == start) == expect_still
        qapp.sendEvent(qapp, QEvent(QEvent.Type.TabletLeaveProximity))


def test_a_preview_covers_its_layer_on_one_side_but_not_the_newest_stroke(window, pen, settle):
    window.commands["ink"].trigger()
    window.brush_settings.adjust("ink", size=40, stabiliser=0)
    pen.stroke([(100, 200), (1900, 200)], pressure=1)
    preview = window.panel("lines").preview
    band = PaintLayer.from_array("Result", np.full((100, 2000, 3), (255, 0, 0), np.uint8), 0, 500)
    document = window.controller.document
    preview.show(Draft(Request(document, Source(), {}), (band,), (document.active,)))
    preview.set_divider(0.5)
    pen.stroke([(100, 1200), (1900, 1200)], pressure=1)
    settle()
    ink, white, red = [38, 38, 44], [255, 255, 255], [255, 0, 0]
    assert [on_screen(window, 300, y) for y in (200, 550, 1200)] == [ink, white, ink]
    assert [on_screen(window, 1700, y) for y in (200, 550, 1200)] == [white, red, ink]


def test_a_stage_keeps_the_pen_off_the_drawing_until_a_brush_is_chosen(toy, window, pen, settle):
    panel, marks = window.panel("toy"), []
    panel.assistant.take(Picture("Photo", np.full((60, 80, 4), 255, np.uint8)))
    settle()
    pen.stroke([(10, 10), (20, 20)])
    panel.use_tool(MarkTool(lambda points, _: marks.append(points), QColor("red")))
    pen.stroke([(10, 10), (20, 20)])
    assert np.allclose(marks, [[(10, 10), (20, 20)]])
    assert not strokes(window)
    window.commands["pencil"].trigger()
    pen.stroke(WAVE)
    assert window.canvas.shown.rect == Rect(0, 0, 2000, 1500)
    assert len(strokes(window)) == 1


SHARPNESS = """
import numpy as np
from studio.document import Document
from studio.ui.app.startup import make_application
from studio.ui.qimage import from_qimage
from studio.ui.app.window import Window

app = make_application()
window = Window()
window.resize(1201, 703)
window.show()
board = np.repeat((np.indices((101, 101)).sum(axis=0) % 2 * 255).astype(np.uint8)[..., None], 3, axis=2)
window.file_controller.start(Document.from_array("Board", board * np.uint8([1, 0, 0])))
app.processEvents()
while not window.canvas.settled:
    app.processEvents()
window.canvas.view.set_zoom(1)
pixels = from_qimage(window.canvas.grab().toImage())
print((pixels == (255, 0, 0, 255)).all(axis=2).sum())
"""


@pytest.mark.parametrize("scale", ["1.5", "2"])
def test_actual_pixels_stay_sharp_on_a_scaled_screen(scale):
    environment = os.environ | {"QT_SCALE_FACTOR": scale}
    result = subprocess.run(
        [sys.executable, "-c", SHARPNESS], env=environment, capture_output=True, check=True
    )
    assert int(result.stdout) == 101 * 101 // 2


def test_shift_draws_straight_on_from_the_last_stroke(window, pen):
    pen.stroke([(100, 100), (200, 200)])
    pen.modifiers = Qt.KeyboardModifier.ShiftModifier
    pen.stroke([(900, 200)])
    assert np.allclose(strokes(window)[1].points, [(200, 200), (900, 200)])
    assert window.controller.document.active.tiles.read(Rect(300, 200, 500, 1))[..., 3].min() > 50


def test_a_leap_across_a_large_canvas_is_shown_a_little_at_a_time(window, pen, settle):
    window.file_controller.start(Document.blank(3000, 3000))
    window.toolbox.choose("ink")
    settle()
    before = window.canvas.grab().toImage()
    pen.press(100, 100)
    pen.move(2900, 2900)
    assert not window.canvas.settled
    pen.release(2900, 2900)
    settle()
    middle = window.canvas.view.to_widget.map(QPointF(1500, 1500)).toPoint()
    around = QRect(middle.x() - 3, middle.y() - 3, 7, 7)
    assert window.canvas.grab().toImage().copy(around) != before.copy(around)
