"""The bucket."""

import math
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from studio.document import Document, InkLayer
from studio.ui.canvas.tool import Pointer, Tool
from studio.ui.tools.brush_settings import BrushSettings
from studio.ui.widgets.basics import row
from studio.ui.widgets.slider import Slider


class FillTool(Tool):
    uses_color = True
    hint = "Click an area. It fills on the active layer, up to the lines of every visible layer."

    def __init__(self, brush_settings: BrushSettings) -> None:
        self._brush_settings = brush_settings
        self.tolerance = 20  # percent
        self.gap = 14  # pixels

    def make_options(self) -> QWidget:
        tolerance = Slider(
            "Tolerance", 0, 100, self.tolerance, "%", "How different a colour may be and still fill."
        )
        gap = Slider("Close gaps", 0, 60, self.gap, " px", "The fill does not run through narrower gaps.")
        tolerance.valueChanged.connect(partial(setattr, self, "tolerance"))
        gap.valueChanged.connect(partial(setattr, self, "gap"))
        return row(tolerance, gap, None)

    def press(self, pointer: Pointer) -> None:
        x, y, color = math.floor(pointer.x), math.floor(pointer.y), self._brush_settings.brush("ink").color
        tolerance, gap = round(self.tolerance * 2.55), self.gap

        mask_id = self.canvas.controller.document.mask_id

        def fill(document: Document) -> Document:
            from studio.document.fill import bucket_filled
            from studio.document.ink.painting import bucket_shape

            # The layer or its mask, whichever was chosen at the click.
            asked = replace(document, mask_id=mask_id)
            on_ink = isinstance(asked.active, InkLayer) and not asked.active_mask
            filled = (bucket_shape if on_ink else bucket_filled)(asked, x, y, color, tolerance, gap)
            return document if filled is asked else replace(filled, mask_id=document.mask_id)

        self.canvas.controller.edit("Fill", fill)
