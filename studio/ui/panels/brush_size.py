"""The size of a panel's marking brushes."""

from collections.abc import Callable

import numpy as np
from PySide6.QtGui import QColor

from studio.ui.canvas.tool import Pointer
from studio.ui.tools.mark_and_box import MarkTool
from studio.ui.widgets.slider import Slider

MORE_TRAIL, LESS_TRAIL = QColor(40, 180, 90, 110), QColor(40, 70, 200, 110)


class BrushSize(Slider):
    def __init__(self, smallest: int, largest: int, value: int) -> None:
        super().__init__("Size", smallest, largest, value, " px", "[ and ] change it too", 2)
        self._brush: MarkTool | None = None
        self.valueChanged.connect(self._resize)

    def brush(self, done: Callable[[np.ndarray, Pointer], object], trail: QColor) -> MarkTool:
        """A new tool, whose diameter and this slider follow each other."""
        self._brush = MarkTool(done, trail, self.value(), lambda diameter: self.show_value(round(diameter)))
        return self._brush

    def _resize(self, diameter: int) -> None:
        if self._brush:
            self._brush.diameter = diameter
