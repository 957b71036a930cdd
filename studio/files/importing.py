"""Turning other programs' layers into ours, and saying what that loses."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import Image

from studio.document import TILE, Document, PaintLayer, Tiles, flatten
from studio.errors import InkdeskError
from studio.files.bands import bands
from studio.files.srgb import dpi_of

SCREEN_DPI = 72.0  # what other programs assume of a file that states no resolution

DEEP_COLOUR = "Colour of more than 8 bits a channel is reduced to 8."
OTHER_COLOURS = "Colours are converted to sRGB."
_NAMES_SHOWN = 4


class Losses:
    """Collects sentences on what a conversion cannot keep, each once, with the layers it concerns."""

    def __init__(self) -> None:
        self._layers: dict[str, list[str]] = {}

    def add(self, sentence: str, layer: str | None = None) -> None:
        self._layers.setdefault(sentence, []).extend([] if layer is None else [layer])

    def add_blend_mode(self, mode: str, layer: str) -> None:
        self.add(f"The blend mode {mode} is shown as normal.", layer)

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
    tiles = Tiles()
    for box in bands(image, TILE):
        tiles = tiles.written(np.asarray(image.crop(box).convert("RGBA")), x, y + box[1])
    return tiles


def from_picture(name: str, image: Image.Image) -> Document:
    """A drawing of one layer."""
    return Document(*image.size, (PaintLayer(name, to_tiles(image)),), (dpi_of(image) or [SCREEN_DPI])[0])


def to_picture(document: Document) -> Image.Image:
    """The drawing as it looks, in RGBA."""
    image = Image.fromarray(flatten(document))
    image.info["dpi"] = (document.dpi, document.dpi)
    return image
