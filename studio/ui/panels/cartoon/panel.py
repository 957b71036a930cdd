"""The Cartoon panel: a photo drawn at once, tuned, and taken onto the canvas."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QCheckBox

from studio.assistants.cartoon.look import RANGES, STYLES, Look
from studio.assistants.picture import Picture
from studio.document import Document, Tiles
from studio.runtime.progress import Progress
from studio.ui.canvas.widget import Canvas
from studio.ui.controllers.document import DocumentController
from studio.ui.panels.base import Panel
from studio.ui.panels.batch_drop import PhotoSource
from studio.ui.panels.origin import Origin
from studio.ui.panels.results import Maker, Results
from studio.ui.widgets.basics import Segments, button, label, row
from studio.ui.widgets.models import ModelChooser
from studio.ui.widgets.pictures import send_button
from studio.ui.widgets.slider import Slider

if TYPE_CHECKING:
    from studio.assistants.cartoon.api import Sitting

SLIDERS = {
    "strength": ("Strength", "How much of the photo the cartoon replaces"),
    "shape_size": ("Shape size", "Larger shapes leave out more detail"),
    "ink": ("Ink", "100% is as the style draws it"),
    "sharpness": ("Sharpness", "How closely the colour follows the photo's own fine edges"),
}
VIEWS = [
    ("cartoon", "Result", "", "The cartoon, as it will be applied"),
    ("surface", "Surface", "", "Its smooth surfaces, without fine detail"),
    ("structure", "Structure", "", "Its flat regions"),
    ("texture", "Texture", "", "Its lines and grain, without colour"),
]


class CartoonPanel(Panel):
    def __init__(self, controller: DocumentController, canvas: Canvas) -> None:
        super().__init__(controller, canvas)
        self._sitting: Sitting | None = None
        self._stage: Document | None = None
        self._warming = controller.jobs.queue()
        self.source = PhotoSource(controller, self.queue(), self._draw_many, height=90)
        self._results = Results(self, "Cartoon", "Drawing at full size", self.source.view)
        self.styles = ModelChooser("cartoon", {name.title(): path for name, path in STYLES.items()})
        self.styles.setAccessibleName("Style")
        self.sliders = {}
        for name, (title, tip) in SLIDERS.items():
            low, high, usual = (round(100 * value) for value in (*RANGES[name], getattr(Look, name)))
            self.sliders[name] = Slider(title, low, high, usual, "%", tip)
        self.view = Segments(VIEWS)
        self.view.set_current("cartoon")
        self.compare = QCheckBox("Before and after")
        self.separate = QCheckBox("Colour and ink as two layers")
        self.apply_button = button(
            "Apply", self.apply, "check", "Add the cartoon to the drawing", primary=True
        )
        self._actions = row(self.apply_button, send_button(controller, self._fetch, skip="cartoon"))

        style = row(label("Style", wrap=False), self.styles)
        for widget in (self.source, style, *self.sliders.values(), self.view, self.compare):
            self.body.addWidget(widget)
        self.body.addStretch()
        self.footer.addWidget(self.separate)
        self.footer.addWidget(self._actions)

        changes = [slider.valueChanged for slider in self.sliders.values()]
        for signal in (self.styles.chosen, self.view.chosen, *changes):
            signal.connect(lambda *_: self._refresh())
        self.source.picked.connect(self._begin)
        self.compare.toggled.connect(lambda on: self.preview.set_divider(0.5 if on else None))
        controller.edits.busy_changed.connect(lambda *_: self._enable_actions())
        controller.opened.connect(self._forget)
        self._enable_actions()

    @property
    def look(self) -> Look:
        return Look(**{name: slider.value() / 100 for name, slider in self.sliders.items()})

    def receive(self, picture: Picture) -> None:
        self.source.take(picture)

    def trigger(self) -> None:
        if self.source.picture:
            self._refresh()
        else:
            self.source.choose_file()

    def front_changed(self) -> None:
        """Load the network while the user looks for a photo."""

        def load(_: Progress) -> None:
            from studio.assistants.cartoon.api import network

            network()

        if self.in_front and not self.source.picture:
            self._warming.submit(load)
        self._results.place_thumbnails()

    def apply(self) -> None:
        self._results.apply(self._maker(self.separate.isChecked()), lambda: self.preview.set_enabled(False))

    def _fetch(self, deliver: Callable[[Picture], object]) -> None:
        self._results.send(self._maker(False), deliver)

    def _maker(self, separate: bool) -> Maker:
        """A job that gives the result at the photo's own size."""
        photo, sitting, weights, look = self.source.picture, self._sitting, self.styles.path, self.look
        assert photo and sitting

        def work(progress: Progress) -> list[Picture]:
            if separate:
                made = dict(zip(("colour", "ink"), sitting.layers(weights, look, progress), strict=True))
            else:
                made = {"cartoon": sitting.cartoon(weights, look, progress)}
            return [replace(photo, name=f"{photo.name} {part}", pixels=made[part]) for part in made]

        return work

    def _draw_many(self, paths: list[Path]) -> None:
        weights, look = self.styles.path, self.look

        def convert(source: Path, target: Path) -> None:
            from studio.assistants.cartoon.api import cartoon_file

            cartoon_file(source, target, look, weights)

        self.source.convert_all(paths, convert, "cartoons")

    def _begin(self, photo: Picture) -> None:
        self.job.cancel()
        self._sitting = self._stage = None
        self._results.origin = Origin.of(photo, self.controller.document)
        self._enable_actions()
        self._refresh()

    def _forget(self) -> None:
        self._sitting = self._stage = self._results.origin = None
        self.source.show_picture(None)
        self._enable_actions()

    def _refresh(self) -> None:
        photo, known, staged = self.source.picture, self._sitting, self._stage
        weights, look, view = self.styles.path, self.look, self.view.current or "cartoon"
        if not photo:
            return

        def work(progress: Progress) -> tuple[Sitting, Document, Tiles]:
            from studio.assistants.cartoon.api import Sitting

            sitting = known or Sitting(photo.pixels)
            stage = staged or Document.from_array(photo.name, sitting.small)
            return sitting, stage, Tiles.from_array(sitting.preview(weights, look, view, progress), 0, 0)

        def show(result: tuple[Sitting, Document, Tiles]) -> None:
            self._sitting, self._stage, tiles = result
            self.preview.show("cartoon", tiles)
            self.preview.set_stage(self._stage, hide_after=True)
            self.preview.set_enabled(True)
            self._enable_actions()

        self.job.submit(work, show, "Drawing")

    def _enable_actions(self) -> None:
        self._actions.setEnabled(self._sitting is not None and not self.controller.edits.busy)
