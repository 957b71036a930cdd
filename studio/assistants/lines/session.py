"""Lines in the window: ink that follows the pen."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from studio.assistants.lines import marks
from studio.assistants.picture import Picture
from studio.assistants.session import Draft, Request, Result, Session, Source
from studio.document import Document, PaintLayer
from studio.document.ink import render
from studio.document.paper import is_blank
from studio.errors import InkdeskError
from studio.files.pictures import save_image
from studio.runtime.progress import Progress

ROUGH_OPACITY = 0.15  # under the preview
OPAQUE_ALPHA = 230  # a layer whose mean alpha is higher holds no line art
SETTLE_MS = 1500  # of rest, after which the whole rough is measured again


def rough_of(request: Request) -> Document:
    """The drawing with only the layers to clean."""
    return replace(request.document, layers=request.layers).hiding(lambda layer: layer.reference)


def marked(points: np.ndarray, diameter: float, kind: str, request: Request) -> Document:
    """With a "keep" or "drop" mark along N x 2 points, on the active layer if that is part of the rough."""
    document = request.document
    ids = [layer.id for layer in rough_of(request).walk(visible_only=True) if layer.tiles]
    layer_id = document.active.id if document.active.id in ids else ids and ids[-1]
    return marks.with_mark(document, layer_id, points, diameter, kind) if layer_id else document


def cleared_marks(request: Request) -> Document:
    document = request.document
    for layer in rough_of(request).walk():
        document = document.with_data(layer.id, "lines", None) if "lines" in layer.data else document
    return document


def save_picture(lines: Picture, path: Path, parameters: Mapping[str, Any], progress: Progress) -> None:
    """As SVG or PNG, by the name's ending."""
    from studio.assistants.lines.api import save_ink
    from studio.assistants.lines.tracing import trace_line_art

    if lines.pixels[..., 3].mean() > OPAQUE_ALPHA:
        raise InkdeskError("This layer is a picture, not lines on a clear ground. Press Clean first.")
    if path.suffix.lower() != ".svg":
        return save_image(lines.image, path)
    save_ink(trace_line_art(lines.pixels, progress), lines.image, path, outline=parameters["outline"])


class LinesSession(Session):
    def source_in(self, document: Document) -> Source:
        """The active layer or, if that is empty and others are not, all that is visible."""
        return Source((document.active.id,) if document.active.bounds or is_blank(document) else ())

    def draft(self, request: Request, last: Draft | None, progress: Progress) -> Draft:
        return self._inked(request, last, progress, follow=True)

    def settle(self, last: Draft, progress: Progress) -> Draft:
        return self._inked(last.request, last, progress, follow=False)

    def result(self, request: Request, last: Draft | None, progress: Progress) -> Result:
        if not last or last.settle_ms is not None or self.differs(last.request, request):
            last = self._inked(request, last, progress, follow=False)
        if not any(layer.tiles for layer in last.layers):
            raise InkdeskError("No lines were found here. Choose the layer that holds them.")
        sources, selection = tuple(layer.id for layer in last.stands_for), request.document.selection
        return Result("Ink", last.layers, sources, hides_sources=not selection, selection=selection)

    def _inked(self, request: Request, last: Draft | None, progress: Progress, follow: bool) -> Draft:
        """With `follow`, only around what changed since `last`, if that will do."""
        from studio.assistants.lines.live_ink import LiveInk
        from studio.assistants.lines.style import LineStyle

        rough, settings = rough_of(request), request.parameters
        strength, weights, colour = settings["strength"], settings["model"], settings["colour"]
        live = last.state if last else None
        style = LineStyle(None, settings["even"], settings["width"])
        if follow and live and live.can_follow(rough, strength, weights):
            live.follow(rough, style, colour)
        else:
            live = LiveInk(rough, strength, weights, style, colour, progress)
        pixels = render(live.ink, rough.rect)
        if rough.selection:
            pixels[..., 3] = pixels[..., 3] * (rough.selection.read(rough.rect) / 255)
        if (marked := marks.painted(rough, rough.rect)) is not None:
            pixels[marked == marks.DROP] = 0
        return Draft(
            request,
            (PaintLayer.from_array("Ink", pixels),),
            tuple(layer for layer in rough.layers if layer.visible),
            ROUGH_OPACITY,
            settle_ms=None if live.is_exact else SETTLE_MS,
            state=live,
        )
