"""The results, as a grid that reads each thumbnail when it first comes into view."""

import io
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from PySide6.QtCore import (
    QAbstractListModel,
    QMimeData,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QSize,
    Qt,
    QUrl,
    Signal,
)
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPen, QResizeEvent, QTransform
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from studio.ui.controllers.clipboard import RESULT_TYPE
from studio.ui.controllers.jobs import JobQueue
from studio.ui.panels.search.marks import MARKS
from studio.ui.qimage import to_qimage
from studio.ui.widgets.basics import plain_tip
from studio.ui.widgets.fitted import draw_fitted
from studio.ui.widgets.theme import COLORS, icon

MIN_CELL_SIDE, BADGE_SIDE = 84, 22  # pixels
CACHED_THUMBNAILS = 600

Index = QModelIndex | QPersistentModelIndex


def _decoded(jpeg: bytes | None) -> QImage:
    # Qt's own decoding takes an object lock while it holds the GIL, and can deadlock with the UI thread.
    return to_qimage(np.asarray(Image.open(io.BytesIO(jpeg)))).copy() if jpeg else QImage()


class ResultModel(QAbstractListModel):
    def __init__(self, queue: JobQueue, read: Callable[[Path], bytes | None]) -> None:
        super().__init__(queue)
        self.paths: list[Path] = []
        self.mirrored: Collection[Path] = ()
        self.marks: dict[Path, bool] = {}
        self._queue, self._read = queue, read
        self._images: dict[Path, QImage] = {}
        self._requested: set[Path] = set()

    def show(self, paths: list[Path], mirrored: Collection[Path] = ()) -> None:
        """Thumbnails on hand stay in view until they have been read again: a photo may have been edited."""
        self._queue.cancel()
        self._requested.clear()
        self.beginResetModel()
        self.paths, self.mirrored = paths, mirrored
        self._images = dict(list(self._images.items())[-CACHED_THUMBNAILS:])
        self.endResetModel()

    def show_marks(self, marks: dict[Path, bool]) -> None:
        self.marks = marks
        if self.paths:
            self.dataChanged.emit(self.index(0), self.index(len(self.paths) - 1))

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.paths)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        path = self.paths[index.row()]
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip(f"{path}\nMirrored" if path in self.mirrored else str(path))
        if role == Qt.ItemDataRole.AccessibleTextRole:
            return path.name
        if role != Qt.ItemDataRole.DecorationRole:
            return None
        if path not in self._requested:
            self._requested.add(path)
            self._queue.submit(
                lambda _: _decoded(self._read(path)), lambda image: self._on_thumbnail(path, image)
            )
        image = self._images.get(path)
        return image.transformed(QTransform.fromScale(-1, 1)) if image and path in self.mirrored else image

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsDragEnabled

    def mimeData(self, indexes: Any) -> QMimeData:
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(self.paths[index.row()]) for index in indexes])
        data.setData(RESULT_TYPE, b"search")
        return data

    def _on_thumbnail(self, path: Path, image: QImage) -> None:
        self._images[path] = image
        index = self.index(self.paths.index(path))
        self.dataChanged.emit(index, index)


class ThumbnailDelegate(QStyledItemDelegate):
    def __init__(self, parent: QListView, results: ResultModel) -> None:
        super().__init__(parent)
        self.side, self._results = MIN_CELL_SIDE, results

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(self.side, self.side)

    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        box = option.rect.adjusted(2, 2, -2, -2)
        painter.save()
        draw_fitted(painter, index.data(Qt.ItemDataRole.DecorationRole) or QImage(), box)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(QPen(COLORS["accent"], 2))
            painter.drawRect(box)
        path = self._results.paths[index.row()]
        has_buttons = option.state & (QStyle.StateFlag.State_MouseOver | QStyle.StateFlag.State_Selected)
        for liked, (_, icon_name) in MARKS.items():
            if (is_on := self._results.marks.get(path) == liked) or has_buttons:
                _draw_badge(painter, mark_rect(option.rect, liked), icon_name, is_on)
        if path in self._results.mirrored:
            _draw_badge(painter, QRect(box.topLeft(), QSize(BADGE_SIDE, BADGE_SIDE)), "flip-horizontal")
        painter.restore()


def mark_rect(cell: QRect, liked: bool) -> QRect:
    """Where a result's like or unlike button lies: in its lower corners."""
    left = cell.left() + 3 if liked else cell.right() - 2 - BADGE_SIDE
    return QRect(left, cell.bottom() - 2 - BADGE_SIDE, BADGE_SIDE, BADGE_SIDE)


def _draw_badge(painter: QPainter, box: QRect, icon_name: str, is_on: bool = False) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(COLORS["accent" if is_on else "panel"])
    painter.drawEllipse(box)
    icon(icon_name, "on_accent" if is_on else "text").paint(painter, box.adjusted(4, 4, -4, -4))


class ResultGrid(QListView):
    marked = Signal(Path, bool)  # its like or unlike button was pressed

    def __init__(self, results: ResultModel) -> None:
        super().__init__()
        self.results, self._cell = results, ThumbnailDelegate(self, results)
        self._pressed_mark: tuple[Path, bool] | None = None
        self.setModel(results)
        self.setItemDelegate(self._cell)
        self.setAccessibleName("Photos found")
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setDragEnabled(True)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setMinimumHeight(MIN_CELL_SIDE + 8)

    @property
    def chosen(self) -> Path | None:
        index = self.currentIndex()
        return self.results.paths[index.row()] if index.isValid() else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_mark = self._mark_at(event)
        if self._pressed_mark:
            self.marked.emit(*self._pressed_mark)
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not (self._pressed_mark and event.buttons()):  # a pen's tap wobbles, which would begin a drag
            super().mouseMoveEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self._pressed_mark:  # by now another photo lies under the pointer
            super().mouseDoubleClickEvent(event)

    def _mark_at(self, event: QMouseEvent) -> tuple[Path, bool] | None:
        at = event.position().toPoint()
        if event.button() == Qt.MouseButton.LeftButton and (index := self.indexAt(at)).isValid():
            for liked in MARKS:
                if mark_rect(self.visualRect(index), liked).contains(at):
                    return self.results.paths[index.row()], liked
        return None

    def resizeEvent(self, event: QResizeEvent) -> None:
        width = self.viewport().width() - 2
        self._cell.side = width // max(width // MIN_CELL_SIDE, 1)
        self.setGridSize(QSize(self._cell.side, self._cell.side))
        super().resizeEvent(event)
