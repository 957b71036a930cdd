"""Flats, against G'MIC's smart colouring (Debian's `gmic`), on panels that are drawn by program."""

import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import studio
from benchmarks.harness import Result, isolated, peak_megabytes, python, timed
from trainer.flats.examples import dab_each, flat_areas
from trainer.flats.pairs import Pair, palette
from trainer.flats.synthetic.panels import Cast, panel

SIDE, SEED = 2000, 0
A4 = 4961, 7016  # at 600 dpi
TIMED_DABS = 15
# Random colours, and otherwise the filter's defaults.
GMIC = "fx_colorize_lineart_smart", "0,95,0,0,1,24,200,0,75,2,60,20,90,1,10,1,0"


def save(pair: Pair, lines: Path, hints: Path) -> None:
    Image.fromarray(255 - pair.ink).save(lines, compress_level=1)
    dabs, colours = np.zeros((*pair.ink.shape, 4), np.uint8), palette(int(pair.colours.max()) + 1)
    for dab in dab_each(pair, flat_areas(pair)):
        dabs.reshape(-1, 4)[dab.pixels] = (*colours[dab.colour[0]], 255)
    Image.fromarray(dabs).save(hints, compress_level=1)


def a4_page(panel_file: Path, target: Path) -> None:
    """That panel, side by side and row under row."""
    pixels = np.asarray(Image.open(panel_file))
    margins = [(0, A4[1] - pixels.shape[0]), (0, A4[0] - pixels.shape[1]), (0, 0)]
    Image.fromarray(np.pad(pixels, margins[: pixels.ndim], "wrap")).save(target, compress_level=1)


def through_api(title: str, *files: Path) -> Iterator[Result]:
    seconds = timed(partial(studio.flat, *map(studio.open_image, files)), max_calls=5)
    yield Result(title, seconds, megabytes=peak_megabytes())


def through_window(title: str, lines: Path, hints: Path) -> Iterator[Result]:
    from PySide6.QtGui import QColor

    from benchmarks.driving import finish, opened_window
    from studio.ui.canvas.testing import Pen

    dabs = np.asarray(Image.open(hints))
    places = np.random.default_rng(0).permutation(np.argwhere(dabs[..., 3]))[:TIMED_DABS]
    with opened_window() as window:
        finish(window, partial(window.file_controller.open, lines))
        flats: Any = window.panel("flats")
        wait = finish(window, flats.flat_button.click, lambda: flats.preview.draft)
        yield Result(f"{title}, window: Flat to preview", wait.seconds, stall=wait.stall)
        finish(window, lambda: None)
        waits = []
        for y, x in places.tolist():
            window.brush_settings.set_color(QColor(*dabs[y, x].tolist()))
            waits.append(finish(window, partial(Pen(window.canvas).stroke, [(x + 0.5, y + 0.5)])))
        seconds, stalls = np.transpose(waits)
        yield Result(f"{title}, window: a dab to its preview, median", np.median(seconds), stall=stalls.max())
        yield Result(f"{title}, window: a dab to its preview, slowest", seconds.max())
        wait = finish(window, flats.apply_button.click)
        yield Result(f"{title}, window: Apply", wait.seconds, None, peak_megabytes(), wait.stall)


def gmic_seconds(*arguments: str | Path) -> float:
    return timed(
        partial(subprocess.run, ["gmic", "v", "0", *arguments], check=True), warm_up=False, max_calls=3
    )


def run(data: Path, folder: Path) -> Iterator[Result]:
    lines, hints, out = folder / "lines.png", folder / "hints.png", folder / "out.png"
    save(panel(np.random.default_rng(SEED), Cast([], []), SIDE), lines, hints)
    whole = gmic_seconds(lines, *GMIC, "output[1]", out)
    reading_and_writing = gmic_seconds(lines, "to_rgb", "output", out)
    [api] = isolated(through_api, f"{SIDE} px, API", lines)
    yield Result(api.name, api.seconds, whole - reading_and_writing, api.megabytes)
    ran = python("studio", "flat", lines, "-o", out)
    yield Result(f"{SIDE} px, command", ran.seconds, whole, ran.megabytes)
    yield from isolated(through_api, f"{SIDE} px with hints, API", lines, hints)
    yield from isolated(through_window, f"{SIDE} px", lines, hints)
    for file in lines, hints:
        a4_page(file, file)
    ran = python("studio", "flat", lines, "-o", out)
    yield Result("A4 at 600 dpi, command", ran.seconds, None, ran.megabytes)
    yield from isolated(through_api, "A4 at 600 dpi with hints, API", lines, hints)
    yield from isolated(through_window, "A4 at 600 dpi", lines, hints)
