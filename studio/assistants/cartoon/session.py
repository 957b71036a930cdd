"""Cartoon in the window. Previews and full-size results share one pass of the generator."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from studio.assistants.cartoon.settings import PLAIN_DETAIL, RANGES, CartoonSettings
from studio.assistants.photo_session import PhotoSession
from studio.assistants.picture import Picture
from studio.assistants.session import Draft, Request, Result
from studio.document import Document, PaintLayer, Pixels, Rect
from studio.document.placing import MOST_PIXELS
from studio.runtime.progress import Progress

if TYPE_CHECKING:
    from studio.assistants.cartoon.inference import Section
    from studio.assistants.cartoon.network import BaseGenerator
    from studio.assistants.cartoon.planes import Planes

PREVIEW_PIXELS, MIN_PREVIEW_SIDE = 1_000_000, 500  # a long picture's preview is larger, to be of any use
CACHED_PASSES = 6  # for the latest styles and shape sizes
DETAIL_PIXELS = 250_000  # of the detail brush's map


class PreparedPhoto(NamedTuple):
    small: Pixels  # at the preview's size
    stage: Document
    on_paper: Document  # the stage for line art, which is hard to judge on a checkerboard
    run_generator: Callable[[BaseGenerator, float], list[Section]]


def _settings(parameters: Mapping[str, Any]) -> CartoonSettings:
    line_art, numbers = parameters["style"].line_art, {name: parameters[name] for name in RANGES}
    return CartoonSettings(**numbers, line_art=line_art, tone=parameters["tone"] if line_art else "none")


def _generator(parameters: Mapping[str, Any]) -> BaseGenerator:
    from studio.assistants.cartoon.api import network

    return network(parameters["style"].weights)


class CartoonSession(PhotoSession[PreparedPhoto]):
    title = "Cartoon"

    def warm_up(self, parameters: Mapping[str, Any]) -> None:
        _generator(parameters)

    def prepare(self, pixels: Pixels) -> PreparedPhoto:
        from studio.assistants.cartoon.inference import reduce_for_generator, run_generator
        from studio.imaging.sizes import fit_rgba, size_within

        area = max(PREVIEW_PIXELS, MIN_PREVIEW_SIDE**2 * max(pixels.shape[:2]) / min(pixels.shape[:2]))
        small, reduced = fit_rgba(pixels, size_within(pixels.shape, area)), reduce_for_generator(pixels)
        cached = lru_cache(CACHED_PASSES)(
            lambda generator, size: run_generator(generator, pixels, size, reduced)
        )
        stage, paper = (
            Document.from_array("Photo", small),
            PaintLayer.from_array("Paper", np.full_like(small, 255)),
        )
        return PreparedPhoto(small, stage, replace(stage, layers=(paper, *stage.layers)), cached)

    def draft(self, request: Request, last: Draft | None, progress: Progress) -> Draft:
        from studio.assistants.cartoon import representations

        photo, (small, stage, on_paper, _) = self.photo(request)
        pixels, view = self._cartoon(request, small, progress), request.parameters["view"]
        if view != "cartoon":
            pixels = np.dstack([representations.BY_NAME[view](pixels[..., :3].copy()), pixels[..., 3]])
        shown = on_paper if request.parameters["style"].line_art else stage
        return Draft(request, (PaintLayer.from_array(view, pixels),), stage.layers, stage=shown, photo=photo)

    def render(self, request: Request, progress: Progress) -> Pixels:
        return self._cartoon(request, self.photo(request)[0].pixels, progress)

    def render_layers(self, request: Request, progress: Progress) -> dict[str, Pixels]:
        from studio.assistants.cartoon import render

        if not request.parameters["separate"]:
            return super().render_layers(request, progress)
        pixels, settings = self.photo(request)[0].pixels, replace(_settings(request.parameters), layered=True)
        return render.layers(self._planes(request, pixels, settings, progress), pixels, settings)

    def result(self, request: Request, last: Draft | None, progress: Progress) -> Result:
        from studio.assistants.cartoon.layers import editable

        result, pen = super().result(request, last, progress), _generator(request.parameters).pen
        return replace(result, layers=editable(result.layers, self.frame(request), pen, progress))

    def background(self, request: Request, last: Draft | None, progress: Progress) -> Picture:
        """A small photo is drawn at the canvas's size, so that its edges are sharp there."""
        from studio.imaging.sizes import fit_rgba, scaled_size

        photo = self.photo(request)[0]
        covering = np.divide(request.document.rect[2:], photo.size).max()
        scale = max(min(covering, (MOST_PIXELS / np.prod(photo.size)) ** 0.5), 1)
        pixels = fit_rgba(photo.pixels, scaled_size(photo.pixels.shape, scale))
        return self.named(photo, self._cartoon(request, pixels, progress))

    def convert(self, source: Path, target: Path, parameters: Mapping[str, Any]) -> None:
        from studio.assistants.cartoon.api import cartoon_file

        cartoon_file(source, target, _settings(parameters), parameters["style"].weights)

    def painting_detail(
        self, points: np.ndarray, diameter: float, value: int, stage: Rect, request: Request
    ) -> Document:
        """A correction: the detail brush drawn along N x 2 `points` of the preview's `stage`, in `value`."""
        import cv2

        from studio.imaging.sizes import size_within

        data, shape = self.data(request), (stage.height, stage.width)
        blank = np.full(size_within(shape, DETAIL_PIXELS)[::-1], PLAIN_DETAIL, np.uint8)
        detail = np.array(data.arrays.get("detail", blank))
        scale = np.divide(detail.shape, shape)[::-1]
        path = np.floor(np.vstack([points, points[-1:]]) * scale).astype(np.int32)
        cv2.polylines(detail, [path], False, value, max(round(diameter * scale.mean()), 1))
        data = replace(data, arrays={**data.arrays, "detail": detail})
        return request.document.with_data(request.source.layer_ids[0], self.name, data)

    def _cartoon(self, request: Request, pixels: Pixels, progress: Progress) -> Pixels:
        from studio.assistants.cartoon import render

        settings, pen = _settings(request.parameters), _generator(request.parameters).pen
        return render.cartoon(self._planes(request, pixels, settings, progress), pixels, settings, pen)

    def _planes(
        self, request: Request, pixels: Pixels, settings: CartoonSettings, progress: Progress
    ) -> Planes:
        """At the size of `pixels`."""
        from studio.assistants.cartoon.planes import draw_planes

        passes = partial(self.photo(request)[1].run_generator, _generator(request.parameters))
        size, detail = (pixels.shape[1], pixels.shape[0]), self.data(request).arrays.get("detail")
        return draw_planes(passes, size, settings, progress, detail)
