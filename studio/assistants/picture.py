"""A picture on its way between the panels and the canvas."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from studio.document import Document, Pixels, Rect
from studio.document.blend import masked
from studio.document.compose import flatten_selected, own_pixels
from studio.errors import InkdeskError
from studio.files.bands import to_array


@dataclass(frozen=True, eq=False)
class Picture:
    name: str
    pixels: Pixels  # H x W x 4, straight alpha
    at: tuple[int, int] | None = None  # its corner on the canvas, if it has a place there
    dpi: float | None = None

    @classmethod
    def from_image(cls, name: str, image: Image.Image) -> Picture:
        dpi = float(image.info["dpi"][0]) if image.info.get("dpi") else None
        return cls(name, to_array(image, "RGBA"), dpi=dpi)

    @classmethod
    def open(cls, path: Path) -> Picture:
        """Slow: call it in a job."""
        from studio.files.pictures import open_image

        return cls.from_image(path.stem, open_image(path))

    @classmethod
    def of_layer(cls, document: Document, rect: Rect | None = None) -> Picture:
        """What the active layer holds inside the selection, or else on the canvas; over `rect`, if given."""
        layer, selection = document.active, document.selection
        rect = rect or document.selected_rect & layer.bounds
        pixels = own_pixels(layer, rect)
        if selection:
            pixels = masked(pixels, selection.read(rect))
        if not pixels[..., 3].any():
            where = " inside the selection" if selection else ""
            raise InkdeskError(f"The layer “{layer.name}” is empty{where}.")
        return cls(layer.name, pixels, (rect.x, rect.y), document.dpi)

    @classmethod
    def of_drawing(cls, document: Document) -> Picture:
        rect = document.selected_rect
        return cls("Drawing", flatten_selected(document), (rect.x, rect.y), document.dpi)

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def image(self) -> Image.Image:
        image = Image.fromarray(self.pixels)
        if self.dpi:
            image.info["dpi"] = self.dpi, self.dpi
        return image


Incoming = Picture | Path | bytes


def load(source: Incoming) -> Picture:
    """Slow: call it in a job."""
    if isinstance(source, bytes):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "Pasted.png")
            path.write_bytes(source)
            return Picture.open(path)
    return Picture.open(source) if isinstance(source, Path) else source
