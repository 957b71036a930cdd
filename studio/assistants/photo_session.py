"""The base of the assistants that work on one photo, which the canvas shows in place of the drawing.

The photo is a layer, or the part of one that was selected. The layer's attachment has `rect`, the photo's
place, and arrays that cover that rectangle at any resolution. A dropped photo becomes a hidden layer that is
fitted to the canvas, and that keeps the photo at its own size until the work ends or the layer is shown.
"""

import threading
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from studio.assistants.picture import Picture
from studio.assistants.session import Draft, Request, Result, Session, Source
from studio.document import Attachment, Document, Layer, PaintLayer, Pixels, Rect, Tiles
from studio.document.blend import masked
from studio.document.compose import own_pixels
from studio.document.paper import is_blank
from studio.document.placing import frame_for, picture_layer, sized_for, with_layers
from studio.errors import InkdeskError
from studio.runtime.progress import Progress

Prepared = TypeVar("Prepared")
ORIGINAL = "/original"  # ends the key of the attachment that holds a dropped photo
SUBJECT_MARK = " · "  # in a result's name, between what it is and what it is of


def aligned(data: Attachment) -> Attachment:
    """With `rect` where the layer has been moved to, and the arrays turned as it was."""
    rect, linear = Rect(*data.values["rect"]), data.matrix[:, :2]
    corners = np.array([(x, y, 1) for x in (rect.x, rect.right) for y in (rect.y, rect.bottom)])
    placed = Rect.around_points((corners @ data.matrix.T).round(3))
    arrays = dict(data.arrays)
    if _is_turned(data):
        import cv2

        for name, array in arrays.items():
            scale = np.sqrt(array.size / (rect.width * rect.height) / abs(np.linalg.det(linear)))
            size = np.maximum(np.rint(scale * np.array(placed[2:])), 1).astype(int)
            to_canvas = np.vstack([data.matrix, (0, 0, 1)]) @ _grid(rect, array.shape[::-1])
            matrix = np.linalg.solve(_grid(placed, size), to_canvas)[:2]
            arrays[name] = cv2.warpAffine(array, matrix, size.tolist(), flags=cv2.INTER_NEAREST)
    return Attachment({**data.values, "rect": list(placed)}, arrays)


def _is_turned(data: Attachment) -> bool:
    """Or flipped; not just moved and scaled."""
    return not np.allclose(data.matrix[:, :2], np.diag(abs(data.matrix.diagonal())))


def _grid(rect: Rect, size: Any) -> np.ndarray:
    """3 x 3, from the column and row of an array of `size` that covers `rect` to the canvas."""
    across, down = np.divide(rect[2:], size)
    return np.array([[across, 0, rect.x + across / 2], [0, down, rect.y + down / 2], [0, 0, 1]])


def _without(document: Document, layer_id: int) -> Document:
    rest = document.spliced(layer_id, lambda _: ())
    return rest if rest.layers else Document.blank(document.width, document.height, document.dpi)


