"""Cut-out in the window. The trimap hangs on the photo's layer, so undo, saving and autosave cover it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from studio.assistants.matte import trimap as trimaps
from studio.assistants.matte import trimap_edits
from studio.assistants.matte.models import SAM
from studio.assistants.matte.trimap import BACKGROUND, FOREGROUND, UNKNOWN
from studio.assistants.matte.trimap_file import read_trimap
from studio.assistants.photo_session import PhotoSession
from studio.assistants.picture import Picture
from studio.assistants.session import Correction, Draft, Request
from studio.document import Document, PaintLayer, Pixels, Tiles
from studio.errors import InkdeskError
from studio.imaging.sizes import size_within
from studio.runtime.progress import Progress

if TYPE_CHECKING:
    from studio.assistants.matte.live import Frame, LiveMatte
    from studio.assistants.matte.picker import Place

TRIMAP_PIXELS = 2_200_000  # a larger photo is edited at this size
SETTLE_MS = 400  # of rest, after which the whole matte is worked out
NO_SUBJECT = "There is no clear subject in this photo."
GHOST_OPACITY = 0.3  # of the photo behind its cut-out, while parts of it are being brought back
GROUNDS = {"black": (0, 0, 0, 255), "white": (255, 255, 255, 255)}


def _trimap_shape(width: int, height: int) -> tuple[int, int]:
    return size_within((height, width), TRIMAP_PIXELS)[::-1]


def _changeable(trimap: np.ndarray, add: bool) -> np.ndarray:
    return trimap != (FOREGROUND if add else BACKGROUND)


def without_hidden_photos(document: Document) -> Document:
    """For layered exports: without the hidden photos of cut-outs, which hold the removed background."""
    for layer in document.walk():
        is_photo = any("trimap" in data.arrays for data in layer.data.values())
        if is_photo and not layer.visible and (rest := document.spliced(layer.id, lambda _: ())).layers:
            document = rest
    return document


class MatteSession(PhotoSession["LiveMatte"]):
    title = "Cut-out"

    def trimap(self, request: Request) -> np.ndarray:
        """H x W uint8, at the size at which the photo is edited."""
        original, data = self.original(request), self.data(request)
        shape = _trimap_shape(*(original.size if original else self.frame(request)[2:]))
        if (trimap := data.arrays.get("trimap")) is None:
            return np.full(shape, UNKNOWN, np.uint8)
        return trimap if trimap.shape == shape else trimaps.resized(trimap, shape[::-1])

    def editing(self, change: Callable[[np.ndarray], np.ndarray]) -> Correction:
        """The correction that puts the trimap through `change`."""

        def correct(request: Request) -> Document:
            data, old = self.data(request), self.trimap(request)
            if np.array_equal(new := change(old), old):
                return request.document
            data = replace(data, arrays={**data.arrays, "trimap": new})
            return request.document.with_data(request.source.layer_ids[0], self.name, data)

        return correct

    def find_subject(self, request: Request, progress: Progress) -> Correction:
        before = self.trimap(request)
        if (found := self.photo(request)[1].picker.subject_trimap()) is None:
            raise InkdeskError(NO_SUBJECT)
        return self.editing(lambda now: np.where(now == before, found, now))  # strokes made meanwhile stay

    def pick_object(self, place: Place, add: bool, request: Request, progress: Progress) -> Correction:
        """Adds the object at `place` to the cut-out, or removes it."""
        picked = self.photo(request)[1].picker.object_trimap(place, _changeable(self.trimap(request), add))
        edit = trimap_edits.with_object if add else trimap_edits.without_object
        return self.editing(lambda now: edit(now, picked))

    def outline_object(self, point: Place, add: bool, draft: Draft, progress: Progress) -> list[np.ndarray]:
        """Rings (N x 2) around what `pick_object` would take; none while SAM has not been downloaded."""
        return draft.state.picker.outline(point, _changeable(draft.state.trimap, add)) if SAM.folder() else []

    def prepare_clicks(self, draft: Draft, progress: Progress) -> None:
        """Has SAM encode the photo ahead of the first click, if it has been downloaded."""
        progress.check()
        if SAM.folder():
            draft.state.picker.segmenter()

    def load_trimap(self, path: Path, request: Request, progress: Progress) -> Correction:
        loaded = read_trimap(Picture.open(path).pixels, self.trimap(request).shape)
        return self.editing(lambda _: loaded)

    def can_apply(self, request: Request) -> bool:
        return not trimaps.fault(self.trimap(request))

    def warm_up(self, parameters: Mapping[str, Any]) -> None:
        from studio.assistants.matte.network import load_matting_network

        load_matting_network(parameters["model"])

    def prepare(self, pixels: Pixels) -> LiveMatte:
        from studio.assistants.matte.live import LiveMatte

        return LiveMatte(pixels, _trimap_shape(pixels.shape[1], pixels.shape[0]))

    def draft(self, request: Request, last: Draft | None, progress: Progress) -> Draft:
        live, settings = self.photo(request)[1], request.parameters
        earlier = last.state if last and last.stage is live.stage else None
        frame = live.follow(earlier, self.trimap(request), settings["model"], settings["view"] == "alpha")
        return self._shown(request, frame, None if trimaps.fault(frame.trimap) else SETTLE_MS)

    def settle(self, last: Draft, progress: Progress) -> Draft:
        """First the exact matte at the size of the stage, and then the cut-out at the photo's own."""
        request = last.request
        if last.settle_ms:
            return self._shown(request, self.photo(request)[1].exact(last.state, progress), 0)
        return replace(last, picture=self.picture(request, last, progress), settle_ms=None)

    def render(self, request: Request, progress: Progress) -> Pixels:
        return self.photo(request)[1].finished(self.trimap(request), request.parameters["model"], progress)

    def convert(self, source: Path, target: Path, parameters: Mapping[str, Any]) -> None:
        from studio.assistants.matte.api import matte_file

        matte_file(source, target, weights=parameters["model"])

    def _shown(self, request: Request, frame: Frame, settle_ms: int | None) -> Draft:
        (photo, live), view = self.photo(request), request.parameters["view"]
        ground = Tiles.filled(live.stage.rect, GROUNDS[view]) if view in GROUNDS else Tiles()
        # Scribbles of one kind make no matte yet, so the overlay hides no edge, and alone shows them.
        is_begun = trimaps.fault(frame.trimap) and (frame.trimap != UNKNOWN).any()
        overlay = frame.overlay if request.parameters["overlay"] or is_begun else Tiles()
        removed = live.stage.layers[0].tiles if request.parameters["ghost"] else Tiles()
        layers = (
            PaintLayer("Ground", ground),
            PaintLayer("Photo", removed, opacity=GHOST_OPACITY),
            PaintLayer("Cut-out", frame.cutout),
            PaintLayer("Trimap", overlay),
        )
        stage = live.stage
        return Draft(
            request, layers, stage.layers, stage=stage, settle_ms=settle_ms, photo=photo, state=frame
        )
