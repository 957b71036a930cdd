"""The colour picker and the palette."""

from functools import partial

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QLinearGradient, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QMenu, QSizePolicy, QVBoxLayout, QWidget

from studio.ui.controllers.settings import Settings
from studio.ui.tools.brush_settings import BrushSettings
from studio.ui.widgets.basics import icon_button, line_edit, row
from studio.ui.widgets.theme import COLORS

_PALETTE = """
#000000 #26262c #6b6e78 #b9bcc4 #ffffff #5aa9e6 #2f55c8 #7a4fc9 #e06c9f
#d6362f #ee7d30 #f6c445 #9cc24a #2e8b6a #fbe3cf #e3ab82 #a8683f #573724
"""
_COLUMNS = 9
_HUE_BAR_HEIGHT = 14


class _HsvPicker(QWidget):
    """Saturation and value in a square, over a bar of hues."""

    picked = Signal(QColor)

    def __init__(self) -> None:
        super().__init__()
        self._hsv = [0.0, 0.0, 0.0]
        self._on_bar = False
        self.setMinimumHeight(80)
        self.setAccessibleName("Colour picker")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def sizeHint(self) -> QSize:
        return QSize(200, 124)

    def show_color(self, color: QColor) -> None:
        # A grey has no hue, and 8 bits would make the marks jump: keep our own numbers if they fit.
        if color.rgb() != QColor.fromHsvF(*self._hsv).rgb():
            hue = color.hsvHueF()
            self._hsv = [hue if hue >= 0 else self._hsv[0], color.hsvSaturationF(), color.valueF()]
        self.update()

    def _areas(self) -> tuple[QRectF, QRectF]:
        width, height = self.width(), self.height()
        return QRectF(0, 0, width, height - _HUE_BAR_HEIGHT - 7), QRectF(
            0, height - _HUE_BAR_HEIGHT - 1, width, _HUE_BAR_HEIGHT
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._on_bar = event.position().y() > self._areas()[0].bottom() + 3
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        square = self._areas()[0]
        x = min(max(event.position().x() / square.width(), 0), 1)
        y = min(max(event.position().y() / square.height(), 0), 1)
        self._hsv = [x, *self._hsv[1:]] if self._on_bar else [self._hsv[0], x, 1 - y]
        self.picked.emit(QColor.fromHsvF(*self._hsv).toRgb())

    def paintEvent(self, event: QPaintEvent) -> None:
        (square, bar), (hue, saturation, value) = self._areas(), self._hsv
        gradients = (
            (square, square.topRight(), [QColor("white"), QColor.fromHsvF(hue, 1, 1)]),
            (square, square.bottomLeft(), [QColor(0, 0, 0, 0), QColor("black")]),
            (bar, bar.topRight(), [QColor.fromHsvF(step / 6, 1, 1) for step in range(7)]),
        )
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for area, end, colors in gradients:
                gradient = QLinearGradient(area.topLeft(), end)
                gradient.setStops([(index / (len(colors) - 1), color) for index, color in enumerate(colors)])
                painter.setBrush(gradient)
                painter.drawRoundedRect(area, 6, 6)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            marks = (saturation, (1 - value) * square.height()), (hue, bar.center().y())
            for color, width in ((QColor(0, 0, 0, 120), 3.5), (QColor("white"), 2)):
                painter.setPen(QPen(color, width))
                for part, y in marks:
                    painter.drawEllipse(
                        QPointF(min(max(part * self.width(), 6), self.width() - 6), max(y, 6)), 5, 5
                    )


class Palette(QWidget):
    def __init__(self, brush_settings: BrushSettings, settings: Settings) -> None:
        super().__init__()
        self._brush_settings, self._settings = brush_settings, settings
        self.colors: list[str] = []
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName("Palette")
        self.setToolTip("Click a colour to use it; right-click to remove it.")
        self._set(settings.get("palette", _PALETTE.split()))

    def add(self) -> None:
        if self._brush_settings.color.name() not in self.colors:
            self._set([*self.colors, self._brush_settings.color.name()])

    def cell(self, index: int) -> QRectF:
        width = (self.width() + 3) / _COLUMNS
        return QRectF(index % _COLUMNS * width, index // _COLUMNS * 22, width - 3, 19)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for index, name in enumerate(self.colors):
            if self.cell(index).contains(event.position()) and event.button() == Qt.MouseButton.RightButton:
                menu = QMenu(self)
                menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
                menu.addAction(
                    "Remove", partial(self._set, [other for other in self.colors if other != name])
                )
                menu.popup(event.globalPosition().toPoint())
            elif self.cell(index).contains(event.position()):
                self._brush_settings.set_color(QColor(name))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys, name = Qt.Key, self._brush_settings.color.name()
        steps = {keys.Key_Left: -1, keys.Key_Right: 1, keys.Key_Up: -_COLUMNS, keys.Key_Down: _COLUMNS}
        if event.key() in steps and self.colors:
            index = self.colors.index(name) + steps[keys(event.key())] if name in self.colors else 0
            self._brush_settings.set_color(QColor(self.colors[index % len(self.colors)]))
        else:
            event.ignore()

    def paintEvent(self, event: QEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index, name in enumerate(self.colors):
                chosen = name == self._brush_settings.color.name()
                painter.setPen(QPen(COLORS["accent_text"], 2) if chosen else QPen(COLORS["line"], 1))
                painter.setBrush(QColor(name))
                painter.drawRoundedRect(self.cell(index).adjusted(1, 1, -1, -1), 4, 4)

    def _set(self, colors: list[str]) -> None:
        self.colors = colors
        self._settings.set("palette", colors)
        self.setFixedHeight(22 * -(-len(colors) // _COLUMNS))
        self.update()


class _CurrentColor(QWidget):
    def __init__(self, brush_settings: BrushSettings) -> None:
        super().__init__()
        self._brush_settings = brush_settings
        self.setFixedSize(44, 25)

    def paintEvent(self, event: QEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(COLORS["disabled"])
            painter.setBrush(self._brush_settings.color)
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)


class ColorDock(QWidget):
    def __init__(self, brush_settings: BrushSettings, settings: Settings) -> None:
        super().__init__()
        self._brush_settings = brush_settings
        self.field, self.swatches, self.code = (
            _HsvPicker(),
            Palette(brush_settings, settings),
            line_edit("Colour code"),
        )
        self.code.setAccessibleName("Colour code")
        self.code.setToolTip("A colour code, such as #ee7d30")
        self.code.editingFinished.connect(self._read_code)
        self.code.returnPressed.connect(self.code.clearFocus)
        self.field.picked.connect(brush_settings.set_color)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(10, 2, 10, 6)
        layout.addWidget(self.field, 1)
        layout.addWidget(
            row(
                _CurrentColor(brush_settings),
                self.code,
                icon_button("plus", "Add to the palette", self.swatches.add),
            )
        )
        layout.addWidget(self.swatches)
        self.setTabOrder(self.swatches, self.code)  # or a floating panel would start by taking the keys
        brush_settings.changed.connect(self._show)
        self._show()

    def _read_code(self) -> None:
        text = self.code.text().strip()
        valid = [color for color in (QColor(text), QColor(f"#{text}")) if color.isValid()]
        self._brush_settings.set_color(QColor(valid[0].rgb()) if valid else self._brush_settings.color)

    def _show(self) -> None:
        self.field.show_color(self._brush_settings.color)
        self.code.setText(self._brush_settings.color.name())
        self.update()
