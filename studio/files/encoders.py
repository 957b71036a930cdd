"""The flat formats that Pillow writes, each with its settings and its sRGB tag."""

import io
import struct
from typing import Any

from PIL import Image

from studio.files.srgb import srgb_profile

Dpi = tuple[float, float] | None

LOSSLESS = 100  # WebP's quality
_FULL_CHROMA = 80  # the JPEG quality from which colour keeps its resolution, which coloured lines need
_BMP_HEADER_END = 54
_BMP_SIZES_AT = (2, 10, 14)  # of the file, of all before the pixels, and of the header
_BMP_V4_SRGB = bytes(16) + b"BGRs" + bytes(48)  # what version 4 adds to the header


def jpeg(image: Image.Image, dpi: Dpi, quality: int) -> bytes:
    chroma = "4:4:4" if quality >= _FULL_CHROMA else "4:2:0"
    return _encoded(image, "JPEG", dpi, quality=quality, subsampling=chroma)


def webp(image: Image.Image, dpi: Dpi, quality: int) -> bytes:
    if quality < LOSSLESS:
        return _encoded(image, "WEBP", dpi, quality=quality)
    return _encoded(image, "WEBP", dpi, lossless=True, method=0, quality=20)  # here it is the effort


def avif(image: Image.Image, dpi: Dpi, quality: int) -> bytes:
    return _encoded(image, "AVIF", dpi, quality=quality, speed=8, subsampling="4:4:4")


def tiff(image: Image.Image, dpi: Dpi) -> bytes:
    return _encoded(image, "TIFF", dpi, compression="group4" if image.mode == "1" else "tiff_lzw")


def bmp(image: Image.Image, dpi: Dpi) -> bytes:
    """Pillow writes the header that has no place for a colour space."""
    content = bytearray(_encoded(image, "BMP", dpi))
    content[_BMP_HEADER_END:_BMP_HEADER_END] = _BMP_V4_SRGB
    for at in _BMP_SIZES_AT:
        struct.pack_into("<I", content, at, struct.unpack_from("<I", content, at)[0] + len(_BMP_V4_SRGB))
    return bytes(content)


def _encoded(image: Image.Image, name: str, dpi: Dpi, **options: Any) -> bytes:
    options["icc_profile"] = srgb_profile() if image.mode in ("RGB", "RGBA") else None
    # Given a real file, Pillow writes to its descriptor and overlooks a short write on a full disk.
    image.save(content := io.BytesIO(), name, **options, **({"dpi": dpi} if dpi else {}))
    return content.getvalue()
