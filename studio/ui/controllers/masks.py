"""The Layer > Mask menu."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QMenu

from studio.document import Group, mask_edits
from studio.ui.controllers.actions import Actions
from studio.ui.controllers.document import DocumentController

HINT = "Painting on the mask: erase to hide, draw to show. Click the layer's picture to go back."


def paint_on_mask(controller: DocumentController, layer_id: int, on: bool) -> None:
    """Makes a layer active, with the tools on its mask or on its pixels. A mask that is off is turned on."""
    controller.amend(replace(controller.document, active_id=layer_id, mask_id=layer_id if on else 0))
    if on and not controller.document.active.enabled_mask:
        controller.commit("Turn mask on", mask_edits.mask_toggled(controller.document))
    if on:
        controller.say(HINT)


def fill_mask_menu(menu: QMenu, controller: DocumentController, actions: Actions) -> None:
    add = partial(actions.add, menu)

    def add_or_paint() -> None:
        document = controller.document
        if document.active.mask:
            paint_on_mask(controller, document.active.id, not document.active_mask)
        else:
            controller.edit("Add mask", mask_edits.with_new_mask, partial(controller.say, HINT))

    add("mask", "&Add Mask", add_or_paint, "Ctrl+Shift+M", "circle-box", checkable=True)
    edits = {
        "toggle_mask": ("&Turn Off", "Turn mask off or on", mask_edits.mask_toggled),
        "invert_mask": ("&Invert Mask", "Invert mask", mask_edits.mask_inverted),
        "apply_mask": ("Appl&y Mask", "Apply mask", mask_edits.mask_applied),
        "delete_mask": ("&Delete Mask", "Delete mask", lambda document: mask_edits.with_mask(document, None)),
    }
    for name, (text, label, edit) in edits.items():
        add(name, text, partial(controller.edit, label, edit))

    def show_state() -> None:
        document, layer = controller.document, controller.document.active
        new = "&Add Mask from Selection" if document.selection else "&Add Mask"
        actions["mask"].setText("&Paint on the Mask" if layer.mask else new)
        actions["mask"].setChecked(document.active_mask is not None)
        actions["toggle_mask"].setText(
            "&Turn Mask Off" if layer.enabled_mask or not layer.mask else "&Turn Mask On"
        )
        for name in edits:
            actions[name].setEnabled(bool(layer.mask))
        actions["apply_mask"].setEnabled(bool(layer.enabled_mask) and not isinstance(layer, Group))

    controller.changed.connect(show_state)
    actions["mask"].triggered.connect(show_state)  # a refusal leaves it unchecked
    show_state()
