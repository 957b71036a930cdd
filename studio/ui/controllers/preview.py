"""What an assistant shows on the canvas before anything is applied."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from studio.assistants.results import in_place_of
from studio.assistants.session import Draft
from studio.document import Document, Layer, PaintLayer, Stroke, Tiles
from studio.document.ink import Ink

MAX_WET_STROKES = 24  # past this the draft is long out of date, and the real layers are shown


class Preview(QObject):
    """A draft's layers over the drawing, or over a stage of their own."""

    changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.draft: Draft | None = None
        self.divider: float | None = None  # fraction of the canvas widget; "before" is on its left
        self.enabled = True
        self.correct_ink: Callable[[str, Ink, Ink], object] | None = None  # stores an edit: label, old, new
        self.erased: Callable[[Document, int, Stroke], Document] | None = None  # after the eraser on a source
        self.held: Layer | None = None  # a tool's unfinished edit of the draft's one layer
        self._wet: list[Layer] = []  # strokes newer than the draft, which stay in full view

    @property
    def stage(self) -> Document | None:
        return self.draft.stage if self.draft else None

    @property
    def showing(self) -> bool:
        """Whether the canvas shows something that is not in the drawing."""
        return self.enabled and bool(self.draft and self.draft.layers)

    def show(self, draft: Draft | None) -> None:
        self.draft = draft
        ends = [layer.strokes[-1].end for layer in draft.stands_for if layer.strokes] if draft else []
        self._wet = [wet for wet in self._wet if draft and wet.strokes[0].start > max(ends, default=-1.0)]
        self.changed.emit()

    def set_divider(self, position: float | None) -> None:
        self.divider = position
        self.changed.emit()

    def set_enabled(self, enabled: bool) -> None:
        """Off shows the plain drawing, and keeps the draft for later."""
        if enabled != self.enabled:
            self.enabled = enabled
            self.changed.emit()

    def covers(self, layer: Layer) -> bool:
        return bool(self.enabled and self.draft and any(it.id == layer.id for it in self.draft.stands_for))

    def add_wet(self, stroke: Stroke, tiles: Tiles) -> None:
        self._wet.append(PaintLayer("Wet", tiles, (stroke,)))

    def compare(self, drawing: Document) -> tuple[Document | None, Document]:
        """What to show before the divider, if there is one, and after it."""
        if not (self.showing and (draft := self.draft)):
            return None, drawing
        before = after = draft.stage or drawing
        clock = drawing.clock
        self._wet = [wet for wet in self._wet if wet.strokes[0].start <= clock]  # not the undone ones
        faded, wet = (draft.stands_for, self._wet) if len(self._wet) <= MAX_WET_STROKES else ((), [])
        for layer in filter(None, (before.find(it.id) for it in faded)):
            shows = layer.visible and draft.ghost > 0
            after = after.with_layer(layer.id, visible=shows, opacity=layer.opacity * draft.ghost)
        layers = (self.held,) if self.held else draft.layers
        # With the same ids from draft to draft, the canvas repaints only the tiles that changed.
        shown = (replace(layer, id=-number) for number, layer in enumerate(layers, 1))
        earlier = after.find(draft.request.source.earlier or 0)
        if draft.underneath and earlier:  # what is clipped to that stays in view
            after = replace(in_place_of(after, earlier, *shown), active_id=after.active_id)
        elif draft.underneath and after.find(draft.underneath.layer_id):
            after = replace(draft.underneath.placed(after, tuple(shown)), active_id=after.active_id)
        else:
            after = after.with_layer(earlier.id, visible=False) if earlier else after
            after = replace(after, layers=(*after.layers, *shown, *wet))
        return None if self.divider is None else before, after
