"""Encodes the entries of an OpenRaster file, again only where the drawing has changed.

Tiles, strokes and attachments are immutable and shared between snapshots, so an encoded piece stays
good for as long as it is made of the very same objects.
"""

import gzip
import io
import math
import weakref
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any, TypeVar

import numpy as np
from PIL import Image

from studio.document import TILE, Document, Layer, Pixels, Rect, Tiles, flatten
from studio.document.tiles import tile_keys
from studio.files.ora.schema import pack_strokes
from studio.files.png import Strip, compress_strip, encode_png, join_strips

T = TypeVar("T")
_THUMBNAIL = 256
_STROKES_PER_PIECE = 128

_pieces: dict[Hashable, tuple[object, list[weakref.ref[Any]], Any]] = {}


def _remembered(slot: Hashable, layout: object, sources: Sequence[object], encode: Callable[[], T]) -> T:
    """`encode()`, unless the slot holds the piece. A piece is dropped when any of its sources dies."""
    signature = layout, [id(source) for source in sources]
    held = _pieces.get(slot)
    if held and held[0] == signature:
        return held[2]
    piece = encode()
    if sources:
        forget = partial(_pieces.pop, slot)  # the dead reference that it is called with is pop's default
        _pieces[slot] = signature, [weakref.ref(source, forget) for source in sources], piece
    return piece


def layer_png(layer: Layer, rect: Rect, pool: Executor) -> bytes:
    def strip(band: Rect) -> Strip:
        keys, tiles = _tiles_in(layer.tiles, band)
        slot = layer.id, band.y // TILE
        return _remembered(slot, (band, keys), tiles, lambda: compress_strip(layer.tiles.read(band)))

    return join_strips(pool.map(strip, _bands(rect)), (rect.width, rect.height), "RGBA")


def merged_pngs(document: Document, pool: Executor) -> tuple[bytes, bytes]:
    """The flattened drawing and its thumbnail."""
    size = document.width, document.height
    shrink = min(TILE, 2 ** max(0, int(math.log2(max(size) / _THUMBNAIL))))
    layers = list(document.walk())
    looks = [(len(it.children or ()), it.visible, it.opacity, it.blend, it.clipped) for it in layers]

    def encode(band: Rect) -> tuple[Strip, np.ndarray]:
        pixels = flatten(document, band)
        return compress_strip(pixels), np.asarray(Image.fromarray(pixels).reduce(shrink))

    def strip(band: Rect) -> tuple[Strip, np.ndarray]:
        keys, tiles = zip(*(_tiles_in(layer.tiles, band) for layer in layers), strict=True)
        sources = [tile for row in tiles for tile in row]
        return _remembered(("merged", band.y), (band, shrink, looks, keys), sources, partial(encode, band))

    strips, small = zip(*pool.map(strip, _bands(document.rect)), strict=True)
    thumbnail = Image.fromarray(np.concatenate(small))
    thumbnail.thumbnail((_THUMBNAIL, _THUMBNAIL))
    return join_strips(strips, size, "RGBA", (document.dpi, document.dpi)), encode_png(thumbnail)


def strokes_gz(layer: Layer, pool: Executor) -> bytes:
    """Gzip members laid end to end are one gzip file."""

    def piece(first: int) -> bytes:
        strokes = layer.strokes[first : first + _STROKES_PER_PIECE]
        slot = layer.id, "strokes", first
        return _remembered(slot, None, strokes, lambda: gzip.compress(pack_strokes(strokes), 1, mtime=0))

    return b"".join(pool.map(piece, range(0, len(layer.strokes), _STROKES_PER_PIECE)))


def array_gz(array: np.ndarray) -> bytes:
    def encode() -> bytes:
        content = io.BytesIO()
        with gzip.GzipFile(mode="wb", compresslevel=1, fileobj=content, mtime=0) as packed:
            np.save(packed, array, allow_pickle=False)
        return content.getvalue()

    return _remembered(("array", id(array)), None, [array], encode)


def _bands(rect: Rect) -> list[Rect]:
    """`rect` cut along the rows of tiles."""
    tops = range(rect.y // TILE * TILE, rect.bottom, TILE)
    return [Rect(rect.x, top, rect.width, TILE) & rect for top in tops]


def _tiles_in(tiles: Tiles, band: Rect) -> tuple[list[tuple[int, int]], list[Pixels]]:
    keys = [key for key in tile_keys(band) if key in tiles.grid]
    return keys, [tiles.grid[key] for key in keys]
