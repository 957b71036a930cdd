"""Where on the canvas a panel's photo came from, and where that is now."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from studio.assistants.picture import Picture
from studio.document import Document, Layer, Rect, Tiles
from studio.document.compose import own_pixels


class Whereabouts(NamedTuple):
    at: tuple[int, int] | None  # the photo's corner
    layer: Layer | None = None  # that the photo is the whole of


@dataclass(frozen=True, eq=False)
class Result(Picture):
    """What one panel passes to the other: it stands in for the photo that it was made from."""

    origin: Origin | None = None


@dataclass(frozen=True)
class Origin:
    photo: Picture
    layer: Layer | None = None  # as it was when the photo was taken from it

    @classmethod
    def of(cls, photo: Picture, document: Document) -> Origin:
        """For a photo that has just been picked."""
        return cls(photo, document.active if photo.at and photo.name == document.active.name else None)

    @property
    def on_canvas(self) -> bool:
        """Whether `find` has anything to look for."""
        return bool(self.photo.at) or isinstance(self.photo, Result)

    def result(self, picture: Picture, at: tuple[int, int] | None) -> Result:
        return Result(picture.name, picture.pixels, at, picture.dpi, self)

    def find(self, document: Document) -> Whereabouts:
        """Slow: call it in a job."""
        moved = self._by_layer(document)
        if moved and moved.layer:
            return moved
        if self.on_canvas and (found := self._by_pixels(document) or moved):
            return found
        if isinstance(self.photo, Result) and self.photo.origin:
            return self.photo.origin.find(document)
        return Whereabouts(self.photo.at)

    def _by_pixels(self, document: Document) -> Whereabouts | None:
        """A whole layer is known by its pixels, which outlast moving, cropping, undo and reopening."""
        photo, solid = self.photo, Rect.of_mask(self.photo.pixels[..., 3])
        found = [
            ((rect.x - part.x, rect.y - part.y), layer)
            for layer in document.leaves()
            for rect in {layer.tiles.bounds, layer.tiles.bounds & document.rect}
            for part in {solid, Rect(0, 0, *photo.size)}
            if rect
            and (rect.width, rect.height) == (part.width, part.height)
            and layer.tiles.cropped(rect) == Tiles.from_array(photo.pixels[part.slices], rect.x, rect.y)
        ]
        found.sort(key=lambda it: (it[1].name == photo.name, it[0] == photo.at, it[1].visible), reverse=True)
        return Whereabouts(*found[0]) if found else None

    def _by_layer(self, document: Document) -> Whereabouts | None:
        """The photo has moved as far as the layer or group that it was taken from."""
        if not (self.photo.at and self.layer and (layer := document.find(self.layer.id))):
            return None
        old, new = self.layer.bounds, layer.bounds
        if (old.width, old.height) != (new.width, new.height):
            return None
        rect = Rect(*self.photo.at, *self.photo.size).moved(new.x - old.x, new.y - old.y)
        if (rect | (new & document.rect)) != rect:
            return Whereabouts((rect.x, rect.y))
        pixels = own_pixels(layer, rect)
        same = Tiles.from_array(pixels, 0, 0) == Tiles.from_array(self.photo.pixels, 0, 0)
        return Whereabouts((rect.x, rect.y), layer if same else None)
