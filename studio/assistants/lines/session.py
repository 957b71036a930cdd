"""Lines in the window: ink that follows the pen, with the user's corrections."""

from dataclasses import replace
from pathlib import Path

from studio.assistants.results import Applied
from studio.assistants.session import Draft, Request, Result, Session, Source
from studio.document import Document, InkLayer, Layer, Stroke, flatten_layers
from studio.document.ink import Ink, areas
from studio.document.paper import is_blank
from studio.errors import InkdeskError
from studio.runtime.progress import Progress

SETTLE_MS = 1500  # of rest, after which the whole rough is measured again
_BRUSHED = "keep", "drop"  # version 1 marks


def rough_of(request: Request) -> Document:
    """The drawing with only the layers to clean."""
    return replace(request.document, layers=request.layers).hiding(lambda layer: layer.reference)


def _holders(request: Request) -> list[int]:
    """The rough's layers. The last is the one that new corrections are kept on, and move with."""
    active = request.document.active.id
    layers = rough_of(request).walk(visible_only=True)
    return [it.id for it in sorted(layers, key=lambda it: (bool(it.tiles), it.id == active))]


def corrected(old: Ink, new: Ink, request: Request) -> Document:
    """With an edit of the live ink stored on the rough."""
    from studio.assistants.lines.corrections import recorded

    settings, holders = request.parameters, _holders(request)
    if not holders:
        return request.document
    return recorded(request.document, holders, old, new, settings["colour"], settings["width"])


def erased(document: Document, layer_id: int, eraser: Stroke) -> Document:
    """Without the pinned ink that the eraser covered on a layer of the rough."""
    from studio.assistants.lines.corrections import unpinned

    return unpinned(document, layer_id, eraser)


def with_own_strength(strength: float, request: Request) -> Document:
    """With a strength for the selected area alone."""
    from studio.assistants.lines.corrections import with_strength

    document, holders = request.document, _holders(request)
    if not (document.selection and holders):
        return document
    return with_strength(document, holders[-1], document.selection, strength)


def uncorrected(request: Request) -> Document:
    document = request.document
    for layer in rough_of(request).walk():
        document = document.with_data(layer.id, "lines", None) if "lines" in layer.data else document
    return document


def _for_tracing(rough: Document) -> Document:
    """Without the selection and the corrections, which apply to the curves afterwards."""
    for layer in rough.walk():
        if data := layer.data.get("lines"):
            brushed = tuple(mark for mark in data.strokes if mark.brush.kind in _BRUSHED)
            rough = rough.with_data(layer.id, "lines", replace(data, strokes=brushed) if brushed else None)
    return replace(rough, selection=None)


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
        [layer] = last.layers
        if not (isinstance(layer, InkLayer) and layer.ink):
            raise InkdeskError("No lines were found here. Choose the layer that holds them.")
        sources, selection = tuple(it.id for it in last.stands_for), request.document.selection
        return Result("Ink", last.layers, sources, not selection, selection=selection, ink=layer.ink)

    def resumed(self, document: Document, layer: Layer) -> Document:
        from studio.assistants.lines.later_edits import with_later_edits

        return with_later_edits(document, Applied(self.name, layer))

    def export(
        self, request: Request, last: Draft | None, live: bool, path: Path, progress: Progress
    ) -> None:
        """Writes the `live` ink, or else the active layer, as SVG or a picture, by the name's ending."""
        from studio.assistants.lines.vectorize import trace_line_art
        from studio.files.atomic import write_atomically
        from studio.files.drawings import save_drawing
        from studio.files.svg import svg_text
        from studio.files.svg.export import visible_ink

        document = request.document
        [layer] = self.result(request, last, progress).layers if live else [document.active]
        layer = replace(layer, visible=True, opacity=1.0)
        if not isinstance(layer, InkLayer) and layer.tiles.is_solid:
            raise InkdeskError("This layer is a picture, not lines on a clear ground. Press Clean first.")
        if path.suffix.lower() != ".svg":
            return save_drawing(replace(document, layers=(layer,)), path)
        ink = (
            visible_ink([layer])
            if isinstance(layer, InkLayer)
            else trace_line_art(flatten_layers([layer], document.rect), progress)
        )
        size, dpi = (document.width, document.height), (document.dpi, document.dpi)
        write_atomically(path, svg_text(ink, size, dpi, request.parameters["outline"]))

    def _inked(self, request: Request, last: Draft | None, progress: Progress, follow: bool) -> Draft:
        """With `follow`, only around what changed since `last`, if that will do."""
        from studio.assistants.lines import corrections
        from studio.assistants.lines.live_ink import LiveInk
        from studio.assistants.lines.style import LineStyle

        rough, settings = rough_of(request), request.parameters
        plain, weights, colour = _for_tracing(rough), settings["model"], settings["colour"]
        last = last if last and last.request.document.rect == rough.rect else None
        earlier, lives = last.state if last else {}, dict[float, LiveInk]()  # by strength
        style = LineStyle(None, settings["even"], settings["width"])

        def traced(strength: float) -> Ink:
            if strength not in lives:
                live = earlier.get(strength)
                if follow and live and live.can_follow(plain, strength, weights):
                    live.follow(plain, style, colour)
                else:
                    live = LiveInk(plain, strength, weights, style, colour, progress)
                lives[strength] = live
            return lives[strength].ink

        ink = traced(settings["strength"])
        for strength, area in corrections.strength_areas(rough):
            ink = areas.cut(ink, area, inside=False) + areas.cut(traced(strength), area, inside=True)
        if rough.selection:
            ink = areas.cut(ink, areas.selected_area(rough.selection), inside=True)
        ink = corrections.corrected(ink, rough, colour, settings["width"])
        shown = last.layers[0] if last else InkLayer("Ink")
        assert isinstance(shown, InkLayer)
        return Draft(
            request,
            (replace(shown, ink=ink.reusing(shown.ink)),),
            tuple(layer for layer in rough.layers if layer.visible),
            settings["rough_opacity"],
            settle_ms=None if all(live.is_exact for live in lives.values()) else SETTLE_MS,
            state=lives,
        )
