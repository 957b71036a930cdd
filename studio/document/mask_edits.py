"""Edits to the mask of the active layer."""

from dataclasses import replace

from studio.document.arrange import editable
from studio.document.layers import Group
from studio.document.mask import Mask
from studio.document.model import Document
from studio.document.selection import Selection
from studio.errors import InkdeskError


def with_mask(document: Document, mask: Mask | None) -> Document:
    """With the active layer's mask replaced, or deleted by None."""
    return document.with_layer(editable(document).id, mask=mask)


def _mask_of(document: Document) -> Mask:
    if not document.active.mask:
        raise InkdeskError(f"“{document.active.name}” has no mask.")
    return document.active.mask


def enabled_mask(document: Document) -> Mask:
    """The active layer's mask, to be changed or applied. One that is off is refused: it can't be seen."""
    if not _mask_of(document).enabled:
        raise InkdeskError(
            "The mask is turned off. Turn it on, or click the layer's picture to paint on that."
        )
    return _mask_of(document)


def with_new_mask(document: Document) -> Document:
    """With a mask that shows the selection, or else everything. Brushes now paint on it."""
    selection = document.selection
    mask = Mask(background=0).painted(selection, shows=True) if selection else Mask()
    return replace(with_mask(document, mask), mask_id=document.active.id, selection=None)


def mask_filled(document: Document, shows: bool) -> Document:
    """With the selection, or else the whole layer, shown or hidden by the mask."""
    mask, selection = enabled_mask(document), document.selection
    return with_mask(document, mask.painted(selection, shows) if selection else Mask(background=255 * shows))


def mask_inverted(document: Document) -> Document:
    mask = _mask_of(document)
    return with_mask(document, replace(mask, background=255 - mask.background))


def mask_toggled(document: Document) -> Document:
    """Turned off or on. Like hiding a layer, this needs no unlocking."""
    mask = _mask_of(document)
    return document.with_layer(document.active.id, mask=replace(mask, enabled=not mask.enabled))


def mask_applied(document: Document) -> Document:
    """Without the mask, and without the pixels, strokes or curves that it hid."""
    layer, mask = editable(document), enabled_mask(document)
    if isinstance(layer, Group):
        raise InkdeskError(f"Merge the group “{layer.name}” into one layer to apply its mask.")
    shown = Selection(layer.bounds, mask.read(layer.bounds))
    return document.spliced(layer.id, lambda _: [replace(layer.cut(shown, inside=True), mask=None)])
