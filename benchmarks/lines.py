"""Lines through the API, the command and the window, against one float32 pass of the paper's generator."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from PIL import Image

import studio
from benchmarks.canvas import finish
from benchmarks.harness import Result, command, timed
from studio.document import Document
from studio.files.drawings import open_drawing
from studio.files.pictures import save_image
from studio.lineart.network import Published
from studio.paths import RESOURCES
from studio.runtime import networks
from studio.ui.app import make_application
from studio.ui.panels.lines import LinesPanel
from studio.ui.testing import Pen
from studio.ui.window import Window


def api_and_command(scan: Image.Image, busy: Image.Image, folder: Path) -> Iterator[Result]:
    published = Published().eval()

    def paper(side: int) -> float:
        with torch.inference_mode():
            return timed(lambda: published(torch.rand(1, 1, side, side)), 3 if side < 600 else 1, side < 600)

    small, baseline = scan.resize((504, 504)), paper(504)
    yield Result("API: 504 px", timed(lambda: studio.clean(small, device="cpu"), 15), baseline)
    with patch.object(networks, "fast_dtype", lambda _: torch.float32):
        networks._load.cache_clear()
        yield Result("API: 504 px in float32", timed(lambda: studio.clean(small, device="cpu"), 15), baseline)
    networks._load.cache_clear()
    crowded = busy.resize((504, 504))
    yield Result(
        "API: 504 px, so crowded that it is enlarged",
        timed(lambda: studio.clean(crowded, device="cpu")),
        baseline,
    )
    usual = scan.resize((1600, 1600))
    yield Result("API: 1600 px", timed(lambda: studio.clean(usual, device="cpu")), paper(1600))

    sheet = Image.fromarray(np.tile(np.asarray(scan.resize((2000, 2000))), (3, 4, 1)))
    for name, picture in (("504 px", small), ("1600 px", usual), ("48 MP", sheet)):
        save_image(picture, folder / "rough.jpg")
        yield command(f"command: {name}", "clean", folder / "rough.jpg", "-o", folder / "ink.png")


def live_ink(side: int) -> Iterator[Result]:
    """The sample rough, fitted to the canvas; its last strokes are drawn with the preview on."""
    window = Window()
    window.resize(1366, 740)
    window.show()
    window.filing.start(Document.blank(side, side))
    sample = open_drawing(RESOURCES / "sample.ora").document
    zoom, pen = side / sample.width, Pen(window.canvas)
    paths = [(stroke.points * zoom).tolist() for stroke in sample.active.strokes]
    later = paths[len(paths) // 2 :: 4][:40]
    for path in paths:
        if path not in later:
            pen.stroke(path)
    panel = window.panel("lines")
    assert isinstance(panel, LinesPanel)
    finish(window, lambda: None)
    yield Result(f"window: Clean to preview ({side} px)", finish(window, panel.trigger)[0])
    delays = []
    for path in later:
        pen.press(*path[0])
        for point in path[1:]:
            pen.move(*point)
        finish(window, lambda: None)
        delays.append(finish(window, partial(pen.release, *path[-1]))[0])
    yield Result(f"window: pen-up to preview, median ({side} px)", float(np.median(delays)))
    yield Result(f"window: pen-up to preview, 95th percentile ({side} px)", float(np.percentile(delays, 95)))
    finish(window, partial(window.filing.start, Document.blank(64, 64)))
    window.close()


def run(data: Path) -> Iterator[Result]:
    yield command("command: `inkdesk --help`", "--help")
    scan = studio.open_image(data / "lines" / "pencil-scans" / "puppy.png")
    busy = studio.open_image(data / "lines" / "revoy-roughs" / "fig06_pepper.png")
    with tempfile.TemporaryDirectory() as folder:
        yield from api_and_command(scan, busy, Path(folder))
    make_application()
    for side in (1296, 4096):
        yield from live_ink(side)
