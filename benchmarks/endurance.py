"""A long session: 10,000 strokes, and 500 jobs for the assistants in turn."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from PIL import Image
from PySide6.QtWidgets import QApplication

from benchmarks.driving import finish, opened_window, wait_until
from benchmarks.harness import Result, isolated, python
from studio.assistants.matte.models import DINO, SAM
from studio.assistants.picture import Picture
from studio.assistants.search.models import SIGLIP
from studio.document import Document, Tiles
from studio.runtime import tuning
from studio.ui.app.window import Window
from studio.ui.canvas.testing import Pen

STROKES, STROKES_PER_JOB, STROKES_PER_ROW = 10_000, 20, 2000
STROKES_PER_CLEAR = 1000  # the layer is cleared, since a drawing's own record has to grow
ASSISTANT_ORDER = "lines", "search", "matte", "cartoon", "flats"


def start_job(window: Window, key: str, photo: Image.Image) -> None:
    panel = window.panel(key)
    if key in ("matte", "cartoon"):
        panel.assistant.take(Picture.from_image("Photo", photo))
    else:
        panel.trigger()


def idle_megabytes(window: Window) -> float:
    wait_until(lambda: not window.controller.jobs.busy)
    until = time.perf_counter() + 2.5 * tuning.IDLE_MS / 1000  # an autosave may come first
    wait_until(lambda: time.perf_counter() > until)
    return psutil.Process().memory_info().rss / 1e6


def long_session(photos: Path) -> Iterator[Result]:
    """The photo has another size each time, as torch keeps kernels by size."""
    random, photo = np.random.default_rng(0), Image.open(min(photos.iterdir()))
    with opened_window(photos.parent) as window:
        finish(window, partial(window.file_controller.start, Document.blank(1024, 1024)))
        pen, controller = Pen(window.canvas), window.controller
        began, stall = time.perf_counter(), 0.0
        for count in range(1, STROKES + 1):
            pen.stroke((random.uniform(50, 950, 2) + random.normal(0, 8, (6, 2)).cumsum(axis=0)).tolist())
            QApplication.processEvents()
            jobs, since = divmod(count, STROKES_PER_JOB)
            if not since:
                resized = photo.resize(random.integers(300, 700, 2).tolist())
                key = ASSISTANT_ORDER[jobs % len(ASSISTANT_ORDER)]
                stall = max(stall, finish(window, partial(start_job, window, key, resized)).stall)
                panel: Any = window.panel("flats" if key == "flats" else "lines")
                panel.close_button.click()
            if count % STROKES_PER_CLEAR == 0:
                cleared = controller.document.with_layer(
                    controller.document.active.id, tiles=Tiles(), strokes=()
                )
                controller.commit("Clear", cleared)
            if count % STROKES_PER_ROW == 0:
                name, seconds = f"Up to {count:,} strokes and {jobs} jobs", time.perf_counter() - began
                yield Result(name, seconds, None, idle_megabytes(window), stall)
                began, stall = time.perf_counter(), 0.0


def run(data: Path, folder: Path) -> Iterator[Result]:
    SAM.fetch(), DINO.fetch(), SIGLIP.fetch()  # or the window would ask
    (photos := folder / "photos").mkdir()
    for photo in sorted((data / "search" / "sketchy-test").glob("photos/*/*.jpg"))[::25]:
        (photos / photo.name).write_bytes(photo.read_bytes())
    python("studio", "index", photos, "--library", folder / "library.sqlite")
    yield from isolated(long_session, photos)
