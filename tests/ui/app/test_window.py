import re
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QKeySequence
from PySide6.QtWidgets import QToolBar

from studio.assistants.picture import Picture
from studio.assistants.registry import ASSISTANTS
from studio.document.stroke_order import visible_strokes
from studio.errors import InkdeskError
from studio.paths import RESOURCES
from studio.ui.app import system_check as libraries
from studio.ui.dialogs.preferences import Preferences
from studio.ui.tools.brush_settings import Preset

LEFT = Qt.MouseButton.LeftButton

FIRST_FRAME = """
import sys
from studio.ui.app import startup as app
from studio.assistants.registry import ASSISTANTS

def start(window, files):
    for name in ASSISTANTS:
        window.controller.jobs.close()
        window.panel(name)
    print(sorted({"torch", "scipy", "skimage", "transformers"} & sys.modules.keys()))
    window.close()

app.start = start
sys.exit(app.run([]))
"""


def test_neither_the_window_nor_a_panel_loads_a_slow_library():
    result = subprocess.run([sys.executable, "-c", FIRST_FRAME], capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stdout.strip()) == (0, "[]"), result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux leaves these to the user")
def test_a_missing_system_library_is_named_with_its_install_line(monkeypatch):
    monkeypatch.setitem(libraries._X11, "libabsent.so.9", "libabsent9")
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    with pytest.raises(InkdeskError, match=r"(?s)libabsent\.so\.9.*apt install .*libabsent9"):
        libraries.check_system()


def test_the_first_screen_offers_a_sample_with_timed_strokes(window, qtbot, settle):
    assert window.canvas_area.welcome.isVisible()
    qtbot.mouseClick(window.canvas_area.welcome.sample_button, LEFT)
    settle()
    assert not window.canvas_area.welcome.isVisible()
    assert len(visible_strokes(window.controller.document)) > 200 and window.controller.document.clock > 60
    assert window.file_controller.path is None


def test_the_pen_draws_through_the_first_screen(window, pen):
    assert window.canvas_area.childAt(window.canvas_area.welcome.pos() + QPoint(30, 30)) is window.canvas
    pen.stroke([(900, 700), (1000, 750)])
    assert not window.canvas_area.welcome.isVisible()


def test_every_panel_fits_a_small_laptop(window):
    for name in ASSISTANTS:
        window.panel(name)
    least = window.minimumSizeHint()
    assert least.width() <= 1200 and least.height() <= 660


def test_keys_choose_tools_and_hide_panels(window, qtbot):
    window.activateWindow()
    qtbot.waitUntil(window.canvas.hasFocus)
    seen = []
    for key in "ieeb":
        qtbot.keyClick(window.canvas, key)
        seen.append(window.toolbox.current)
    assert seen == ["ink", "eraser", "ink", "pencil"]
    qtbot.keyClick(window.canvas, "]")
    assert window.options.page.sliders["size"].value() == 7
    for visible in (False, True):
        qtbot.keyClick(window.canvas, Qt.Key.Key_Tab)
        assert window.layers.isVisible() == visible
    assert not window.reference.isVisible()
    qtbot.keyClick(window.canvas, Qt.Key.Key_F6)
    assert window.options.page.presets.hasFocus()


def test_no_key_has_two_commands_and_the_manual_lists_them_all(window):
    keys = Counter(key for name in window.commands for key in window.commands.keys_of(name))
    assert max(keys.values()) == 1
    assert not any(QKeySequence(key).toString() == "" for key in keys)
    documented = set(
        re.findall(r"`([^`]+)`", (RESOURCES.parent / "docs/keys.md").read_text(encoding="utf-8"))
    )
    assert {listed[0] for listed in window.commands.defaults.values() if listed} <= documented


def test_preferences_and_layout_are_remembered(window, new_window, qtbot):
    dialog = Preferences(window, window.brush_settings, window.commands)
    dialog.pressure.sliders[1].setValue(70)
    dialog.keys.list.setCurrentItem(dialog.keys.rows["ink"])
    dialog.keys.recorder.setKeySequence(QKeySequence("B"))
    dialog.keys.recorder.editingFinished.emit()
    assert "“Pencil” no longer" in dialog.keys.note.text()
    window.brush_settings.set_preset("Mine", Preset("ink", 33))
    window.brush_settings.set_color(QColor("#123456"))
    window.color.swatches.add()
    window.commands["light"].trigger()
    window.docks["Colour"].close()
    window.close()
    again = new_window()
    assert (again.commands["ink"].shortcut(), again.commands["pencil"].shortcuts()) == (QKeySequence("B"), [])
    assert (again.brush_settings.curve.middle, again.brush_settings.user_presets) == (
        0.7,
        {"Mine": Preset("ink", 33)},
    )
    assert again.color.swatches.colors[-1] == again.brush_settings.color.name() == "#123456"
    assert again.palette().window().color().lightness() > 200
    assert not again.color.isVisible() and again.layers.isVisible()


def test_damaged_settings_fall_back_to_defaults(new_window, home):
    (home / "settings.ini").write_text(
        '[General]\ncolor=7\npressure="[1]"\nbrushes="{\\"ink\\": 3}"\nlayout=zz\n'
    )
    window = new_window()
    assert window.brush_settings.curve(0.5) == 0.5 and window.brush_settings.current["ink"].size == 7
    assert window.layers.isVisible()


def test_a_picture_goes_under_the_sketch_or_to_the_reference_view(window, pen, qtbot, settle):
    pen.stroke([(10, 10), (90, 90)])
    picture = Picture("Dog", np.full((50, 50, 4), (9, 99, 199, 255), np.uint8))
    for target in ("under", "reference"):
        window.controller.send(target, picture)
    settle()
    assert [layer.name for layer in window.controller.document.layers] == ["Paper", "Dog", "Sketch"]
    assert window.controller.document.active.name == "Sketch"
    assert window.docks["Reference"].isFloating() and window.reference.isVisible()
    qtbot.mouseClick(window.reference.view, LEFT)
    assert window.brush_settings.color == QColor(9, 99, 199)


def test_every_toolbar_button_has_an_icon(window):
    actions = [action for bar in window.findChildren(QToolBar) for action in bar.actions() if action.text()]
    assert window.commands["export_picture"] in actions
    assert [action.text() for action in actions if action.icon().isNull()] == []
