"""A photo in, its subject out, with corrections on the canvas in between."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFileDialog

from studio.document import Layer
from studio.matting import marks
from studio.matting import trimap as trimaps
from studio.matting.models import DINO, SAM
from studio.runtime.progress import Progress
from studio.ui import dialogs
from studio.ui.canvas.widget import Canvas
from studio.ui.desk import Change, Desk
from studio.ui.jobs import Policy
from studio.ui.panel import Panel
from studio.ui.panels.cutout import stored
from studio.ui.panels.cutout.follower import Follower
from studio.ui.panels.cutout.many import PhotoSource, cut_out_all
from studio.ui.panels.cutout.tools import Corrections, Edit
from studio.ui.panels.results import send_when_made, whereabouts
from studio.ui.picture import Picture
from studio.ui.tools.base import Tool
from studio.ui.widgets.basics import Segments, button, icon_button, label, row
from studio.ui.widgets.models import ModelChooser
from studio.ui.widgets.pictures import PictureView, send_button

if TYPE_CHECKING:
    from studio.workflows.matte_live import LiveCut

T = TypeVar("T")

VIEWS = [
    ("checker", "Clear", "", "On a checkerboard"),
    ("black", "Black", "", "On black"),
    ("white", "White", "", "On white"),
    ("alpha", "Alpha", "", "The matte alone"),
]
FULL_SIZE = "Cutting out at full size"
NO_PHOTO = "Drop one photo to work on, or many to cut them all out."
UNMARKED = "Scribble with Keep on the subject and with Drop on the background."
NO_MODELS = "Finding and clicking things need a download that is not here. The brushes work without it."


class CutoutPanel(Panel):
    def __init__(self, desk: Desk, canvas: Canvas) -> None:
        super().__init__(desk, canvas)
        self._photo: Picture | None = None
        self._group: Layer | None = None  # that the photo was flattened from
        self._has_models: bool | None = None
        self._finding = self.lane(Policy.QUEUE)
        self.follower = Follower(self)
        self._build()
        desk.changed.connect(self._notice)
        desk.edits.busy_changed.connect(lambda *_: self._advise())
        desk.opened.connect(lambda: self._show_photo(None))
        self._show_photo(stored.photo_of(desk.document))
        self._refresh()

    def _build(self) -> None:
        self.source = PhotoSource(self.desk, self.lane(), height=76)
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
        self._actions = row(self.apply_button, send_button(self.desk, self._fetch, skip="cutout"))
        starts = row(self.find_button, self.load_button, self.clear_button, self.remove_button)
        self._editing = [starts, self.corrections, self.view, self.overlay]
        options = row(self.overlay, None, label("Model", wrap=False), self.model)
        for widget in (self.source, starts, self.corrections, self.view, options, self.hint):
            self.body.addWidget(widget)
        self.body.addStretch()
        self.footer.addWidget(self.result)
        self.footer.addWidget(self._actions)

        self.source.picked.connect(self._begin)
        # Queued, so that the program the files came from is not held up by the dialog.
        self.source.many.connect(self._cut_out_many, Qt.ConnectionType.QueuedConnection)
        self.corrections.tool_chosen.connect(self._take_tool)
        self.corrections.painted.connect(self._edit)
        self.corrections.pointed.connect(self._point)
        self.tool_dropped.connect(self.corrections.release)
        self._finding.busy_changed.connect(lambda *_: self._advise())
        self.follower.finished.connect(self._offer)
        for signal in (self.view.chosen, self.overlay.toggled, self.model.chosen):
            signal.connect(lambda *_: self._refresh())

    def receive(self, picture: Picture) -> None:
        self.source.take(picture)

    def trigger(self) -> None:
        if self._photo:
            self.find_subject()
        else:
            self.source.choose_file()

    def front_changed(self) -> None:
        self._refresh()

    def find_subject(self, merge: str | None = None) -> None:
        before, weights = stored.trimap_of(self.desk.document), self.model.path

        def take(found: np.ndarray) -> None:
            # Strokes made while the models were looking are kept.
            self._edit("Find subject", lambda now: np.where(now == before, found, now), merge)

        self._ask_models(lambda live, progress: live.subject(weights, progress), take, "Finding the subject")

    def apply(self) -> None:
        make, group = self._maker(), self._group

        def add(result: tuple[Picture, Layer | None]) -> None:
            picture, source = result[0], result[1] or group
            if source and picture.at and self.desk.document.find(source.id) == source:
                layer = Layer.from_array(picture.name, picture.pixels, *picture.at)
                self.desk.add_layers("Cut out", [layer], hide=[source.id])
            else:
                self.desk.place("Cut out", [picture])
            self.use_tool(None)
            self.corrections.release()
            self.preview.set_enabled(False)

        # As an edit, which saving, opening and quitting wait for, and which undo takes back.
        self.desk.edits.submit(make, add, FULL_SIZE)

    def _begin(self, photo: Picture) -> None:
        document, step = self.desk.document, f"cutout {id(photo.pixels)}"
        self.desk.commit("Cut out photo", stored.with_photo(document, photo), step)
        is_active = photo.at and photo.name == document.active.name and not document.selection
        self._group = document.active if is_active and document.active.is_group else None
        self.overlay.setChecked(False)
        self.find_subject(step)

    def _remove(self) -> None:
        self.desk.commit("Remove cut-out photo", stored.with_photo(self.desk.document, None))

    def _notice(self, change: Change) -> None:
        old, new = change.old.attachments, change.new.attachments
        if new.get(stored.PHOTO) is not (self._photo and self._photo.pixels):
            self._show_photo(stored.photo_of(change.new))
        elif new.get(stored.TRIMAP) is old.get(stored.TRIMAP):
            return
        self._refresh()

    def _show_photo(self, photo: Picture | None) -> None:
        self._photo, self._group = photo, None
        self._finding.cancel()
        self.follower.start(photo)
        self.source.show_picture(photo)
        self.use_tool(None)
        self.corrections.release()
        for widget in self._editing:
            widget.setEnabled(photo is not None)
        self._advise()
        self._offer(None)

    def _refresh(self) -> None:
        self._advise()
        if self._photo and self.in_front:
            trimap, view = stored.trimap_of(self.desk.document), self.view.current or "checker"
            self.follower.show(trimap, self.model.path, view, self.overlay.isChecked())

    def _advise(self) -> None:
        usable = self._photo is not None and not trimaps.fault(stored.trimap_of(self.desk.document))
        hints = [NO_MODELS] * (self._has_models is False) + [UNMARKED] * (
            not usable and not self._finding.busy
        )
        self.hint.setText(" ".join(hints) if self._photo else NO_PHOTO)
        self._actions.setEnabled(usable and not self.desk.edits.busy)

    def _offer(self, result: Picture | None) -> None:
        """The thumbnail can be dragged only while it is up to date."""
        if result or not self._photo or not self.follower.frame:
            self.result.set_picture(result)
            self.result.setVisible(result is not None)
        self.result.setEnabled(result is not None)

    def _fetch(self, deliver: Callable[[Picture], object]) -> None:
        ready = self.follower.ready(stored.trimap_of(self.desk.document), self.model.path)
        if ready and not ready.at:
            deliver(ready)
        else:
            send_when_made(self.desk, self._maker(), lambda result: deliver(result[0]), FULL_SIZE)

    def _maker(self) -> Callable[[Progress], tuple[Picture, Layer | None]]:
        """A job that gives the cut-out in its place, and the whole layer that gives way to it."""
        assert self._photo
        photo, make = self._photo, self.follower.maker(stored.trimap_of(self.desk.document), self.model.path)

        def work(progress: Progress) -> tuple[Picture, Layer | None]:
            picture = make(progress)
            at, layer = whereabouts(self.desk.document, photo)
            return replace(picture, at=at), layer

        return work

    def _take_tool(self, tool: Tool) -> None:
        self.use_tool(tool)
        self.overlay.setChecked(True)
        if self.corrections.pickers.current:  # have the photo looked at before the first click
            self._ask_models(lambda live, progress: live.segmenter(progress), lambda _: None, "")

    def _edit(self, name: str, edit: Edit, merge: str | None = None) -> None:
        document = self.desk.document
        old = stored.trimap_of(document)
        if not np.array_equal(new := edit(old), old):
            self.desk.commit(name, document.with_attachment(stored.TRIMAP, new), merge)

    def _point(self, place: tuple[float, ...], add: bool) -> None:
        trimap, weights = stored.trimap_of(self.desk.document), self.model.path
        if not (0 <= place[0] < trimap.shape[1] and 0 <= place[1] < trimap.shape[0]):
            return
        changeable = trimap != (trimaps.FOREGROUND if add else trimaps.BACKGROUND)
        name, merged = ("Add thing", marks.with_thing) if add else ("Remove thing", marks.without_thing)
        self._ask_models(
            lambda live, progress: live.thing(place, changeable, weights, progress),
            lambda thing: self._edit(name, lambda now: merged(now, thing)),
            "",
        )

    def _ask_models(
        self, work: Callable[[LiveCut, Progress], T], done: Callable[[T], object], message: str
    ) -> None:
        photo, shape = self._photo, stored.trimap_of(self.desk.document).shape

        def run() -> None:
            self._has_models = True
            if self._photo is photo:
                live = self.follower.live(shape)
                self._finding.submit(lambda progress: work(live(), progress), done, message)

        def do_without() -> None:
            self._has_models = False
            if self._photo:
                self.corrections.take_brush("keep")
                self._advise()

        if self._has_models:
            run()
        else:
            self.need([SAM, DINO], run, do_without)

    def _clear_trimap(self) -> None:
        self._edit("Clear trimap", lambda trimap: np.full_like(trimap, trimaps.UNKNOWN))

    def _load_trimap(self) -> None:
        path, shape = (
            dialogs.choose_picture(self, self.desk.settings),
            stored.trimap_of(self.desk.document).shape,
        )
        if path:
            self._finding.submit(
                lambda _: trimaps.read_trimap(Picture.open(path).pixels, shape),
                lambda loaded: self._edit("Load trimap", lambda _: loaded),
                "Reading the trimap",
            )

    def _cut_out_many(self, paths: list[Path]) -> None:
        weights = self.model.path

        def run() -> None:
            if folder := QFileDialog.getExistingDirectory(self, "Save the cut-outs in", str(paths[0].parent)):
                cut_out_all(self.desk, paths, Path(folder), weights)

        self.need([SAM, DINO], run, lambda: self.hint.setText(NO_MODELS))
