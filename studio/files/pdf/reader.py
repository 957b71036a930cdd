"""The pages of a PDF as pictures, at the resolution of the scan that each holds."""

import io
import math
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO

import pypdfium2 as pdfium
from PIL import Image

from studio.document.geometry import check_size
from studio.errors import InkdeskError
from studio.files.pdf import POINTS_PER_INCH

PRINT_DPI = 300.0  # of a page that holds no scan
_SCAN_SHARE = 0.25  # of the page, that a picture must cover to count as its scan
_INSET = 0.05  # pixels; more than a file's rounding moves the edge of its scan
_WHITE = (255, 255, 255, 255)

_one_at_a_time = threading.Lock()  # PDFium is not thread-safe, even between documents


def count_pages(file: IO[bytes]) -> int:
    with _opened(file) as document:
        return len(document)


def read_page(file: IO[bytes], index: int) -> Image.Image:
    """RGB, on white, turned as a viewer shows it."""
    with _opened(file) as document:
        page = document[index]
        dpi = _resolution(page)
        width, height = (max(round(side * dpi / POINTS_PER_INCH), 1) for side in page.get_size())
        check_size(width, height)
        image = _rendered(page, width, height)
    image.info["dpi"] = dpi, dpi
    return image


def read_picture(file: IO[bytes], at_least: int | None = None) -> Image.Image:
    return read_page(file, 0)


def join_pages(files: Iterable[bytes]) -> bytes:
    with _one_at_a_time, pdfium.PdfDocument.new() as joined:
        for content in files:
            with pdfium.PdfDocument(content) as document:
                joined.import_pages(document)
        joined.save(output := io.BytesIO())
    return output.getvalue()


@contextmanager
def _opened(file: IO[bytes]) -> Iterator[pdfium.PdfDocument]:
    with _one_at_a_time:
        try:
            document = pdfium.PdfDocument(file)
        except pdfium.PdfiumError as error:
            if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
                raise InkdeskError("the PDF needs a password; save a copy without one") from error
            raise
        with document:
            yield document


def _rendered(page: pdfium.PdfPage, width: int, height: int) -> Image.Image:
    """PDFium rounds a picture's place outwards, and one pixel more would resample the whole scan."""
    across, down = (width - 2 * _INSET) / page.get_width(), (height - 2 * _INSET) / page.get_height()
    matrix = pdfium.raw.FS_MATRIX(across, 0, 0, down, _INSET, _INSET)
    bitmap = pdfium.PdfBitmap.new_native(width, height, pdfium.raw.FPDFBitmap_BGRx)
    bitmap.fill_rect(_WHITE, 0, 0, width, height)
    clip = pdfium.raw.FS_RECTF(0, 0, width, height)
    pdfium.raw.FPDF_RenderPageBitmapWithMatrix(bitmap, page, matrix, clip, pdfium.raw.FPDF_ANNOT)
    image = bitmap.to_pil().convert("RGB")
    bitmap.close()
    return image


def _resolution(page: pdfium.PdfPage) -> float:
    """That of its finest scan: a scanner may store the lines finer than the paper behind them."""
    scans, others = [], False
    for item in page.get_objects():
        if isinstance(item, pdfium.PdfImage):
            area, holder = _area_scale(item), item
            while holder := holder.container:
                area *= _area_scale(holder)
            if area >= _SCAN_SHARE * math.prod(page.get_size()):
                scans.append(POINTS_PER_INCH * math.sqrt(math.prod(item.get_px_size()) / area))
        others |= item.type == pdfium.raw.FPDF_PAGEOBJ_PATH and bool(scans)
    # Curves over a coarse picture keep their sharpness.
    return round(max(scans + [PRINT_DPI] * (others or not scans)), 2)


def _area_scale(item: pdfium.PdfObject) -> float:
    matrix = item.get_matrix()
    return abs(matrix.a * matrix.d - matrix.b * matrix.c)
