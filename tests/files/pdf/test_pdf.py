import ctypes
from dataclasses import replace

import numpy as np
import pypdfium2 as pdfium
import pytest
from PIL import Image
from scipy import ndimage

from studio.document import (
    BLEND_MODES,
    PASS_THROUGH,
    Document,
    Group,
    InkLayer,
    Mask,
    PaintLayer,
    Rect,
    Selection,
    flatten,
)
from studio.document.ink import Ink, Line, Shape
from studio.errors import InkdeskError
from studio.files.drawings import open_drawing, save_drawing
from studio.files.export import ExportOptions, export_picture
from studio.files.pdf.writer import ink_as_pixels
from studio.files.pictures import count_pages, open_image, open_page, save_image

SQUARES = [np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * side + at for side, at in ((60, 20), (20, 40))]
ITEMS = [
    Line([(10, 150, 4), (100, 100, 20), (190, 150, 8)], (200, 30, 30)),
    Line([(100, 20, 14), (100, 180, 14)], (20, 20, 160), 0.5),
    Shape(SQUARES),
]
INK = InkLayer("Ink", Ink(ITEMS))
FLAT = PaintLayer.from_array("Flat", np.full((150, 120, 3), (240, 200, 90), np.uint8), 30, 10)
SHADE = PaintLayer.from_array("Shade", np.full((90, 200, 4), (90, 140, 200, 200), np.uint8), 0, 70)
HALF = Mask().painted(Selection(Rect(0, 0, 200, 120), np.full((120, 200), 150, np.uint8)), False)

STACKS = {
    "over flats": [FLAT, INK],
    "between": [FLAT, INK, SHADE, replace(FLAT, visible=False)],
    "faded and masked": [FLAT, replace(INK, opacity=0.6, mask=HALF)],
    "in a group": [FLAT, Group("", (INK, replace(SHADE, blend="multiply")), opacity=0.7, mask=HALF)],
    "passed through": [FLAT, Group("", (INK, replace(SHADE, blend="multiply")), blend=PASS_THROUGH)],
    "under a clipped pair": [INK, replace(FLAT, blend="multiply"), replace(SHADE, clipped=True)],
    **{mode: [FLAT, INK, replace(SHADE, blend=mode)] for mode in BLEND_MODES if mode != "add"},
}
AS_PIXELS = {
    "coloured by clipping": [FLAT, INK, replace(SHADE, clipped=True)],
    "under add": [FLAT, INK, replace(SHADE, blend="add")],
}


@pytest.mark.parametrize("name", STACKS | AS_PIXELS)
def test_a_viewer_shows_the_drawing_with_its_ink_as_curves(tmp_path, name):
    document = Document(200, 200, (Document.blank(200, 200).layers[0], *(STACKS | AS_PIXELS)[name]))
    export_picture(document, tmp_path / "a.pdf", ExportOptions())
    gaps = np.abs(np.asarray(open_image(tmp_path / "a.pdf"), int) - flatten(document)[..., :3]).max(-1)
    ink = flatten(Document(200, 200, (INK,)))
    edges = ndimage.morphological_gradient(ink, (3, 3, 1)).any(-1)
    assert gaps[~edges].max() <= 4 and gaps[edges].mean() < 8
    with pdfium.PdfDocument(tmp_path / "a.pdf") as pdf:
        paths = list(pdf[0].get_objects([pdfium.raw.FPDF_PAGEOBJ_PATH]))
    assert (len(paths), ink_as_pixels(document)) == ((0, ["Ink"]) if name in AS_PIXELS else (3, []))


BLIND = Mask().painted(Selection.of_rect(Rect(0, 0, 200, 100)), False)
BOX = PaintLayer.from_array("Box", np.zeros((100, 200, 3), np.uint8))
SECRET = PaintLayer.from_array("Secret", np.full((50, 50, 3), (1, 2, 3), np.uint8), 20, 20)
WRITING = InkLayer("Writing", Ink([Line([(20, y, 3), (90, y, 3)]) for y in (-50, 50, 150)]))


@pytest.mark.parametrize("layers", [[SECRET, WRITING, BOX], [Group("", (SECRET, WRITING), mask=BLIND)]])
def test_what_is_covered_masked_or_off_the_canvas_is_not_in_the_file(tmp_path, layers):
    export_picture(Document.blank(200, 200).with_added(*layers), tmp_path / "a.pdf", ExportOptions())
    with pdfium.PdfDocument(tmp_path / "a.pdf") as pdf:
        page = pdf[0]
        assert len(list(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_PATH]))) == 1
        for image in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]):
            assert image.get_bitmap().to_pil().convert("RGB").getpixel((40, 40)) != (1, 2, 3)


