import errno
import os
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QImage
from PySide6.QtWidgets import QApplication

from studio.assistants.picture import Picture
from studio.document import Document, Rect, Selection, flatten
from studio.files.drawings import open_drawing, save_drawing
from studio.files.location import Location
from studio.paths import RESOURCES
from studio.ui.canvas.testing import Pen
from studio.ui.controllers.clipboard import PictureData
from studio.ui.tools.select import select

LINE = [(100, 100), (300, 180), (500, 120)]


@pytest.fixture
def do(window, answers, settle):
    def command(name, path=None, choice=None):
        answers.path, answers.choice = path, choice
        window.commands[name].trigger()
        settle()

    return command


def drop(window, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    left, plain = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(500, 300), Qt.DropAction.CopyAction, data, left, plain))


def test_save_and_reopen_give_the_same_strokes_and_pixels(window, pen, do, new_window, settle, tmp_path):
    pen.stroke(LINE, tilt=(12, 30))
    assert window.isWindowModified()
    do("save", tmp_path / "Füchsin")
    assert not window.isWindowModified() and "Füchsin.ora" in window.windowTitle()
    second = new_window()
    second.file_controller.open(second.file_controller.recent[0])
    settle(second)
    assert second.controller.document == window.controller.document
    Pen(second.canvas).stroke(LINE)
    first, later = second.controller.document.active.strokes
    assert later.start > first.end


def test_a_stroke_drawn_while_saving_is_still_unsaved(window, pen, answers, settle, tmp_path):
    pen.stroke(LINE)
    answers.path = tmp_path / "a.ora"
    window.commands["save"].trigger()
    pen.stroke(LINE)
    settle()
    assert window.file_controller.modified
    window.commands["undo"].trigger()
    assert not window.file_controller.modified


def test_closing_asks_and_cancel_or_a_dropped_dialog_keeps_the_window(window, pen, do, answers, tmp_path):
    pen.stroke(LINE)
    do("quit")
    do("quit", choice="Save")
    assert window.isVisible() and len(answers.asked) == 2
    do("quit", tmp_path / "a.ora", "Save")
    assert not window.isVisible()
    assert open_drawing(tmp_path / "a.ora").document == window.controller.document


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
@pytest.mark.parametrize(
    ("command", "name"), [("quit", "a.ora"), ("export", "a.png"), ("export_replay", "a.gif")]
)
def test_a_failing_disk_loses_nothing(window, pen, do, answers, tmp_path, monkeypatch, code, command, name):
    def fail(_):
        raise OSError(code, os.strerror(code))

    (tmp_path / name).write_bytes(b"older")
    pen.stroke(LINE)
    monkeypatch.setattr(os, "fsync", fail)
    do(command, tmp_path / name, "Save")
    assert name in answers.asked[-1] and os.strerror(code).lower() in answers.asked[-1].lower()
    assert window.isVisible() and window.file_controller.modified
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [(name, b"older")]


def test_a_truncated_drawing_is_named_and_the_open_one_stays(window, pen, do, answers, tmp_path):
    (tmp_path / "cut.ora").write_bytes((RESOURCES / "sample.ora").read_bytes()[:5000])
    pen.stroke(LINE)
    document = window.controller.document
    do("open", tmp_path / "cut.ora")
    assert "cut.ora" in window.canvas_area.toast.text()
    assert window.controller.document is document and not answers.asked


def test_exports_keep_dpi_and_can_leave_the_paper_out(window, pen, do, answers, tmp_path):
    pen.stroke(LINE)
    do("export", tmp_path / "flat.png")
    do("export_clear", tmp_path / "clear.png")
    do("export_layers", tmp_path / "layers.psd", "Export")
    with Image.open(tmp_path / "flat.png") as flat, Image.open(tmp_path / "clear.png") as clear:
        assert np.array_equal(flat.convert("RGBA"), flatten(window.controller.document))
        assert clear.getpixel((0, 0))[3] == 0 and round(clear.info["dpi"][0]) == 300
    assert "Strokes" in answers.asked[0]
    assert [layer.name for layer in open_drawing(tmp_path / "layers.psd").document.layers] == [
        "Paper",
        "Sketch",
    ]
    assert window.file_controller.modified


def test_an_export_is_of_the_type_that_was_typed_or_is_refused(window, pen, do, answers, tmp_path):
    pen.stroke(LINE)
    for name in ("panel.pdf", "panel.eps", "panel.clip", "panel.ora", "panel v1.2", "panel.JPEG"):
        do("export", tmp_path / name)
    assert {path.name for path in tmp_path.iterdir()} == {"panel.pdf", "panel v1.2.png", "panel.JPEG"}
    assert len(answers.asked) == 3 and "panel.eps" in answers.asked[0]
    assert b"/MediaBox[0 0 480.000 360.000]" in (tmp_path / "panel.pdf").read_bytes()  # at 300 DPI


def test_pixels_outside_the_canvas_can_be_revealed_and_trimmed(window, pen, do):
    pen.stroke(LINE)
    select(window.controller, Selection.of_rect(Rect(0, 0, 200, 200)))
    do("crop_to_selection")
    do("reveal_all")
    assert window.controller.document.width > 490
    do("undo")
    do("trim")
    document = window.controller.document
    assert document.bounds == document.rect and document.active.strokes[0].points[:, 0].max() < 200


