"""The Edit, Select, Drawing and Layer menus: the commands that change the drawing."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu, QWidget

from studio.assistants.picture import Picture
from studio.assistants.registry import ASSISTANTS
from studio.assistants.session import Source
from studio.document import Document, Group, PaintLayer, Selection, arrange, transform
from studio.document.mask_edits import mask_filled
from studio.document.merge import merged_down
from studio.errors import InkdeskError
from studio.ui.controllers import file_dialogs
from studio.ui.controllers.actions import Actions
from studio.ui.controllers.clipboard import copy_to_clipboard
from studio.ui.controllers.document import DocumentController
from studio.ui.controllers.jobs import Policy
from studio.ui.controllers.masks import fill_mask_menu
from studio.ui.docks.layer_list import LayerList
from studio.ui.tools.brush_settings import BrushSettings
from studio.ui.tools.select import select
from studio.ui.widgets.send_menu import fill_send_menu

Edit = Callable[[Document], Document]

_FLAGS = {  # command: the layer's field, menu text, undo label, keys, icon
    "lock": ("locked", "&Lock Layer", "Lock", "Ctrl+/", ""),
    "alpha_lock": ("alpha_lock", "Lock Alp&ha", "Alpha lock", "/", "checkerboard"),
    "clip": ("clipped", "&Clip to the Layer Below", "Clipping", "Ctrl+Shift+G", "arrow-down-left"),
    "reference": ("reference", "Use as Re&ference", "Reference", "", "image-outline"),
}


def _inverted(document: Document) -> Document:
    everything = Selection.of_rect(document.rect)
    assert everything
    return replace(
        document, selection=everything.minus(document.selection) if document.selection else everything
    )


def _cropped_to_selection(document: Document) -> Document:
    if not document.selection:
        raise InkdeskError("Select the part to keep first.")
    return transform.reframed(document, document.selection.rect)


def _without(document: Document, ids: set[int]) -> Document:
    for layer in arrange.outermost(document, ids):
        document = arrange.without_active(replace(document, active_id=layer.id))
    return document


def _toggled(flag: str, document: Document) -> Document:
    return document.with_layer(document.active.id, **{flag: not getattr(document.active, flag)})


class Editing(QObject):
    def __init__(
        self, window: QWidget, controller: DocumentController, brush_settings: BrushSettings, actions: Actions
    ) -> None:
        super().__init__(window)
        self._window, self._controller, self._actions = window, controller, actions
        self._brush_settings = brush_settings
        self._queue = controller.jobs.queue(Policy.QUEUE)
        self._queue.failed.connect(controller.warn)

    def fill_edit_menu(self, menu: QMenu, paste: Callable[[], object]) -> None:
        controller, add = self._controller, partial(self._actions.add, menu)
        add("undo", "&Undo", controller.undo, "Ctrl+Z", "undo")
        add("redo", "&Redo", controller.redo, "Ctrl+Shift+Z Ctrl+Y", "redo")
        menu.addSeparator()
        add("cut", "Cu&t", self._cut, "Ctrl+X", "content-cut")
        add("copy", "&Copy", lambda: self._fetch(copy_to_clipboard), "Ctrl+C", "content-copy")
        add(
            "copy_all",
            "Copy &Merged",
            partial(self._fetch, copy_to_clipboard, Picture.of_drawing),
            "Ctrl+Shift+C",
        )
        add("paste", "&Paste", paste, "Ctrl+V", "content-paste")
        menu.addSeparator()
        add(
            "clear",
            "C&lear",
            partial(self._on_mask_or_layer, "Clear", transform.cleared, False),
            "Del Backspace",
        )
        add("flood", "&Fill with the Colour", self._flood, "Shift+Backspace")
        menu.addSeparator()

    def fill_select_menu(self, menu: QMenu) -> None:
        controller, add = self._controller, partial(self._actions.add, menu)
        add(
            "select_all",
            "Select &All",
            lambda: select(controller, Selection.of_rect(controller.document.rect)),
            "Ctrl+A",
        )
        add("deselect", "&Deselect", lambda: select(controller, None), "Ctrl+Shift+A Ctrl+D")
        add("invert", "&Invert Selection", self._slow("Invert selection", _inverted), "Ctrl+Shift+I")

    def fill_drawing_menu(self, menu: QMenu) -> None:
        add = partial(self._actions.add, menu)
        add("canvas_size", "Canvas &Size…", partial(self._resize, "canvas"), "Ctrl+Alt+C")
        add("scale", "Sc&ale Drawing…", partial(self._resize, "scale"), "Ctrl+Alt+I")
        add("crop_to_selection", "&Crop to Selection", self._slow("Crop", _cropped_to_selection), "", "crop")
        add(
            "reveal_all",
            "Re&veal All",
            self._slow("Reveal all", lambda it: transform.reframed(it, it.bounds)),
        )
        add("trim", "&Trim to Canvas", self._slow("Trim to canvas", transform.trimmed))
        menu.addSeparator()
        for side in ("left", "right"):
            turn = self._slow("Turn drawing", partial(transform.canvas_rotated, clockwise=side == "right"))
            add(f"turn_{side}", f"Turn Drawing &{side.title()}", turn, icon_name=f"rotate-{side}")

    def fill_layer_menu(self, menu: QMenu, rows: LayerList) -> None:
        add, quick = partial(self._actions.add, menu), self._quick
        delete = quick("Delete layer", lambda document: _without(document, rows.chosen))
        group = quick("Group", lambda document: arrange.grouped(document, rows.chosen))
        add("new_layer", "&New Layer", quick("New layer", arrange.with_new_layer), "Ins Ctrl+Shift+N", "plus")
        add("import", "Add &Picture as a Layer…", self._import, "Ctrl+Shift+O", "image-plus-outline")
        add("duplicate", "D&uplicate Layer", quick("Duplicate layer", arrange.duplicated), "Ctrl+J")
        add("rename", "&Rename Layer", rows.rename, "F2")
        add("delete_layer", "&Delete Layer", delete, "Shift+Del", "trash-can-outline")
        menu.addSeparator()
        higher, lower = (quick("Move layer", partial(arrange.moved_one_row, up=up)) for up in (True, False))
        add("raise_layer", "R&aise Layer", higher, "Ctrl+PgUp", "arrow-up")
        add("lower_layer", "Lo&wer Layer", lower, "Ctrl+PgDown", "arrow-down")
        add("group", "&Group Layer", group, "Ctrl+G", "folder-plus-outline")
        add("ungroup", "Ungr&oup", quick("Ungroup", arrange.ungrouped), "Ctrl+Alt+G")
        add("merge", "&Merge Down", self._slow("Merge", merged_down), "Ctrl+E", "arrow-collapse-down")
        menu.addSeparator()
        for name, (flag, text, label, keys, icon_name) in _FLAGS.items():
            add(name, text, quick(label, partial(_toggled, flag)), keys, icon_name, checkable=True)
        self._actions["reference"].setToolTip(
            "Reference: a picture to draw from, which the bucket and the assistants pass over"
        )
        fill_mask_menu(menu.addMenu("Mas&k"), self._controller, self._actions)
        menu.addSeparator()
        for way in ("horizontal", "vertical"):
            flip = self._slow("Flip", partial(transform.flipped, horizontal=way == "horizontal"))
            add(f"flip_{way}", f"Flip {way.title()}ly", flip, icon_name=f"flip-{way}")
        fill_send_menu(menu.addMenu("&Send Layer To"), self._send, skip="under")

    def _quick(self, label: str, edit: Edit) -> Callable[[], None]:
        return lambda: self._controller.commit(label, edit(self._controller.document))

    def _slow(self, label: str, edit: Edit) -> Callable[[], None]:
        return lambda: self._controller.edit(label, edit)

    def _fetch(
        self, deliver: Callable[[Picture], object], read: Callable[[Document], Picture] = Picture.of_layer
    ) -> None:
        document = self._controller.document
        self._queue.submit(lambda _: read(document), deliver)

    def _send(self, target: str) -> None:
        if target in ASSISTANTS:
            self._controller.send(target, Source.of_active(self._controller.document))
        else:
            self._fetch(partial(self._controller.send, target))

    def _cut(self) -> None:
        taken: list[Picture] = []
        on_mask = self._controller.document.active_mask

        def cut(document: Document) -> Document:
            taken[:] = [Picture.of_layer(document)]
            return mask_filled(document, shows=False) if on_mask else transform.cleared(document)

        self._controller.edit("Cut", cut, lambda: copy_to_clipboard(taken[0]))

    def _import(self) -> None:
        if path := file_dialogs.choose_picture(self._window, self._controller.settings):
            self._controller.place([path])

    def _flood(self) -> None:
        color = self._brush_settings.brush("ink").color
        self._on_mask_or_layer("Fill", partial(transform.color_filled, color=color), shows=True)

    def _on_mask_or_layer(self, label: str, edit: Edit, shows: bool) -> None:
        on_mask = self._controller.document.active_mask
        self._controller.edit(label, partial(mask_filled, shows=shows) if on_mask else edit)

    def _resize(self, mode: str) -> None:
        from studio.ui.dialogs.sizes import SizeDialog

        dialog = SizeDialog(self._window, mode, self._controller.document)
        if dialog.exec():
            frame, dpi = dialog.frame, dialog.resolution
            label, resized = (
                ("Canvas size", lambda old: transform.reframed(old, frame))
                if mode == "canvas"
                else ("Scale", lambda old: transform.rescaled(old, *frame[2:]))
            )
            self._controller.edit(label, lambda old: replace(resized(old), dpi=dpi))
        dialog.deleteLater()

    def show_state(self) -> None:
        actions, history, document = self._actions, self._controller.history, self._controller.document
        for name, label in (("undo", history.undo_label), ("redo", history.redo_label)):
            actions[name].setText(f"&{name.title()} {label or ''}".strip())
            actions[name].setEnabled(label is not None or (name == "undo" and self._controller.edits.busy))
        layer = document.active
        for name, (flag, *_) in _FLAGS.items():
            actions[name].setChecked(getattr(layer, flag))
        actions["alpha_lock"].setEnabled(isinstance(layer, PaintLayer))
        actions["ungroup"].setEnabled(bool(layer.children))
        actions["merge"].setText("&Merge Group" if isinstance(layer, Group) else "&Merge Down")
        for name in ("deselect", "crop_to_selection"):
            actions[name].setEnabled(document.selection is not None)
