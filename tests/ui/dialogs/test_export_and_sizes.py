import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from studio.document import Document, InkLayer, PaintLayer, flatten
from studio.document.ink import Ink, Line
from studio.files.drawings import save_drawing
from studio.files.pictures import open_image
from studio.ui.controllers.files import ADD_FLATTENED

INKED = Document.blank(600, 300).with_added(InkLayer("Ink", Ink([Line([(20, 20, 9), (580, 280, 9)])])))


@pytest.fixture
def type_in(qtbot):
    def typed(box, text):
        box.selectAll()
        qtbot.keyClicks(box, text)

    return typed


@pytest.fixture
def through_dialog(window, answers, settle):
    """Runs a command, has `fill(dialog)` answer its modal dialog, and presses OK."""
    window.file_controller.start(INKED)

    def run(command, fill, path=None):
        def answer():
            dialog = QApplication.activeModalWidget()
            try:
                fill(dialog)
                dialog.fields.ok.click()
            finally:
                dialog.close()

        answers.path = path
        QTimer.singleShot(0, answer)
        window.commands[command].trigger()
        settle()

    return run


def test_line_art_in_millimetres(through_dialog, type_in, qtbot, tmp_path):
    def fill(dialog):
        dialog.kind.setCurrentText("TIFF")
        dialog.fields.unit.setCurrentText("Millimetres")
        assert dialog.fields.across.value() == 50.8
        type_in(dialog.fields.across, "127")
        type_in(dialog.fields.dpi, "600")
        qtbot.keyClick(dialog.one_bit, Qt.Key.Key_Space)
        assert dialog.threshold.isVisible() and not (
            dialog.quality.isVisible() or dialog.transparent.isVisible()
        )

    through_dialog("export_picture", fill, tmp_path / "lines")
    with Image.open(tmp_path / "lines.tif") as image:
        assert (image.size, image.mode, image.info["dpi"]) == ((3000, 1500), "1", (600, 600))

    def remembered(dialog):
        assert (dialog.format.name, dialog.fields.unit.currentText()) == ("TIFF", "Millimetres")

    through_dialog("export_picture", remembered)


def test_a_smaller_print_keeps_the_pixels_until_a_resolution_is_typed(through_dialog, type_in):
    def fill(dialog):
        fields, size = dialog.fields, dialog.fields.size
        fields.unit.setCurrentText("Millimetres")
        type_in(fields.across, "12.7")
        assert (fields.size, fields.dpi.value()) == (size, 2 * size[0])
        type_in(fields.dpi, "100")
        type_in(fields.across, "25.4")
        assert fields.size[0] == 100

    through_dialog("export_picture", fill)


def test_a_second_export_of_a_drawing_is_like_the_first(through_dialog, type_in, window, tmp_path):
    def fill(dialog):
        dialog.kind.setCurrentText("PNG")
        type_in(dialog.fields.across, "900")
        type_in(dialog.fields.dpi, "350")
        dialog.one_bit.setChecked(True)
        type_in(dialog.threshold, "70")

    through_dialog("export_picture", fill, first := tmp_path / "a.png")
    through_dialog("export_picture", lambda _: None, second := tmp_path / "b.png")
    assert first.read_bytes() == second.read_bytes()
    window.file_controller.start(INKED)
    through_dialog("export_picture", lambda _: None, other := tmp_path / "c.png")
    with Image.open(other) as image:
        assert (image.size, image.mode) == ((600, 300), "RGB")


@pytest.mark.parametrize(("kind", "mode"), [("PNG", "RGBA"), ("JPEG", "RGB")])
def test_half_the_size_without_the_paper(through_dialog, type_in, window, tmp_path, kind, mode):
    def fill(dialog):
        dialog.transparent.setChecked(True)
        dialog.kind.setCurrentText(kind)
        dialog.fields.unit.setCurrentText("Per cent")
        type_in(dialog.fields.down, "50")

    through_dialog("export_picture", fill, tmp_path / "a")
    image = open_image(next(tmp_path.glob("a.*")))
    assert (image.size, image.mode) == ((300, 150), mode) and window.controller.document is INKED


@pytest.mark.parametrize("curves", [True, False])
def test_a_pdf_has_curves_if_asked(through_dialog, tmp_path, curves):
    def fill(dialog):
        dialog.kind.setCurrentText("PDF")
        assert dialog.curves.isVisible() and dialog.curves.isChecked()
        dialog.curves.setChecked(curves)

    through_dialog("export_picture", fill, tmp_path / "a.pdf")
    assert (b"/Subtype/Form" in (tmp_path / "a.pdf").read_bytes()) == curves


def test_a_size_over_the_limit_cannot_be_accepted(through_dialog, type_in, tmp_path):
    def fill(dialog):
        type_in(dialog.fields.across, "30000")
        assert "200 megapixels" in dialog.fields.note.text()

    through_dialog("export_picture", fill, tmp_path / "a.png")
    assert not (tmp_path / "a.png").exists()


@pytest.mark.parametrize(
    ("command", "size"), [("new", (2894, 4093)), ("canvas_size", (2894, 4093)), ("scale", (8185, 4093))]
)
def test_size_dialogs_take_millimetres(through_dialog, type_in, window, command, size):
    def fill(dialog):
        dialog.fields.unit.setCurrentText("Millimetres")
        for box, text in ((dialog.across, "210"), (dialog.down, "297"), (dialog.fields.dpi, "350")):
            type_in(box, text)
        for unit in ("Inches", "Pixels"):
            dialog.fields.unit.setCurrentText(unit)

    through_dialog(command, fill)
    assert (window.controller.document.rect[2:], window.controller.document.dpi) == (size, 350)


@pytest.mark.parametrize("choice", [ADD_FLATTENED, None])
def test_a_file_that_looks_different_offers_its_own_picture(window, answers, settle, tmp_path, choice):
    red = PaintLayer.from_array("Red", np.full((20, 20, 3), (255, 0, 0), np.uint8))
    save_drawing(Document(20, 20, (red,)), path := tmp_path / "a.psd")
    content = path.read_bytes()
    at = content.index(b"8BIMnorm") + 8
    path.write_bytes(content[:at] + b"\x80" + content[at + 1 :])  # half the opacity, in the layer alone
    answers.choice = choice
    window.file_controller.open(path)
    settle()
    document = window.controller.document
    assert "look changes: 100%" in answers.asked[0]
    assert [it.name for it in document.layers] == ["Red", "Flattened picture"][: 1 + bool(choice)]
    assert flatten(document)[0, 0, 3] == (255 if choice else 128)


def test_a_book_is_not_replaced_by_its_first_page(window, answers, settle, tmp_path):
    page = Image.new("L", (30, 30), 99)
    page.save(path := tmp_path / "book.tif", save_all=True, append_images=[page])
    original, answers.path = path.read_bytes(), path
    window.file_controller.open(path)
    settle()
    window.commands["export"].trigger()
    settle()
    assert (
        "2 pages" in answers.asked[0] and "another name" in answers.asked[1] and path.read_bytes() == original
    )


@pytest.mark.parametrize(("kind", "name"), [("PDF", "book.pdf"), ("TIFF", "book.tif")])
def test_an_export_never_replaces_the_book_that_its_page_is_from(
    through_dialog, window, settle, tmp_path, kind, name
):
    page = Image.new("L", (60, 60), 200)
    page.save(path := tmp_path / name, save_all=True, append_images=[page])
    book = path.read_bytes()
    window.file_controller.open(path)
    settle()
    through_dialog("export_picture", lambda dialog: dialog.kind.setCurrentText(kind), path)
    assert window.file_controller.name == "book" and path.read_bytes() == book
