"""The user's settings, and the styles to choose from. Needs no torch."""

from dataclasses import dataclass
from pathlib import Path

from studio.errors import InkdeskError
from studio.runtime.weights import finetuned, shipped

STYLES = {name: shipped(f"cartoon-{name}") for name in ("comic", "painted")}
LAYERED_OUTPUTS = ".ora", ".psd"
RANGES = {"strength": (0, 1), "shape_size": (0.5, 3), "ink": (0, 2), "sharpness": (0, 1)}


@dataclass(frozen=True)
class CartoonSettings:
    strength: float = 1.0  # 0 is the photo
    shape_size: float = 1.0  # relative to the picture, not in pixels
    ink: float = 1.0  # 1 is as the style draws it
    sharpness: float = 0.0  # Wang and Yu's delta: how far colour follows the photo's own fine edges

    def __post_init__(self) -> None:
        for name, (low, high) in RANGES.items():
            if not low <= getattr(self, name) <= high:
                title = name.replace("_", " ").capitalize()
                raise InkdeskError(f"{title} must be from {low} to {high}, not {getattr(self, name)}")


def find_style(name: str) -> Path:
    """The weights of a shipped style, or of one of the user's own."""
    styles = {path.stem: path for path in finetuned("cartoon")} | STYLES
    if name not in styles:
        raise InkdeskError(f"No style named {name!r}; choose from {', '.join(sorted(styles))}")
    return styles[name]
