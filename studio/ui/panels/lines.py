"""The Lines panel: a live preview of the rough as ink."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QCheckBox, QColorDialog

from studio.document import Document, Layer, Tiles, changed_rect
from studio.document.arrange import is_blank, paper
from studio.errors import InkdeskError
from studio.lineart import marks
from studio.runtime.progress import Progress
from studio.ui import dialogs
from studio.ui.canvas.widget import Canvas
from studio.ui.desk import Desk
from studio.ui.jobs import Lane, Policy
from studio.ui.panel import Panel
from studio.ui.panels.results import send_when_made
from studio.ui.picture import Picture
from studio.ui.tools.base import MarkTool, Pointer
from studio.ui.widgets.basics import Segments, button, icon_button, label, row
from studio.ui.widgets.models import ModelChooser
from studio.ui.widgets.pictures import send_button
from studio.ui.widgets.slider import Slider

if TYPE_CHECKING:
    from studio.workflows.live_ink import LiveInk

GHOST = 0.15  # the rough's opacity under the preview
SETTLE_MS = 1500  # after this much rest, the whole rough is measured again
MARK_COLOURS = {"keep": QColor(40, 180, 90, 90), "drop": QColor(230, 60, 60, 90)}
MOSTLY_OPAQUE = 230
EXPORTS = {".svg": "SVG", ".png": "PNG"}


class LinesPanel(Panel):
    def __init__(self, desk: Desk, canvas: Canvas) -> None:
        super().__init__(desk, canvas)
        self._live: LiveInk | None = None  # only `job` changes it, once it is here
        self._widths: dict[int, float | None] = {}  # by rough, so that ink keeps its width as that grows
        self._chosen_source = "layer"
        self._colour = (0, 0, 0)
        self._marker_size = 30.0
        self._settling, self._applying = desk.jobs.lane(), self.lane(Policy.QUEUE)
        self._rest = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._rest.timeout.connect(lambda: self._request(self._settling, exact=True))
        self._build()
        self._set_previewing(False)
        desk.changed.connect(lambda _: self._refresh())
        desk.opened.connect(lambda: self._set_previewing(False))
        self.tool_dropped.connect(lambda: self.marker.set_current(None))

    def _build(self) -> None:
        self.source = Segments(
            [
                ("layer", "This layer", "", "Clean the active layer"),
                ("all", "All visible", "", "Clean all that shows"),
            ]
        )
        self.source.chosen.connect(partial(setattr, self, "_chosen_source"))
        self.strength = Slider(
            "Strength", 0, 100, 50, "%", "Low is faithful; high merges more strokes into one"
        )
        self.line_width = Slider("Width", 30, 400, 100, "%", "100% is the weight of the rough's own lines", 2)
        self.follow_rough = QCheckBox("Follow the rough's weight")
        self.follow_rough.setToolTip("Lines swell and thin as the rough does")
        self.marker = Segments(
            [
                ("keep", "Keep", "plus-circle-outline", "Brush over faint lines that should be inked"),
                ("drop", "Drop", "minus-circle-outline", "Brush over ink that should go"),
            ]
        )
        self.compare = QCheckBox("Before and after")
        self.model = ModelChooser("lines", {"Standard": None})
        self.outline = QCheckBox("SVG as filled outlines")
        self.outline.setToolTip("Otherwise SVG has centre lines with a width, which are easier to edit")
        self.clean_button = button(
            "Clean", self.trigger, "auto-fix", "Preview the rough as ink", primary=True
        )
        self.apply_button = button("Apply as layer", self.apply, "check", "Your rough is kept", primary=True)
        self.stop_button = button("Close", lambda: self._set_previewing(False), tip="Back to the rough")
        self.export_button = button(
            "Export…", self.export, "export", "Save the preview, or else the active layer, as SVG or PNG"
        )
        self.hint = label(role="hint")

        colour = icon_button("palette-outline", "Ink colour", self._choose_colour)
        forget = icon_button("backspace-outline", "Remove all marks", self._clear_marks)
        self._corrections = row(self.marker, forget)
        results = row(self.export_button, send_button(self.desk, self._fetch, skip="lines"))
        for widget in (
            self.hint,
            self.source,
            self.strength,
            row(self.line_width, colour),
            self.follow_rough,
            self._corrections,
            self.compare,
            self.outline,
            row(label("Model", wrap=False), self.model),
        ):
            self.body.addWidget(widget)
        self.body.addStretch()
        for widget in (results, row(self.clean_button, self.apply_button, self.stop_button)):
            self.footer.addWidget(widget)

        for signal in (
            self.source.chosen,
            self.strength.valueChanged,
            self.line_width.valueChanged,
            self.follow_rough.toggled,
            self.model.chosen,
        ):
            signal.connect(lambda *_: self._refresh())
        self.marker.chosen.connect(self._take_marker)
        self.compare.toggled.connect(lambda on: self.preview.set_divider(0.5 if on else None))

    def trigger(self) -> None:
        if not any(layer.tiles for layer in self._rough().walk()) and not is_blank(self.desk.document):
            self.source.set_current("all")
        self._set_previewing(True)
        self._refresh()

    def receive(self, picture: Picture) -> None:
        super().receive(picture)
        self.source.set_current("layer")
        self._set_previewing(True)

    def front_changed(self) -> None:
        self._refresh()

    def apply(self) -> None:
        def add(rough: Document, tiles: Tiles) -> None:
            if not self._previewing:
                return
            if changed_rect(rough, self._rough()):  # a stroke came in meanwhile
                return self.apply()
            document = self.desk.document
            above = document.layers[-1].id if self.source.current == "all" else None
            inked = document.with_added(Layer("Ink", tiles), at=above)
            if rough.selection:  # the rest of the rough is still to be done
                inked = replace(inked, active_id=document.active.id)
            for layer in () if rough.selection else rough.layers:
                inked = inked.with_layer(layer.id, visible=False)
            self._set_previewing(False)
            self.desk.commit("Clean", inked)

        rough, ink = self._rough(), self._final_ink()
        self._applying.submit(ink, lambda tiles: add(rough, tiles), "Inking")

    def export(self) -> None:
        """The preview or, with none, the active layer as it is: ink that was applied and touched up."""
        name = f"{self.desk.document.active.name} lines"
        path = dialogs.choose_target(self, self.desk.settings, "Export lines", name, EXPORTS)
        colour, outline, picture = self._colour, self.outline.isChecked(), self._final_picture()

        def write(path: Path, progress: Progress) -> None:
            from studio.workflows.lines import save_lines

            lines = picture(progress)
            if lines.pixels[..., 3].mean() > MOSTLY_OPAQUE:
                raise InkdeskError("This layer is a picture, not lines on a clear ground. Press Clean first.")
            save_lines(lines.image, path, colour, outline, progress)

        if path:
            self.desk.export(path, partial(write, path))

    def _fetch(self, deliver: Callable[[Picture], object]) -> None:
        send_when_made(self.desk, self._final_picture(), deliver, "Inking")

    def _final_picture(self) -> Callable[[Progress], Picture]:
        document, ink = self.desk.document, self._final_ink()
        return lambda progress: Picture("Ink", ink(progress).read(document.rect), (0, 0), document.dpi)

    def _final_ink(self) -> Callable[[Progress], Tiles]:
        """A job that gives the ink of a full run on the drawing as it is now."""
        live, work = self._live, self._work(self._rough(), None)
        ready = live.tiles if live and live.is_exact and not self.job.busy else None
        if not self._previewing:
            ready = self.desk.document.active.tiles

        def ink(progress: Progress) -> Tiles:
            if not (tiles := work(progress)[1] if ready is None else ready):
                raise InkdeskError("No lines were found here. Choose the layer that holds them.")
            return tiles

        return ink

    def _rough(self) -> Document:
        """The drawing with only the layers to clean. A faded rough counts in full."""
        document = self.desk.document
        if self.source.current == "layer":
            return replace(document, layers=(replace(document.active, visible=True, opacity=1.0),))
        return replace(document, layers=document.layers[1:]) if paper(document) else document

    def _work(self, rough: Document, live: LiveInk | None) -> Callable[[Progress], tuple[LiveInk, Tiles]]:
        strength, weights, colour = self.strength.value() / 100, self.model.path, self._colour
        boldness, follows = self.line_width.value() / 100, self.follow_rough.isChecked()
        width = self._widths.get(rough.layers[0].id)

        def work(progress: Progress) -> tuple[LiveInk, Tiles]:
            from studio.lineart.sheet import Nib
            from studio.workflows.live_ink import LiveInk

            nib = Nib(width, follows, boldness)
            if live and live.can_follow(rough, strength, weights):
                live.follow(rough, nib, colour)
                return live, live.tiles
            fresh = LiveInk(rough, strength, weights, nib, colour, progress)
            return fresh, fresh.tiles

        return work

    def _request(self, lane: Lane, exact: bool = False) -> None:
        rough = self._rough()

        def show(result: tuple[LiveInk, Tiles]) -> None:
            self._live, tiles = result
            key = rough.layers[0].id
            self._widths[key] = self._widths.get(key) or self._live.usual_width
            self.preview.show("ink", tiles)
            self.preview.stand_for(rough.layers, GHOST)
            if not self._live.is_exact:
                self._rest.start()

        lane.submit(self._work(rough, None if exact else self._live), show, "Inking")

    def _refresh(self) -> None:
        self._rest.stop()
        self._settling.cancel()
        if self._previewing and self.in_front:
            self._request(self.job)

    def _set_previewing(self, on: bool) -> None:
        self._previewing = on
        self.clean_button.setVisible(not on)
        for widget in (self.apply_button, self.stop_button):
            widget.setVisible(on)
        for control in (self._corrections, self.compare):
            control.setEnabled(on)
        self.hint.setText(
            "Keep drawing: the ink follows your pen. A selection limits it."
            if on
            else "Sketch, or drop a scan or a photo of a drawing, then press Clean."
        )
        if on:
            self.preview.set_enabled(True)
            return
        self._refresh()
        self.job.cancel()
        self._live = None
        self._widths.clear()
        self.source.set_current(self._chosen_source)
        self.marker.set_current(None)
        self.use_tool(None)
        self.preview.clear()

    def _take_marker(self, kind: str) -> None:
        def mark(points: np.ndarray, pointer: Pointer) -> None:
            meant = "keep" if (kind == "keep") != (pointer.secondary or pointer.eraser) else "drop"
            layers = [layer.id for layer in self._rough().walk(visible_only=True) if layer.tiles]
            if layers:
                document = self.desk.document
                on = document.active.id if document.active.id in layers else layers[-1]
                self.desk.commit(
                    meant.capitalize(), marks.with_mark(document, on, points, self._marker_size, meant)
                )

        self.use_tool(
            MarkTool(mark, MARK_COLOURS[kind], self._marker_size, partial(setattr, self, "_marker_size"))
        )

    def _clear_marks(self) -> None:
        document = self.desk.document
        for layer in self._rough().walk():
            document = document.with_layer(layer.id, marks=()) if layer.marks else document
        self.desk.commit("Remove marks", document)

    def _choose_colour(self) -> None:
        chosen = QColorDialog.getColor(QColor(*self._colour), self, "Ink colour")
        if chosen.isValid():
            self._colour = chosen.red(), chosen.green(), chosen.blue()
            self._refresh()
