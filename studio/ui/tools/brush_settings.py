"""Each brush's current settings, the presets, the colour and the pen's pressure curve."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QColor

from studio.document import Brush
from studio.ui.controllers.settings import Settings

FIRST_COLOR = "#26262c"
MAX_SIZE = 500  # canvas pixels


@dataclass(frozen=True)
class Preset:
    kind: str
    size: float
    opacity: float = 1.0
    hardness: float = 1.0
    stabiliser: float = 0.0


PRESETS = {
    "Sketch pencil": Preset("pencil", 6, 0.9),
    "Fine pencil": Preset("pencil", 3),
    "Soft graphite": Preset("pencil", 22, 0.7, 0.6),
    "Ink pen": Preset("ink", 7, stabiliser=0.25),
    "Fineliner": Preset("ink", 3, stabiliser=0.15),
    "Ink brush": Preset("ink", 22, stabiliser=0.35),
    "Marker": Preset("ink", 60, 0.45, 0.85),
    "Airbrush": Preset("ink", 160, 0.6, 0.0),
    "Eraser": Preset("eraser", 40),
    "Soft eraser": Preset("eraser", 140, 0.8, 0.0),
}


class PressureCurve(NamedTuple):
    """Nothing below `low`, everything from `high`; half way between them gives `middle`."""

    low: float = 0.0
    middle: float = 0.5
    high: float = 1.0

    def __call__(self, pressure: float) -> float:
        t = min(max((pressure - self.low) / (self.high - self.low), 0), 1)
        return t / ((1 / self.middle - 2) * (1 - t) + 1)  # Schlick's bias


class BrushSettings(QObject):
    changed = Signal()
    preset_chosen = Signal(str)  # its kind of brush

    def __init__(self, settings: Settings, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._settings = settings
        defaults = {preset.kind: preset for preset in reversed(PRESETS.values())}
        self.current = defaults | self._read("brushes")
        self.user_presets = self._read("presets")
        self.color = QColor(settings.get("color", FIRST_COLOR))
        self.curve = PressureCurve()
        with suppress(TypeError, ValueError):
            low, middle, high = settings.get("pressure", list(self.curve))
            if low < high and 0 < middle < 1:
                self.curve = PressureCurve(low, middle, high)

    def brush(self, kind: str) -> Brush:
        preset = self.current[kind]
        color = self.color.red(), self.color.green(), self.color.blue()
        return Brush(kind, preset.size, color, preset.opacity, preset.hardness)

    def adjust(self, kind: str, **changes: Any) -> None:
        self.current[kind] = replace(self.current[kind], **changes)
        self.changed.emit()

    def choose(self, preset: Preset) -> None:
        self.current[preset.kind] = preset
        self.changed.emit()
        self.preset_chosen.emit(preset.kind)

    def set_color(self, color: QColor) -> None:
        self.color = color
        self.changed.emit()

    def set_preset(self, name: str, preset: Preset | None) -> None:
        """Keeps one of the user's own presets; None forgets it."""
        if preset:
            self.user_presets[name] = preset
        else:
            del self.user_presets[name]
        self.remember()
        self.changed.emit()

    def remember(self) -> None:
        for key, presets in (("brushes", self.current), ("presets", self.user_presets)):
            self._settings.set(key, {name: asdict(preset) for name, preset in presets.items()})
        self._settings.set("color", self.color.name())
        self._settings.set("pressure", self.curve)

    def _read(self, key: str) -> dict[str, Preset]:
        with suppress(TypeError):
            return {
                name: Preset(**values) for name, values in self._settings.get(key, dict[str, Any]()).items()
            }
        return {}
