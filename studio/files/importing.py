"""Turning other programs' layers into ours, and saying what that loses."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from xml.etree.ElementTree import Element

import numpy as np
from PIL import Image

from studio.document import TILE, Document, Layer, PaintLayer, Pixels, Rect, Tiles, flatten
from studio.document.tiles import Key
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
    return tiles_of_bands(
        Rect(x, y, *image.size),
        lambda _, band: np.asarray(image.crop((0, band.y - y, image.width, band.bottom - y)).convert("RGBA")),
    )


def tiles_of_bands(rect: Rect, read: Callable[[int, Rect], Pixels]) -> Tiles:
    """Pixels over `rect`, given by `read(number, band)` for each row of tiles in it."""
    grid: dict[Key, Pixels] = {}
    for number, top in enumerate(range(rect.y // TILE * TILE, rect.bottom, TILE)):
        band = Rect(rect.x, top, rect.width, TILE) & rect
        grid |= Tiles.from_array(read(number, band), band.x, band.y).grid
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
