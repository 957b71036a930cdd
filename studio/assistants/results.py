"""Putting an assistant's result into the drawing, and opening it again.

The result's layer has the attachment `<assistant>/result`, with its parameters and its sources' ids. Each
source keeps the corrections that the result was made with under `<assistant>/<a key>`, so that they move with
it, and go when it goes. The two start with the same matrix, and so tell how far apart the layers have moved.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from studio.assistants.photo_session import aligned
from studio.assistants.session import Result, Source
from studio.document import PASS_THROUGH, Attachment, Document, Group, Layer, Rect, Selection
from studio.document.arrange import active_run, unused_name
from studio.document.ink.arrays import to_arrays
from studio.document.placing import Point, middle, with_layers
from studio.document.transform import layer_warped
from studio.errors import InkdeskError

RESULT = "/result"
TRACED = "traced/"  # before a key


class Applied(NamedTuple):
    """A result in the drawing."""

    assistant: str
    layer: Layer

    @property
    def record(self) -> Attachment:
        return self.layer.data[self.assistant + RESULT]

    @property
    def source(self) -> Source:
        return Source(tuple(self.record.values["sources"]), earlier=self.layer.id)

    @property
    def parameters(self) -> Mapping[str, Any]:
        return self.record.values["parameters"]

    def corrections(self, document: Document) -> dict[int, Attachment]:
        """By source layer, for those that are still in the drawing."""
        key, sources = self.record.values["key"], map(document.find, self.source.layer_ids)
        return {layer.id: layer.data[key] for layer in sources if layer and key in layer.data}

    def traced(self, document: Document) -> Attachment | None:
        """The arrays of `Result.ink`, with the transforms of its source since."""
        source = document.find(self.source.layer_ids[0])
        return source.data.get(TRACED + self.record.values["key"]) if source else None

    def apart(self, document: Document) -> np.ndarray:
        """The 2 x 3 matrix by which the result has moved and its source has not."""
        corrections = next(iter(self.corrections(document).values()), self.record)
        return self.record.matrix @ np.linalg.inv(_square(corrections.matrix))


def applied_at(document: Document, layer_id: int | None) -> Applied | None:
    """The result that a layer is, or is a part of."""
    return next(
        (it for layer in reversed(document.lineage(layer_id or 0)) if (it := applied_as(layer))), None
    )


def top_of_active(document: Document) -> int:
    """The active layer or, if that is in a result or clipped to one, the highest of that and its shown
    sources: flats' ink."""
    if not (applied := applied_at(document, active_run(document)[0].id)):
        return document.active.id
    shown = {it.id for it in document.walk(visible_only=True)}.intersection(applied.source.layer_ids)
    return [it.id for it in document.walk() if it.id in shown or it is applied.layer][-1]


