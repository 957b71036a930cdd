"""PNG files whose horizontal strips are compressed independently.

Pillow tries several filters on every row, on one core. Independent strips use several cores, let a drawing
keep the compressed strips that no stroke has touched since the last save, and are read back one at a time.
"""

import struct
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from enum import IntEnum
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from PIL import Image
from zlib_ng import zlib_ng as zlib

from studio.files.bands import THREADS, bands
from studio.files.srgb import to_srgb8

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_COLOUR_TYPES = {"L": 0, "LA": 4, "RGB": 2, "RGBA": 6}
_PERCEPTUAL = b"\0"  # the rendering intent of the sRGB chunk
_METRES_PER_INCH = 0.0254
_ADLER_MODULUS = 65521
_ZLIB_HEADER, _LAST_BLOCK = b"\x78\x01", b"\x03\x00"

_CACHED_BYTES = 60_000  # filtered at once, so that the work stays in the processor's cache
_SAMPLE_ROWS, _SAMPLE_SPACING, _MOST_SAMPLES = 6, 128, 12  # the rows on which packings are tried
_NOISY = 0.15  # packed size over plain size, above which thorough packing is slow
_SLACK = 1.05  # how much larger than the best a quicker packing may be
_MEDIUM_LEVEL, _THOROUGH_LEVEL = 3, 6


class Filter(IntEnum):
    """In order of preference: Paeth is the slowest by far."""

    UP = 2
    NONE = 0
    SUB = 1
    PAETH = 4


class Packing(NamedTuple):
    filter: Filter = Filter.UP
    level: int = 1
    strategy: int = zlib.Z_RLE


class Strip(NamedTuple):
    chunk: bytes
    checksum: int
    """Adler-32 of the filtered rows, which are `length` bytes."""
    length: int


QUICK = Packing()


def encode_png(image: Image.Image, dpi: tuple[float, float] | None = None) -> bytes:
    """The PNG file of an image, in 8-bit grey or colour, or in 1 bit. It is about the size of Pillow's."""
    if image.mode == "1":
        bits = np.packbits(np.asarray(image), 1)
        tried = (compress_strip(bits, _thorough(kind)) for kind in (Filter.UP, Filter.NONE))
        return _joined([min(tried, key=lambda it: len(it.chunk))], image.size, 1, _COLOUR_TYPES["L"], dpi)
    if image.mode not in _COLOUR_TYPES:
        image = to_srgb8(image)
    packing = _packing_for(image)
    with ThreadPoolExecutor(THREADS) as pool:
        strips = pool.map(lambda box: compress_strip(np.asarray(image.crop(box)), packing), bands(image))
        return join_strips(strips, image.size, image.mode, dpi)


def compress_strip(pixels: np.ndarray, packing: Packing = QUICK) -> Strip:
    """Compress whole rows of uint8 pixels without reference to the rows above them."""
    filtered = _filtered(pixels, packing.filter)
    return Strip(_chunk(b"IDAT", _deflated(filtered, packing)), zlib.adler32(filtered.data), filtered.size)


def join_strips(
    strips: Iterable[Strip], size: tuple[int, int], mode: str, dpi: tuple[float, float] | None = None
) -> bytes:
    """The 8-bit PNG file made of `strips`, given from the top down."""
    return _joined(strips, size, 8, _COLOUR_TYPES[mode], dpi)


def pixel_data(content: bytes) -> bytes:
    """The zlib stream of a PNG file."""
    return b"".join(body for kind, body in _chunks(content) if kind == b"IDAT")


def split_strips(content: bytes) -> list[memoryview]:
    """The packed strips of an RGBA file that `join_strips` made; none, of any other file."""
    chunks = list(_chunks(content)) if content.startswith(_SIGNATURE) else []
    data = [body for kind, body in chunks if kind == b"IDAT"]
    is_ours = len(data) > 2 and data[0] == _ZLIB_HEADER and data[-1][:2] == _LAST_BLOCK
    return data[1:-1] if is_ours and chunks[0][1][8:10] == bytes([8, _COLOUR_TYPES["RGBA"]]) else []


def expanded(strips: Sequence[memoryview], width: int, heights: Sequence[int]) -> Iterator[np.ndarray]:
    """H x W x 4 pixels of each strip with the `QUICK` packing. Each takes over the memory of the last."""
    from imagecodecs import deflate_decode

    memory = np.empty((max(heights), 1 + 4 * width), np.uint8)
    for packed, height in zip(strips, heights, strict=True):
        filtered = memory[:height]
        length = len(deflate_decode(bytes(packed) + _LAST_BLOCK, raw=True, out=filtered.data.cast("B")))
        if length != filtered.size or filtered[0, 0] != Filter.NONE or (filtered[1:, 0] != Filter.UP).any():
            raise ValueError("not a strip of that size")
        for above, row in pairwise(filtered[:, 1:]):  # `cumsum` is not vectorised
            row += above
        yield filtered[:, 1:].reshape(height, width, 4)


