"""Which layers an assistant has open, kept in the drawing so that undo, saving and recovery cover it.

The first of them has the attachment `<assistant>/open`: their ids, the result that is being made again, if
any, and whether the user has made corrections. Only work on a photo or on a reopened result is kept so.
"""

from studio.assistants import results
from studio.assistants.photo_session import ORIGINAL
from studio.assistants.session import Session, Source
from studio.assistants.traced_ink import without_erased
from studio.document import Attachment, Document, Layer

OPEN = "/open"


def open_source(document: Document, assistant: str) -> Source | None:
    if not (layer := _holder(document, assistant)):
        return None
    values = layer.data[assistant + OPEN].values
    return Source(tuple(values["sources"]), earlier=values.get("earlier"))


def opened(document: Document, assistant: str, source: Source, corrected: bool) -> Document:
    values = {"sources": list(source.layer_ids), "earlier": source.earlier, "corrected": corrected}
    return document.with_data(source.layer_ids[0], assistant + OPEN, Attachment(values))


def corrected(document: Document, assistant: str) -> Document:
    """Noting that the open work is worth keeping when the user turns to something else."""
    source = open_source(document, assistant)
    return opened(document, assistant, source, True) if source else document


def closed(document: Document, session: Session, keep: bool = False, applied: bool = False) -> Document:
    """With nothing open, and a reopened result back in view unless another was `applied`.

    With `keep`, corrections stay on their layer, for when that is taken again.
    """
    if not (layer := _holder(document, session.name)) or not (source := open_source(document, session.name)):
        return document
    document = document.with_data(layer.id, session.name + OPEN, None)
    if session.in_place and not applied and (earlier := results.applied_at(document, source.earlier)):
        document = results.showing(document, earlier, sources=False)
    if keep and layer.data[session.name + OPEN].values.get("corrected"):
        return document
    return session.end(document, source, applied)


def as_applied(document: Document) -> Document:
    """With each reopened result back in view in place of its sources, for an export."""
    for layer in document.walk():
        for data in (data for key, data in layer.data.items() if key.endswith(OPEN)):
            if earlier := results.applied_at(document, data.values.get("earlier")):
                document = results.showing(document, earlier, sources=False)
    return document


def tidied(document: Document, before: Document) -> Document:
    """Without the assistants' data that an edit of `before` has left stale, or out of the user's reach."""
    wanted = {it.record.values["key"] for layer in document.walk() if (it := results.applied_as(layer))}
    for layer in document.walk():
        for key, data in layer.data.items():
            if _is_stale(document, layer, key, wanted):
                document = document.with_data(layer.id, key, None)
            elif (
                key.startswith(results.TRACED)
                and (old := before.find(layer.id))
                and _is_unmoved(old.data.get(key), data)
            ):
                kept = without_erased(data, old.tiles, layer.tiles)
                document = document if kept is data else document.with_data(layer.id, key, kept)
    return document


def _is_unmoved(old: Attachment | None, new: Attachment) -> bool:
    return old is not None and old.matrix is new.matrix


def _is_stale(document: Document, layer: Layer, key: str, result_keys: set[str]) -> bool:
    if key.endswith(ORIGINAL):  # once the layer is shown, the user can change it
        return layer.visible
    if key.endswith(OPEN):  # the copy on a duplicate, or a source has been deleted
        ids = layer.data[key].values["sources"]
        return ids[0] != layer.id or not all(map(document.find, ids))
    is_for_a_result = key.rpartition("/")[2].isdigit()
    return is_for_a_result and key.removeprefix(results.TRACED) not in result_keys


def _holder(document: Document, assistant: str) -> Layer | None:
    return next((layer for layer in document.walk() if assistant + OPEN in layer.data), None)
