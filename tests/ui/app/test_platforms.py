"""What only Windows or macOS sends, as Qt delivers it."""

import os
import sys

import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColorSpace, QFileOpenEvent, QInputDevice, QSurfaceFormat
from PySide6.QtTest import QTest

from studio.ui.app import startup
from studio.ui.canvas.testing import Pen
from studio.ui.dialogs.preferences import Preferences

LEFT = Qt.MouseButton.LeftButton


def test_files_from_the_finder_open_together_but_not_the_command_line(qapp, qtbot, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "orig_argv", ["python", "-m", "studio"])
    paths = [tmp_path / "a.png", tmp_path / "猫.png"]
    with qtbot.waitSignal(qapp.files_opened) as sent:
        for name in ["studio", *paths]:
            qapp.sendEvent(qapp, QFileOpenEvent(str(name)))
    assert sent.args == [paths]


def test_on_macos_windows_are_declared_srgb(qapp, new_window, monkeypatch):
    before = QSurfaceFormat.defaultFormat()
    with monkeypatch.context() as mac:
        mac.setattr(startup.tuning, "tune_for_window", lambda: None)
        mac.setattr(sys, "platform", "darwin")
        startup.make_application()
    declared = new_window().windowHandle().requestedFormat().colorSpace()
    QSurfaceFormat.setDefaultFormat(before)
    assert declared == QColorSpace(QColorSpace.NamedColorSpace.SRgb)


def test_fingers_on_a_trackpad_are_no_palm(window, pen):
    canvas, trackpad = window.canvas, QTest.createTouchDevice(QInputDevice.DeviceType.TouchPad)
    QTest.touchEvent(canvas, trackpad, False).press(0, QPoint(300, 300), canvas).press(
        1, QPoint(350, 300), canvas
    ).commit()
    canvas.view.set_zoom(3)  # as the pinch's own event does
    pen.hover(500, 500)
    QTest.touchEvent(canvas, trackpad, False).release(0, QPoint(), canvas).release(
        1, QPoint(), canvas
    ).commit()
    assert canvas.view.zoom == 3


def test_the_pressure_pad_says_when_a_stroke_comes_from_a_mouse(window, qtbot):
    dialog = Preferences(window, window.brush_settings, window.commands)
    dialog.show()
    pad, note = dialog.pressure.pad, dialog.pressure.mouse_note

    def drag():
        qtbot.mousePress(pad, LEFT, pos=QPoint(20, 20))
        qtbot.mouseMove(pad, QPoint(60, 60))
        qtbot.mouseRelease(pad, LEFT, pos=QPoint(60, 60))

    drag()
    assert "mouse" in note.text() and ("Windows Ink" in note.text()) == (sys.platform == "win32")
    pad.view = window.canvas.view  # which `Pen` maps its positions through
    Pen(pad).press(20, 20)
    drag()  # a driver's echo
    assert not note.text()


@pytest.mark.parametrize("choice", ["auto", "cpu"])
def test_the_chosen_device_holds_from_the_next_start(window, new_window, qtbot, monkeypatch, choice):
    monkeypatch.setattr(os, "environ", {k: v for k, v in os.environ.items() if k != "INKDESK_DEVICE"})
    dialog = Preferences(window, window.brush_settings, window.commands)
    dialog.device.choice.buttons[choice].click()
    startup.start(again := new_window(), [])
    qtbot.waitUntil(lambda: bool(again.status.device.text()), timeout=120_000)
    assert os.environ["INKDESK_DEVICE"] == choice


def test_a_later_launch_offers_the_recent_drawings_that_still_exist(
    window, new_window, pen, answers, qtbot, settle, tmp_path
):
    assert not window.canvas_area.welcome.tiles
    Image.new("RGB", (40, 30), "red").save(scan := tmp_path / "scan.png")
    pen.stroke([(100, 100), (900, 900)])
    for answers.path in (gone := tmp_path / "gone.ora", drawing := tmp_path / "fox & hen.ora"):
        window.file_controller.save_as()
        settle()
    window.file_controller.open(scan)
    settle()
    gone.unlink()
    settle(again := new_window())
    welcome = again.canvas_area.welcome
    assert list(welcome.tiles) == [scan, drawing] and welcome.tiles[drawing].icon().availableSizes()
    assert welcome.tiles[scan].icon().pixmap(8).toImage().pixelColor(3, 3).name() == "#ff0000"
    tile = welcome.tiles[drawing]
    assert again.childAt(tile.mapTo(again, tile.rect().center())) is tile
    assert welcome.geometry().contains(tile.mapTo(again.canvas_area, tile.rect().bottomRight()))
    qtbot.mouseClick(tile, LEFT)
    settle(again)
    assert again.file_controller.path == drawing and not welcome.isVisible() and not tile.isVisible()
