"""Flats in the window: colour under the ink that follows the dabs, and the ink itself."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from studio.assistants.flats.marks import DAB, KEY, SPLIT, marks_of
from studio.assistants.results import applied_at
from studio.assistants.session import Draft, Request, Result, Session, Source, Underneath
from studio.document import Document, PaintLayer, flatten_layers
from studio.document.paper import paper
from studio.errors import InkdeskError
from studio.runtime.progress import Progress

if TYPE_CHECKING:
    from studio.assistants.flats.live import LiveFlats

SETTLE_MS = 150  # of rest, after which the network looks at the ink, so that the first dab is quick


def all_visible(document: Document) -> Source:
    """The layers that show, but for the paper, references and earlier flats."""
    layers = document.layers[1:] if paper(document) else document.layers
    ids = [it.id for it in layers if it.visible and not it.reference and not _is_flats(document, it.id)]
    return Source(tuple(ids) or (document.active.id,))


def _is_flats(document: Document, layer_id: int) -> bool:
    return bool((applied := applied_at(document, layer_id)) and applied.assistant == KEY)


def _dab_colours(request: Request) -> np.ndarray:
    colours = [(*mark.brush.color, 255) for mark in marks_of(request) if mark.brush.kind == DAB]
    return np.array(colours, np.uint8).ravel().view("<u4")


class FlatsSession(Session):
    def source_in(self, document: Document) -> Source:
        """The active layer or, if that is empty, the paper or flats, all that is visible."""
        active = document.active
        is_ink = active.bounds and active is not paper(document) and not _is_flats(document, active.id)
        return Source((active.id,)) if is_ink else all_visible(document)

    def draft(self, request: Request, last: Draft | None, progress: Progress) -> Draft:
        from studio.assistants.flats.painting import NAME

        live = self._coloured(request, last, progress)
        layers, settle_ms = (PaintLayer(NAME, live.tiles),), None if live.pages else SETTLE_MS
        return Draft(request, layers, settle_ms=settle_ms, underneath=_underneath(request), state=live)

    def settle(self, last: Draft, progress: Progress) -> Draft:
        last.state.page(last.request.parameters["model"])
        return replace(last, settle_ms=None)

    def result(self, request: Request, last: Draft | None, progress: Progress) -> Result:
        from studio.assistants.flats.painting import NAME

        live = self._coloured(request, last, progress)
        if not live.tiles:
            raise InkdeskError("Every region is clear, so there is nothing to apply.")
        layers: tuple[PaintLayer, ...] = (PaintLayer(NAME, live.tiles),)
        if request.parameters["separate"]:
            chosen = _dab_colours(request)
            layers = live.painter.layers(live.colours, chosen if len(chosen) else live.colours)
        return Result(NAME, layers, tuple(it.id for it in request.layers), underneath=_underneath(request))

    def _coloured(self, request: Request, last: Draft | None, progress: Progress) -> "LiveFlats":
        from studio.assistants.flats.live import LiveFlats

        layers = tuple(
            replace(it, blend="multiply") if len(request.layers) > 1 else it for it in request.layers
        )
        lines = replace(request.document, layers=layers).hiding(
            lambda it: it.reference or _is_flats(request.document, it.id)
        )
        marks = marks_of(request)
        splits = [mark for mark in marks if mark.brush.kind == SPLIT]
        live = last.state if last and last.request.document.rect == lines.rect else None
        if not (live and live.is_for(lines, splits)):
            live = LiveFlats.of(
                lines, splits, live.automatic_picture if live else _earlier_colours(request), progress
            )
        dabs = [mark for mark in marks if mark.brush.kind != SPLIT]
        return live.dabbed(dabs, request.parameters["model"], request.parameters["spread"])


def _underneath(request: Request) -> Underneath:
    from studio.assistants.flats.painting import hides_flats

    return Underneath(request.layers[0].id, tuple(it.id for it in request.layers if hides_flats(it)))


def _earlier_colours(request: Request) -> np.ndarray | None:
    """Those of a reopened result, also where it was painted over, but not those that dabs gave."""
    from studio.assistants.flats.palette import sampled

    if not (earlier := applied_at(request.document, request.source.earlier)):
        return None
    layer = replace(earlier.layer, visible=True, opacity=1.0, mask=None, blend="normal", clipped=False)
    colours = sampled(flatten_layers([layer], request.document.rect).view("<u4")[..., 0])
    return colours * (~np.isin(colours, _dab_colours(request)) & (colours >> 24 == 255))
