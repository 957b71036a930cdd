"""The table of file formats. Readers and writers are imported on first use, since some are slow to load."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import IO, Any, NamedTuple

_HEADER_BYTES = 1024


class UnreadableError(OSError):
    """Damaged or unknown content. The message ends a sentence that names the file."""


def _lazy(name: str) -> Callable[..., Any]:
    return lambda *arguments: resolve_name(f"studio.files.{name}")(*arguments)


class Pages(NamedTuple):
    """Of a format that holds several pictures."""

    count_in: Callable[..., int]  # (file)
    read: Callable[..., Any]  # (file, index) to an sRGB image
    join: Callable[..., bytes]  # (the bytes of files of one page each)


def _pages(module: str) -> Pages:
    return Pages(*(_lazy(f"{module}:{name}") for name in ("count_pages", "read_page", "join_pages")))


_decode = _lazy("decoding:decode")


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]  # lower case, the usual one first
    signature: bytes = b""  # a regular expression for the start of a file; none if it is not read
    read_picture: Callable[..., Any] = _decode  # (file, at_least) to an sRGB image
    read_drawing: Callable[..., Any] | None = None  # (file, name, losses) to a Document with layers
    write_drawing: Callable[..., Any] | None = None  # (document, path)
    export_notes: Callable[..., Any] = lambda _: []  # (document) to sentences on how the file would differ
    pillow_class: str = ""  # what `decode` opens it with
    encode: Callable[..., Any] | None = None  # (image, dpi, and any quality) to the bytes of a flat picture
    encode_curves: Callable[..., Any] | None = None  # (document) to bytes, with its ink as curves
    quality: int | None = None  # the default, from 1 to 100, if it has a choice
    opaque: bool = False
    one_bit: bool = False  # whether it can hold one bit a pixel
    pages: Pages | None = None
    scanned: bool = True  # whether photo libraries and trainers take it from a folder


_RAW: tuple[str, ...] = (
    ".dng",
    ".3fr",
    ".arw",
    ".cr2",
    ".cr3",
    ".crw",
    ".erf",
    ".iiq",
    ".kdc",
    ".mos",
    ".mrw",
)
_RAW += (".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f")

# fmt: off
FORMATS = (
    Format("PNG", (".png",), b"\x89PNG", pillow_class="PIL.PngImagePlugin:PngImageFile",
           encode=_lazy("png:encode_png"), one_bit=True),
    Format("JPEG", (".jpg", ".jpeg", ".jpe", ".jfif"), b"\xff\xd8", opaque=True,
           pillow_class="PIL.JpegImagePlugin:JpegImageFile",
           encode=_lazy("encoders:jpeg"), quality=95),
    Format("WebP", (".webp",), b"RIFF....WEBP", pillow_class="PIL.WebPImagePlugin:WebPImageFile",
           encode=_lazy("encoders:webp"), quality=100),
    Format("TIFF", (".tif", ".tiff"), b"II[*+]\0|MM\0[*+]", pillow_class="PIL.TiffImagePlugin:TiffImageFile",
           encode=_lazy("encoders:tiff"), one_bit=True, pages=_pages("tiff")),
    Format("AVIF", (".avif",), b"....ftyp.{0,40}avi[fs]", pillow_class="PIL.AvifImagePlugin:AvifImageFile",
           encode=_lazy("encoders:avif"), quality=90),
    Format("BMP", (".bmp",), b"BM", opaque=True, pillow_class="PIL.BmpImagePlugin:BmpImageFile",
           encode=_lazy("encoders:bmp"), one_bit=True),
    Format("PDF", (".pdf",), b"%PDF-", _lazy("pdf.reader:read_picture"), opaque=True, one_bit=True,
           encode=_lazy("pdf.page:encode_pdf"), encode_curves=_lazy("pdf.writer:encode_drawing"),
           pages=_pages("pdf.reader"), scanned=False),
    Format("GIF", (".gif",), b"GIF8", pillow_class="PIL.GifImagePlugin:GifImageFile"),
    Format("HEIF", (".heic", ".heif", ".hif"), b"....ftyp(?!crx)", pillow_class="pillow_heif:HeifImageFile"),
    Format("Camera RAW", _RAW, b"II|MM|FUJIFILM|....ftypcrx|\0MRM|FOVb", _lazy("raw:read_picture")),
    Format("OpenRaster", (".ora",), b"PK\3\4(?!.{0,99}application/x-kr)", _lazy("ora.reader:read_picture"),
           _lazy("ora.reader:read_drawing"), _lazy("ora.writer:write_ora")),
    Format("Photoshop", (".psd", ".psb"), b"8BPS", _lazy("psd.reader:read_picture"),
           _lazy("psd.reader:read_drawing"), _lazy("psd.writer:write_psd"), _lazy("psd.writer:export_notes")),
    Format("Krita", (".kra", ".krz"), b"PK\3\4", _lazy("kra.reader:read_picture"),
           _lazy("kra.reader:read_drawing")),
    Format("SVG", (".svg",), b"[\xef\xbb\xbf\xff\xfe\0 \t\r\n]*<",  # after any byte order mark
           lambda file, _=None: _lazy("svg:read_picture")(file), _lazy("svg:read_drawing"),
           _lazy("svg.export:write_svg"), _lazy("svg.export:svg_losses"), scanned=False),
)
# fmt: on


def by_name(path: str | os.PathLike[str]) -> Format | None:
    return next((it for it in FORMATS if Path(path).suffix.lower() in it.suffixes), None)


def by_content(file: IO[bytes], path: str | os.PathLike[str] = "") -> Format:
    """The name decides only between formats that start alike, as TIFF and most camera RAW do."""
    file.seek(0)
    header = file.read(_HEADER_BYTES)
    file.seek(0)
    for found in (by_name(path), *FORMATS):
        if found and found.signature and re.match(found.signature, header, re.DOTALL):
            return found
    raise UnreadableError("it is damaged, or not a picture in a format that Inkdesk reads")
