"""Turns tablet, mouse, wheel, touch and held keys into tool calls and view changes."""

import time
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtGui import (
    QInputDevice,
    QKeyEvent,
    QMouseEvent,
    QPointingDevice,
    QSinglePointEvent,
    QTabletEvent,
)
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QLineEdit

from studio.ui.canvas.display import CanvasDisplay
from studio.ui.canvas.gestures import Gestures
from studio.ui.canvas.navigation import DividerTool, PanTool, PickTool, RotateTool, ZoomTool
from studio.ui.canvas.proximity import Application
from studio.ui.canvas.tool import Pointer, Tool

Type, Button, Modifier = QEvent.Type, Qt.MouseButton, Qt.KeyboardModifier

_PEN_NEAR_SECONDS = 0.6  # after the pen's last event, touches are still taken for the palm
_PEN_STILL_SECONDS = 10  # while it is over the tablet; bounded, since it may be lying there
_ECHO_SECONDS = 0.08  # some drivers repeat the pen's events as the mouse's, before or after them
_DIVIDER_GRIP = 14  # widget pixels
_TOUCHES = Type.TouchBegin, Type.TouchUpdate, Type.TouchEnd, Type.TouchCancel
_MODIFIER_KEYS = {Qt.Key.Key_Control: Modifier.ControlModifier, Qt.Key.Key_Shift: Modifier.ShiftModifier}


