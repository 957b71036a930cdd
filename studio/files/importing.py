"""Turning other programs' layers into ours, and saying what that loses."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from xml.etree.ElementTree import Element

import numpy as np
from PIL import Image

from studio.document import TILE, Document, Layer, PaintLayer, Pixels, Rect, Tiles, flatten
from studio.document.tiles import MIN_VISIBLE, Key
from studio.errors import InkdeskError
from studio.files.comparing import differing_share
from studio.files.srgb import MAX_DPI, dpi_of

SCREEN_DPI = 72.0  # what other programs assume of a file that states no resolution

DEEP_COLOUR = "Colour of more than 8 bits a channel is reduced to 8."
OTHER_COLOURS = "Colours are converted to sRGB."
_NAMES_SHOWN = 4
_NOTICEABLE_SHARE = 0.005  # of the pixels


class Losses:
    """Collects sentences on what a conversion cannot keep, each once, with the layers it concerns."""

    def __init__(self) -> None:
        self._layers: dict[str, list[str]] = {}
        self.flattened: Image.Image | None = None  # the file's own picture, if the layers look different

    def add(self, sentence: str, layer: str | None = None) -> None:
        self._layers.setdefault(sentence, []).extend([] if layer is None else [layer])

    def add_blend_mode(self, mode: str, layer: str) -> None:
        self.add(f"The blend mode {mode} is shown as normal.", layer)

    def add_clipping(self, layer: Layer, below: Sequence[Layer]) -> None:
        """For a layer from a program that clips it to all that lies below."""
        if layer.clipped and sum(not it.clipped for it in below) > 1:
            self.add("A layer clipped to several below is clipped to the nearest.", layer.name)

    def compare(self, document: Document, read_flattened: Callable[[], Image.Image | None]) -> None:
        """With the flattened picture that the file's own program stored, if that can be read."""
        theirs = None
        with suppress(Exception):  # the layers are good without it
            theirs = read_flattened()
        if theirs and (share := differing_share(document, theirs)) >= _NOTICEABLE_SHARE:
            self.flattened = theirs
            self.add(
                f"The look changes: {max(share, 0.01):.0%} of the drawing differs from the flattened picture "
                "in the file."
            )

    @contextmanager
    def if_damaged(self, sentence: str, layer: str | None = None) -> Iterator[None]:
        """Turns a failure in the block into a loss, so that one entry doesn't cost the whole drawing."""
        try:
            yield
        except (InkdeskError, MemoryError):  # past a limit
            raise
        except Exception:
            self.add(sentence, layer)

    def sentences(self) -> tuple[str, ...]:
        return tuple(sentence + _listed(names) for sentence, names in self._layers.items())


def _listed(names: list[str]) -> str:
    shown = ", ".join(f"“{name}”" for name in names[:_NAMES_SHOWN])
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return f" ({shown}{more})" if names else ""


def to_tiles(image: Image.Image, x: int = 0, y: int = 0) -> Tiles:
    """An RGB or RGBA image whose corner is at x, y."""
    parts = tile_rows(Rect(x, y, *image.size))
    boxes = ((0, part.y - y, image.width, part.bottom - y) for part in parts)
    return tiles_of_rows(parts, (np.asarray(image.crop(box).convert("RGBA")) for box in boxes))


def tile_rows(rect: Rect) -> list[Rect]:
    """The part of `rect` in each row of tiles."""
    tops = range(rect.y // TILE * TILE, rect.bottom, TILE)
    return [Rect(rect.x, top, rect.width, TILE) & rect for top in tops]


def tiles_of_rows(parts: Sequence[Rect], contents: Iterable[Pixels]) -> Tiles:
    """From the RGBA pixels of each of `tile_rows`."""
    grid: dict[Key, Pixels] = {}
    first, left = divmod(parts[0].x, TILE)
    row = np.zeros((TILE, math.ceil((left + parts[0].width) / TILE) * TILE, 4), np.uint8)
    for part, pixels in zip(parts, contents, strict=True):
        number, top = divmod(part.y, TILE)
        row[:top], row[top + part.height :] = 0, 0
        row[top : top + part.height, left : left + part.width] = pixels
        highest = row.view("<u4").max(0).reshape(-1, TILE).max(1)
        used = np.flatnonzero(highest >= MIN_VISIBLE).tolist()  # most of a layer of lines is clear
        cut = {(first + n, number): row[:, n * TILE : (n + 1) * TILE].copy() for n in used}
        grid |= Tiles().with_tiles(cut).grid
    return Tiles(grid)


def xml_number(element: Element, attribute: str, default: float) -> float:
    try:
        value = float(element.attrib[attribute].replace(",", "."))  # some writers follow their locale
    except (KeyError, ValueError):
        return default
    return value if math.isfinite(value) else default


def stated_dpi(dpi: float) -> float:
    return dpi if 0 < dpi < MAX_DPI else SCREEN_DPI


def from_picture(name: str, image: Image.Image) -> Document:
    """A drawing of one layer."""
    return Document(*image.size, (PaintLayer(name, to_tiles(image)),), (dpi_of(image) or [SCREEN_DPI])[0])


def to_picture(document: Document) -> Image.Image:
    """The drawing as it looks, in RGBA."""
    image = Image.fromarray(flatten(document))
    image.info["dpi"] = (document.dpi, document.dpi)
    return image
