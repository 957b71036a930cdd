"""Keeps the canvas up with the trimap: a quick matte at once, and the finished one when the pen rests."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from studio.assistants.matte.trimap import fault
from studio.assistants.picture import Picture
from studio.document import Tiles
from studio.ui.panels.base import Panel
from studio.ui.panels.results import Maker

if TYPE_CHECKING:
    from studio.assistants.matte.live import Frame, LiveCut

REST_MS = 400
GROUNDS = {"black": (0, 0, 0, 255), "white": (255, 255, 255, 255)}


def _named(photo: Picture, pixels: np.ndarray) -> Picture:
    return replace(photo, name=f"{photo.name} cut-out", pixels=pixels)


class Follower(QObject):
    finished = Signal(object)  # the cut-out at full size, or None once that is out of date

    def __init__(self, panel: Panel) -> None:
        super().__init__(panel)
        self.frame: Frame | None = None
        self._panel, self._preview = panel, panel.preview
        self._settling = panel.controller.jobs.queue()
        self._settling.failed.connect(panel.status.show_error)
        self.photo: Picture | None = None
        self._live: Callable[[], LiveCut] | None = None
        self._result: tuple[Frame, Picture] | None = None
        self._rest = QTimer(self, singleShot=True, interval=REST_MS)
        self._settle: Callable[[], object] = lambda: None
        self._rest.timeout.connect(lambda: self._settle())

    def start(self, photo: Picture | None) -> None:
        self.photo, self._live, self._result, self.frame = photo, None, None, None
        self._rest.stop()
        for queue in (self._panel.job, self._settling):
            queue.cancel()
        self._preview.clear()

    def live(self, shape: tuple[int, ...]) -> Callable[[], LiveCut]:
        """For jobs to call: the first to do so pays for the imports and for reducing the photo."""
        assert self.photo
        pixels, lock, made = self.photo.pixels, threading.Lock(), list["LiveCut"]()

        def get() -> LiveCut:
            from studio.assistants.matte.live import LiveCut

            with lock:
                if not made:
                    made.append(LiveCut(pixels, shape))
            return made[0]

        self._live = self._live or get
        return self._live

    def show(self, trimap: np.ndarray, weights: Path | None, view: str, overlay: bool) -> None:
        live = self.live(trimap.shape)
        self._rest.stop()
        self._settling.cancel()
        if not self.ready(trimap, weights):
            self._result = None
            self.finished.emit(None)

        def display(frame: Frame) -> None:
            self.frame, stage = frame, live().stage
            self._preview.show(
                "ground", Tiles.filled(stage.rect, GROUNDS[view]) if view in GROUNDS else Tiles()
            )
            self._preview.show("cut", frame.cut)
            self._preview.show("trimap", frame.overlay if overlay else Tiles())
            self._preview.set_stage(stage, hide_after=True)

        def quick(frame: Frame) -> None:
            display(frame)
            if not (self._panel.job.busy or self._result or fault(trimap)):
                self._settle = lambda: self._settling.submit(
                    lambda progress: live().exact(frame, progress), exact
                )
                self._rest.start()

        def exact(frame: Frame) -> None:
            display(frame)
            self._settling.submit(
                lambda progress: (frame, live().finished(trimap, weights, progress)), self._keep
            )

        self._panel.job.submit(lambda _: live().follow(self.frame, trimap, weights, view == "alpha"), quick)

    def maker(self, trimap: np.ndarray, weights: Path | None) -> Maker:
        """A job that gives the full-size cut-out for this trimap, whatever happens meanwhile."""
        assert self.photo
        photo, live = self.photo, self.live(trimap.shape)
        return lambda progress: [_named(photo, live().finished(trimap, weights, progress))]

    def ready(self, trimap: np.ndarray, weights: Path | None) -> Picture | None:
        frame, picture = self._result or (None, None)
        return picture if frame and frame.trimap is trimap and frame.weights == weights else None

    def _keep(self, result: tuple[Frame, np.ndarray]) -> None:
        assert self.photo
        self._result = result[0], _named(self.photo, result[1])
        self.finished.emit(self._result[1])
