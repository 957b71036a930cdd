"""The bucket and the magic wand, which pick areas in the same ways."""

from __future__ import annotations

import sys
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from studio.document import Document, InkLayer
from studio.ui.canvas.tool import Pointer
from studio.ui.tools.brush_settings import BrushSettings
from studio.ui.tools.select import PathTool, combined
from studio.ui.widgets.basics import Segments, row
from studio.ui.widgets.slider import Slider

if TYPE_CHECKING:
    from studio.document.patches import Pick

SOURCES = {"all": "All Visible", "ink": "The Ink", "layer": "This Layer"}


def forget_areas() -> None:
    """Frees those of a drawing that was closed. With no fill yet, their slow module stays unloaded."""
    if line_map := sys.modules.get("studio.document.line_map"):
        line_map.forget()


class AreaTool(PathTool):
    modes: tuple[tuple[str, str, str, str], ...] = (
        ("cross", "", "gesture", "Click an area, or drag across several"),
        ("lasso", "", "lasso", "Draw around areas to take all that are enclosed"),
    )

    def __init__(self) -> None:
        super().__init__()
        self.mode, self.source = "cross", "all"
        self.tolerance = 15  # percent
        self.closes_gaps = True

    def make_options(self) -> QWidget:
        modes = Segments(self.modes)
        modes.set_current(self.mode)
        modes.chosen.connect(partial(setattr, self, "mode"))
        source = QComboBox()
        source.setToolTip("The layers whose lines and colours bound an area")
        source.setAccessibleName("Layers to go by")
        source.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        source.addItems(list(SOURCES.values()))
        source.setCurrentText(SOURCES[self.source])
        source.currentIndexChanged.connect(lambda index: setattr(self, "source", list(SOURCES)[index]))
        tolerance = Slider(
            "Tolerance", 0, 100, self.tolerance, "%", "How different a colour may be and still be taken."
        )
        tolerance.valueChanged.connect(partial(setattr, self, "tolerance"))
        gaps = QCheckBox("Close gaps")
        gaps.setToolTip("Carry on lines that stop short")
        gaps.setChecked(self.closes_gaps)
        gaps.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        gaps.toggled.connect(partial(setattr, self, "closes_gaps"))
        modes.setMaximumWidth(modes.sizeHint().width())
        return row(modes, source, tolerance, gaps, None, spacing=10)

    def pick(self, points: np.ndarray) -> Pick:
        from studio.document.patches import Pick

        gap = None if self.closes_gaps else 0
        return Pick(points, self.mode == "lasso", self.source, round(self.tolerance * 2.55), gap)


class FillTool(AreaTool):
    uses_color = True
    hint = "Click an area, or drag across several. They are filled on the active layer."

    def __init__(self, brush_settings: BrushSettings) -> None:
        super().__init__()
        self._brush_settings = brush_settings

    def finish(self, points: np.ndarray, start: Pointer) -> None:
        pick, color = self.pick(points), self._brush_settings.brush("ink").color
        mask_id = self.canvas.controller.document.mask_id

        def fill(document: Document) -> Document:
            from studio.document.fill import filled
            from studio.document.fill_shapes import bucket_shape

            # The layer or its mask, whichever was chosen at the click.
            asked = replace(document, mask_id=mask_id)
            on_ink = isinstance(asked.active, InkLayer) and not asked.active_mask
            done = (bucket_shape if on_ink else filled)(asked, pick, color)
            return document if done is asked else replace(done, mask_id=document.mask_id)

        self.canvas.controller.edit("Fill", fill)


class WandTool(AreaTool):
    modes = (*AreaTool.modes, ("color", "", "select-color", "Click a colour to take it everywhere"))
    hint = "Click an area, or drag across several. Shift adds to the selection, and Alt takes away from it."

    def finish(self, points: np.ndarray, start: Pointer) -> None:
        pick, by_color = self.pick(points), self.mode == "color"

        def select(document: Document) -> Document:
            from studio.document.selecting import color_selection, wand_selection

            area = (color_selection if by_color else wand_selection)(document, pick)
            selection = combined(document.selection, area, start)
            return document if selection is document.selection else replace(document, selection=selection)

        self.canvas.controller.edit("Select", select)
