"""Asking the pretrained models for the subject, or for the thing under a click."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from PySide6.QtCore import QObject, Signal

from studio.assistants.matte import marks
from studio.assistants.matte.models import DINO, SAM
from studio.assistants.matte.trimap import BACKGROUND, FOREGROUND
from studio.runtime.progress import Progress
from studio.ui.controllers.jobs import Policy
from studio.ui.panels.base import Panel
from studio.ui.panels.matte import stored
from studio.ui.panels.matte.follower import Follower

if TYPE_CHECKING:
    from studio.assistants.matte.live import LiveCut

T = TypeVar("T")


class Finder(QObject):
    """What it finds becomes an edit of the drawing's trimap."""

    declined = Signal()  # the models are not on this machine, and were not downloaded

    def __init__(self, panel: Panel, follower: Follower) -> None:
        super().__init__(panel)
        self.has_models: bool | None = None
        self.queue = panel.queue(Policy.QUEUE)
        self._panel, self._controller, self._follower = panel, panel.controller, follower

    def look_ahead(self) -> None:
        """Has the photo looked at before the first click."""
        self._ask(lambda live, progress: live.segmenter(progress), lambda _: None)

    def find_subject(self, weights: Path | None, merge: str | None) -> None:
        before = stored.trimap_of(self._controller.document)

        def take(found: np.ndarray) -> None:
            # Strokes made while the models were looking are kept.
            stored.edit(
                self._controller, "Find subject", lambda now: np.where(now == before, found, now), merge
            )

        self._ask(lambda live, progress: live.subject(weights, progress), take, "Finding the subject")

    def point(self, place: tuple[float, ...], add: bool, weights: Path | None) -> None:
        trimap = stored.trimap_of(self._controller.document)
        if not (0 <= place[0] < trimap.shape[1] and 0 <= place[1] < trimap.shape[0]):
            return
        changeable = trimap != (FOREGROUND if add else BACKGROUND)
        name, merged = ("Add thing", marks.with_thing) if add else ("Remove thing", marks.without_thing)
        self._ask(
            lambda live, progress: live.thing(place, changeable, weights, progress),
            lambda thing: stored.edit(self._controller, name, lambda now: merged(now, thing)),
        )

    def _ask(
        self, work: Callable[[LiveCut, Progress], T], done: Callable[[T], object], message: str = ""
    ) -> None:
        photo, shape = self._follower.photo, stored.trimap_of(self._controller.document).shape

        def run() -> None:
            self.has_models = True
            if self._follower.photo is photo:
                live = self._follower.live(shape)
                self.queue.submit(lambda progress: work(live(), progress), done, message)

        def do_without() -> None:
            self.has_models = False
            self.declined.emit()

        if self.has_models:
            run()
        else:
            self._panel.need([SAM, DINO], run, do_without)
