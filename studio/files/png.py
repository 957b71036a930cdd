"""A PNG writer whose horizontal strips are compressed independently.

Pillow tries five filters on every row, on one core. Independent strips use several cores, and let a
drawing keep the compressed strips that no stroke has touched since the last save.
"""

import struct
import zlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from PIL import Image

from studio.files.bands import THREADS, bands
from studio.files.srgb import to_srgb8

_COLOUR_TYPES = {"L": 0, "LA": 4, "RGB": 2, "RGBA": 6}
_FILTER_UP = 2
_ADLER_MODULUS = 65521
_ZLIB_HEADER, _LAST_BLOCK = b"\x78\x01", b"\x03\x00"


class Strip(NamedTuple):
    chunk: bytes
    checksum: int
    """Adler-32 of the filtered rows, which are `length` bytes."""
    length: int


def encode_png(image: Image.Image, dpi: tuple[float, float] | None = None) -> bytes:
    """The PNG file of an image, in 8-bit grey or colour."""
    if image.mode not in _COLOUR_TYPES:
        image = to_srgb8(image)
    image.load()
    with ThreadPoolExecutor(THREADS) as pool:
        strips = pool.map(lambda box: compress_strip(np.asarray(image.crop(box))), bands(image))
        return join_strips(strips, image.size, image.mode, dpi)


def compress_strip(pixels: np.ndarray) -> Strip:
    """Compress whole rows of uint8 pixels without reference to the rows above them."""
    rows = pixels.reshape(len(pixels), -1)
    filtered = np.empty((len(rows), 1 + rows.shape[1]), np.uint8)
    filtered[0, 0], filtered[0, 1:] = 0, rows[0]
    filtered[1:, 0] = _FILTER_UP
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    packer = zlib.compressobj(1, wbits=-15, strategy=zlib.Z_RLE)
    packed = packer.compress(filtered.data) + packer.flush(zlib.Z_FULL_FLUSH)
    return Strip(_chunk(b"IDAT", packed), zlib.adler32(filtered.data), filtered.size)


def join_strips(
    strips: Iterable[Strip], size: tuple[int, int], mode: str, dpi: tuple[float, float] | None = None
) -> bytes:
    """The PNG file made of `strips`, given from the top down."""
    header = struct.pack(">IIBBBBB", *size, 8, _COLOUR_TYPES[mode], 0, 0, 0)
    parts = [b"\x89PNG\r\n\x1a\n", _chunk(b"IHDR", header)]
    if dpi:
        parts.append(_chunk(b"pHYs", struct.pack(">IIB", *(round(dots / 0.0254) for dots in dpi), 1)))
    parts.append(_chunk(b"IDAT", _ZLIB_HEADER))
    low, high = 1, 0
    for strip in strips:
        parts.append(strip.chunk)
        # zlib's adler32_combine
        high = (high + (strip.checksum >> 16) + strip.length * (low - 1)) % _ADLER_MODULUS
        low = (low + (strip.checksum & 0xFFFF) - 1) % _ADLER_MODULUS
    parts += [_chunk(b"IDAT", _LAST_BLOCK + struct.pack(">HH", high, low)), _chunk(b"IEND", b"")]
    return b"".join(parts)


def _chunk(kind: bytes, content: bytes) -> bytes:
    checksum = zlib.crc32(content, zlib.crc32(kind))
    return b"".join([struct.pack(">I", len(content)), kind, content, struct.pack(">I", checksum)])