class PhotoSession(Session, Generic[Prepared]):
    in_place = False
    title = "Result"  # in its layers' names

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._lock = threading.Lock()
        self._cached: tuple[object, Picture, Prepared] | None = None

    @abstractmethod
    def prepare(self, pixels: Pixels) -> Prepared:
        """Whatever drafts and results of one H x W x 4 photo share. Called once, in a job."""

    @abstractmethod
    def render(self, request: Request, progress: Progress) -> Pixels:
        """The result as H x W x 4 pixels, at the photo's size."""

    @abstractmethod
    def convert(self, source: Path, target: Path, parameters: Mapping[str, Any]) -> None:
        """One file of a batch."""

    def render_layers(self, request: Request, progress: Progress) -> dict[str, Pixels]:
        """As `render`, by layer name, bottom first."""
        return {self.title: self.render(request, progress)}

    def data(self, request: Request) -> Attachment:
        """The photo's attachment, as it lies now."""
        [layer] = request.layers
        return aligned(layer.data.get(self.name) or Attachment({"rect": list(layer.bounds)}))

    def frame(self, request: Request) -> Rect:
        """The photo's place on the canvas."""
        return Rect(*self.data(request).values["rect"])

    def photo(self, request: Request) -> tuple[Picture, Prepared]:
        """Slow the first time: call it in a job."""
        key = self._photo_key(request)
        with self._lock:
            if not (cached := self._cached) or cached[0] != key:
                picture = self.original(request) or self._read(request)
                self._cached = cached = key, picture, self.prepare(picture.pixels)
        return cached[1:]

    def original(self, request: Request) -> Picture | None:
        """A dropped photo at its own size, if its layer still has that."""
        [layer] = request.layers
        if not (data := layer.data.get(self.name + ORIGINAL)) or _is_turned(data):
            return None
        return Picture(layer.name, data.arrays["pixels"], dpi=data.values["dpi"])

    def result(self, request: Request, last: Draft | None, progress: Progress) -> Result:
        frame, [layer], data = self.frame(request), request.layers, self.data(request)
        layers = (picture_layer(*part, frame) for part in self.render_layers(request, progress).items())
        whole = frame | layer.bounds == frame and "selection" not in data.arrays
        name = self.title + SUBJECT_MARK + layer.name.rpartition(SUBJECT_MARK)[2]
        return Result(name, tuple(layers), (layer.id,), whole, takes_look=True)

    def picture(self, request: Request, last: Draft | None, progress: Progress) -> Picture:
        return self.named(self.photo(request)[0], self.render(request, progress))

    def named(self, photo: Picture, pixels: Pixels) -> Picture:
        """The result `pixels`, with the photo's place and a name after it."""
        name = f"{photo.name.rpartition(SUBJECT_MARK)[2]} {self.title.lower()}"
        return replace(photo, name=name, pixels=pixels)

    def differs(self, old: Request, new: Request) -> bool:
        before, after = (
            (it.parameters, self._photo_key(it), [layer.data.get(self.name) for layer in it.layers])
            for it in (old, new)
        )
        return before != after

    def begin(self, document: Document, source: Source) -> Document:
        """A layer that kept earlier corrections goes on with them, unless a part of it is selected."""
        layer_id, selection = source.layer_ids[0], source.selection
        if picture := source.picture:
            frame = frame_for(document, picture.size, picture.at)
            data = {
                self.name: Attachment({"rect": list(frame)}),
                self.name + ORIGINAL: Attachment({"dpi": picture.dpi}, {"pixels": picture.pixels}),
            }
            hidden = replace(
                picture_layer(picture.name, picture.pixels, frame, layer_id), visible=False, data=data
            )
            return replace(with_layers(document, [hidden]), active_id=document.active.id)
        layer = document.lineage(layer_id)[-1]
        if not (rect := layer.bounds & selection.rect if selection else layer.bounds):
            where = " inside the selection" if selection else ""
            raise InkdeskError(f"The layer “{layer.name}” is empty{where}.")
        if self.name in layer.data and not selection:
            return document
        arrays = {"selection": selection.read(rect)} if selection and not selection.is_rectangle else {}
        document = document.with_data(layer_id, self.name + ORIGINAL, None)
        return document.with_data(layer_id, self.name, Attachment({"rect": list(rect)}, arrays))

    def before_apply(self, document: Document, source: Source, may_resize: bool) -> Document:
        request, layer = Request(document, source, {}), document.lineage(source.layer_ids[0])[-1]
        picture, rest = self.original(request), _without(document, layer.id)
        if not (picture and may_resize and is_blank(rest)):
            return document
        document, frame = sized_for(rest, picture.size, picture.dpi), Rect(0, 0, *picture.size)
        data = {**layer.data, self.name: Attachment({"rect": list(frame)}, self.data(request).arrays)}
        tiles = layer.tiles if layer.bounds == frame else Tiles.from_array(picture.pixels)
        return document.with_added(layer.converted(PaintLayer, tiles=tiles, data=data))

    def end(self, document: Document, source: Source, applied: bool) -> Document:
        """A dropped photo goes if nothing was made of it, and the user has not taken up its layer."""
        layer = document.lineage(source.layer_ids[0])[-1]
        if self.name + ORIGINAL in layer.data and not (applied or layer.locked):
            return _without(document, layer.id)
        return document.with_data(layer.id, self.name, None).with_data(layer.id, self.name + ORIGINAL, None)

    def forget(self) -> None:
        self._cached = None

    def _photo_key(self, request: Request) -> object:
        """Equal for two requests with the same photo."""
        [layer], data = request.layers, self.data(request)
        if original := self.original(request):
            return layer.id, original.size
        return replace(layer, data={}, locked=False), data.values["rect"], "selection" in data.arrays

    def _read(self, request: Request) -> Picture:
        from studio.imaging.sizes import resize_channels

        layer: Layer = request.layers[0]
        frame, data = self.frame(request), self.data(request)
        pixels = own_pixels(layer, frame)
        if "selection" in data.arrays:
            pixels = masked(pixels, resize_channels(data.arrays["selection"], frame[2:]))
        return Picture(layer.name, pixels, (frame.x, frame.y), request.document.dpi)
