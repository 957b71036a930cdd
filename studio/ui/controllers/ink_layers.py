"""The Layer menu's commands for ink layers: a new one, and conversion from and to pixels."""

from functools import partial

from PySide6.QtWidgets import QMenu

from studio.document import Document, InkLayer, PaintLayer
from studio.document.arrange import editable, unused_name, with_new_layer
from studio.errors import InkdeskError
from studio.runtime.progress import Progress
from studio.ui.controllers.actions import Actions
from studio.ui.controllers.document import DocumentController

MARGIN = 4  # pixels of clear ground around what is traced


def _with_new_ink_layer(document: Document) -> Document:
    document = with_new_layer(document)
    name = unused_name(document, "Ink")
    return document.spliced(document.active.id, lambda it: [it.converted(InkLayer, name=name)])


def _as_ink(document: Document, progress: Progress) -> Document:
    from studio.assistants.lines.vectorize import trace_line_art

    layer = editable(document)
    if not isinstance(layer, PaintLayer):
        raise InkdeskError(f"“{layer.name}” is not a paint layer.")
    rect = layer.bounds if layer.tiles.is_solid else layer.bounds.grown(MARGIN)
    if not (layer.tiles and (ink := trace_line_art(layer.tiles.read(rect), progress))):
        raise InkdeskError(
            f"No lines were found on “{layer.name}”. For a rough, use Clean in the Lines panel."
        )
    converted = layer.converted(InkLayer, ink=ink.moved(rect.x, rect.y), strokes=layer.strokes)
    return document.spliced(layer.id, lambda _: [converted])


def _as_paint(document: Document) -> Document:
    layer = editable(document)
    return document.spliced(
        layer.id, lambda it: [it.converted(PaintLayer, tiles=it.tiles, strokes=it.strokes)]
    )


def fill_ink_menu(menu: QMenu, controller: DocumentController, actions: Actions) -> None:
    add = partial(actions.add, menu)
    menu.addSeparator()
    add(
        "new_ink_layer",
        "New &Ink Layer",
        partial(controller.edit, "New layer", _with_new_ink_layer),
        icon_name="vector-curve",
    )
    to_ink = add("to_ink", "Con&vert to Ink Layer", lambda: controller.queue_edit("Convert to ink", _as_ink))
    to_paint = add(
        "to_paint", "Conver&t to Paint Layer", partial(controller.edit, "Convert to paint", _as_paint)
    )

    def show_state(_: object = None) -> None:
        to_ink.setEnabled(isinstance(controller.document.active, PaintLayer))
        to_paint.setEnabled(isinstance(controller.document.active, InkLayer))

    controller.changed.connect(show_state)
    show_state()
