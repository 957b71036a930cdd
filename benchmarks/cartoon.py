"""Cartoon, against one float32 pass of Wang and Yu's generator."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import studio
from benchmarks.harness import Result, isolated, timed
from benchmarks.inputs import LARGEST, camera_sized, photos
from benchmarks.routes import Job, Step, every_route, peer_seconds


class Cartoonize(Job):
    def api(self) -> Callable[[], object]:
        return partial(studio.cartoonize, studio.open_image(self.source))

    def command(self) -> Sequence[str | Path]:
        return "cartoon", self.source, "-o", self.source.with_name("cartoon.png")

    def window(self, window: Any) -> Iterator[Step]:
        yield "drop and preview", lambda: window.panel("cartoon").assistant.take(self.source)
        yield "and apply", window.panel("cartoon").apply_button.click
        assert window.controller.document.active.bounds

    def peer(self) -> Sequence[str | Path]:
        return "cartoon", self.source


def styles(photo: Path, folder: Path) -> Iterator[Result]:
    small = studio.open_image(photo).resize((1280, 720))
    small.save(folder / "small.png")
    baseline = peer_seconds("cartoon", folder / "small.png")[0]
    for style in "comic", "painted", "lineart":
        seconds = timed(partial(studio.cartoonize, small, style, device="cpu"))
        yield Result(f"1280 x 720, API: `{style}`", seconds, baseline)


def sliders(photo: Path, folder: Path) -> Iterator[Result]:
    from benchmarks.driving import finish, opened_window

    camera_sized(photo, (6000, 4000)).save(folder / "large.jpg")
    with opened_window() as window:
        panel: Any = window.panel("cartoon")
        finish(window, partial(panel.assistant.take, folder / "large.jpg"))
        for name in "ink", "sharpness", "shape_size":
            waits = [finish(window, partial(panel.controls[name].setValue, value)) for value in range(90, 99)]
            seconds, stalls = np.transpose(waits)
            yield Result(f"24 MP, window: `{name}` to preview", np.median(seconds), stall=stalls.max())


def run(data: Path, folder: Path) -> Iterator[Result]:
    portrait = data / "photos" / "test" / "portrait-graduate.jpg"
    for title, photo in photos(portrait, folder):
        yield from every_route(Cartoonize(title, photo, title != LARGEST))
    yield from isolated(styles, portrait, folder)
    yield from isolated(sliders, portrait, folder)
