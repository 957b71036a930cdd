"""Flats in the window: colour under the ink that follows the dabs, and the ink itself."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from studio.assistants.flats import marks
from studio.assistants.flats.ink_layers import NAME, holds_ink, ink_layers, is_flats, only
from studio.assistants.results import Applied, applied_as, applied_at
from studio.assistants.session import Draft, Request, Result, Session, Source, Underneath
from studio.document import Document, Layer, PaintLayer, flatten_layers
from studio.document.paper import paper
from studio.errors import InkdeskError
from studio.runtime.progress import Progress

if TYPE_CHECKING:
    from studio.assistants.flats.live import LiveFlats

SETTLE_MS = 150  # of rest, after which the network looks at the ink, so that the first dab is quick
PAPER_GHOST = 0.7  # so that the checkerboard tells a clear region from a white one


def all_visible(document: Document) -> Source:
    return Source(tuple(it.id for it in ink_layers(document)) or (document.active.id,))


class FlatsSession(Session):
    def source_in(self, document: Document) -> Source:
        """The active layer or, if that holds no ink, all the ink that is visible."""
        *groups, active = document.lineage(document.active.id)
        is_ink = holds_ink(active) and not any(map(is_flats, groups))
        return Source((active.id,)) if is_ink else all_visible(document)

    def earlier_result(self, document: Document) -> Applied | None:
        """The flats that are active, or that show under the ink that is, if their ink is still there."""
        source = self.source_in(document)
        shown = (it for it in map(applied_as, document.walk(visible_only=True)) if it)
        under = [it for it in shown if source.layer_ids[0] in it.source.layer_ids]
        found = filter(None, [applied_at(document, document.active.id), *reversed(under)])
        return next(
            (it for it in found if it.assistant == self.name and self.has_source(document, it.source)), None
        )

    def draft(self, request: Request, last: Draft | None, progress: Progress) -> Draft:
        live = self._coloured(request, last, progress)
        layers, settle_ms = (PaintLayer(NAME, live.tiles),), None if live.regions.pages else SETTLE_MS
        faded = (sheet,) if (sheet := paper(request.document)) else ()
        underneath = _underneath(request, live)
        return Draft(request, layers, faded, PAPER_GHOST, None, settle_ms, underneath=underneath, state=live)

    def settle(self, last: Draft, progress: Progress) -> Draft:
        last.state.regions.page(last.request.parameters["model"])
        return replace(last, settle_ms=None)

    def result(self, request: Request, last: Draft | None, progress: Progress) -> Result:
        live = self._coloured(request, last, progress)
        if not live.tiles:
            raise InkdeskError("Every region is clear, so there is nothing to apply.")
        layers: tuple[PaintLayer, ...] = (PaintLayer(NAME, live.tiles),)
        if request.parameters["separate"]:
            layers = live.layers()
        sources = tuple(it.id for it in request.layers)
        return Result(NAME, layers, sources, underneath=_underneath(request, live))

    def resumed(self, document: Document, layer: Layer) -> Document:
        """Each dab takes the colour that its place has been given since."""
        applied = Applied(self.name, layer)
        pixels = _applied_colours(document, applied)
        return document if pixels is None else marks.recoloured(pixels, Request(document, applied.source, {}))

    def _coloured(self, request: Request, last: Draft | None, progress: Progress) -> "LiveFlats":
        from studio.assistants.flats.live import LiveFlats, Regions
        from studio.assistants.flats.palette import sampled

        document, lines = request.document, only(request.document, request.layers)
        splits = [mark for mark in marks.marks_of(request) if mark.brush.kind == marks.SPLIT]
        dabs = [mark for mark in marks.marks_of(request) if mark.brush.kind != marks.SPLIT]
        model = request.parameters["model"]
        if last and (last.request.document.rect, last.request.parameters["model"]) == (document.rect, model):
            live = last.state
            if not live.regions.is_for(lines, splits):
                live = live.after_edit(Regions.of(lines, splits, progress))
        else:
            regions = Regions.of(lines, splits, progress)
            applied = applied_at(document, request.source.earlier)
            if not applied or (pixels := _applied_colours(document, applied)) is None:
                live = LiveFlats.new(regions)
            else:  # a saved drawing may have other dabs than those that its flats were made with
                made_with = [it for data in applied.corrections(document).values() for it in data.strokes]
                live = LiveFlats.resumed(regions, marks.as_reopened(pixels, made_with, dabs), sampled(pixels))
        return live.dabbed(dabs, model, request.parameters["spread"])


def _underneath(request: Request, live: "LiveFlats") -> Underneath:
    return Underneath(request.layers[0].id, live.regions.blends)


def _applied_colours(document: Document, applied: Applied) -> np.ndarray | None:
    """H x W packed colours of applied flats, 0 where they are not opaque; None if they are off their ink."""
    if not np.allclose(applied.apart(document), np.eye(2, 3)):
        return None
    layer = replace(applied.layer, visible=True, opacity=1.0, mask=None, blend="normal", clipped=False)
    pixels = flatten_layers([layer], document.rect)
    return pixels.view("<u4")[..., 0] * (pixels[..., 3] == 255)
