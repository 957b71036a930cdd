"""The bucket."""

import math

from studio.document import Document
from studio.ui.tools.base import Pointer, Tool
from studio.ui.tools.brush_settings import BrushSettings


class FillTool(Tool):
    uses_color = True
    hint = "Click an area. It fills on the active layer, up to the lines of every visible layer."

    def __init__(self, brush_settings: BrushSettings) -> None:
        self._brush_settings = brush_settings
        self.tolerance = 20  # percent
        self.gap = 14  # pixels

    def press(self, pointer: Pointer) -> None:
        x, y, color = math.floor(pointer.x), math.floor(pointer.y), self._brush_settings.brush("ink").color
        tolerance, gap = round(self.tolerance * 2.55), self.gap

        def fill(document: Document) -> Document:
            from studio.document.fill import bucket_filled

            return bucket_filled(document, x, y, color, tolerance, gap)

        self.canvas.controller.edit("Fill", fill)
