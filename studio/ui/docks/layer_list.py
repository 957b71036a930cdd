"""The list of layers: each row has an eye, a thumbnail, a name and a lock."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QItemSelectionModel, QModelIndex, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QDropEvent, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import (
    QAbstractItemView,
    QStyle,
    QStyledItemDelegate,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from studio.document import PASS_THROUGH, Group, Layer
from studio.document.arrange import moved_together
from studio.ui.controllers.document import DocumentController
from studio.ui.docks.thumbnails import Thumbnails
from studio.ui.widgets.basics import plain_tip
from studio.ui.widgets.theme import COLORS, icon

_ID = Qt.ItemDataRole.UserRole
_Drop = QAbstractItemView.DropIndicatorPosition


def blend_title(mode: str) -> str:
    return mode.replace("-", " ").replace("color", "colour").capitalize()


def _parts(row: QRect) -> dict[str, QRect]:
    top = row.center().y()
    return {
        "visible": QRect(row.left() + 2, top - 12, 26, 26),
        "picture": QRect(row.left() + 31, top - 14, 40, 30),
        "name": QRect(row.left() + 78, row.top(), row.width() - 78 - 26, row.height()),
        "locked": QRect(row.right() - 26, top - 12, 26, 26),
    }


class _Rows(QStyledItemDelegate):
    def __init__(self, view: "LayerList") -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: Any, index: Any) -> QSize:
        return QSize(120, max(40, 2 * option.fontMetrics.height() + 6))

    def updateEditorGeometry(self, editor: QWidget, option: Any, index: Any) -> None:
        editor.setGeometry(_parts(option.rect)["name"].adjusted(-4, 8, 22, -8))

    def paint(self, painter: QPainter, option: Any, index: Any) -> None:
        if not (layer := self._view.layer_at(index)):
            return
        parts = _parts(option.rect)
        chosen = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        if chosen:
            painter.fillRect(option.rect, COLORS["tint"])
        eye = icon("eye-outline", "text") if layer.visible else icon("eye-off-outline", "disabled")
        eye.paint(painter, parts["visible"].adjusted(4, 4, -4, -4))
        if layer.locked or chosen or option.state & QStyle.StateFlag.State_MouseOver:
            lock = icon("lock", "muted") if layer.locked else icon("lock-open-variant-outline", "disabled")
            lock.paint(painter, parts["locked"].adjusted(5, 5, -5, -5))
        if isinstance(layer, Group):
            folder = "folder-open-outline" if self._view.isExpanded(index) else "folder"
            icon(folder, "muted").paint(painter, parts["picture"].adjusted(2, 2, -2, -2))
        else:
            self._paint_picture(painter, layer, parts["picture"])
        self._paint_words(painter, layer, parts["name"])
        painter.restore()

    def _paint_picture(self, painter: QPainter, layer: Layer, area: QRect) -> None:
        size = QSize(*self._view.controller.document.rect[2:]).scaled(
            area.size(), Qt.AspectRatioMode.KeepAspectRatio
        )
        target = QRect(area.topLeft(), size)
        target.moveCenter(area.center())
        painter.fillRect(target, "#e9eaee")
        if image := self._view.thumbnails.of(layer.id):
            painter.drawImage(QRectF(target), image)
        painter.setPen(COLORS["line"])
        painter.drawRect(QRectF(target).adjusted(0.5, 0.5, -0.5, -0.5))

    @staticmethod
    def _paint_words(painter: QPainter, layer: Layer, area: QRect) -> None:
        notes = {
            "Clipped": layer.clipped,
            "Alpha lock": layer.alpha_lock,
            blend_title(layer.blend): layer.blend not in ("normal", PASS_THROUGH),
            f"{layer.opacity:.0%}": layer.opacity < 1,
        }
        note = ", ".join(text for text, applies in notes.items() if applies)
        lines = [(layer.name, "text" if layer.visible else "muted"), *([(note, "muted")] if note else [])]
        height = painter.fontMetrics().height()
        line = QRect(area.left(), area.center().y() + 1 - height * len(lines) // 2, area.width(), height)
        for text, role in lines:
            painter.setPen(COLORS[role])
            painter.drawText(
                line, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, line.width())
            )
            line.translate(0, height)
            font = painter.font()
            font.setPointSizeF(font.pointSizeF() * 0.88)
            painter.setFont(font)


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
        self.setItemDelegate(_Rows(self))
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
        return {self.controller.document.active.id, *(row.data(0, _ID) for row in self.selectedItems())}

    def layer_at(self, index: QModelIndex) -> Layer | None:
        return self.controller.document.find(index.data(_ID)) if index.isValid() else None

    def part(self, layer_id: int, name: str) -> QRect:
        """Where a row's "visible", "picture", "name" or "locked" is."""
        return _parts(self.visualItemRect(self.rows[layer_id]))[name]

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
        self.controller.commit("Move layer", moved_together(document, self.chosen, target.id, where))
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
            self.controller.amend(replace(self.controller.document, active_id=item.data(0, _ID)))

    def _note_name(self, item: QTreeWidgetItem) -> None:
        layer = self.controller.document.find(item.data(0, _ID))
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
            row.setData(0, _ID, layer.id)
            row.setFlags(row.flags() | Qt.ItemFlag.ItemIsEditable)
            if not isinstance(layer, Group):
                row.setFlags(row.flags() & ~Qt.ItemFlag.ItemIsDropEnabled)
            else:
                self._add_rows(row, layer.children, closed)
                row.setExpanded(layer.id not in closed)
