"""Cartoon in the window. Previews and full-size results share one pass of the generator."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from studio.assistants.cartoon.settings import RANGES, CartoonSettings
from studio.assistants.photo_session import PhotoSession
from studio.assistants.session import Draft, Request
from studio.document import Document, PaintLayer, Pixels
from studio.runtime.progress import Progress

if TYPE_CHECKING:
    from studio.assistants.cartoon.inference import GeneratorOutput

PREVIEW_PIXELS = 1_000_000
CACHED_PASSES = 4  # for the latest styles and shape sizes


class PreparedPhoto(NamedTuple):
    small: Pixels  # at the preview's size
    stage: Document
    run_generator: Callable[..., GeneratorOutput]


def _settings(parameters: Mapping[str, Any]) -> CartoonSettings:
    return CartoonSettings(**{name: parameters[name] for name in RANGES})


class CartoonSession(PhotoSession[PreparedPhoto]):
    title = "Cartoon"

    def warm_up(self, parameters: Mapping[str, Any]) -> None:
        from studio.assistants.cartoon.api import network

        network(weights=parameters["style"])

    def prepare(self, pixels: Pixels) -> PreparedPhoto:
        from studio.assistants.cartoon.inference import reduce_for_generator, run_generator
        from studio.imaging.sizes import fit_rgba, size_within

        small = fit_rgba(pixels, size_within(pixels.shape, PREVIEW_PIXELS))
        cached = lru_cache(CACHED_PASSES)(
            partial(run_generator, pixels=pixels, reduced=reduce_for_generator(pixels))
        )
        return PreparedPhoto(small, Document.from_array("Photo", small), cached)

    def draft(self, request: Request, last: Draft | None, progress: Progress) -> Draft:
        from studio.assistants.cartoon import render, representations
        from studio.imaging.sizes import resize_channels

        (photo, (small, stage, _)), output = self.photo(request), self._generator_output(request)
        settings, view = _settings(request.parameters), request.parameters["view"]
        if view == "cartoon":
            pixels = render.cartoon(output, small, settings, progress)
        else:  # as in training, the representations are taken at the working size
            shown = representations.BY_NAME[view](render.cartoon(output, output.photo, settings, progress))
            pixels = np.dstack([resize_channels(shown, stage.rect[2:]), small[..., 3]])
        return Draft(request, (PaintLayer.from_array(view, pixels),), stage.layers, stage=stage, photo=photo)

    def render(self, request: Request, progress: Progress) -> Pixels:
        from studio.assistants.cartoon import render

        pixels = self.photo(request)[0].pixels
        return render.cartoon(
            self._generator_output(request), pixels, _settings(request.parameters), progress
        )

    def render_layers(self, request: Request, progress: Progress) -> dict[str, Pixels]:
        from studio.assistants.cartoon import render

        if not request.parameters["separate"]:
            return super().render_layers(request, progress)
        pixels = self.photo(request)[0].pixels
        layers = render.layers(
            self._generator_output(request), pixels, _settings(request.parameters), progress
        )
        return dict(zip(("Colour", "Ink"), layers, strict=True))

    def convert(self, source: Path, target: Path, parameters: Mapping[str, Any]) -> None:
        from studio.assistants.cartoon.api import cartoon_file

        cartoon_file(source, target, _settings(parameters), parameters["style"])

    def _generator_output(self, request: Request) -> GeneratorOutput:
        from studio.assistants.cartoon.api import network

        generator = network(weights=request.parameters["style"])
        return self.photo(request)[1].run_generator(generator, shape_size=request.parameters["shape_size"])
