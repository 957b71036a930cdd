"""Small pictures of the layers and their masks, renewed in the background from the tiles that changed."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage

from studio.document import TILE, Group, Pixels, Rect, Tiles, tile_rect
from studio.runtime.progress import Progress
from studio.ui.controllers.document import DocumentController
from studio.ui.controllers.jobs import Policy
from studio.ui.qimage import thumbnail

_SIDE = 72  # pixels
_PAUSE_MS = 250
_SMALL_AREA = 0.25  # of the canvas: a layer under this is shown by itself, without the empty canvas around it
_BOLDER = np.rint(255 * np.linspace(0, 1, 256) ** 0.45).astype(np.uint8)  # alpha, or thin lines would vanish


class _Reduced(NamedTuple):
    tiles: Tiles
    frame: Rect
    grid: Pixels  # the whole tiles around `frame`, each reduced
    pixels: Pixels  # the part of those that is `frame`


def _reduced(tiles: Tiles, frame: Rect, old: _Reduced | None) -> _Reduced:
    factor = min(2 ** max(math.floor(math.log2(max(frame[2:]) / _SIDE)), 0), TILE)
    step = TILE // factor
    cells = Rect.around(frame.x / TILE, frame.y / TILE, frame.right / TILE, frame.bottom / TILE)
    if old and old.frame == frame:
        changed, grid = tiles.differing(old.tiles), old.grid.copy()
    else:
        changed, grid = set(tiles.grid), np.zeros((cells.height * step, cells.width * step, 4), np.uint8)
    done: dict[int, Pixels] = {}  # paper is one tile many times over
    for key in (key for key in changed if tile_rect(key) & frame):
        if (tile := tiles.grid.get(key)) is not None and id(tile) not in done:
            done[id(tile)] = np.asarray(Image.fromarray(tile).reduce(factor))
        grid[Rect((key[0] - cells.x) * step, (key[1] - cells.y) * step, step, step).slices] = done.get(
            id(tile), 0
        )
    shown = Rect(
        frame.x % TILE // factor, frame.y % TILE // factor, *(max(n // factor, 1) for n in frame[2:])
    )
    return _Reduced(tiles, frame, grid, grid[shown.slices])


def _frame(tiles: Tiles, canvas: Rect) -> Rect:
    used = tiles.bounds & canvas
    return used if used and math.prod(used[2:]) < _SMALL_AREA * math.prod(canvas[2:]) else canvas


class Thumbnails(QObject):
    changed = Signal()

    def __init__(self, controller: DocumentController, parent: QObject) -> None:
        super().__init__(parent)
        self.images: dict[tuple[int, str], QImage] = {}  # by layer id, and "picture" or "mask"
        self._controller = controller
        self._queue = controller.jobs.queue(Policy.QUEUE)
        self._reduced: dict[tuple[int, str], _Reduced] = {}
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._timer.timeout.connect(self._renew)
        controller.changed.connect(self._schedule)
        self._schedule()

    def _schedule(self) -> None:
        self._timer.start()

    def _renew(self) -> None:
        if self._queue.busy:
            self._schedule()
            return
        document, old = self._controller.document, self._reduced

        def work(progress: Progress) -> dict[tuple[int, str], QImage]:
            new, images = {}, {}
            for layer in progress.over(list(document.walk())):
                frame = _frame(layer.tiles, document.rect)
                if not isinstance(layer, Group):
                    key = layer.id, "picture"
                    new[key] = _reduced(layer.tiles, frame, old.get(key))
                    pixels = new[key].pixels
                    images[key] = thumbnail(np.dstack([pixels[..., :3], _BOLDER[pixels[..., 3]]]), _SIDE)
                if layer.mask:
                    key = layer.id, "mask"
                    new[key] = _reduced(layer.mask.tiles, frame, old.get(key))
                    levels = new[key].pixels[..., 3] ^ np.uint8(layer.mask.background)
                    images[key] = thumbnail(np.dstack([levels] * 3 + [np.full_like(levels, 255)]), _SIDE)
            self._reduced = new
            return images

        self._queue.submit(work, self._arrive)

    def _arrive(self, images: dict[tuple[int, str], QImage]) -> None:
        self.images = images
        self.changed.emit()
