"""The results, as a grid that reads each thumbnail when it first comes into view."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QAbstractListModel, QMimeData, QModelIndex, QPersistentModelIndex, QSize, Qt, QUrl
from PySide6.QtGui import QImage, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from studio.ui.controllers.clipboard import RESULT_TYPE
from studio.ui.controllers.jobs import JobQueue
from studio.ui.widgets.basics import plain_tip
from studio.ui.widgets.fitted import draw_fitted
from studio.ui.widgets.theme import COLORS

MIN_CELL_SIDE = 84  # pixels
CACHED_THUMBNAILS = 600

Index = QModelIndex | QPersistentModelIndex


class ResultModel(QAbstractListModel):
    def __init__(self, queue: JobQueue, read: Callable[[Path], bytes | None]) -> None:
        super().__init__(queue)
        self.paths: list[Path] = []
        self._queue, self._read = queue, read
        self._images: dict[Path, QImage] = {}
        self._requested: set[Path] = set()

    def show(self, paths: list[Path]) -> None:
        """Thumbnails on hand stay in view until they have been read again: a photo may have been edited."""
        self._queue.cancel()
        self._requested.clear()
        self.beginResetModel()
        self.paths = paths
        self._images = dict(list(self._images.items())[-CACHED_THUMBNAILS:])
        self.endResetModel()

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.paths)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        path = self.paths[index.row()]
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip(str(path))
        if role == Qt.ItemDataRole.AccessibleTextRole:
            return path.name
        if role != Qt.ItemDataRole.DecorationRole:
            return None
        if path not in self._requested:
            self._requested.add(path)
            self._queue.submit(
                lambda _: QImage.fromData(self._read(path) or b""),
                lambda image: self._on_thumbnail(path, image),
            )
        return self._images.get(path)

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
    side = MIN_CELL_SIDE

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(self.side, self.side)

    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        box = option.rect.adjusted(2, 2, -2, -2)
        painter.save()
        draw_fitted(painter, index.data(Qt.ItemDataRole.DecorationRole) or QImage(), box)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(QPen(COLORS["accent"], 2))
            painter.drawRect(box)
        painter.restore()


class ResultGrid(QListView):
    def __init__(self, results: ResultModel) -> None:
        super().__init__()
        self.results, self._cell = results, ThumbnailDelegate(self)
        self.setModel(results)
        self.setItemDelegate(self._cell)
        self.setAccessibleName("Photos found")
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setDragEnabled(True)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setMinimumHeight(MIN_CELL_SIDE + 8)

    @property
    def chosen(self) -> Path | None:
        index = self.currentIndex()
        return self.results.paths[index.row()] if index.isValid() else None

    def resizeEvent(self, event: QResizeEvent) -> None:
        width = self.viewport().width() - 2
        self._cell.side = width // max(width // MIN_CELL_SIDE, 1)
        self.setGridSize(QSize(self._cell.side, self._cell.side))
        super().resizeEvent(event)
