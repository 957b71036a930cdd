import subprocess
import sys

import numpy as np
import pypdfium2 as pdfium
import pytest
import tifffile
from PIL import Image, ImageDraw, ImageOps

from studio.assistants.batch import Batch
from studio.assistants.lines.api import save_ink
from studio.document.ink import Ink, Line
from studio.errors import InkdeskError
from studio.files.pictures import count_pages, open_image, open_page, save_image

LEVELS = (10, 120, 230)


def invert(source, target):
    save_image(ImageOps.invert(open_image(source)), target)


def run(batch, convert=invert):
    return [batch.convert_one(source, convert) for source in batch.sources]


@pytest.fixture(params=[".pdf", ".tif"])
def book(request, tmp_path):
    first, *rest = (Image.new("L", (64 + level, 48), level) for level in LEVELS)
    (tmp_path / "in").mkdir()
    first.save(path := tmp_path / f"in/猫{request.param}", save_all=True, append_images=rest, dpi=(200, 200))
    return path


def test_each_page_gets_a_file(book, tmp_path):
    written = run(Batch([book.parent], tmp_path / "out"))
    assert [path.name for path in written] == ["猫-p01.png", "猫-p02.png", "猫-p03.png"]
    for page, level in zip(map(open_image, written), LEVELS, strict=True):
        assert (page.width, page.getpixel((9, 9))[0], page.info["dpi"]) == (
            64 + level,
            255 - level,
            (200, 200),
        )


@pytest.mark.parametrize("name", ["out.pdf", "out.TIF"])
def test_pages_can_go_into_one_file(book, tmp_path, name):
    run(Batch([book], tmp_path / name))
    pages = [open_page(tmp_path / name, index) for index in range(count_pages(tmp_path / name))]
    assert [(255 - page.getpixel((9, 9))[0], page.info["dpi"][0]) for page in pages] == [
        (level, 200) for level in LEVELS
    ]


def test_no_page_is_dropped_silently(book, tmp_path):
    def fail_on_second(source, target):
        if source.stem.endswith("2"):
            raise InkdeskError(f"{source} has no subject.")
        invert(source, target)

    with pytest.raises(InkdeskError, match="3 pages"):
        Batch([book], tmp_path / "out.png")
    with pytest.raises(InkdeskError, match="overwrite an input"):
        Batch([book], book)
    run(batch := Batch([book], out := tmp_path / "out.pdf"), fail_on_second)
    assert batch.failures == [f"{batch.sources[1]} has no subject. So {out} is not written."]
    assert not out.exists()


def test_a_thumbnail_is_no_page(tmp_path):
    with tifffile.TiffWriter(tmp_path / "scan.tif") as tiff:
        tiff.write(np.zeros((80, 80), np.uint8))
        tiff.write(np.zeros((8, 8), np.uint8), subfiletype=1)
    assert Batch([tmp_path / "scan.tif"], tmp_path / "out.png").sources == [tmp_path / "scan.tif"]


def test_the_command_cleans_a_scanned_book(tmp_path):
    pages = [Image.new("L", (200, 200), 255) for _ in range(2)]
    for page, y in zip(pages, (50, 150), strict=True):
        ImageDraw.Draw(page).line((20, y, 180, y), 40, 3)
    pages[0].save(tmp_path / "book.pdf", save_all=True, append_images=pages[1:], resolution=300)
    command = [sys.executable, "-m", "studio", "clean", tmp_path / "book.pdf", "-o", tmp_path / "ink.pdf"]
    subprocess.run(command, check=True)
    darkest = [np.asarray(open_page(tmp_path / "ink.pdf", n))[:, 100, 0].argmin() for n in range(2)]
    assert darkest == pytest.approx([50, 150], abs=3)
    with pdfium.PdfDocument(tmp_path / "ink.pdf") as pdf:
        for page in pdf:
            kinds = {item.type for item in page.get_objects()}
            assert pdfium.raw.FPDF_PAGEOBJ_PATH in kinds and pdfium.raw.FPDF_PAGEOBJ_IMAGE not in kinds


def test_a_blank_page_keeps_its_place_among_flats(tmp_path, inkdesk):
    pages = [Image.new("L", (200, 200), 255) for _ in range(2)]
    ImageDraw.Draw(pages[1]).ellipse((20, 20, 180, 180), outline=0, width=3)
    pages[0].save(tmp_path / "book.tif", save_all=True, append_images=pages[1:])
    assert inkdesk("flat", tmp_path / "book.tif", "-o", tmp_path / "flats.tif")[0] == 0
    assert [len(open_page(tmp_path / "flats.tif", n).getcolors()) for n in range(2)] == [1, 2]


@pytest.mark.parametrize(("dpi", "points"), [((200, 100), (72, 72)), (None, (200, 100))])
@pytest.mark.parametrize("lines", [[], [Line([(10, 10, 3), (190, 90, 3)])]])
def test_ink_in_a_pdf_has_the_print_size_of_its_rough(tmp_path, dpi, points, lines):
    rough = Image.new("RGB", (200, 100))
    rough.info = {"dpi": dpi} if dpi else {}
    save_ink(Ink(lines), rough, tmp_path / "a.pdf", scale=2)
    with pdfium.PdfDocument(tmp_path / "a.pdf") as pdf:
        assert pdf[0].get_size() == points


def test_the_end_of_a_cut_off_tiff_is_reported(tmp_path):
    page = Image.new("L", (50, 50))
    page.save(path := tmp_path / "cut.tif", save_all=True, append_images=[page, page])
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3 + 20])
    batch = Batch([path], tmp_path / "out")
    assert [bool(it) for it in run(batch)] == [True, True, False]
    assert "cut.tif" in batch.failures[0] and "damaged" in batch.failures[0]
