"""Small pictures of the layers, renewed in the background from the tiles that changed."""

import math

import numpy as np
from PIL import Image
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage

from studio.document import TILE, Document, Group, Pixels, Rect, Tiles, tile_rect
from studio.runtime.progress import Progress
from studio.ui.controllers.document import DocumentController
from studio.ui.controllers.jobs import Policy
from studio.ui.qimage import thumbnail

_SIDE = 72
_PAUSE_MS = 250
_BOLDER = np.rint(255 * np.linspace(0, 1, 256) ** 0.45).astype(np.uint8)  # or thin lines would vanish

_Reduced = tuple[Rect, Tiles, Pixels, QImage]


def _reduce(tiles: Tiles, canvas: Rect, old: _Reduced | None) -> _Reduced:
    factor = min(2 ** max(math.floor(math.log2(max(canvas[2:]) / _SIDE)), 0), TILE)
    step = TILE // factor
    if old and old[0] == canvas:
        if old[1] is tiles:
            return old
        changed, small = tiles.differing(old[1]), old[2].copy()
    else:
        shape = math.ceil(canvas.height / TILE) * step, math.ceil(canvas.width / TILE) * step, 4
        changed, small = set(tiles.grid), np.zeros(shape, np.uint8)
    done: dict[int, Pixels] = {}  # paper is one tile many times over
    for key in changed:
        if tile_rect(key) & canvas:
            tile = tiles.grid.get(key)
            if tile is not None and id(tile) not in done:
                done[id(tile)] = np.asarray(Image.fromarray(tile).reduce(factor))
            small[Rect(key[0] * step, key[1] * step, step, step).slices] = done.get(id(tile), 0)
    shown = small[: max(canvas.height // factor, 1), : max(canvas.width // factor, 1)].copy()
    shown[..., 3] = _BOLDER[shown[..., 3]]
    return canvas, tiles, small, thumbnail(shown, _SIDE)


class Thumbnails(QObject):
    changed = Signal()

    def __init__(self, controller: DocumentController, parent: QObject) -> None:
        super().__init__(parent)
        self._controller = controller
        self._queue = controller.jobs.queue(Policy.QUEUE)
        self._reduced: dict[int, _Reduced] = {}
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._timer.timeout.connect(self._renew)
        controller.changed.connect(self._schedule)
        self._schedule()

    def of(self, layer_id: int) -> QImage | None:
        return self._reduced[layer_id][3] if layer_id in self._reduced else None

    def _schedule(self) -> None:
        self._timer.start()

    def _renew(self) -> None:
        if self._queue.busy:
            self._schedule()
            return
        document: Document = self._controller.document
        old = self._reduced

        def work(progress: Progress) -> dict[int, _Reduced]:
            layers = progress.over([layer for layer in document.walk() if not isinstance(layer, Group)])
            return {layer.id: _reduce(layer.tiles, document.rect, old.get(layer.id)) for layer in layers}

        self._queue.submit(work, self._arrive)

    def _arrive(self, reduced: dict[int, _Reduced]) -> None:
        self._reduced = reduced
        self.changed.emit()
