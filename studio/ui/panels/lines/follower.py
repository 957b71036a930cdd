"""Keeping the preview's ink in step with the drawing."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QTimer

from studio.document import Document, Tiles
from studio.runtime.progress import Progress
from studio.ui.controllers.jobs import JobQueue
from studio.ui.panels.base import Panel

if TYPE_CHECKING:
    from studio.assistants.lines.live_ink import LiveInk

GHOST = 0.15  # the rough's opacity under the preview
SETTLE_MS = 1500  # after this much rest, the whole rough is measured again


class Request(NamedTuple):
    rough: Document
    strength: float
    weights: Path | None
    boldness: float
    follows_rough: bool
    colour: tuple[int, int, int]


class Follower:
    """Redoes the ink around each change at once, and all of it when the pen has rested."""

    def __init__(self, panel: Panel, request: Callable[[], Request]) -> None:
        self._job, self._preview, self._request = panel.job, panel.preview, request
        self._live: LiveInk | None = None  # only `_job` changes it, once it is here
        self._widths: dict[int, float | None] = {}  # by rough, so that ink keeps its width as that grows
        self._settling = panel.controller.jobs.queue()
        self._rest = QTimer(panel, singleShot=True, interval=SETTLE_MS)
        self._rest.timeout.connect(lambda: self._submit(self._settling, None))

    def follow(self) -> None:
        self.pause()
        self._submit(self._job, self._live)

    def pause(self) -> None:
        self._rest.stop()
        self._settling.cancel()

    def forget(self) -> None:
        self.pause()
        self._job.cancel()
        self._live = None
        self._widths.clear()
        self._preview.clear()

    def final_ink(self) -> Callable[[Progress], Tiles]:
        """A job that gives the ink of a full run on the drawing as it is now."""
        live, work = self._live, self._work(self._request(), None)
        ready = live.tiles if live and live.is_exact and not self._job.busy else None
        return lambda progress: work(progress)[1] if ready is None else ready

    def _work(self, request: Request, live: LiveInk | None) -> Callable[[Progress], tuple[LiveInk, Tiles]]:
        rough, strength, weights, boldness, follows_rough, colour = request
        width = self._widths.get(rough.layers[0].id)

        def work(progress: Progress) -> tuple[LiveInk, Tiles]:
            from studio.assistants.lines.live_ink import LiveInk
            from studio.assistants.lines.sheet import Nib

            nib = Nib(width, follows_rough, boldness)
            if live and live.can_follow(rough, strength, weights):
                live.follow(rough, nib, colour)
                return live, live.tiles
            fresh = LiveInk(rough, strength, weights, nib, colour, progress)
            return fresh, fresh.tiles

        return work

    def _submit(self, queue: JobQueue, live: LiveInk | None) -> None:
        request = self._request()
        layers = request.rough.layers

        def show(result: tuple[LiveInk, Tiles]) -> None:
            self._live, tiles = result
            self._widths[layers[0].id] = self._widths.get(layers[0].id) or self._live.usual_width
            self._preview.show("ink", tiles)
            self._preview.stand_for(layers, GHOST)
            if not self._live.is_exact:
                self._rest.start()

        queue.submit(self._work(request, live), show, "Inking")
