"""The Lines panel: a live preview of the rough as ink."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QCheckBox, QColorDialog

from studio.assistants.picture import Picture
from studio.document import Document, PaintLayer, Tiles, changed_rect
from studio.document.paper import is_blank, paper
from studio.errors import InkdeskError
from studio.runtime.progress import Progress
from studio.ui.canvas.widget import Canvas
from studio.ui.controllers.document import DocumentController
from studio.ui.controllers.jobs import Policy
from studio.ui.dialogs import file_dialogs
from studio.ui.panels.base import Panel
from studio.ui.panels.lines.corrections import Corrections
from studio.ui.panels.lines.follower import Follower, Request
from studio.ui.panels.sending import send_when_made
from studio.ui.widgets.basics import Segments, button, icon_button, label, row
from studio.ui.widgets.models import ModelChooser
from studio.ui.widgets.pictures import send_button
from studio.ui.widgets.slider import Slider

MOSTLY_OPAQUE = 230
EXPORTS = {".svg": "SVG", ".png": "PNG"}


class LinesPanel(Panel):
    def __init__(self, controller: DocumentController, canvas: Canvas) -> None:
        super().__init__(controller, canvas)
        self._chosen_source = "layer"
        self._colour = (0, 0, 0)
        self._follower, self._applying = Follower(self, self._request), self.queue(Policy.QUEUE)
        self.corrections = Corrections(self, self._rough)
        self._build()
        self._set_previewing(False)
        controller.changed.connect(lambda _: self._refresh())
        controller.opened.connect(lambda: self._set_previewing(False))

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
        results = row(self.export_button, send_button(self.controller, self._fetch, skip="lines"))
        for widget in (
            self.hint,
            self.source,
            self.strength,
            row(self.line_width, colour),
            self.follow_rough,
            self.corrections.widget,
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
        self.compare.toggled.connect(lambda on: self.preview.set_divider(0.5 if on else None))

    def trigger(self) -> None:
        if not any(layer.tiles for layer in self._rough().walk()) and not is_blank(self.controller.document):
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
            document = self.controller.document
            above = document.layers[-1].id if self.source.current == "all" else None
            inked = document.with_added(PaintLayer("Ink", tiles), at=above)
            if rough.selection:  # the rest of the rough is still to be done
                inked = replace(inked, active_id=document.active.id)
            for layer in () if rough.selection else rough.layers:
                inked = inked.with_layer(layer.id, visible=False)
            self._set_previewing(False)
            self.controller.commit("Clean", inked)

        rough, ink = self._rough(), self._final_ink()
        self._applying.submit(ink, lambda tiles: add(rough, tiles), "Inking")

    def export(self) -> None:
        """The preview or, with none, the active layer as it is: ink that was applied and touched up."""
        name = f"{self.controller.document.active.name} lines"
        path = file_dialogs.choose_target(self, self.controller.settings, "Export lines", name, EXPORTS)
        colour, outline, picture = self._colour, self.outline.isChecked(), self._final_picture()

        def write(path: Path, progress: Progress) -> None:
            from studio.assistants.lines.api import save_lines

            lines = picture(progress)
            if lines.pixels[..., 3].mean() > MOSTLY_OPAQUE:
                raise InkdeskError("This layer is a picture, not lines on a clear ground. Press Clean first.")
            save_lines(lines.image, path, colour, outline, progress)

        if path:
            self.controller.export(path, partial(write, path))

    def _fetch(self, deliver: Callable[[Picture], object]) -> None:
        send_when_made(self.controller, self._final_picture(), deliver, "Inking")

    def _final_picture(self) -> Callable[[Progress], Picture]:
        document, ink = self.controller.document, self._final_ink()
        return lambda progress: Picture("Ink", ink(progress).read(document.rect), (0, 0), document.dpi)

    def _final_ink(self) -> Callable[[Progress], Tiles]:
        """A job that gives the ink of a full run on the drawing as it is now."""
        active = self.controller.document.active.tiles
        work = self._follower.final_ink() if self._previewing else lambda _: active

        def ink(progress: Progress) -> Tiles:
            if not (tiles := work(progress)):
                raise InkdeskError("No lines were found here. Choose the layer that holds them.")
            return tiles

        return ink

    def _rough(self) -> Document:
        """The drawing with only the layers to clean. A faded rough counts in full."""
        document = self.controller.document
        if self.source.current == "layer":
            return replace(document, layers=(replace(document.active, visible=True, opacity=1.0),))
        return replace(document, layers=document.layers[1:]) if paper(document) else document

    def _request(self) -> Request:
        strength, boldness = self.strength.value() / 100, self.line_width.value() / 100
        return Request(
            self._rough(), strength, self.model.path, boldness, self.follow_rough.isChecked(), self._colour
        )

    def _refresh(self) -> None:
        if self._previewing and self.in_front:
            self._follower.follow()
        else:
            self._follower.pause()

    def _set_previewing(self, on: bool) -> None:
        self._previewing = on
        self.clean_button.setVisible(not on)
        for widget in (self.apply_button, self.stop_button):
            widget.setVisible(on)
        for control in (self.corrections.widget, self.compare):
            control.setEnabled(on)
        self.hint.setText(
            "Keep drawing: the ink follows your pen. A selection limits it."
            if on
            else "Sketch, or drop a scan or a photo of a drawing, then press Clean."
        )
        if on:
            self.preview.set_enabled(True)
        else:
            self._follower.forget()
            self.corrections.put_down()
            self.source.set_current(self._chosen_source)

    def _choose_colour(self) -> None:
        chosen = QColorDialog.getColor(QColor(*self._colour), self, "Ink colour")
        if chosen.isValid():
            self._colour = chosen.red(), chosen.green(), chosen.blue()
            self._refresh()
