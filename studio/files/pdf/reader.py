"""The pages of a PDF as pictures, at the resolution of the scan that each holds."""

import io
import math
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO

import pypdfium2 as pdfium
from PIL import Image

from studio.document.geometry import check_size
from studio.errors import InkdeskError
from studio.files.pdf import POINTS_PER_INCH

PRINT_DPI = 300.0  # of a page that holds no scan
_SCAN_SHARE = 0.25  # of the page, that the pictures of one resolution must cover to count as its scan
_LAYERED_SHARE = 1.2  # pictures that cover more of the page than this lie on one another
_RAISED_PIXELS = 35e6  # A2 at PRINT_DPI; a phone's photo may be stored as a page of over a metre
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
    """That of its finest scan, and no less than print's if more is drawn over that.

    A scanner may store a page in strips, or its lines finer than the paper behind them. Such lines are often
    the mask of a second picture, and PDFium doesn't tell a mask's size.
    """
    shares: defaultdict[float, float] = defaultdict(float)  # of the page, that each resolution covers
    page_area, has_curves = math.prod(page.get_size()), False
    for item in page.get_objects():
        if isinstance(item, pdfium.PdfImage):
            if area := math.prod(sides := _sides(item)):
                finest = max(pixels / side for pixels, side in zip(item.get_px_size(), sides, strict=True))
                shares[round(finest * POINTS_PER_INCH, 2)] += area / page_area
        elif shares:
            has_curves |= _is_drawn(item)
    scans = [dpi for dpi, share in shares.items() if share >= _SCAN_SHARE]
    if not scans:
        return PRINT_DPI
    if has_curves or sum(shares.values()) > _LAYERED_SHARE:
        scans.append(min(PRINT_DPI, round(POINTS_PER_INCH * math.sqrt(_RAISED_PIXELS / page_area))))
    return max(scans)


def _sides(picture: pdfium.PdfImage) -> tuple[float, float]:
    """In points on the page."""
    matrix, holder = picture.get_matrix(), picture
    while holder := holder.container:
        matrix = matrix.multiply(holder.get_matrix())
    return math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)


def _is_drawn(item: pdfium.PdfObject) -> bool:
    """Whether it is a path or text, other than the unseen text that makes a scan searchable."""
    if item.type == pdfium.raw.FPDF_PAGEOBJ_TEXT:
        return pdfium.raw.FPDFTextObj_GetTextRenderMode(item) != pdfium.raw.FPDF_TEXTRENDERMODE_INVISIBLE
    return item.type == pdfium.raw.FPDF_PAGEOBJ_PATH
