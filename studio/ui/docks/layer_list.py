"""The list of layers, and what a click, a drag or a key does in it."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QItemSelectionModel, QModelIndex, QRect, Qt
from PySide6.QtGui import QDropEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QTreeWidget,
    QTreeWidgetItem,
)

from studio.document import Group, Layer
from studio.document.arrange import moved_together
from studio.document.mask_edits import mask_toggled
from studio.errors import InkdeskError
from studio.ui.controllers.document import DocumentController
from studio.ui.controllers.masks import paint_on_mask
from studio.ui.docks.layer_row import LAYER_ID, LayerRows, row_parts
from studio.ui.docks.thumbnails import Thumbnails
from studio.ui.widgets.basics import plain_tip

_Drop = QAbstractItemView.DropIndicatorPosition


class LayerList(QTreeWidget):
    def __init__(self, controller: DocumentController) -> None:
        super().__init__()
        self.controller = controller
        self.thumbnails = Thumbnails(controller, self)
        self.rows: dict[int, QTreeWidgetItem] = {}
        self._outline: list[tuple[int, int]] = []
        self._showing = False
        self.setAccessibleName("Layers")
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setIndentation(14)
        self.setMouseTracking(True)
        self.setExpandsOnDoubleClick(False)
        self.setItemDelegate(LayerRows(controller, self.thumbnails))
        self.setDragDropMode(QAbstractItemView.DragDropMode.InternalMove)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setEditTriggers(self.EditTrigger.DoubleClicked | self.EditTrigger.EditKeyPressed)
        self.currentItemChanged.connect(self._activate)
        self.itemChanged.connect(self._note_name)
        self.thumbnails.changed.connect(self.viewport().update)
        controller.changed.connect(self._show)
        self._show()

    @property
    def chosen(self) -> set[int]:
        """The active layer, and those picked with it by Shift or Ctrl."""
        return {self.controller.document.active.id, *(row.data(0, LAYER_ID) for row in self.selectedItems())}

    def layer_at(self, index: QModelIndex) -> Layer | None:
        return self.controller.document.find(index.data(LAYER_ID)) if index.isValid() else None

    def part(self, layer_id: int, name: str) -> QRect:
        """Where a row's "visible", "picture", "mask", "name" or "locked" is."""
        return row_parts(
            self.visualItemRect(self.rows[layer_id]), self.controller.document.lineage(layer_id)[-1]
        )[name]

    def rename(self) -> None:
        self.setFocus()
        self.editItem(self.rows[self.controller.document.active.id])

    def keyboardSearch(self, search: str) -> None:
        """Letters are the tools' keys."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self._toggle(self.controller.document.active, "visible")
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self._click_part(event):
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self._click_part(event):
            super().mouseDoubleClickEvent(event)

    def dropEvent(self, event: QDropEvent) -> None:
        document, position = self.controller.document, self.dropIndicatorPosition()
        target = self.layer_at(self.indexAt(event.position().toPoint())) or document.layers[0]
        where = {_Drop.AboveItem: "above", _Drop.OnItem: "inside"}.get(position, "below")
        try:
            self.controller.commit("Move layer", moved_together(document, self.chosen, target.id, where))
        except InkdeskError as error:
            self.controller.warn(str(error))
        # Any other outcome would have Qt remove the dragged row itself.
        event.setDropAction(Qt.DropAction.IgnoreAction)
        event.accept()
        self.setState(QAbstractItemView.State.NoState)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """The active layer is always one of those that look chosen."""
        super().mouseReleaseEvent(event)
        if not self.selectedItems():
            self.rows[self.controller.document.active.id].setSelected(True)
        elif not self.rows[self.controller.document.active.id].isSelected():
            self.setCurrentItem(self.selectedItems()[-1], 0, QItemSelectionModel.SelectionFlag.NoUpdate)

    def _click_part(self, event: QMouseEvent) -> bool:
        point = event.position().toPoint()
        layer = self.layer_at(self.indexAt(point))
        if not layer or event.button() != Qt.MouseButton.LeftButton:
            return False
        for flag in ("visible", "locked"):
            if self.part(layer.id, flag).contains(point):
                self._toggle(layer, flag)
                return True
        if self.part(layer.id, "mask").contains(point):
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                chosen = replace(self.controller.document, active_id=layer.id)
                self.controller.commit("Turn mask off or on", mask_toggled(chosen))
            else:
                paint_on_mask(self.controller, layer.id, True)
            return True
        if self.controller.document.active_mask and self.part(layer.id, "picture").contains(point):
            paint_on_mask(self.controller, layer.id, False)
        if isinstance(layer, Group) and self.part(layer.id, "picture").contains(point):
            self.rows[layer.id].setExpanded(not self.rows[layer.id].isExpanded())
            return True
        return False

    def _toggle(self, layer: Layer, flag: str) -> None:
        value = not getattr(layer, flag)
        verb = {"visible": ("Hide", "Show"), "locked": ("Unlock", "Lock")}[flag][value]
        self.controller.commit(
            f"{verb} layer", self.controller.document.with_layer(layer.id, **{flag: value})
        )

    def _activate(self, item: QTreeWidgetItem | None) -> None:
        if item and not self._showing:
            self.controller.amend(
                replace(self.controller.document, active_id=item.data(0, LAYER_ID), mask_id=0)
            )

    def _note_name(self, item: QTreeWidgetItem) -> None:
        layer = self.controller.document.find(item.data(0, LAYER_ID))
        if layer and not self._showing:
            if (name := item.text(0).strip()) and name != layer.name:
                self.controller.commit(
                    "Rename layer", self.controller.document.with_layer(layer.id, name=name)
                )
            self._show()

    def _show(self) -> None:
        document, self._showing = self.controller.document, True
        outline = [
            (layer.id, len(layer.children) if isinstance(layer, Group) else -1) for layer in document.walk()
        ]
        if outline != self._outline:
            closed = {key for key, row in self.rows.items() if row.childCount() and not row.isExpanded()}
            self._outline, self.rows = outline, {}
            self.clear()
            self._add_rows(self.invisibleRootItem(), document.layers, closed)
        for layer in document.walk():
            self.rows[layer.id].setText(0, layer.name)
            self.rows[layer.id].setToolTip(0, plain_tip(layer.name))
        if self.currentItem() is not self.rows[document.active.id]:
            only = QItemSelectionModel.SelectionFlag.ClearAndSelect
            self.setCurrentItem(self.rows[document.active.id], 0, only)
        self._showing = False
        self.viewport().update()

    def _add_rows(self, parent: QTreeWidgetItem, layers: Sequence[Layer], closed: set[int]) -> None:
        for layer in reversed(layers):
            self.rows[layer.id] = row = QTreeWidgetItem(parent)
            row.setData(0, LAYER_ID, layer.id)
            row.setFlags(row.flags() | Qt.ItemFlag.ItemIsEditable)
            if not isinstance(layer, Group):
                row.setFlags(row.flags() & ~Qt.ItemFlag.ItemIsDropEnabled)
            else:
                self._add_rows(row, layer.children, closed)
                row.setExpanded(layer.id not in closed)