@pytest.mark.parametrize(
    "layers",
    [
        [replace(WRITING, opacity=0), replace(SECRET, opacity=0, blend="multiply")],
        [Group("", (SECRET, WRITING), opacity=0)],
    ],
)
@pytest.mark.parametrize("suffix", [".pdf", ".svg"])
def test_a_layer_faded_to_nothing_leaves_no_trace(tmp_path, layers, suffix):
    plain = Document.blank(200, 200).with_added(INK)
    save_drawing(plain, without := tmp_path / f"a{suffix}")
    save_drawing(faded := plain.with_added(*layers), path := tmp_path / f"b{suffix}")
    assert path.read_bytes() == without.read_bytes() and not ink_as_pixels(faded)


@pytest.mark.parametrize("dpi", [72, 96, 150.5, 300, 600])
@pytest.mark.parametrize("size", [(331, 207), (97, 1013)])
def test_a_scan_comes_back_pixel_for_pixel(tmp_path, dpi, size):
    scan = Image.fromarray(np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8))
    scan.info["dpi"] = dpi, dpi
    save_image(scan, tmp_path / "a.pdf")
    back = open_image(tmp_path / "a.pdf")
    assert np.array_equal(back, scan) and back.info["dpi"] == (dpi, dpi)


def test_another_programs_pages_are_turned_as_a_viewer_turns_them(tmp_path):
    scan = Image.new("1", (300, 200), 1)
    scan.paste(0, (0, 0, 50, 20))
    scan.save(tmp_path / "a.pdf", save_all=True, append_images=[scan], resolution=200)
    with pdfium.PdfDocument(tmp_path / "a.pdf") as pdf:
        pdf[1].set_rotation(90)
        pdf.new_page(144, 72)
        pdf.save(path := tmp_path / "b.pdf")
    assert count_pages(path) == 3 and "first of its 3 pages" in open_drawing(path).losses[0]
    assert np.array_equal(open_page(path, 1).convert("1"), np.rot90(scan, -1))
    assert open_page(path, 2).size == (600, 300)


def test_a_huge_or_damaged_page_is_refused_by_name(tmp_path):
    with pdfium.PdfDocument.new() as pdf:
        pdf.new_page(14_000, 14_000)
        pdf.save(tmp_path / "huge.pdf")
    (tmp_path / "cut.pdf").write_bytes((tmp_path / "huge.pdf").read_bytes()[:60])
    for name, cause in (("huge", "200 megapixels"), ("cut", "damaged")):
        with pytest.raises(InkdeskError, match=rf"{name}\.pdf: .*{cause}"):
            open_image(tmp_path / f"{name}.pdf")


def picture(pdf, page, size, box, alpha=255):
    """`box` is its left, bottom, width and height in points."""
    image = pdfium.PdfImage.new(pdf)
    image.set_bitmap(pdfium.PdfBitmap.from_pil(Image.new("RGBA", size, (9, 9, 9, alpha))))
    image.set_matrix(pdfium.PdfMatrix().scale(*box[2:]).translate(*box[:2]))
    page.insert_obj(image)


def words(pdf, page, mode):
    text = pdfium.raw.FPDFPageObj_NewTextObj(pdf, b"Helvetica", 12)
    pdfium.raw.FPDFText_SetText(text, (ctypes.c_ushort * 2)(ord("A"), 0))
    pdfium.raw.FPDFTextObj_SetTextRenderMode(text, mode)
    pdfium.raw.FPDFPage_InsertObject(page, text)


WHOLE = (0, 0, 72, 72)
PAGES = {  # pictures, how any text is drawn, and the page's resolution
    "in strips": ([((600, 75), (0, 9 * n, 72, 9)) for n in range(8)], None, 600),
    "a fax": ([((204, 98), WHOLE)], None, 204),
    "lines as a second picture's mask": ([((100, 100), WHOLE), ((75, 75), WHOLE, 40)], None, 300),
    "lines as small masks": ([((150, 150), WHOLE), ((25, 25), (0, 0, 6, 6), 40)], None, 300),
    "searchable": ([((150, 150), WHOLE)], pdfium.raw.FPDF_TEXTRENDERMODE_INVISIBLE, 150),
    "lettering on a coarse ground": ([((4, 4), WHOLE)], pdfium.raw.FPDF_TEXTRENDERMODE_FILL, 300),
    "with a fine stamp": ([((150, 150), WHOLE), ((100, 100), (0, 0, 6, 6))], None, 150),
}


@pytest.mark.parametrize("name", PAGES)
def test_a_page_keeps_the_detail_of_its_scan(tmp_path, name):
    pictures, mode, dpi = PAGES[name]
    with pdfium.PdfDocument.new() as pdf:
        page = pdf.new_page(72, 72)
        for placed in pictures:
            picture(pdf, page, *placed)
        if mode is not None:
            words(pdf, page, mode)
        page.gen_content()
        pdf.save(tmp_path / "a.pdf")
    assert open_image(tmp_path / "a.pdf").size == (dpi, dpi)
