"""What the line tools work on: an ink layer of the drawing, or the live ink of a preview."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from studio.assistants.results import applied_as
from studio.assistants.session import Request
from studio.document import Document, InkLayer, Pixels, Rect, flatten, flatten_layers
from studio.document.arrange import editable
from studio.document.ink import Ink
from studio.errors import InkdeskError
from studio.ui.canvas.display import CanvasDisplay


class Target:
    """An ink layer, as it was when the pen came down."""

    def __init__(self, canvas: CanvasDisplay, layer: InkLayer) -> None:
        self._canvas, self._documents = canvas, canvas.controller
        self.layer = self._shown = layer
        self.say = canvas.controller.say
        document = canvas.controller.document
        self.ink, self.page, self.selection = layer.ink, document.rect, document.selection

    def rough(self, rect: Rect) -> Pixels:
        """What the ink was made from, hidden or not, or else what it is drawn over; on white."""
        document = self._documents.document
        applied = applied_as(self.layer)
        is_in_place = applied and np.allclose(applied.apart(document), np.eye(2, 3))
        if applied and is_in_place and (layers := Request(document, applied.source, {}).layers):
            return flatten_layers(layers, rect, on_white=True)
        return flatten(document.with_layer(self.layer.id, visible=False), rect, on_white=True)

    def show(self, ink: Ink) -> None:
        """Unfinished work."""
        self._shown = replace(self._shown, ink=ink)
        self._canvas.set_draft(self._in(self._documents.document))

    def cancel(self) -> None:
        self._canvas.set_draft(None)

    def commit(self, label: str, ink: Ink) -> None:
        """One undo step."""
        if ink is not self.ink:
            self._shown = replace(self._shown, ink=ink)
            self._keep(label)
        self.cancel()

    def queue(self, label: str, edit: Callable[[Ink], tuple[Ink, str]]) -> None:
        """An edit of the whole page, off the interface thread. It gives the new ink and a message."""

        def work(_: object) -> str:
            ink, message = edit(self.ink)
            self._shown = replace(self._shown, ink=ink)
            return message

        def finish(message: str) -> None:
            self.commit(label, self._shown.ink)
            self.say(message)

        self._documents.edits.submit(work, finish, label)

    def _in(self, document: Document) -> Document:
        now, shown = document.find(self.layer.id), self._shown
        if not (isinstance(now, InkLayer) and now.ink is self.ink):  # a job changed it under the pen
            return document
        return document.with_layer(now.id, ink=shown.ink, strokes=shown.strokes, drawn=shown.drawn)

    def _keep(self, label: str) -> None:
        document = self._in(self._documents.document)
        if document is self._documents.document:
            self._documents.warn("The layer changed meanwhile, so the correction was not made.")
        self._documents.commit(label, document)


class LiveTarget(Target):
    """Live ink. Its assistant stores what changed, and puts it into every later draft."""

    def rough(self, rect: Rect) -> Pixels:
        draft = self._canvas.preview.draft
        return flatten_layers(draft.stands_for if draft else (), rect, on_white=True)

    def show(self, ink: Ink) -> None:
        self._canvas.preview.held = self._shown = replace(self._shown, ink=ink)
        self._canvas.set_draft(self._documents.document)

    def cancel(self) -> None:
        self._canvas.preview.held = None
        super().cancel()

    def _keep(self, label: str) -> None:
        preview = self._canvas.preview
        if preview.draft and preview.correct_ink:
            preview.show(replace(preview.draft, layers=(self._shown,)))  # until the next draft has it
            preview.correct_ink(label, self.ink, self._shown.ink)


def find_target(canvas: CanvasDisplay) -> Target:
    """Live ink if there is any, or else the active ink layer, or else the top one that can be edited."""
    document, preview = canvas.controller.document, canvas.preview
    active = document.active
    live = preview.draft.layers[0] if preview.showing and preview.draft and preview.correct_ink else None
    if isinstance(live, InkLayer) and (preview.covers(active) or not isinstance(active, InkLayer)):
        return LiveTarget(canvas, live)
    if isinstance(active, InkLayer):
        editable(document)
        return Target(canvas, active)
    for layer in reversed(list(document.walk(visible_only=True))):
        if isinstance(layer, InkLayer) and not any(it.locked for it in document.lineage(layer.id)):
            return Target(canvas, layer)
    raise InkdeskError("There are no lines to correct yet. Press Clean, or use Layer > Convert to Ink Layer.")
