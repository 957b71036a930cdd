"""The user's settings, and the styles to choose from. Needs no torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from studio.assistants.parameters import Model
from studio.errors import InkdeskError
from studio.runtime.weights import finetuned, shipped

STYLES = {name: shipped(f"cartoon-{name}") for name in ("comic", "painted")}
LINE_ART = "lineart"  # a style that comic's network draws
TONES = "none", "grey", "screentone"
LESS_DETAIL, PLAIN_DETAIL, MORE_DETAIL = 0, 128, 255  # in the detail brush's map
LAYERED_OUTPUTS = ".ora", ".psd"
RANGES = {"strength": (0, 1), "shape_size": (0.5, 3), "ink": (0, 2), "sharpness": (0, 1)}


@dataclass(frozen=True)
class CartoonSettings:
    strength: float = 1.0  # 0 is the photo
    shape_size: float = 1.0  # relative to the picture, not in pixels
    ink: float = 1.0  # 1 is as the style draws it
    sharpness: float = 0.0  # Wang and Yu's delta: how far colour follows the photo's own fine edges
    line_art: bool = False
    tone: str = "none"  # under line art
    layered: bool = False  # whether shadows are to be parted from the flats

    def __post_init__(self) -> None:
        for name, (low, high) in RANGES.items():
            if not low <= getattr(self, name) <= high:
                title = name.replace("_", " ").capitalize()
                raise InkdeskError(f"{title} must be from {low} to {high}, not {getattr(self, name)}")
        if self.tone not in TONES:
            raise InkdeskError(f"No tone named {self.tone!r}; choose from {', '.join(TONES)}")
        if self.tone != "none" and not self.line_art:
            raise InkdeskError(f"Tone goes with the style {LINE_ART}")


class Style(NamedTuple):
    weights: Path
    line_art: bool = False


class StyleChoice(Model):
    """The panel's list of styles, in which line art has no file of its own."""

    def resolve(self, value: str) -> Style:  # type: ignore[override]
        return Style(STYLES["comic"], True) if value == LINE_ART else Style(super().resolve(value))


def choose_style(name: str, weights: str | Path | None = None) -> Style:
    """Of a `weights` file, a shipped style, or the user's own, which may have the name of line art."""
    if weights:
        return Style(Path(weights), name == LINE_ART)
    files = {path.stem: path for path in finetuned("cartoon")} | STYLES
    styles = {LINE_ART: Style(STYLES["comic"], True)} | {name: Style(path) for name, path in files.items()}
    if name not in styles:
        raise InkdeskError(f"No style named {name!r}; choose from {', '.join(sorted(styles))}")
    return styles[name]
