"""Correct Lines: one tool in the toolbar, with a mode for each kind of correction."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt, QTimer
from PySide6.QtGui import QColor, QKeyEvent, QPainter

from studio.document.ink import Ink
from studio.errors import InkdeskError
from studio.ui.canvas.display import CanvasDisplay
from studio.ui.canvas.tool import CLICK_SLOP, Pointer, Tool
from studio.ui.tools.brush_settings import BrushSettings
from studio.ui.tools.lines.brushes import SmoothMode, ThickenMode, ThinMode
from studio.ui.tools.lines.erasing import EraseMode, FillMode, RecolorMode
from studio.ui.tools.lines.highlight import Highlight
from studio.ui.tools.lines.lasso import SelectMode
from studio.ui.tools.lines.mode import SIZES, Gesture, Mode
from studio.ui.tools.lines.options import LineOptions, Modes
from studio.ui.tools.lines.shaping import AddMode, JoinMode, PullMode, RedrawMode
from studio.ui.tools.lines.target import find_target

MARKED, REMOVED, SELECTED, TRAIL = (QColor(it) for it in ("#1e90ff", "#ff3b30", "#ff9500", "#901e90ff"))
_DELETE_KEYS = Qt.Key.Key_Delete, Qt.Key.Key_Backspace


class LineTool(Tool):
    def __init__(self, canvas: CanvasDisplay, brush_settings: BrushSettings) -> None:
        self.canvas, self._brush_settings = canvas, brush_settings
        self._select, self._erase = SelectMode(), EraseMode()
        shaping = PullMode(), RedrawMode(), JoinMode(), AddMode(), SmoothMode()
        modes = self._erase, *shaping, ThickenMode(), ThinMode(), RecolorMode(), FillMode(), self._select
        self.modes = Modes({mode.title.lower(): mode for mode in modes})
        self.marked = self._selected = self._trail = Highlight()
        self._mode: Mode = self._erase  # that has the pen
        self._gesture: Gesture | None = None
        self._unshown: Ink | None = None
        self._frame = QTimer(canvas, singleShot=True, interval=0)  # a tablet reports faster than ink is drawn
        self._frame.timeout.connect(self._show)
        for signal in (self.modes.changed, canvas.controller.changed, canvas.preview_changed):
            signal.connect(lambda *_: self._drop_stale())

    @property
    def hint(self) -> str:  # type: ignore[override]
        return self.modes.current.hint

    @property
    def diameter(self) -> float:  # type: ignore[override]
        return self.modes.current.size / self.canvas.view.scale

    @property
    def uses_color(self) -> bool:  # type: ignore[override]
        return self.modes.current.uses_color

    def make_options(self) -> LineOptions:
        return LineOptions(self.modes, self._run)

    def resize(self, factor: float) -> None:
        if (mode := self.modes.current).size:
            mode.size = int(np.clip(round(mode.size * factor), *SIZES))
            self.modes.changed.emit()

    def hover(self, pointer: Pointer) -> None:
        with suppress(InkdeskError):
            self._begin(pointer)

    def press(self, pointer: Pointer) -> None:
        try:
            self._gesture = self._begin(pointer)
            self._mode.press(self._gesture)
        except InkdeskError as error:
            self.canvas.controller.warn(str(error))

    def move(self, pointer: Pointer) -> None:
        if not (gesture := self._gesture):
            return
        gesture.points.append((pointer.x, pointer.y))
        gesture.dragged |= QLineF(gesture.pointer.screen, pointer.screen).length() > CLICK_SLOP
        self._unshown = self._mode.move(gesture)
        self._frame.start()

    def release(self, pointer: Pointer) -> None:
        if gesture := self._gesture:
            self._gesture = None
            try:
                gesture.target.commit(self._mode.label, self._mode.release(gesture))
            except InkdeskError as error:
                gesture.target.cancel()
                self.canvas.controller.warn(str(error))
            self._reset()

    def cancel(self) -> None:
        if self._gesture:
            self._gesture.target.cancel()
        self._gesture, self._select.offset = None, np.zeros(2)
        self._reset()

    def leave(self) -> None:
        self._select.selected = Ink()
        self._reset()

    def takes_key(self, event: QKeyEvent) -> bool:
        # Left to the menu, Delete would clear the whole layer.
        return self.modes.current is self._select and event.key() in (*_DELETE_KEYS, Qt.Key.Key_Escape)

    def key(self, event: QKeyEvent) -> bool:
        if not self.takes_key(event):
            return False
        if event.key() not in _DELETE_KEYS:
            self.leave()
        elif not self._gesture:
            self._run(self._select.delete)
        return True

    def paint(self, painter: QPainter) -> None:
        self._trail.paint(painter, TRAIL)
        self.marked.paint(painter, REMOVED if self._mode.removes else MARKED)
        painter.translate(QPointF(*self._select.offset))
        self._selected.paint(painter, SELECTED)

    def _new_gesture(self, pointer: Pointer) -> Gesture:
        color, pixel = self._brush_settings.brush("ink").color, 1 / self.canvas.view.scale
        return Gesture(find_target(self.canvas), pointer, pixel, color, [(pointer.x, pointer.y)])

    def _begin(self, pointer: Pointer) -> Gesture:
        """Highlights what a press there would act on. The pen's other end always erases."""
        gesture = self._new_gesture(pointer)
        self._mode = self._erase if pointer.eraser else self.modes.current
        self._mode.hover(gesture)
        self._mark()
        return gesture

    def _run(self, action: Callable[[Gesture], object]) -> None:
        self._mode = self.modes.current
        self._mode.marked = ()
        try:
            action(self._new_gesture(Pointer(0, 0)))
        except InkdeskError as error:
            self.canvas.controller.warn(str(error))
        self._reset()
        self._mark()

    def _show(self) -> None:
        if not (gesture := self._gesture):
            return
        if self._unshown is not None:
            gesture.target.show(self._unshown)
        if self._mode.has_trail:
            self._trail = Highlight([np.array(gesture.points)])
            self.canvas.update_rect(self._trail.rect)
        if self._select.offset.any():
            self.canvas.update()
        self._mark()

    def _mark(self) -> None:
        old, paths = self.marked, self._mode.marked
        if len(paths) != len(old.paths) or not all(map(np.array_equal, paths, old.paths)):
            self.marked = Highlight(paths)
            self.canvas.update_rect(old.rect | self.marked.rect)

    def _drop_stale(self) -> None:
        """After undo or a new draft, or in another mode, the highlights may lie where no line does."""
        if not self._gesture and (self.marked.paths or self._select.selected):
            self._reset()

    def _reset(self) -> None:
        stale = self.marked.rect | self._trail.rect | self._selected.rect
        self.marked = self._trail = self._selected = Highlight()
        if self.modes.current is self._select and self._select.selected:
            with suppress(InkdeskError):
                ink = find_target(self.canvas).ink
                selected = ink.take(ink.shared_with(self._select.selected))
                self._selected = Highlight([path for item in selected.items for path in item.paths])
        self.canvas.update_rect(stale | self._selected.rect)
