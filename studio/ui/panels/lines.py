"""The Lines panel: a live preview of the rough as ink."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QCheckBox, QColorDialog

from studio.document import Document, Layer, Tiles, changed_rect
from studio.document.arrange import paper
from studio.lineart import marks
from studio.runtime.progress import Progress
from studio.ui import dialogs
from studio.ui.canvas.widget import Canvas
from studio.ui.desk import Desk
from studio.ui.jobs import Lane, Policy
from studio.ui.panel import Panel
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
EXPORTS = {".svg": "SVG", ".png": "PNG"}


class LinesPanel(Panel):
    def __init__(self, desk: Desk, canvas: Canvas) -> None:
        super().__init__(desk, canvas)
        self._live: LiveInk | None = None  # only `job` changes it, once it is here
        self._colour = (0, 0, 0)
        self._marker_size = 30.0
        self._settling, self._exports = desk.jobs.lane(), self.lane(Policy.QUEUE)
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
        self.source.set_current("layer")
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
        self.export_button = button("Export…", self.export, "export", "Save the lines as SVG or PNG")
        self.hint = label(role="hint")

        colour = icon_button("palette-outline", "Ink colour", self._choose_colour)
        forget = icon_button("backspace-outline", "Remove all marks", self._clear_marks)
        self._corrections = row(self.marker, forget)
        self._result = row(self.export_button, send_button(self.desk, self._fetch, skip="lines"))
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
        for widget in (self._result, row(self.clean_button, self.apply_button, self.stop_button)):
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
        if not any(layer.tiles for layer in self._rough().walk()):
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
            if changed_rect(rough, self._rough()):  # a stroke came in meanwhile
                return self.apply()
            self._set_previewing(False)
            document = self.desk.document.with_attachment(marks.ATTACHMENT, None)
            for layer in () if rough.selection else rough.layers:
                document = document.with_layer(layer.id, visible=False)
            above = document.layers[-1].id if self.source.current == "all" else None
            self.desk.commit("Clean", document.with_added(Layer("Ink", tiles), at=above))

        self._finished(add)

    def export(self) -> None:
        path = dialogs.choose_target(self, self.desk.settings, "Export lines", "Lines", EXPORTS)
        colour, outline = self._colour, self.outline.isChecked()

        def write(picture: Picture, progress: Progress) -> None:
            from studio.workflows.lines import save_lines

            assert path
            save_lines(picture.image, path, colour, outline, progress)

        if path:
            self._fetch(
                lambda picture: self._exports.submit(
                    lambda progress: write(picture, progress),
                    lambda _: self.desk.say(f"Saved {path.name}"),
                    "Exporting",
                )
            )

    def _fetch(self, deliver: Callable[[Picture], object]) -> None:
        self._finished(
            lambda rough, tiles: deliver(Picture("Ink", tiles.read(rough.rect), (0, 0), rough.dpi))
        )

    def _finished(self, then: Callable[[Document, Tiles], object]) -> None:
        """Calls `then` with the rough and the ink of a full run, which later strokes do not displace."""
        live = None if self.job.busy else self._live
        rough = self._rough()

        def deliver(tiles: Tiles) -> None:
            if not self._previewing:
                return
            if tiles:
                then(rough, tiles)
            else:
                self.status.show_error("No lines were found here. Choose the layer that holds the rough.")

        if live and live.is_exact:
            deliver(live.tiles)
        else:
            work = self._work(rough, None)
            self._exports.submit(
                lambda progress: work(progress)[1],
                deliver,
                "Inking",
            )

    def _rough(self) -> Document:
        """The drawing with only the layers to clean. A faded rough counts in full."""
        document = self.desk.document
        if self.source.current == "layer":
            return replace(document, layers=(replace(document.active, visible=True, opacity=1.0),))
        return replace(document, layers=document.layers[1:]) if paper(document) else document

    def _work(self, rough: Document, live: LiveInk | None) -> Callable[[Progress], tuple[LiveInk, Tiles]]:
        strength, weights, colour = self.strength.value() / 100, self.model.path, self._colour
        boldness, follows = self.line_width.value() / 100, self.follow_rough.isChecked()

        def work(progress: Progress) -> tuple[LiveInk, Tiles]:
            from studio.lineart.sheet import Nib
            from studio.workflows.live_ink import LiveInk

            nib = Nib(follows_rough=follows, boldness=boldness)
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
        for control in (self._corrections, self._result, self.compare):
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
        self.use_tool(None)
        self.preview.clear()

    def _take_marker(self, kind: str) -> None:
        def mark(points: np.ndarray, pointer: Pointer) -> None:
            document = self.desk.document
            keep = (kind == "keep") != (pointer.secondary or pointer.eraser)
            marked = marks.with_mark(marks.of(document), points, self._marker_size, keep)
            self.desk.commit("Keep" if keep else "Drop", document.with_attachment(marks.ATTACHMENT, marked))

        self.use_tool(
            MarkTool(
                mark, MARK_COLOURS[kind], self._marker_size, lambda size: setattr(self, "_marker_size", size)
            )
        )

    def _clear_marks(self) -> None:
        if len(marks.of(self.desk.document)):
            self.desk.commit("Remove marks", self.desk.document.with_attachment(marks.ATTACHMENT, None))

    def _choose_colour(self) -> None:
        chosen = QColorDialog.getColor(QColor(*self._colour), self, "Ink colour")
        if chosen.isValid():
            self._colour = chosen.red(), chosen.green(), chosen.blue()
            self._refresh()
