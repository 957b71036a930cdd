"""A photo in, its subject out, with corrections on the canvas in between."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QCheckBox

from studio.assistants.matte import trimap as trimaps
from studio.assistants.matte.models import DINO, SAM
from studio.assistants.matte.painted import read_trimap
from studio.assistants.picture import Picture
from studio.ui.canvas.widget import Canvas
from studio.ui.controllers.document import Change, DocumentController
from studio.ui.dialogs import file_dialogs
from studio.ui.panels.base import Panel
from studio.ui.panels.batch_drop import PhotoSource
from studio.ui.panels.matte import stored
from studio.ui.panels.matte.finder import Finder
from studio.ui.panels.matte.follower import Follower
from studio.ui.panels.matte.tools import Corrections
from studio.ui.panels.origin import Origin
from studio.ui.panels.results import Results
from studio.ui.tools.base import Tool
from studio.ui.widgets.basics import Segments, button, icon_button, label, row
from studio.ui.widgets.models import ModelChooser
from studio.ui.widgets.pictures import PictureView, send_button

VIEWS = [
    ("checker", "Clear", "", "On a checkerboard"),
    ("black", "Black", "", "On black"),
    ("white", "White", "", "On white"),
    ("alpha", "Alpha", "", "The matte alone"),
]
NO_PHOTO = "Drop one photo to work on, or many to cut them all out."
UNMARKED = "Scribble with Keep on the subject and with Drop on the background."
NO_MODELS = "Finding and clicking things need a download that is not here. The brushes work without it."


class CutoutPanel(Panel):
    def __init__(self, controller: DocumentController, canvas: Canvas) -> None:
        super().__init__(controller, canvas)
        self.follower = Follower(self)
        self._finder = Finder(self, self.follower)
        self._build()
        self._results = Results(self, "Cut out", "Cutting out at full size", self.source.view, self.result)
        self._connect()
        self._show_photo(stored.photo_of(controller.document))
        self._refresh()

    def _build(self) -> None:
        self.source = PhotoSource(self.controller, self.queue(), self._cut_out_many, height=76)
        self.find_button = button(
            "Find subject", self.find_subject, "auto-fix", "Start again from the subject"
        )
        self.load_button = icon_button("file-import-outline", "Load a trimap file", self._load_trimap)
        self.clear_button = icon_button("backspace-outline", "Clear the trimap", self._clear_trimap)
        self.remove_button = icon_button("delete-outline", "Remove the photo from the drawing", self._remove)
        self.corrections = Corrections()
        self.view = Segments(VIEWS)
        self.view.set_current("checker")
        self.overlay = QCheckBox("Trimap")
        self.overlay.setToolTip("Blue is dropped, yellow is worked out, the rest is kept")
        self.model = ModelChooser("matte", {"Standard": None})
        self.hint = label(role="hint")
        self.result = PictureView(height=64)
        self.apply_button = button("Apply as layer", self.apply, "check", primary=True)
        self._actions = row(self.apply_button, send_button(self.controller, self._fetch, skip="matte"))
        starts = row(self.find_button, self.load_button, self.clear_button, self.remove_button)
        self._editing = [starts, self.corrections, self.view, self.overlay]
        options = row(self.overlay, None, label("Model", wrap=False), self.model)
        for widget in (self.source, starts, self.corrections, self.view, options, self.hint):
            self.body.addWidget(widget)
        self.body.addStretch()
        self.footer.addWidget(self.result)
        self.footer.addWidget(self._actions)

    def _connect(self) -> None:
        self.controller.changed.connect(self._notice)
        self.controller.opened.connect(lambda: self._show_photo(None))
        self.source.picked.connect(self._begin)
        self.corrections.tool_chosen.connect(self._take_tool)
        self.corrections.painted.connect(partial(stored.edit, self.controller))
        self.corrections.pointed.connect(lambda place, add: self._finder.point(place, add, self.model.path))
        self.tool_dropped.connect(self.corrections.release)
        self._finder.declined.connect(self._offer_brush)
        self.follower.finished.connect(self._offer)
        for queue in (self.controller.edits, self._finder.queue):
            queue.busy_changed.connect(lambda *_: self._advise())
        for signal in (self.view.chosen, self.overlay.toggled, self.model.chosen):
            signal.connect(lambda *_: self._refresh())

    def receive(self, picture: Picture) -> None:
        self.source.take(picture)

    def trigger(self) -> None:
        if self.follower.photo:
            self.find_subject()
        else:
            self.source.choose_file()

    def front_changed(self) -> None:
        self._refresh()
        self._results.place_thumbnails()

    def find_subject(self, merge: str | None = None) -> None:
        self._finder.find_subject(self.model.path, merge)

    def apply(self) -> None:
        def step_back() -> None:
            self._drop_tool()
            self.preview.set_enabled(False)

        self._results.apply(self.follower.maker(self._trimap, self.model.path), step_back)

    @property
    def _trimap(self) -> np.ndarray:
        return stored.trimap_of(self.controller.document)

    def _begin(self, photo: Picture) -> None:
        step = f"cutout {id(photo.pixels)}"
        self.controller.commit("Cut out photo", stored.with_photo(self.controller.document, photo), step)
        self._results.origin = Origin.of(photo, self.controller.document)
        self.overlay.setChecked(False)
        self.find_subject(step)

    def _remove(self) -> None:
        self.controller.commit("Remove cut-out photo", stored.with_photo(self.controller.document, None))

    def _notice(self, change: Change) -> None:
        old, new = change.old.attachments, change.new.attachments
        if new.get(stored.PHOTO) is not (self.follower.photo and self.follower.photo.pixels):
            self._show_photo(stored.photo_of(change.new))
        elif new.get(stored.TRIMAP) is old.get(stored.TRIMAP):
            return
        self._refresh()

    def _show_photo(self, photo: Picture | None) -> None:
        self._results.origin = Origin(photo) if photo else None
        self._finder.queue.cancel()
        self.follower.start(photo)
        self.source.show_picture(photo)
        self._drop_tool()
        for widget in self._editing:
            widget.setEnabled(photo is not None)
        self._advise()
        self._offer(None)

    def _refresh(self) -> None:
        self._advise()
        if self.follower.photo and self.in_front:
            view = self.view.current or "checker"
            self.follower.show(self._trimap, self.model.path, view, self.overlay.isChecked())

    def _advise(self) -> None:
        usable = self.follower.photo is not None and not trimaps.fault(self._trimap)
        hints = [NO_MODELS] if self._finder.has_models is False else []
        if not usable and not self._finder.queue.busy:
            hints.append(UNMARKED)
        self.hint.setText(" ".join(hints) if self.follower.photo else NO_PHOTO)
        self._actions.setEnabled(usable and not self.controller.edits.busy)

    def _offer(self, result: Picture | None) -> None:
        """The thumbnail can be dragged only while it is up to date."""
        if result or not self.follower.photo or not self.follower.frame:
            self.result.set_picture(result)
            self.result.setVisible(result is not None)
        self.result.setEnabled(result is not None)
        self._results.place_thumbnails()

    def _fetch(self, deliver: Callable[[Picture], object]) -> None:
        ready = self.follower.ready(self._trimap, self.model.path)
        origin = self._results.origin
        if ready and origin and not origin.on_canvas:
            deliver(origin.result(ready, None))
        else:
            self._results.send(self.follower.maker(self._trimap, self.model.path), deliver)

    def _take_tool(self, tool: Tool) -> None:
        self.use_tool(tool)
        self.overlay.setChecked(True)
        if self.corrections.pickers.current:
            self._finder.look_ahead()

    def _drop_tool(self) -> None:
        self.use_tool(None)
        self.corrections.release()

    def _offer_brush(self) -> None:
        if self.follower.photo:
            self.corrections.take_brush("keep")
            self._advise()

    def _clear_trimap(self) -> None:
        stored.edit(self.controller, "Clear trimap", lambda trimap: np.full_like(trimap, trimaps.UNKNOWN))

    def _load_trimap(self) -> None:
        shape = self._trimap.shape
        if path := file_dialogs.choose_picture(self, self.controller.settings):
            self._finder.queue.submit(
                lambda _: read_trimap(Picture.open(path).pixels, shape),
                lambda loaded: stored.edit(self.controller, "Load trimap", lambda _: loaded),
                "Reading the trimap",
            )

    def _cut_out_many(self, paths: list[Path]) -> None:
        weights = self.model.path

        def convert(source: Path, target: Path) -> None:
            from studio.assistants.matte.api import matte_file

            matte_file(source, target, weights=weights)

        self.need(
            [SAM, DINO],
            lambda: self.source.convert_all(paths, convert, "cut-outs"),
            lambda: self.hint.setText(NO_MODELS),
        )
