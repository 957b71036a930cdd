"""Lines, against one float32 pass of the paper's generator."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

import studio
from benchmarks.harness import Result, isolated, peak_megabytes, timed
from benchmarks.inputs import LARGEST, roughs
from benchmarks.routes import Job, Step, every_route, peer_seconds

PAPER_SIZE = 504, 504


class Clean(Job):
    def api(self) -> Callable[[], object]:
        return partial(studio.clean, studio.open_image(self.source))

    def command(self) -> Sequence[str | Path]:
        return "clean", self.source, "-o", self.source.with_name("ink.png")

    def window(self, window: Any) -> Iterator[Step]:
        yield (
            "open and preview",
            partial(window.file_controller.open, self.source, window.commands["clean"].trigger),
        )
        yield "and apply", window.panel("lines").apply_button.click
        assert window.controller.document.active.name == "Ink"

    def peer(self) -> Sequence[str | Path]:
        return "lines", self.source


def at_the_papers_size(data: Path, folder: Path) -> Iterator[Result]:
    import torch

    from studio.runtime import networks

    scan = studio.open_image(data / "lines" / "pencil-scans" / "puppy.png").resize(PAPER_SIZE)
    crowded = studio.open_image(data / "lines" / "revoy-roughs" / "fig06_pepper.png").resize(PAPER_SIZE)
    scan.save(folder / "small.png")
    baseline = peer_seconds("lines", folder / "small.png")[0]
    for name, picture in (("", scan), (", so crowded that it is enlarged", crowded)):
        yield Result(f"504 px, API{name}", timed(partial(studio.clean, picture, device="cpu")), baseline)
    networks._load.cache_clear()
    with patch.object(networks, "fast_dtype", lambda _: torch.float32):
        yield Result("504 px, API, in float32", timed(partial(studio.clean, scan, device="cpu")), baseline)


def live_ink(side: int) -> Iterator[Result]:
    """The sample rough, fitted to the canvas; its last strokes are drawn with the preview on."""
    from benchmarks.driving import finish, opened_window
    from studio.document import Document
    from studio.files.drawings import open_drawing
    from studio.paths import RESOURCES
    from studio.ui.canvas.testing import Pen

    sample = open_drawing(RESOURCES / "sample.ora").document
    paths = [(stroke.points * side / sample.width).tolist() for stroke in sample.active.strokes]
    later, waits = paths[len(paths) // 2 :: 4][:40], []
    with opened_window() as window:
        window.file_controller.start(Document.blank(side, side))
        pen = Pen(window.canvas)
        for path in paths:
            if path not in later:
                pen.stroke(path)
        finish(window, window.commands["clean"].trigger)
        for path in later:
            pen.press(*path[0])
            for point in path[1:]:
                pen.move(*point)
            finish(window, lambda: None)
            waits.append(finish(window, partial(pen.release, *path[-1])))
    seconds, stalls = np.transpose(waits)
    name = f"{side} px, window: pen-up to preview"
    yield Result(f"{name}, median", np.median(seconds), None, peak_megabytes(), stalls.max())
    yield Result(f"{name}, 95th percentile", np.percentile(seconds, 95))


def run(data: Path, folder: Path) -> Iterator[Result]:
    for title, rough in roughs(data, folder):
        yield from every_route(Clean(title, rough, title != LARGEST))
    yield from isolated(at_the_papers_size, data, folder)
    for side in (1296, 4096):
        yield from isolated(live_ink, side)
