"""Paints one row of the layer list: an eye, thumbnails of the layer and its mask, a name and a lock."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter, QPen
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QWidget

from studio.document import PASS_THROUGH, Group, InkLayer, Layer
from studio.ui.controllers.document import DocumentController
from studio.ui.docks.thumbnails import Thumbnails
from studio.ui.widgets.basics import line_edit
from studio.ui.widgets.theme import COLORS, icon

LAYER_ID = Qt.ItemDataRole.UserRole
_CLEAR = "#e9eaee"  # behind a thumbnail


def blend_title(mode: str) -> str:
    return mode.replace("-", " ").replace("color", "colour").capitalize()


def row_parts(row: QRect, layer: Layer) -> Mapping[str, QRect]:
    left, middle = row.left(), row.center().y()
    name = 102 if layer.mask else 78
    return {
        "visible": QRect(left + 2, middle - 12, 26, 26),
        "picture": QRect(left + 31, middle - 14, 31 if layer.mask else 40, 30),
        "mask": QRect(left + 66, middle - 14, 31, 30) if layer.mask else QRect(),
        "name": QRect(left + name, row.top(), row.width() - name - 24, row.height()),
        "locked": QRect(row.right() - 26, middle - 12, 26, 26),
    }


class LayerRows(QStyledItemDelegate):
    def __init__(self, controller: DocumentController, thumbnails: Thumbnails) -> None:
        super().__init__(thumbnails)
        self._controller, self._thumbnails = controller, thumbnails

    def sizeHint(self, option: Any, index: Any) -> QSize:
        return QSize(120, max(40, 2 * option.fontMetrics.height() + 6))

    def createEditor(self, parent: QWidget, option: Any, index: Any) -> QWidget:
        editor = line_edit("Layer name")
        editor.setParent(parent)
        return editor

    def updateEditorGeometry(self, editor: QWidget, option: Any, index: Any) -> None:
        if layer := self._controller.document.find(index.data(LAYER_ID)):
            editor.setGeometry(row_parts(option.rect, layer)["name"].adjusted(-4, 8, 22, -8))

    def paint(self, painter: QPainter, option: Any, index: Any) -> None:
        document = self._controller.document
        if not (lineage := document.lineage(index.data(LAYER_ID))):
            return
        layer, state = lineage[-1], QStyle.StateFlag
        parts = row_parts(option.rect, layer)
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        if option.state & state.State_Selected:
            painter.fillRect(option.rect, COLORS["tint"])
        eye = icon("eye-outline", "text") if layer.visible else icon("eye-off-outline", "disabled")
        eye.paint(painter, parts["visible"].adjusted(4, 4, -4, -4))
        locked = any(holder.locked for holder in lineage)
        if locked or option.state & (state.State_Selected | state.State_MouseOver):
            lock = icon(
                "lock" if locked else "lock-open-variant-outline", "muted" if layer.locked else "disabled"
            )
            lock.paint(painter, parts["locked"].adjusted(5, 5, -5, -5))
        if isinstance(layer, Group):
            folder = "folder-open-outline" if option.state & state.State_Open else "folder"
            icon(folder, "muted").paint(painter, parts["picture"].adjusted(2, 2, -2, -2))
        # Where there is a choice, a frame shows which of the two the tools paint on.
        target = (
            ("mask" if document.active_mask else "picture") if layer.mask and layer is document.active else ""
        )
        for part in ("picture", "mask"):
            if parts[part] and (image := self._thumbnails.images.get((layer.id, part))):
                _paint_thumbnail(painter, image, parts[part], part == target)
        if layer.mask and not layer.mask.enabled:
            icon("close-thick", "error").paint(painter, parts["mask"])
        _paint_text(painter, layer, parts["name"])
        painter.restore()


def _paint_thumbnail(painter: QPainter, image: QImage, area: QRect, targeted: bool) -> None:
    target = QRect(area.topLeft(), image.size().scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio))
    target.moveCenter(area.center())
    painter.fillRect(target, _CLEAR)
    painter.drawImage(QRectF(target), image)
    painter.setPen(QPen(COLORS["accent"], 2) if targeted else QPen(COLORS["line"], 1))
    painter.drawRect(QRectF(target).adjusted(-0.5, -0.5, 0.5, 0.5))


def _paint_text(painter: QPainter, layer: Layer, area: QRect) -> None:
    notes = {
        "Reference": layer.reference,
        "Vector": isinstance(layer, InkLayer),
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
