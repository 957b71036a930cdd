"""The Edit, Select, Drawing and Layer menus: the commands that change the drawing."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu, QWidget

from studio.assistants.picture import Picture
from studio.assistants.registry import ASSISTANTS
from studio.assistants.session import Source
from studio.document import Document, Group, Selection, arrange, transform
from studio.document.merge import merged_down
from studio.errors import InkdeskError
from studio.ui.app.actions import Actions
from studio.ui.controllers.clipboard import copy_to_clipboard
from studio.ui.controllers.document import DocumentController
from studio.ui.controllers.jobs import Policy
from studio.ui.dialogs import file_dialogs
from studio.ui.docks.layer_list import LayerList
from studio.ui.tools.brush_settings import BrushSettings
from studio.ui.tools.select import select
from studio.ui.widgets.send_menu import fill_send_menu

Edit = Callable[[Document], Document]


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
        self._window, self._controller, self._brush_settings, self._actions = (
            window,
            controller,
            brush_settings,
            actions,
        )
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
            lambda: self._fetch(copy_to_clipboard, Picture.of_drawing),
            "Ctrl+Shift+C",
        )
        add("paste", "&Paste", paste, "Ctrl+V", "content-paste")
        menu.addSeparator()
        add("clear", "C&lear", self._slow("Clear", transform.cleared), "Del Backspace")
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
        add(
            "crop_to_selection",
            "&Crop to Selection",
            self._slow("Crop", _cropped_to_selection),
            icon_name="crop",
        )
        menu.addSeparator()
        for side in ("left", "right"):
            turn = self._slow("Turn drawing", partial(transform.turned, clockwise=side == "right"))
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
        add(
            "raise_layer",
            "R&aise Layer",
            quick("Move layer", partial(arrange.nudged, up=True)),
            "Ctrl+PgUp",
            "arrow-up",
        )
        add(
            "lower_layer",
            "Lo&wer Layer",
            quick("Move layer", partial(arrange.nudged, up=False)),
            "Ctrl+PgDown",
            "arrow-down",
        )
        add("group", "&Group Layer", group, "Ctrl+G", "folder-plus-outline")
        add("ungroup", "Ungr&oup", quick("Ungroup", arrange.ungrouped), "Ctrl+Alt+G")
        add("merge", "&Merge Down", self._slow("Merge", merged_down), "Ctrl+E", "arrow-collapse-down")
        menu.addSeparator()
        add("lock", "&Lock Layer", quick("Lock", partial(_toggled, "locked")), "Ctrl+/", checkable=True)
        add(
            "alpha_lock",
            "Lock Alp&ha",
            quick("Alpha lock", partial(_toggled, "alpha_lock")),
            "/",
            "checkerboard",
            True,
        )
        clip = quick("Clipping", partial(_toggled, "clipped"))
        add("clip", "&Clip to the Layer Below", clip, "Ctrl+Shift+G", "arrow-down-left", True)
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

        def cut(document: Document) -> Document:
            taken[:] = [Picture.of_layer(document)]
            return transform.cleared(document)

        self._controller.edit("Cut", cut, lambda: copy_to_clipboard(taken[0]))

    def _import(self) -> None:
        if path := file_dialogs.choose_picture(self._window, self._controller.settings):
            self._controller.place([path])

    def _flood(self) -> None:
        self._controller.edit(
            "Fill", partial(transform.flooded, color=self._brush_settings.brush("ink").color)
        )

    def _resize(self, mode: str) -> None:
        from studio.ui.dialogs.sizes import SizeDialog

        dialog = SizeDialog(self._window, mode, self._controller.document)
        if dialog.exec():
            frame, dpi = dialog.frame, dialog.resolution
            if mode == "canvas":
                self._controller.edit(
                    "Canvas size", lambda old: replace(transform.reframed(old, frame), dpi=dpi)
                )
            else:
                self._controller.edit(
                    "Scale", lambda old: replace(transform.rescaled(old, *frame[2:]), dpi=dpi)
                )
        dialog.deleteLater()

    def show_state(self) -> None:
        actions, history, document = self._actions, self._controller.history, self._controller.document
        for name, label in (("undo", history.undo_label), ("redo", history.redo_label)):
            actions[name].setText(f"&{name.title()} {label or ''}".strip())
            actions[name].setEnabled(label is not None)
        layer = document.active
        for name, flag in (("lock", layer.locked), ("alpha_lock", layer.alpha_lock), ("clip", layer.clipped)):
            actions[name].setChecked(flag)
        actions["alpha_lock"].setEnabled(not isinstance(layer, Group))
        actions["ungroup"].setEnabled(bool(layer.children))
        actions["merge"].setText("&Merge Group" if isinstance(layer, Group) else "&Merge Down")
        for name in ("deselect", "crop_to_selection"):
            actions[name].setEnabled(document.selection is not None)
