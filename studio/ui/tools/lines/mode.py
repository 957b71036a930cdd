"""The base of the line tool's modes. A mode turns a gesture into new ink; the tool shows and commits it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtWidgets import QComboBox, QWidget

from studio.document.ink import Color, Ink
from studio.ui.canvas.tool import Pointer
from studio.ui.tools.lines.target import Target
from studio.ui.widgets.slider import Slider

REACH = 10  # widget pixels within which the pen takes hold of a line
SIZES = 8, 600  # widget pixels across a brush


@dataclass
class Gesture:
    """From pen-down on; while the pen hovers, its one point."""

    target: Target
    pointer: Pointer  # where it began
    pixel: float  # the size of a widget pixel on the canvas
    color: Color
    points: list[tuple[float, float]] = field(default_factory=list)
    dragged: bool = False  # it is no click

    @property
    def ink(self) -> Ink:
        return self.target.ink

    @property
    def reach(self) -> float:
        return REACH * self.pixel

    @property
    def reversed(self) -> bool:
        """Whether the user asked for the opposite of what the mode does."""
        return self.pointer.alt


class Mode:
    title = ""  # on its button
    label = ""  # of its undo step
    icon = ""
    hint = ""
    size = 0  # of its brush, in widget pixels, so that zooming in gives a finer one
    removes = False  # its highlight is then red
    has_trail = False
    uses_color = False

    def __init__(self) -> None:
        self.marked: Sequence[np.ndarray] = ()  # polylines to highlight

    def options(self, run: "Runner") -> list[QWidget]:
        return []

    def hover(self, gesture: Gesture) -> None:
        """Sets `marked` to what a press would act on."""

    def press(self, gesture: Gesture) -> None:
        """Follows a `hover` at the same point."""

    def move(self, gesture: Gesture) -> Ink | None:
        """The ink to show meanwhile, if it changes before the pen lifts."""
        return None

    def release(self, gesture: Gesture) -> Ink:
        raise NotImplementedError

    def radius(self, gesture: Gesture) -> float:
        return self.size * gesture.pixel / 2

    def slider(self, attribute: str, name: str, low: int, high: int, suffix: str, tip: str) -> Slider:
        slider = Slider(name, low, high, getattr(self, attribute), suffix, tip, curve=2)
        slider.valueChanged.connect(partial(setattr, self, attribute))
        return slider

    def choice(self, attribute: str, name: str, texts: dict[Any, str]) -> QComboBox:
        box = QComboBox()
        box.setAccessibleName(name)
        box.addItems(list(texts.values()))
        box.setCurrentText(texts[getattr(self, attribute)])
        box.currentIndexChanged.connect(lambda index: setattr(self, attribute, list(texts)[index]))
        return box


Runner = Callable[[Callable[[Gesture], object]], None]  # calls a button's action with the target as it is now
