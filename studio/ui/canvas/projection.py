"""A mipmap pyramid of the flattened drawing, updated tile by tile between events."""

import math
import time

import numpy as np
from PySide6.QtCore import QObject, QRect, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPainter

from studio.document import TILE, Document, Rect, changed_tiles, tile_rect
from studio.document.compose import compose
from studio.document.tiles import tile_keys
from studio.ui.qimage import to_qimage

_BLOCK = 4  # tiles a side that are reduced together, since a small painting call is mostly overhead
_SMALLEST_LEVEL = 256  # pixels on the long side
_MAX_FRAME_AREA = 768**2  # pixels
_SLICE_SECONDS = 0.016  # of rendering between events; most edits appear whole, in their first frame
_PEN_SLICE_SECONDS = 0.002


def _block(key: tuple[int, int]) -> tuple[int, int]:
    return key[0] // _BLOCK, key[1] // _BLOCK


def _clear_image(width: int, height: int) -> QImage:
    # numpy's zeros cost nothing until they are touched; QImage.fill would stall on a big canvas.
    pixels = np.zeros((height, width, 4), np.uint8)
    return QImage(pixels.data, width, height, width * 4, QImage.Format.Format_ARGB32_Premultiplied)


class Projection(QObject):
    updated = Signal(Rect)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.document: Document | None = None
        self.focus = 0.0, 0.0  # tiles nearest to this point are brought up to date first
        self.pen_down = False
        self._levels: list[QImage] = []
        self._stale: list[tuple[int, int]] = []
        self._dirty = Rect()
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self._render_stale)

    @property
    def settled(self) -> bool:
        return not self._stale

    def show(self, document: Document | None) -> None:
        old, self.document = self.document, document
        if document is None:
            self._levels, self._stale = [], []
            return
        if old is None or old.rect != document.rect:
            self._stale = []
            old = Document(document.width, document.height, ())
            count = 1 + max(math.ceil(math.log2(max(old.width, old.height) / _SMALLEST_LEVEL)), 0)
            self._levels = [_clear_image(-(-old.width >> n), -(-old.height >> n)) for n in range(count)]
        if changed := changed_tiles(old, document):
            focus = self.focus[0] / (_BLOCK * TILE) - 0.5, self.focus[1] / (_BLOCK * TILE) - 0.5
            self._stale = sorted(
                changed.union(self._stale), key=lambda key: (-math.dist(_block(key), focus), _block(key))
            )
            if not self._timer.isActive():  # or the slices of several changes in a row would add up
                self._render_stale()

    def refresh(self, rect: Rect) -> None:
        """For tiles that changed in place, under the pen. Samples that share a frame share the work."""
        if self.document and rect:
            dirty = self._dirty | rect
            if dirty.width * dirty.height <= _MAX_FRAME_AREA:
                self._dirty = dirty
                self.updated.emit(rect)
            else:  # a ruled line across a large canvas
                self._stale = list(dict.fromkeys([*self._stale, *tile_keys(rect & self.document.rect)]))
                self._timer.start()

    def paint(self, painter: QPainter, visible: QRectF, zoom: float) -> None:
        """`painter` is in canvas pixels."""
        if self.document and (rect := self._dirty & self.document.rect):
            self._render(rect)
            self._reduce(rect)
        self._dirty = Rect()
        level = min(max(math.floor(-math.log2(zoom)), 0), len(self._levels) - 1)
        image, step = self._levels[level], 1 << level
        source = QRectF(visible.topLeft() / step, visible.size() / step).toAlignedRect()
        source = source.adjusted(-2, -2, 2, 2) & image.rect()
        if not source.isEmpty():
            target = QRectF(source.topLeft() * step, source.size() * step)
            painter.drawImage(target, image, QRectF(source))

    def _render_stale(self) -> None:
        seconds = _PEN_SLICE_SECONDS if self.pen_down else _SLICE_SECONDS
        deadline, done, part = time.perf_counter() + seconds, Rect(), Rect()
        while self.document and self._stale and time.perf_counter() < deadline:
            rect = tile_rect(key := self._stale.pop()) & self.document.rect
            self._render(rect)
            done, part = done | rect, part | rect
            if self._stale and _block(self._stale[-1]) != _block(key):
                self._reduce(part)
                part = Rect()
        if part:
            self._reduce(part)
        if done:
            self.updated.emit(done)
        if self._stale:
            self._timer.start()

    def _render(self, rect: Rect) -> None:
        assert self.document
        pixels = compose(self.document.layers, rect)
        painter = QPainter(self._levels[0])
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Source)
        if pixels is None:
            painter.fillRect(QRect(*rect), Qt.GlobalColor.transparent)
        else:
            painter.drawImage(rect.x, rect.y, to_qimage(pixels))
        painter.end()

    def _reduce(self, rect: Rect) -> None:
        """Brings the smaller levels up to date."""
        painter = QPainter()
        for larger, level in zip(self._levels, self._levels[1:], strict=False):
            rect = Rect.around(rect.x / 2, rect.y / 2, rect.right / 2, rect.bottom / 2)
            source = QRect(*(2 * value for value in rect)) & larger.rect()
            painter.begin(level)
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Source)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(QRect(*rect), larger, source)
            painter.end()
