"""The settings of the tool in hand, along the top of the window."""

from functools import cache, partial

import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QInputDialog, QMenu, QStackedWidget, QWidget

from studio.document import Brush, Layer, Rect, Stroke, Tiles, flatten_layers
from studio.document.brush import paint_stroke
from studio.document.strokes import BRUSH_KINDS
from studio.ui.canvas.widget import Canvas
from studio.ui.qimage import to_qimage
from studio.ui.tools.box import Toolbox
from studio.ui.tools.brush_settings import MAX_SIZE, PRESETS, BrushSettings, Preset
from studio.ui.widgets.basics import button, plain_item, row
from studio.ui.widgets.slider import Slider

# A preset's field: its name on the slider, and what its value is multiplied by there.
_FIELDS = {
    "size": ("Size", 1, "The width at full pressure. [ and ] change it; a right click lets you type it."),
    "opacity": ("Opacity", 100, "How much one stroke covers."),
    "hardness": ("Hardness", 100, "Lower gives a softer edge."),
    "stabiliser": ("Stabiliser", 100, "Evens out a shaky hand; the line trails the pen a little."),
}


@cache
def _swatch(preset: Preset) -> QIcon:
    """A dash of the brush."""
    rect, t = Rect(0, 0, 48, 48), np.linspace(0, 1, 16)
    samples = np.zeros((len(t), 6))
    samples[:, :3] = np.column_stack(
        [7 + 34 * t, 38 - 28 * t + 9 * np.sin(2 * np.pi * t), np.sin(2.9 * t + 0.1)]
    )
    brush = Brush(preset.kind, min(2 * preset.size**0.55, 26), (30, 30, 36), preset.opacity, preset.hardness)
    ground = Tiles.filled(rect, (90, 90, 96, 255)) if preset.kind == "eraser" else Tiles()
    dash = Layer("Dash", paint_stroke(ground, Stroke(brush, samples), rect))
    return QIcon(QPixmap.fromImage(to_qimage(flatten_layers([dash], rect, on_white=True))))


class ToolOptions(QStackedWidget):
    def __init__(self, toolbox: Toolbox, brush_settings: BrushSettings, canvas: Canvas) -> None:
        super().__init__()
        self._toolbox, self._brush_settings, self._canvas = toolbox, brush_settings, canvas
        self.presets = button("", tip="Brush presets")
        self.presets.setAccessibleName("Brush presets")
        self.presets.setFixedWidth(150)
        self.presets.setIconSize(QSize(16, 16))
        self._menu = QMenu(self.presets)
        self._menu.aboutToShow.connect(self._list_presets)
        self.presets.setMenu(self._menu)
        self.sliders = {field: self._brush_slider(field) for field in _FIELDS}
        fill = toolbox.fill
        self.tolerance = Slider(
            "Tolerance", 0, 100, fill.tolerance, "%", "How different a colour may be and still fill."
        )
        self.gap = Slider(
            "Close gaps", 0, 60, fill.gap, " px", "The fill does not run through narrower gaps."
        )
        self.tolerance.valueChanged.connect(lambda value: setattr(fill, "tolerance", value))
        self.gap.valueChanged.connect(lambda value: setattr(fill, "gap", value))
        for page in (
            row(self.presets, *self.sliders.values(), None),
            row(self.tolerance, self.gap, None),
            QWidget(),
        ):
            self.addWidget(page)
        for signal in (
            toolbox.changed,
            brush_settings.changed,
            brush_settings.presets_changed,
            canvas.tool_changed,
            canvas.preview_changed,
        ):
            signal.connect(self._show)
        self._show()

    def _brush_slider(self, field: str) -> Slider:
        name, unit, tip = _FIELDS[field]
        if field == "size":
            slider = Slider(name, 1, MAX_SIZE, 1, " px", tip, curve=3)
        else:
            slider = Slider(name, int(field == "opacity"), 100, 1, "%", tip)
        slider.valueChanged.connect(
            lambda value: self._brush_settings.adjust(self._toolbox.current, **{field: value / unit})
        )
        return slider

    def _show(self) -> None:
        kind = self._toolbox.current if self._canvas.tool is self._canvas.own_tool else ""
        self.setCurrentIndex(0 if kind in BRUSH_KINDS else 1 if kind == "fill" else 2)
        if kind in BRUSH_KINDS:
            preset = self._brush_settings.in_hand[kind]
            for field, slider in self.sliders.items():
                slider.show_value(round(getattr(preset, field) * _FIELDS[field][1]))
            names = (
                name
                for name, known in (self._brush_settings.own_presets | PRESETS).items()
                if known == preset
            )
            self.presets.setText(plain_item(next(names, kind.capitalize())))

    def _list_presets(self) -> None:
        menu, own = self._menu, self._brush_settings.own_presets
        menu.clear()
        for presets in (PRESETS, own):
            for name, preset in presets.items():
                menu.addAction(_swatch(preset), plain_item(name), partial(self._take, preset))
            menu.addSeparator()
        menu.addAction("Keep This Brush as a Preset…", self._keep)
        for name, preset in own.items():
            if preset == self._brush_settings.in_hand[self._toolbox.current]:
                menu.addAction(
                    plain_item(f"Forget “{name}”"), partial(self._brush_settings.set_preset, name, None)
                )

    def _take(self, preset: Preset) -> None:
        self._brush_settings.take(preset)
        self._toolbox.choose(preset.kind)

    def _keep(self) -> None:
        name, accepted = QInputDialog.getText(self, "Keep as a preset", "Name")
        if accepted and name.strip():
            self._brush_settings.set_preset(name.strip(), self._brush_settings.in_hand[self._toolbox.current])
