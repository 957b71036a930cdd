"""Tracing, against one plain potracer call."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from PIL import Image

import studio
from benchmarks.harness import Result, isolated, python, timed
from benchmarks.inputs import LARGEST, roughs
from benchmarks.routes import Job, Step, every_route, peer_seconds


class Trace(Job):
    """The command takes the rough, so it cleans first; the other routes take the ink."""

    @property
    def ink(self) -> Path:
        return self.source.with_name("ink.png")

    def api(self) -> Callable[[], object]:
        return partial(studio.trace, studio.open_image(self.ink))

    def command(self) -> Sequence[str | Path]:
        return "clean", self.source, "-o", self.source.with_name("ink.svg")

    def window(self, window: Any) -> Iterator[Step]:
        from benchmarks.driving import finish

        finish(window, partial(window.file_controller.open, self.ink))
        with patch(
            "studio.ui.controllers.file_dialogs.choose_target", return_value=self.source.with_name("ink.svg")
        ):
            yield "export", window.panel("lines").export_button.click

    def peer(self) -> Sequence[str | Path]:
        return "vectors", self.ink

    def peer_before_command(self) -> Sequence[str | Path]:
        return "lines", self.source


def dense_page(data: Path, folder: Path) -> Iterator[Result]:
    """Nine clean design drawings of 1024 px, overlapping on a page of 1500."""
    page = np.zeros((1500, 1500, 4), np.uint8)
    for number, path in enumerate(sorted((data / "lines/design-test").glob("*.clean.png"))[:9]):
        ink = 255 - np.asarray(studio.open_image(path).convert("L"))
        row, column = divmod(number, 3)
        top, left = row * (1500 - ink.shape[0]) // 2, column * (1500 - ink.shape[1]) // 2
        part = page[top : top + ink.shape[0], left : left + ink.shape[1], 3]
        np.maximum(part, ink, out=part)
    Image.fromarray(page).save(folder / "dense.png")
    baseline = peer_seconds("vectors", folder / "dense.png")[0]
    for name, outline in (("centre lines", False), ("outline", True)):
        yield Result(
            f"A dense 1500 px page, API: {name}", timed(partial(studio.trace, page, outline)), baseline
        )


def run(data: Path, folder: Path) -> Iterator[Result]:
    for title, rough in roughs(data, folder):
        job = Trace(title, rough, title != LARGEST)
        python("studio", "clean", rough, "-o", job.ink)
        yield from every_route(job)
    yield from isolated(dense_page, data, folder)
