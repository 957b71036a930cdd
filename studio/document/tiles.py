"""A layer's pixels: a sparse grid of read-only tiles that snapshots share."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, lru_cache, reduce
from operator import or_

import numpy as np
from numpy.typing import NDArray

from studio.document.geometry import Rect

TILE = 128  # pixels a side
MIN_VISIBLE = 1 << 24  # the lowest pixel that is not clear, as a little-endian uint32: alpha is its top byte
SOLID_ALPHA = 60  # mean alpha above which tiles hold a picture or flat colour, and not lines

Pixels = NDArray[np.uint8]
Key = tuple[int, int]


def tile_rect(key: Key) -> Rect:
    return Rect(key[0] * TILE, key[1] * TILE, TILE, TILE)


def tile_keys(rect: Rect) -> Iterator[Key]:
    """Column and row of every tile that `rect` touches."""
    if rect:
        for row in range(rect.y // TILE, (rect.bottom - 1) // TILE + 1):
            for column in range(rect.x // TILE, (rect.right - 1) // TILE + 1):
                yield column, row


@lru_cache(maxsize=64)
def _solid(packed: int) -> Pixels:
    tile = np.full((TILE, TILE, 1), packed, np.uint32).view(np.uint8)
    tile.flags.writeable = False
    return tile


def _stored(tile: Pixels) -> Pixels | None:
    """The tile as it is stored: nothing if it is clear, one shared array if it is one colour.

    Clear pixels lose their colour, so that no file holds the picture that was cut or erased away.
    """
    packed = tile.view("<u4")
    lowest, highest = packed.min(), packed.max()
    if highest < MIN_VISIBLE:
        return None
    if highest == lowest:
        return _solid(int(highest))
    if lowest < MIN_VISIBLE and (packed - 1).min() < MIN_VISIBLE - 1:  # 0 wraps around to the highest number
        tile = (packed * (packed >= MIN_VISIBLE)).view(np.uint8)
    tile.flags.writeable = False
    return tile


class Tiles:
    """Immutable RGBA pixels with straight alpha on an endless plane, clear where no tile is."""

    def __init__(self, grid: Mapping[Key, Pixels] | None = None) -> None:
        self.grid: Mapping[Key, Pixels] = {} if grid is None else grid

    @classmethod
    def from_array(cls, pixels: Pixels, x: int = 0, y: int = 0) -> Tiles:
        """From H x W x 4 (or opaque H x W x 3) pixels whose corner is at x, y."""
        return cls().written(pixels, x, y)

    @classmethod
    def filled(cls, rect: Rect, color: tuple[int, int, int, int]) -> Tiles:
        solid = _solid(int.from_bytes(bytes(color), "little"))
        return cls(dict.fromkeys(tile_keys(rect), solid)).cropped(rect)

    def read(self, rect: Rect) -> Pixels:
        """A new H x W x 4 array."""
        out = np.zeros((rect.height, rect.width, 4), np.uint8)
        for key in tile_keys(rect):
            if (tile := self.grid.get(key)) is not None:
                whole = tile_rect(key)
                part = whole & rect
                out[part.within(rect)] = tile[part.within(whole)]
        return out

    def peek(self, rect: Rect) -> Pixels | None:
        """Like `read`, but None where there is no tile, and not to be written to."""
        if rect.width == rect.height == TILE and not (rect.x % TILE or rect.y % TILE):
            return self.grid.get((rect.x // TILE, rect.y // TILE))
        keys = list(tile_keys(rect))
        if not any(key in self.grid for key in keys):
            return None
        if len(keys) == 1:
            return self.grid[keys[0]][rect.within(tile_rect(keys[0]))]
        return self.read(rect)

    def alpha_at(self, points: NDArray[np.float64]) -> Pixels:
        """The alpha of the pixel under each of N x 2 points."""
        cells, inside = np.divmod(np.floor(points).astype(int), TILE)
        alpha = np.zeros(len(points), np.uint8)
        for key in set(map(tuple, cells.tolist())) & self.grid.keys():
            here = (cells == key).all(axis=1)
            alpha[here] = self.grid[key][inside[here, 1], inside[here, 0], 3]
        return alpha

    def edited(self, rect: Rect, edit: Callable[[Pixels, Rect], object]) -> Tiles:
        """Tile by tile, `edit(pixels, part)` changes in place a copy of each part of `rect`."""
        changed = {}
        for key in tile_keys(rect):
            whole = tile_rect(key)
            part = whole & rect
            changed[key] = tile = self.read(whole)
            edit(tile[part.within(whole)], part)
        return self.with_tiles(changed)

    def with_tiles(self, changed: Mapping[Key, Pixels]) -> Tiles:
        """Takes ownership of the arrays. A tile that came out the same stays shared."""
        grid = dict(self.grid)
        for key, pixels in changed.items():
            tile = _stored(pixels)
            if tile is None:
                grid.pop(key, None)
            elif key not in grid or not np.array_equal(tile, grid[key]):
                grid[key] = tile
        return Tiles(grid)

    def written(self, pixels: Pixels, x: int = 0, y: int = 0) -> Tiles:
        """With `pixels` in place of, not blended over, what was there."""
        height, width, channels = pixels.shape
        rect = Rect(x, y, width, height)

        def tile_at(whole: Rect) -> Pixels:
            part = whole & rect
            if part == whole and channels == 4:
                return pixels[part.within(rect)].copy()
            target = (tile := self.read(whole))[part.within(whole)]
            target[..., :channels], target[..., channels:] = pixels[part.within(rect)], 255
            return tile

        return self.with_tiles({key: tile_at(tile_rect(key)) for key in tile_keys(rect)})

    def cropped(self, rect: Rect) -> Tiles:
        whole, cut = {}, {}
        for key, tile in self.grid.items():
            part = tile_rect(key) & rect
            if part == tile_rect(key):
                whole[key] = tile
            elif part:
                cut[key] = np.zeros_like(tile)
                inside = part.within(tile_rect(key))
                cut[key][inside] = tile[inside]
        return Tiles(whole).with_tiles(cut)

    def moved(self, dx: int, dy: int) -> Tiles:
        keys = {new for key in self.grid for new in tile_keys(tile_rect(key).moved(dx, dy))}
        return Tiles().with_tiles({key: self.read(tile_rect(key).moved(-dx, -dy)) for key in keys})

    def differing(self, other: Tiles) -> set[Key]:
        """Tiles that the two do not share. Compares no pixels."""
        if self is other:
            return set()
        mine, theirs = self.grid, other.grid
        return {key for key in mine.keys() | theirs.keys() if mine.get(key) is not theirs.get(key)}

    def unshared_bytes(self, other: Tiles) -> int:
        """The memory that only this one of the two holds."""
        own = self.differing(other) & self.grid.keys()
        return 0 if self is other else len(own) * TILE * TILE * 4 + sys.getsizeof(self.grid)

    @cached_property
    def bounds(self) -> Rect:
        """The smallest rectangle around everything that is not clear."""
        if not self.grid:
            return Rect()
        columns, rows = zip(*self.grid, strict=True)
        outer_columns, outer_rows = (min(columns), max(columns)), (min(rows), max(rows))
        rim = (
            Rect.of_mask(tile[..., 3], column * TILE, row * TILE)
            for (column, row), tile in self.grid.items()
            if column in outer_columns or row in outer_rows
        )
        return reduce(or_, rim)

    @cached_property
    def is_solid(self) -> bool:
        """Whether it is a picture or flat colour, and not lines on a clear ground."""
        return bool(
            self.grid and np.mean([tile[::8, ::8, 3].mean() for tile in self.grid.values()]) > SOLID_ALPHA
        )

    @cached_property
    def white_rect(self) -> Rect | None:
        """The bounds, if everything in them is opaque white."""
        distinct = {id(tile): key for key, tile in self.grid.items()}.values()
        if len(self.grid) != sum(1 for _ in tile_keys(self.bounds)):
            return None
        white = all(self.read(tile_rect(key) & self.bounds).min() == 255 for key in distinct)
        return self.bounds if white else None

    def __bool__(self) -> bool:
        return bool(self.grid)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tiles) and all(
            np.array_equal(self.read(tile_rect(key)), other.read(tile_rect(key)))
            for key in self.differing(other)
        )

    def __repr__(self) -> str:
        return f"Tiles({len(self.grid)} in {self.bounds})"