def with_result(
    document: Document,
    result: Result,
    layer_id: int,
    assistant: str,
    parameters: Mapping[str, Any],
    earlier: Applied | None = None,
    centre: Point | None = None,
) -> Document:
    """With the result as one layer or group, above its sources, which are hidden if it stands in for them.

    It takes the place, the look and the position of an `earlier` result, which stays, hidden, since the user
    may have worked on it. With `centre` it goes there instead, and hides nothing; but a
    reference that covers that point already stays fitted to the sketch.
    """
    key = f"{assistant}/{layer_id}"
    kept = {it.id: it.data.get(assistant, Attachment()) for it in map(document.find, result.sources) if it}
    layer = result.layers[0] if len(result.layers) == 1 else Group("", children=result.layers)
    hides = result.hides_sources and not centre
    values = {"parameters": dict(parameters), "sources": list(result.sources), "key": key, "hides": hides}
    record = Attachment(values, matrix=next(iter(kept.values()), Attachment()).matrix)
    if result.selection:
        values |= {"rect": list(result.selection.rect), "at": record.matrix.tolist()}
        record = Attachment(values, {"selection": np.array(result.selection.mask)}, matrix=record.matrix)
    taken = any(it.name == result.name for it in document.walk())
    name = unused_name(document, result.name) if taken else result.name
    layer = replace(layer, id=layer_id, name=name, data={assistant + RESULT: record})

    if centre and not (layer.reference and layer.bounds & Rect(int(centre[0]), int(centre[1]), 1, 1)):
        shift = np.rint(np.subtract(centre, middle(layer.bounds)))
        placed = with_layers(document, [layer_warped(layer, np.column_stack([np.eye(2), shift]))])
    elif earlier:
        placed = in_place_of(document, earlier.layer, _moved_like(document, earlier, layer))
    elif result.underneath:
        placed = result.underneath.placed(document, [layer])
    elif hides and result.takes_look and _is_within_reach(document, result.sources[0]):
        placed = in_place_of(document, document.lineage(result.sources[0])[-1], layer)
    else:
        placed = with_layers(document, [layer], result.sources[-1] if result.sources else None)
    if result.selection:  # the rest of the source is still to be done
        placed = replace(placed, active_id=document.active.id)
    if result.ink and result.sources:
        placed = placed.with_data(result.sources[0], TRACED + key, Attachment(arrays=to_arrays(result.ink)))
    for layer_id, corrections in kept.items():
        placed = placed.with_data(layer_id, key, corrections)
        placed = placed.with_layer(layer_id, visible=False) if hides else placed
    return placed


def reopened(document: Document, applied: Applied) -> Document:
    """With the corrections and the selection that a result was made with."""
    corrections = applied.corrections(document)
    if len(corrections) < len(applied.source.layer_ids):
        raise InkdeskError(f"A layer that “{applied.layer.name}” was made from has been deleted or merged.")
    for layer_id, data in corrections.items():
        document = document.with_data(
            layer_id, applied.assistant, data if data.values or data.strokes else None
        )
    selection = None
    if corrections and "selection" in applied.record.arrays:
        from studio.imaging.sizes import resize_channels

        moved = next(iter(corrections.values())).matrix @ np.linalg.inv(_square(applied.record.values["at"]))
        data = aligned(replace(applied.record, matrix=moved))
        x, y, *size = data.values["rect"]
        selection = Selection.of_mask(resize_channels(data.arrays["selection"], (*size,)), x, y)
    return replace(document, selection=selection)


def showing(document: Document, applied: Applied, sources: bool) -> Document:
    """With the result or its sources active, and in view if the one stands in for the other."""
    if applied.record.values["hides"]:
        for layer_id in applied.corrections(document):
            document = document.with_layer(layer_id, visible=sources)
    is_hidden = sources and applied.record.values["hides"]
    active = applied.source.layer_ids[-1] if sources else applied.layer.id
    return replace(document.with_layer(applied.layer.id, visible=not is_hidden), active_id=active)


def applied_as(layer: Layer) -> Applied | None:
    """The result that this very layer is."""
    return next(
        (Applied(key.removesuffix(RESULT), layer) for key in layer.data if key.endswith(RESULT)), None
    )


def _square(matrix: Any) -> np.ndarray:
    return np.vstack([matrix, (0, 0, 1)])


def _is_within_reach(document: Document, layer_id: int) -> bool:
    return all(group.visible and not group.locked for group in document.lineage(layer_id)[:-1])


def _moved_like(document: Document, earlier: Applied, layer: Layer) -> Layer:
    """As far from its source as the earlier result has been moved, and with that one's mask."""
    apart = earlier.apart(document)
    layer = layer if np.allclose(apart, np.eye(2, 3)) else layer_warped(layer, apart)
    return replace(layer, mask=earlier.layer.mask)


def in_place_of(document: Document, old: Layer, layer: Layer) -> Document:
    """Straight above `old`, which is hidden, and so the base of what was clipped to that."""
    blend = layer.blend if old.blend == PASS_THROUGH else old.blend
    layer = replace(layer, opacity=old.opacity, blend=blend, clipped=old.clipped, reference=old.reference)
    return document.with_layer(old.id, visible=False).with_added(layer, at=old.id)