def test_a_richer_file_is_never_written_over(window, do, answers, with_real, tmp_path):
    save_drawing(Document.blank(8, 8), made := tmp_path / "made.ora")
    with zipfile.ZipFile(made, "a") as archive:
        archive.writestr("data/layer_strokemap.dat", "another program's own data")
    for source in with_real(made, "data/formats/mypaint/smallimage.ora"):
        path = tmp_path / f"their-{source.name}"
        path.write_bytes(original := source.read_bytes())
        answers.asked.clear()
        do("open", path)
        assert "Not everything" in answers.asked[0]
        do("save", path)
        assert "Choose another name" in answers.asked[-1]
        assert path.read_bytes() == original


def test_a_drop_opens_on_a_blank_page_and_adds_a_layer_later(window, settle, tmp_path):
    Image.new("RGB", (300, 200), "gray").save(tmp_path / "scan.JPG")
    Image.new("RGB", (900, 300), "red").save(tmp_path / "wide.png")
    for name in ("scan.JPG", "wide.png"):
        drop(window, tmp_path / name)
        settle()
    document = window.controller.document
    assert [layer.name for layer in document.layers] == ["Paper", "scan", "wide"]
    assert document.active.tiles.bounds[2:] == (300, 100)
    assert window.file_controller.path is None


def test_pasting_from_another_program_keeps_transparency(window, do):
    image = QImage(40, 30, QImage.Format.Format_ARGB32)
    image.fill(0x80FF0000)
    QApplication.clipboard().setImage(image)
    do("paste")
    document = window.controller.document
    assert document.rect == (0, 0, 40, 30)
    assert document.active.tiles.read(document.rect)[0, 0].tolist() == [255, 0, 0, 128]


def test_a_dragged_picture_is_offered_as_a_png_file(qapp):
    pixels = np.random.default_rng(0).integers(1, 256, (8, 9, 4), np.uint8)
    [url] = PictureData(Picture("../猫: b", pixels), as_file=True).urls()
    with Image.open(url.toLocalFile()) as image:
        assert np.array_equal(image, pixels)


DRAW_AND_WAIT = """
import sys
from studio.ui.canvas.testing import Pen
from studio.ui.app.startup import make_application
from studio.ui.app.window import Window

app = make_application()
window = Window()
window.show()
Pen(window.canvas).stroke([(100, int(sys.argv[1])), (500, 300)])
app.exec()
"""


def test_two_killed_windows_both_come_back(new_window, answers, home, qtbot):
    root = RESOURCES.parent
    victims = [subprocess.Popen([sys.executable, "-c", DRAW_AND_WAIT, y], cwd=root) for y in ("111", "222")]
    answers.choice, heights = "Recover", set()
    try:
        qtbot.waitUntil(lambda: len(list(home.glob("autosave/*/drawing.ora"))) == 2, timeout=60_000)
        bystander = new_window()
        bystander.recovery.offer()
        qtbot.waitUntil(lambda: not bystander.controller.jobs.busy)
        assert not answers.asked
    finally:
        for victim in victims:
            victim.kill()
            victim.wait()
    for _ in victims:
        window = new_window()
        window.recovery.offer()
        qtbot.waitUntil(lambda window=window: not window.controller.jobs.busy, timeout=20_000)
        assert window.file_controller.modified
        heights.add(round(window.controller.document.active.strokes[0].points[0, 1]))
    assert heights == {111, 222}
    assert len(list(home.glob("autosave/*/drawing.ora"))) == 2


@pytest.mark.parametrize("ending", ["save", "quit"])
def test_saving_or_discarding_leaves_nothing_to_recover(window, pen, do, settle, home, tmp_path, ending):
    pen.stroke(LINE)
    window.recovery.autosave()
    settle()
    assert list(home.glob("autosave/*/drawing.ora"))
    do(ending, tmp_path / "a.ora", "Discard")
    assert not list(home.glob("autosave/*/drawing.ora"))


def test_a_file_that_another_program_changed_is_not_replaced_unasked(window, pen, do, answers, tmp_path):
    path = tmp_path / "a.ora"
    do("save", path)
    pen.stroke(LINE)
    do("save")
    assert not answers.asked
    path.write_bytes(b"theirs")
    os.utime(path, (1, 1))
    do("save")
    assert "changed by another program" in answers.asked[0] and path.read_bytes() == b"theirs"
    do("save", choice="Replace")
    assert open_drawing(path).document == window.controller.document


def test_save_waits_for_an_edit_that_is_under_way(window, do, tmp_path):
    window.commands["flood"].trigger()
    do("save", tmp_path / "a.ora")
    assert open_drawing(tmp_path / "a.ora").document.active.tiles and not window.file_controller.modified


def test_autosave_tries_again_once_there_is_room_and_keeps_the_name(
    window, pen, settle, qtbot, home, monkeypatch, new_window, answers
):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("studio.ui.controllers.recovery.AUTOSAVE_MS", 20)
    window.file_controller.start(window.controller.document, Location("Scan 猫"))
    with monkeypatch.context() as full:
        full.setattr(os, "fsync", fail)
        pen.stroke(LINE)
        qtbot.waitUntil(lambda: "Autosave is not working" in window.canvas_area.toast.text(), timeout=20_000)
    qtbot.waitUntil(lambda: any(home.glob("autosave/*/drawing.ora")), timeout=20_000)
    shutil.copytree(next(home.glob("autosave/*/drawing.ora")).parent, home / "autosave" / "left-behind")
    second, answers.choice = new_window(), "Recover"
    second.recovery.offer()
    settle(second)
    assert (second.file_controller.name, second.controller.document) == (
        "Scan 猫",
        window.controller.document,
    )
