"""Encodes the entries of an OpenRaster file, again only where the drawing has changed.

Tiles, strokes and arrays are immutable and shared between snapshots, so an encoded piece stays good for as
long as it is made of the very same objects.
"""

import io
import math
import weakref
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.lib import format as npy
from PIL import Image
from zlib_ng import gzip_ng as gzip

from studio.document import TILE, Document, Layer, Pixels, Rect, flatten
from studio.document.layers import walk
from studio.document.tiles import tile_keys
from studio.files.importing import tile_rows
from studio.files.ora.schema import pack_strokes
from studio.files.png import Strip, compress_strip, encode_png, join_strips
from studio.imaging.thumbnails import thumbnail_of

T = TypeVar("T")
_THUMBNAIL_SIDE = 256
_STROKES_PER_PIECE = 128
_BYTES_PER_PIECE = 1 << 20

_cache: dict[Hashable, tuple[object, list[weakref.ref[Any]], Any]] = {}


def _cached(slot: Hashable, layout: object, sources: Sequence[object], encode: Callable[[], T]) -> T:
    """`encode()`, unless the slot holds the piece. A piece is dropped when any of its sources dies."""
    signature = layout, [id(source) for source in sources]
    held = _cache.get(slot)
    if held and held[0] == signature:
        return held[2]
    piece = encode()
    if sources:
        forget = partial(_cache.pop, slot)  # the dead reference that it is called with is pop's default
        _cache[slot] = signature, [weakref.ref(source, forget) for source in sources], piece
    return piece


def _bands(
    slot: Hashable, layers: Sequence[Layer], rect: Rect, encode: Callable[[Rect], T], pool: Executor
) -> Iterator[T]:
    """`encode(band)` for each row of tiles in `rect`. It must depend on nothing but the look of `layers`."""
    masks = [it.enabled_mask for it in walk(layers)]
    looks = [(len(it.children), it.visible, it.opacity, it.blend, it.clipped) for it in walk(layers)]
    grids = [it.tiles.grid for it in walk(layers)] + [mask.tiles.grid for mask in masks if mask]
    layout = looks, [mask and mask.background for mask in masks]

    def encoded(band: Rect) -> T:
        keys = [(n, key) for key in tile_keys(band) for n, grid in enumerate(grids) if key in grid]
        tiles = [grids[n][key] for n, key in keys]
        return _cached((slot, band.y // TILE), (band, layout, keys), tiles, partial(encode, band))

    return pool.map(encoded, tile_rows(rect))


def layer_png(
    slot: Hashable, layers: Sequence[Layer], rect: Rect, read: Callable[[Rect], Pixels], pool: Executor
) -> bytes:
    """The PNG of `read(rect)`, whose pixels are made of `layers`."""
    strips = _bands(slot, layers, rect, lambda band: compress_strip(read(band)), pool)
    return join_strips(strips, (rect.width, rect.height), "RGBA")


def merged_pngs(document: Document, pool: Executor) -> tuple[bytes, bytes]:
    """The flattened drawing and its thumbnail."""
    size = document.width, document.height
    shrink = min(TILE, 2 ** max(0, int(math.log2(max(size) / _THUMBNAIL_SIDE))))

    def encode(band: Rect) -> tuple[Strip, np.ndarray]:
        pixels = flatten(document, band)
        return compress_strip(pixels), np.asarray(Image.fromarray(pixels).reduce(shrink))

    strips, small = zip(
        *_bands(("merged", shrink), document.layers, document.rect, encode, pool), strict=True
    )
    thumbnail = thumbnail_of(np.concatenate(small), _THUMBNAIL_SIDE)
    return join_strips(strips, size, "RGBA", (document.dpi, document.dpi)), encode_png(thumbnail)


def strokes_gz(layer: Layer, pool: Executor) -> bytes:
    """Gzip members laid end to end are one gzip file."""

    def piece(first: int) -> bytes:
        strokes = layer.strokes[first : first + _STROKES_PER_PIECE]
        slot = layer.id, "strokes", first
        return _cached(slot, None, strokes, lambda: gzip.compress(pack_strokes(strokes), 1, mtime=0))

    return b"".join(pool.map(piece, range(0, len(layer.strokes), _STROKES_PER_PIECE)))


def array_gz(array: np.ndarray) -> bytes:
    """A gzipped .npy file. In one piece, a dropped photo would be copied whole while the window waits."""

    def encode() -> bytes:
        plain = np.asarray(array, order="C")
        npy.write_array_header_1_0(header := io.BytesIO(), npy.header_data_from_array_1_0(plain))
        content = plain.reshape(-1).view(np.uint8).data
        pieces = (content[at : at + _BYTES_PER_PIECE] for at in range(0, len(content), _BYTES_PER_PIECE))
        return b"".join([gzip.compress(it, 1, mtime=0) for it in (header.getvalue(), *pieces)])

    return _cached(("array", id(array)), None, [array], encode)