def _thorough(kind: Filter) -> Packing:
    return Packing(kind, _THOROUGH_LEVEL, zlib.Z_DEFAULT_STRATEGY)


def _packing_for(image: Image.Image) -> Packing:
    """The filter that suits a sample of the rows, and the quickest deflate setting that loses little."""
    count = min(image.height // _SAMPLE_SPACING + 1, _MOST_SAMPLES)
    tops = (image.height * (2 * n + 1) // (2 * count) for n in range(count))
    samples = [np.asarray(image.crop((0, y, image.width, min(y + _SAMPLE_ROWS, image.height)))) for y in tops]
    # A strip's first row is not filtered, and would weigh far more in a sample than in the file.
    rows = {kind: np.concatenate([_filtered(it, kind)[1:] for it in samples]) for kind in Filter}

    @cache
    def size(packing: Packing) -> int:
        return len(_deflated(rows[packing.filter], packing))

    def first_near_best(packings: list[Packing]) -> Packing:
        return next(it for it in packings if size(it) <= _SLACK * min(map(size, packings)))

    medium = first_near_best([Packing(kind, _MEDIUM_LEVEL, zlib.Z_DEFAULT_STRATEGY) for kind in Filter])
    thorough = _thorough(medium.filter)
    if size(medium) < _NOISY * rows[medium.filter].size:
        return thorough
    return first_near_best([QUICK, Packing(Filter.PAETH), medium, thorough])


def _filtered(pixels: np.ndarray, kind: Filter) -> np.ndarray:
    """Each row after a byte that names its filter. The first row has none."""
    rows, step = pixels.reshape(len(pixels), -1), pixels[0, 0].size
    filtered = np.empty((len(rows), 1 + rows.shape[1]), np.uint8)
    filtered[0, 0], filtered[0, 1:], filtered[1:, 0] = Filter.NONE, rows[0], kind
    count = _CACHED_BYTES // rows.shape[1] + 1
    for top in range(1, len(rows), count):
        block = rows[top - 1 : top + count]
        guess = block[:-1] if kind == Filter.UP else np.uint8(0)
        if kind in (Filter.SUB, Filter.PAETH):
            shifted = np.zeros_like(block)
            shifted[:, step:] = block[:, :-step]
            guess = shifted[1:] if kind == Filter.SUB else _paeth(shifted[1:], block[:-1], shifted[:-1])
        np.subtract(block[1:], guess, out=filtered[top : top + count, 1:])
    return filtered


def _paeth(left: np.ndarray, above: np.ndarray, corner: np.ndarray) -> np.ndarray:
    across, down = np.subtract(above, corner, dtype=np.int16), np.subtract(left, corner, dtype=np.int16)
    to_left, to_above, to_corner = np.abs(across), np.abs(down), np.abs(across + down)
    # Products, since `where` is slow on a mask without pattern.
    other = corner + (above - corner) * (to_above <= to_corner)
    return other + (left - other) * (to_left <= np.minimum(to_above, to_corner))


def _deflated(filtered: np.ndarray, packing: Packing) -> bytes:
    packer = zlib.compressobj(packing.level, wbits=-15, strategy=packing.strategy)
    return packer.compress(filtered.ravel().data) + packer.flush(zlib.Z_FULL_FLUSH)


def _joined(
    strips: Iterable[Strip], size: tuple[int, int], depth: int, kind: int, dpi: tuple[float, float] | None
) -> bytes:
    header = struct.pack(">IIBBBBB", *size, depth, kind, 0, 0, 0)
    parts = [_SIGNATURE, _chunk(b"IHDR", header), _chunk(b"sRGB", _PERCEPTUAL)]
    if dpi:
        parts.append(_chunk(b"pHYs", struct.pack(">IIB", *(round(it / _METRES_PER_INCH) for it in dpi), 1)))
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


def _chunks(content: bytes) -> Iterator[tuple[bytes, memoryview]]:
    at = len(_SIGNATURE)
    while at + 8 <= len(content):
        length, kind = struct.unpack_from(">I4s", content, at)
        yield kind, memoryview(content)[at + 8 : at + 8 + length]
        at += length + 12
