"""The pages of a PDF as pictures, at the resolution of the scan that each holds."""

import io
import math
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import dropwhile
from typing import IO

import pypdfium2 as pdfium
from PIL import Image

from studio.document.geometry import check_size
from studio.errors import InkdeskError
from studio.files.pdf import POINTS_PER_INCH
from studio.files.srgb import is_opaque

PRINT_DPI = 300.0  # of a page that holds no scan
_SCAN_SHARE = 0.25  # of the page, that the pictures of one resolution must cover to count as its scan
_RAISED_PIXELS = 35e6  # A2 at PRINT_DPI; a phone's photo may be stored as a page of over a metre
_PROBE_SIDE = 64  # pixels, at which a picture is searched for a mask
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
    """That of its finest scan, which may be stored in strips; no less than print's if there is more on it."""
    shares: defaultdict[float, float] = defaultdict(float)  # of the page, that each resolution covers
    page_area = math.prod(page.get_size())
    items = list(dropwhile(lambda it: not isinstance(it, pdfium.PdfImage), page.get_objects()))
    for item in items:
        if isinstance(item, pdfium.PdfImage) and (area := math.prod(sides := _sides(item))):
            finest = max(pixels / side for pixels, side in zip(item.get_px_size(), sides, strict=True))
            shares[round(finest * POINTS_PER_INCH, 2)] += area / page_area
    scan = max((dpi for dpi, share in shares.items() if share >= _SCAN_SHARE), default=PRINT_DPI)
    raised = min(PRINT_DPI, round(POINTS_PER_INCH * math.sqrt(_RAISED_PIXELS / page_area)))
    return float(raised) if scan < raised and any(map(_may_be_finer, items)) else scan


def _sides(picture: pdfium.PdfImage) -> tuple[float, float]:
    """In points on the page."""
    matrix, holder = picture.get_matrix(), picture
    while holder := holder.container:
        matrix = matrix.multiply(holder.get_matrix())
    return math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)


def _may_be_finer(item: pdfium.PdfObject) -> bool:
    """True of a path, of text that shows, and of a picture with a mask.

    A scanner's compact PDF holds the lines as a fine mask on a coarse picture. PDFium doesn't tell its size.
    """
    if isinstance(item, pdfium.PdfImage):
        # It is drawn at the size of its place, which may be vast or in a form's own units.
        place = item.get_matrix()
        item.set_matrix(pdfium.PdfMatrix().scale(_PROBE_SIDE, _PROBE_SIDE))
        drawn = item.get_bitmap(render=True, scale_to_original=False).to_pil().convert("RGBA")
        item.set_matrix(place)
        return not is_opaque(drawn)
    if item.type == pdfium.raw.FPDF_PAGEOBJ_TEXT:
        return pdfium.raw.FPDFTextObj_GetTextRenderMode(item) != pdfium.raw.FPDF_TEXTRENDERMODE_INVISIBLE
    return item.type == pdfium.raw.FPDF_PAGEOBJ_PATH
