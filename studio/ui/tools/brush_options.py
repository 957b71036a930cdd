"""A brush's page in the options bar: presets, and a slider for each of their fields."""

from functools import cache, partial

import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QHBoxLayout, QInputDialog, QMenu, QWidget

from studio.document import Brush, PaintLayer, Rect, Stroke, Tiles, flatten_layers
from studio.document.brush import paint_stroke
from studio.ui.qimage import to_qimage
from studio.ui.tools.brush_settings import MAX_SIZE, PRESETS, BrushSettings, Preset
from studio.ui.widgets.basics import button, fill, plain_item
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
    """An icon that shows a short stroke of the brush."""
    rect, t = Rect(0, 0, 48, 48), np.linspace(0, 1, 16)
    samples = np.zeros((len(t), 6))
    samples[:, :3] = np.column_stack(
        [7 + 34 * t, 38 - 28 * t + 9 * np.sin(2 * np.pi * t), np.sin(2.9 * t + 0.1)]
    )
    brush = Brush(preset.kind, min(2 * preset.size**0.55, 26), (30, 30, 36), preset.opacity, preset.hardness)
    ground = Tiles.filled(rect, (90, 90, 96, 255)) if preset.kind == "eraser" else Tiles()
    dash = PaintLayer("Dash", paint_stroke(ground, Stroke(brush, samples), rect))
    return QIcon(QPixmap.fromImage(to_qimage(flatten_layers([dash], rect, on_white=True))))


class BrushOptions(QWidget):
    def __init__(self, brush_settings: BrushSettings, kind: str) -> None:
        super().__init__()
        self._settings, self._kind = brush_settings, kind
        self.presets = button("", tip="Brush presets")
        self.presets.setAccessibleName("Brush presets")
        self.presets.setFixedWidth(150)
        self.presets.setIconSize(QSize(16, 16))
        self._menu = QMenu(self.presets)
        self._menu.aboutToShow.connect(self._list_presets)
        self.presets.setMenu(self._menu)
        self.sliders = {field: self._slider(field) for field in _FIELDS}
        fill(QHBoxLayout(self), self.presets, *self.sliders.values(), None)
        brush_settings.changed.connect(self._show_values)
        self._show_values()

    @property
    def _current(self) -> Preset:
        return self._settings.current[self._kind]

    def _slider(self, field: str) -> Slider:
        name, unit, tip = _FIELDS[field]
        if field == "size":
            slider = Slider(name, 1, MAX_SIZE, 1, " px", tip, curve=3)
        else:
            slider = Slider(name, int(field == "opacity"), 100, 1, "%", tip)
        slider.valueChanged.connect(lambda value: self._settings.adjust(self._kind, **{field: value / unit}))
        return slider

    def _show_values(self) -> None:
        for field, slider in self.sliders.items():
            slider.show_value(round(getattr(self._current, field) * _FIELDS[field][1]))
        names = (
            name for name, known in (self._settings.user_presets | PRESETS).items() if known == self._current
        )
        self.presets.setText(plain_item(next(names, self._kind.capitalize())))

    def _list_presets(self) -> None:
        menu, settings = self._menu, self._settings
        menu.clear()
        for presets in (PRESETS, settings.user_presets):
            for name, preset in presets.items():
                menu.addAction(_swatch(preset), plain_item(name), partial(settings.choose, preset))
            menu.addSeparator()
        menu.addAction("Keep This Brush as a Preset…", self._save_preset)
        for name, preset in settings.user_presets.items():
            if preset == self._current:
                menu.addAction(plain_item(f"Forget “{name}”"), partial(settings.set_preset, name, None))

    def _save_preset(self) -> None:
        name, accepted = QInputDialog.getText(self, "Keep as a preset", "Name")
        if accepted and name.strip():
            self._settings.set_preset(name.strip(), self._current)
