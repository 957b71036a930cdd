"""Krita's tiled pixel data, in any of its colour spaces, as 8-bit sRGB tiles."""

import io
from collections.abc import Callable, Iterator
from itertools import islice
from typing import IO, NamedTuple

import imagecodecs
import numpy as np

from studio.document import Pixels, Rect, Tiles
from studio.document.tiles import Key, tile_keys, tile_rect
from studio.files.srgb import is_srgb, srgb_profile

SIDE = 64  # pixels, of Krita's tiles
_HEADER_LINES = 5
_LONGEST_LINE = 64
_TILES_AT_ONCE = 256  # through one colour transform


class Space(NamedTuple):
    model: str  # Little CMS's name for the channels; alpha follows them
    dtype: str

    @property
    def is_deep(self) -> bool:
        return self.dtype != "u1"


SPACES = {
    "RGBA": Space("bgr", "u1"),
    "RGBA16": Space("bgr", "<u2"),
    "RGBAF16": Space("rgb", "<f2"),
    "RGBAF32": Space("rgb", "<f4"),
    "GRAYA": Space("gray", "u1"),
    "GRAYAU16": Space("gray", "<u2"),
    "GRAYAF16": Space("gray", "<f2"),
    "GRAYAF32": Space("gray", "<f4"),
    "CMYK": Space("cmyk", "u1"),
    "CMYKAU16": Space("cmyk", "<u2"),
    "LABA": Space("lab", "<u2"),
}

Convert = Callable[[np.ndarray], Pixels]  # H x W x the bytes of a pixel, to H x W x 4


def to_rgba(stored: np.ndarray, space: Space, profile: bytes | None) -> Pixels:
    """Deep colour goes through its profile at full depth, since in linear light 8 bits would band."""
    if space == SPACES["RGBA"] and is_srgb(profile):
        rgba = stored.copy()
        rgba[..., 0], rgba[..., 2] = stored[..., 2], stored[..., 0]
        return rgba
    values = stored.view(space.dtype)
    if values.dtype.kind == "f":
        values = np.rint(np.nan_to_num(values.astype(np.float32)).clip(0, 1) * 65535).astype(np.uint16)
    colour = imagecodecs.cms_transform(
        np.ascontiguousarray(values[..., :-1].squeeze(-1) if space.model == "gray" else values[..., :-1]),
        profile or srgb_profile(),
        srgb_profile(),
        colorspace=space.model,
        outcolorspace="rgb",
        outdtype=np.uint8,
        intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
        flags=imagecodecs.CMS.FLAGS.BLACKPOINTCOMPENSATION | imagecodecs.CMS.FLAGS.NOOPTIMIZE * space.is_deep,
    )
    alpha = np.rint(values[..., -1] * np.float32(255 / np.iinfo(values.dtype).max))
    return np.dstack([colour, alpha.astype(np.uint8)])


def read_header(file: IO[bytes]) -> tuple[int, int]:
    """The bytes of a pixel, and the number of tiles."""
    fields = dict(file.readline(_LONGEST_LINE).decode().split() for _ in range(_HEADER_LINES))
    if (fields["VERSION"], int(fields["TILEWIDTH"]), int(fields["TILEHEIGHT"])) != ("2", SIDE, SIDE):
        raise ValueError("tiles of an unknown version")
    return int(fields["PIXELSIZE"]), int(fields["DATA"])


def one_pixel(stored: bytes, convert: Convert) -> tuple[int, int, int, int]:
    return tuple(convert(np.frombuffer(stored, np.uint8).reshape(1, 1, -1))[0, 0].tolist())


def read_tiles(content: bytes, convert: Convert, x: int, y: int, under: Tiles) -> Tiles:
    """The stored tiles, moved by x and y, in place of those parts of `under`."""
    grid: dict[Key, Pixels] = {}
    stored = _stored_tiles(io.BytesIO(content))
    while batch := list(islice(stored, _TILES_AT_ONCE)):
        converted = convert(np.concatenate([pixels for _, pixels in batch])).reshape(-1, SIDE, SIDE, 4)
        for (place, _), pixels in zip(batch, converted, strict=True):
            rect = place.moved(x, y)
            for key in tile_keys(rect):
                whole = tile_rect(key)
                if key not in grid:
                    grid[key] = under.read(whole)
                grid[key][(rect & whole).within(whole)] = pixels[(rect & whole).within(rect)]
    return under.with_tiles(grid)


def _stored_tiles(file: IO[bytes]) -> Iterator[tuple[Rect, np.ndarray]]:
    depth, count = read_header(file)
    for _ in range(count):
        x, y, _method, length = file.readline(_LONGEST_LINE).split(b",")
        is_packed, data = file.read(1) != b"\0", file.read(int(length) - 1)
        if is_packed:  # plane by plane: all first bytes, then all second ones
            planes = np.frombuffer(imagecodecs.lzf_decode(data, out=SIDE * SIDE * depth), np.uint8)
            pixels = np.stack(list(planes.reshape(depth, SIDE, SIDE)), -1)
        else:
            pixels = np.frombuffer(data, np.uint8).reshape(SIDE, SIDE, depth)
        yield Rect(int(x), int(y), SIDE, SIDE), pixels