class InputRouter(QObject):
    def __init__(self, canvas: CanvasDisplay, chosen_tool: Callable[[], Tool | None]) -> None:
        super().__init__(canvas)
        self._canvas, self._chosen_tool = canvas, chosen_tool
        self._gestures = Gestures(canvas.view)
        self._pan, self._zoom, self._rotate = PanTool(), ZoomTool(), RotateTool()
        self._pick, self._divider = PickTool(), DividerTool()
        self._space = False
        self._modifiers = Modifier.NoModifier
        self._position: QPointF | None = None
        self._last_pen_event = self._pressed_at = float("-inf")
        self._grabber: Tool | None = None  # the tool that got the press
        self._button = Button.NoButton
        self._by_pen = False
        self._last_pointer = Pointer(0, 0)
        self._handlers: dict[QEvent.Type, Callable[[Any], bool | None]] = {
            **dict.fromkeys((Type.TabletPress, Type.TabletMove, Type.TabletRelease), self._tablet),
            **dict.fromkeys((Type.MouseButtonPress, Type.MouseButtonDblClick), self._mouse),
            **dict.fromkeys((Type.MouseMove, Type.MouseButtonRelease), self._mouse),
            **dict.fromkeys(_TOUCHES, self._touch),
            **dict.fromkeys((Type.KeyPress, Type.KeyRelease), self._key),
            Type.ShortcutOverride: lambda event: self.tool.takes_key(event),
            Type.Wheel: self._gestures.wheel,
            Type.NativeGesture: self._gestures.native,
            Type.Enter: self._enter,
            Type.Leave: self._leave,
            Type.FocusOut: self._release_keys,
            Type.WindowDeactivate: lambda _: self.finish(),
        }
        canvas.installEventFilter(self)

    @property
    def tool(self) -> Tool:
        """The tool that has the pointer, or that a press would go to."""
        if self._grabber:
            return self._grabber
        control = Modifier.ControlModifier in self._modifiers
        if self._space:
            shift = Modifier.ShiftModifier in self._modifiers
            return self._zoom if control else self._rotate if shift else self._pan
        if self._on_divider():
            return self._divider
        tool = self._chosen_tool() or self._pan
        return self._pick if control and tool.uses_color else tool

    def finish(self) -> None:
        """Ends a stroke or drag where it is."""
        if tool := self._grabber:
            self._grabber, self._canvas.dragging = None, False
            tool.release(self._last_pointer)
            self.show_cursor()

    def abandon(self) -> None:
        if tool := self._grabber:
            self._grabber, self._canvas.dragging = None, False
            tool.cancel()

    def show_cursor(self) -> None:
        cursor = self.tool.cursor
        if self._canvas.cursor() != cursor:
            self._canvas.setCursor(cursor)
        self._canvas.move_brush_outline(self._position, self.tool.diameter)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        handler = self._handlers.get(event.type())
        if handler and handler(event):
            event.accept()
            return True
        return False

    def _on_divider(self) -> bool:
        x, at = self._canvas.divider_x, self._position
        if x is None or at is None:
            return False
        # With a tool in hand only the knob moves it, so that a stroke can start next to the line.
        reach = _DIVIDER_GRIP if self._chosen_tool() else self._canvas.height()
        return abs(at.x() - x) < _DIVIDER_GRIP and abs(at.y() - self._canvas.height() / 2) < reach

    def _tablet(self, event: QTabletEvent) -> bool:
        self._last_pen_event = time.monotonic()
        self._gestures.reject_palm()
        pressed = event.type() == Type.TabletPress
        if self._grabber and not self._by_pen:
            if not pressed:
                return True
            if self._last_pen_event - self._pressed_at < _ECHO_SECONDS:
                self.abandon()
            self.finish()
        eraser = event.pointerType() == QPointingDevice.PointerType.Eraser
        pointer = self._pointer(event)._replace(
            pressure=event.pressure(), tilt_x=event.xTilt(), tilt_y=event.yTilt(), eraser=eraser, pen=True
        )
        self._route(event, pointer, pressed, event.type() == Type.TabletRelease)
        return True

    def _mouse(self, event: QMouseEvent) -> bool:
        from_pen = (self._grabber and self._by_pen) or time.monotonic() - self._last_pen_event < _ECHO_SECONDS
        from_finger = event.deviceType() == QInputDevice.DeviceType.TouchScreen
        if (self._grabber and not self._by_pen) or not (from_pen or from_finger):
            pressed = event.type() in (Type.MouseButtonPress, Type.MouseButtonDblClick)
            self._route(event, self._pointer(event), pressed, event.type() == Type.MouseButtonRelease)
        return True

    def _pointer(self, event: QSinglePointEvent) -> Pointer:
        self._position, self._modifiers = event.position(), event.modifiers()
        at = self._canvas.view.to_canvas.map(self._position)
        return Pointer(
            at.x(),
            at.y(),
            time=event.timestamp() / 1000,
            modifiers=self._modifiers,
            secondary=(self._button if self._grabber else event.button()) == Button.RightButton,
            screen=self._position,
        )

    def _route(self, event: QSinglePointEvent, pointer: Pointer, pressed: bool, released: bool) -> None:
        if self._grabber and self._button not in event.buttons():
            if released:
                self._last_pointer = pointer
            self.finish()  # also where the release itself never arrived
        elif self._grabber:
            if not (pressed or released):  # a press can arrive twice
                self._last_pointer = pointer
                self._grabber.move(pointer)
        elif pressed:
            self._press(event.button(), pointer)
        else:
            if pointer.pen and not self._canvas.hasFocus():  # a pen may arrive with no Enter event
                self._enter(event)
            self.tool.canvas = self._canvas
            self.tool.hover(pointer)
        self.show_cursor()

    def _press(self, button: Qt.MouseButton, pointer: Pointer) -> None:
        tool = self.tool
        if button != Button.LeftButton and not (pointer.secondary and tool.uses_secondary):
            tool = self._pan
        self._canvas.setFocus()
        self._canvas.pressed.emit()
        self._grabber, self._button, self._by_pen, self._last_pointer = tool, button, pointer.pen, pointer
        self._pressed_at, self._canvas.dragging = time.monotonic(), True
        tool.canvas = self._canvas
        tool.press(pointer)

    def _touch(self, event: Any) -> bool:
        timeout = _PEN_STILL_SECONDS if Application.pen_near else _PEN_NEAR_SECONDS
        palm = self._canvas.dragging or time.monotonic() - self._last_pen_event < timeout
        self._gestures.touch(event, palm)
        return True

    def _key(self, event: QKeyEvent) -> bool:
        down, key = event.type() == Type.KeyPress, event.key()
        if key == Qt.Key.Key_Space:
            self._space = down or event.isAutoRepeat()
        elif modifier := _MODIFIER_KEYS.get(key):  # type: ignore[call-overload]
            self._modifiers = self._modifiers | modifier if down else self._modifiers & ~modifier
        elif down and key == Qt.Key.Key_Escape and self._grabber:
            self.abandon()
        else:
            return down and self.tool.key(event)
        self.show_cursor()
        return True

    def _enter(self, _: QEvent) -> None:
        # Space must pan at once, without a click first; but never take the keys from someone typing.
        typing = isinstance(QApplication.focusWidget(), QLineEdit | QAbstractSpinBox)
        if not typing and self._canvas.isActiveWindow():
            self._canvas.setFocus()

    def _leave(self, _: QEvent) -> None:
        self._position = None
        self.tool.unhover()
        self._canvas.move_brush_outline(None, 0)

    def _release_keys(self, _: QEvent) -> None:
        self._space, self._modifiers = False, Modifier.NoModifier
