"""Asking the pretrained models for the subject, or for the thing under a click."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from PySide6.QtCore import QObject, Signal

from studio.matting import marks
from studio.matting.models import DINO, SAM
from studio.matting.trimap import BACKGROUND, FOREGROUND
from studio.runtime.progress import Progress
from studio.ui.jobs import Policy
from studio.ui.panel import Panel
from studio.ui.panels.cutout import stored
from studio.ui.panels.cutout.follower import Follower

if TYPE_CHECKING:
    from studio.workflows.matte_live import LiveCut

T = TypeVar("T")


class Finder(QObject):
    """What it finds becomes an edit of the drawing's trimap."""

    declined = Signal()  # the models are not on this machine, and were not downloaded

    def __init__(self, panel: Panel, follower: Follower) -> None:
        super().__init__(panel)
        self.has_models: bool | None = None
        self.lane = panel.lane(Policy.QUEUE)
        self._panel, self._desk, self._follower = panel, panel.desk, follower

    def look_ahead(self) -> None:
        """Has the photo looked at before the first click."""
        self._ask(lambda live, progress: live.segmenter(progress), lambda _: None)

    def find_subject(self, weights: Path | None, merge: str | None) -> None:
        before = stored.trimap_of(self._desk.document)

        def take(found: np.ndarray) -> None:
            # Strokes made while the models were looking are kept.
            stored.edit(self._desk, "Find subject", lambda now: np.where(now == before, found, now), merge)

        self._ask(lambda live, progress: live.subject(weights, progress), take, "Finding the subject")

    def point(self, place: tuple[float, ...], add: bool, weights: Path | None) -> None:
        trimap = stored.trimap_of(self._desk.document)
        if not (0 <= place[0] < trimap.shape[1] and 0 <= place[1] < trimap.shape[0]):
            return
        changeable = trimap != (FOREGROUND if add else BACKGROUND)
        name, merged = ("Add thing", marks.with_thing) if add else ("Remove thing", marks.without_thing)
        self._ask(
            lambda live, progress: live.thing(place, changeable, weights, progress),
            lambda thing: stored.edit(self._desk, name, lambda now: merged(now, thing)),
        )

    def _ask(
        self, work: Callable[[LiveCut, Progress], T], done: Callable[[T], object], message: str = ""
    ) -> None:
        photo, shape = self._follower.photo, stored.trimap_of(self._desk.document).shape

        def run() -> None:
            self.has_models = True
            if self._follower.photo is photo:
                live = self._follower.live(shape)
                self.lane.submit(lambda progress: work(live(), progress), done, message)

        def do_without() -> None:
            self.has_models = False
            self.declined.emit()

        if self.has_models:
            run()
        else:
            self._panel.need([SAM, DINO], run, do_without)
