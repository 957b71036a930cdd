"""The Cartoon panel: a photo drawn at once, tuned, and taken onto the canvas."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QCheckBox

from studio.cartoon.look import RANGES, STYLES, Look
from studio.document import Document, Tiles
from studio.runtime.progress import Progress
from studio.ui.canvas.widget import Canvas
from studio.ui.desk import Desk
from studio.ui.panel import Panel
from studio.ui.panels.results import send_when_made, whereabouts
from studio.ui.picture import Picture
from studio.ui.widgets.basics import Segments, button, label, row
from studio.ui.widgets.models import ModelChooser
from studio.ui.widgets.pictures import PictureSource, send_button
from studio.ui.widgets.slider import Slider

if TYPE_CHECKING:
    from studio.workflows.cartoon import Sitting

FULL_SIZE = "Drawing at full size"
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
    def __init__(self, desk: Desk, canvas: Canvas) -> None:
        super().__init__(desk, canvas)
        self._sitting: Sitting | None = None
        self._stage: Document | None = None
        self._warming = desk.jobs.lane()
        self.source = PictureSource(desk, self.lane(), height=90)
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
        self._actions = row(self.apply_button, send_button(desk, self._fetch, skip="cartoon"))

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
        desk.edits.busy_changed.connect(lambda *_: self._enable_actions())
        desk.opened.connect(self._forget)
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
            from studio.workflows.cartoon import network

            network()

        if self.in_front and not self.source.picture:
            self._warming.submit(load, lambda _: None)

    def apply(self) -> None:
        def place(pictures: list[Picture]) -> None:
            self.desk.place("Cartoon", pictures)
            self.preview.set_enabled(False)

        # As an edit, which saving, opening and quitting wait for, and which undo takes back.
        self.desk.edits.submit(self._maker(self.separate.isChecked()), place, FULL_SIZE)

    def _fetch(self, deliver: Callable[[Picture], object]) -> None:
        send_when_made(self.desk, self._maker(False), lambda pictures: deliver(pictures[0]), FULL_SIZE)

    def _maker(self, separate: bool) -> Callable[[Progress], list[Picture]]:
        """A job that gives the result at the photo's own size and place."""
        photo, sitting, weights, look = self.source.picture, self._sitting, self.styles.path, self.look
        assert photo and sitting

        def work(progress: Progress) -> list[Picture]:
            if separate:
                made = dict(zip(("colour", "ink"), sitting.layers(weights, look, progress), strict=True))
            else:
                made = {"cartoon": sitting.cartoon(weights, look, progress)}
            at, _ = whereabouts(self.desk.document, photo)
            return [replace(photo, name=f"{photo.name} {part}", pixels=made[part], at=at) for part in made]

        return work

    def _begin(self, photo: Picture) -> None:
        self.job.cancel()
        self._sitting = self._stage = None
        self._enable_actions()
        self._refresh()

    def _forget(self) -> None:
        self._sitting = self._stage = None
        self.source.show_picture(None)
        self._enable_actions()

    def _refresh(self) -> None:
        photo, known, staged = self.source.picture, self._sitting, self._stage
        weights, look, view = self.styles.path, self.look, self.view.current or "cartoon"
        if not photo:
            return

        def work(progress: Progress) -> tuple[Sitting, Document, Tiles]:
            from studio.workflows.cartoon import Sitting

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
        self._actions.setEnabled(self._sitting is not None and not self.desk.edits.busy)
