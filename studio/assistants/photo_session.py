"""The base of the assistants that work on one photo, which the canvas shows in place of the drawing.

The photo is a layer, or the part of one that was selected. A dropped photo becomes a hidden layer, fitted
to the canvas, as soon as there is something to keep with it; the session goes on using it at its own size.
The layer's attachment has `rect`, the photo's place, and arrays that cover that rectangle at any resolution.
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
from studio.document import Attachment, Document, Layer, Pixels, Rect
from studio.document.blend import masked
from studio.document.compose import own_pixels
from studio.document.placing import frame_for, picture_layer, sized_for, with_layers
from studio.errors import InkdeskError
from studio.runtime.progress import Progress

Prepared = TypeVar("Prepared")
SUBJECT_MARK = " · "  # in a result's name, between what it is and what it is of


def aligned(data: Attachment) -> Attachment:
    """With `rect` where the layer has been moved to, and the arrays turned as it was."""
    rect, linear = Rect(*data.values["rect"]), data.matrix[:, :2]
    corners = np.array([(x, y, 1) for x in (rect.x, rect.right) for y in (rect.y, rect.bottom)])
    placed = Rect.around_points((corners @ data.matrix.T).round(3))
    arrays = dict(data.arrays)
    if not np.allclose(linear, np.diag(abs(linear.diagonal()))):
        import cv2

        for name, array in arrays.items():
            scale = np.sqrt(array.size / (rect.width * rect.height) / abs(np.linalg.det(linear)))
            size = np.maximum(np.rint(scale * np.array(placed[2:])), 1).astype(int)
            to_canvas = np.vstack([data.matrix, (0, 0, 1)]) @ _grid(rect, array.shape[::-1])
            matrix = np.linalg.solve(_grid(placed, size), to_canvas)[:2]
            arrays[name] = cv2.warpAffine(array, matrix, size.tolist(), flags=cv2.INTER_NEAREST)
    return Attachment({**data.values, "rect": list(placed)}, arrays)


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
    has_corrections = False  # they need a layer to hang on from the start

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

    def data(self, request: Request) -> Attachment | None:
        data = next((layer.data.get(self.name) for layer in request.layers), None)
        return aligned(data) if data and "rect" in data.values else None

    def frame(self, request: Request) -> Rect:
        """The photo's place on the canvas; empty while it has no layer."""
        data = self.data(request)
        return Rect(*data.values["rect"]) if data else next((it.bounds for it in request.layers), Rect())

    def photo(self, request: Request) -> tuple[Picture, Prepared]:
        """Slow the first time: call it in a job."""
        key = self._photo_key(request)
        with self._lock:
            if not (cached := self._cached) or cached[0] != key:
                picture = self.original(request) or self._read(request)
                self._cached = cached = key, picture, self.prepare(picture.pixels)
        return cached[1:]

    def original(self, request: Request) -> Picture | None:
        """A dropped photo at its own size, unless the user has shown its layer, and may have changed it."""
        layer = request.document.find(request.source.layer_ids[0])
        return None if layer and layer.visible else request.source.picture

    def result(self, request: Request, last: Draft | None, progress: Progress) -> Result:
        frame, [layer], data = self.frame(request), request.layers, self.data(request)
        layers = (picture_layer(*part, frame) for part in self.render_layers(request, progress).items())
        whole = frame | layer.bounds == frame and not (data and "selection" in data.arrays)
        name = self.title + SUBJECT_MARK + layer.name.rpartition(SUBJECT_MARK)[2]
        return Result(name, tuple(layers), (layer.id,), whole)

    def picture(self, request: Request, last: Draft | None, progress: Progress) -> Picture:
        photo = self.photo(request)[0]
        name = f"{photo.name.rpartition(SUBJECT_MARK)[2]} {self.title.lower()}"
        return replace(photo, name=name, pixels=self.render(request, progress))

    def differs(self, old: Request, new: Request) -> bool:
        before, after = (
            (it.parameters, self._photo_key(it), [layer.data.get(self.name) for layer in it.layers])
            for it in (old, new)
        )
        return before != after

    def begin(self, document: Document, source: Source) -> Document:
        if (earlier := self.unfinished(document)) and earlier.layer_ids != source.layer_ids:
            document = self.end(document, earlier)
        if source.picture:
            return self._with_photo(document, source, {}) if self.has_corrections else document
        layer, selection = document.lineage(source.layer_ids[0])[-1], source.selection
        if not (rect := layer.bounds & selection.rect if selection else layer.bounds):
            raise InkdeskError(
                f"The layer “{layer.name}” is empty{' inside the selection' * bool(selection)}."
            )
        if not (selection or self.has_corrections):
            return document
        arrays = {"selection": selection.read(rect)} if selection and not selection.is_rectangle else {}
        return document.with_data(layer.id, self.name, Attachment({"rect": list(rect)}, arrays))

    def before_apply(self, document: Document, source: Source, may_resize: bool) -> Document:
        request = Request(document, source, {})
        if not (picture := self.original(request)):
            return document
        data, document = self.data(request), _without(document, source.layer_ids[0])
        if may_resize and not picture.at:
            document = sized_for(document, picture.size, picture.dpi)
        return self._with_photo(document, source, data.arrays if data else {})

    def end(self, document: Document, source: Source) -> Document:
        """A dropped photo's layer goes too, unless it is in view or a result was made from it."""
        layer = document.find(source.layer_ids[0])
        if not layer or self.name not in layer.data:
            return document
        if layer.data[self.name].values.get("dropped") and not layer.visible and len(layer.data) == 1:
            return _without(document, layer.id)
        return document.with_data(layer.id, self.name, None)

    def has_source(self, document: Document, source: Source) -> bool:
        if layer := document.find(source.layer_ids[0]):
            return bool(self.data(Request(document, source, {})) if self.has_corrections else layer.bounds)
        return bool(source.picture) and not self.has_corrections

    def unfinished(self, document: Document) -> Source | None:
        found = (it for it in document.walk() if self.name in it.data and "rect" in it.data[self.name].values)
        return next((Source((layer.id,)) for layer in found), None)

    def forget(self) -> None:
        self._cached = None

    def _with_photo(self, document: Document, source: Source, arrays: Mapping[str, np.ndarray]) -> Document:
        picture = source.picture
        assert picture
        frame = frame_for(document, picture.size, picture.at)
        layer = picture_layer(picture.name, picture.pixels, frame, source.layer_ids[0])
        data = {self.name: Attachment({"rect": list(frame), "dropped": True}, arrays)}
        added = with_layers(document, [replace(layer, visible=False, data=data)])
        return replace(added, active_id=document.active.id)

    def _photo_key(self, request: Request) -> object:
        """Equal for two requests with the same photo."""
        if original := self.original(request):
            return original
        [layer], data = request.layers, self.data(request)
        return (
            replace(layer, data={}, locked=False),
            self.frame(request),
            bool(data and "selection" in data.arrays),
        )

    def _read(self, request: Request) -> Picture:
        from studio.imaging.sizes import plain_resize

        layer: Layer = request.layers[0]
        frame, data = self.frame(request), self.data(request)
        pixels = own_pixels(layer, frame)
        if data and "selection" in data.arrays:
            pixels = masked(pixels, plain_resize(data.arrays["selection"], frame[2:]))
        return Picture(layer.name, pixels, (frame.x, frame.y), request.document.dpi)
