"""The bucket, selections and colour adjustments, through the window, on a panel and on a page."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtGui import QColor

import studio
from benchmarks.driving import finish, opened_window
from benchmarks.harness import Result, isolated, peak_megabytes
from studio.document import Document, PaintLayer, Rect, Tiles
from studio.ui.canvas.testing import Pen
from studio.ui.dialogs.adjust import AdjustDialog
from studio.ui.widgets.slider import Slider

SIZES = {"2000 px": (2000, 2000), "A4 at 600 dpi": (4960, 7016)}


def inked(data: Path, width: int, height: int) -> Document:
    """A real panel's ink, repeated, over an empty layer and a tint."""
    panel = np.asarray(studio.open_image(data / "lines/frogs/c_002.line.png").convert("L"))
    ink = np.zeros((height, width, 4), np.uint8)
    ink[..., 3] = np.pad(~panel, ((0, height), (0, width)), "wrap")[:height, :width]
    tint = PaintLayer("Tint", Tiles.filled(Rect(0, 0, width, height), (250, 235, 215, 255)))
    layers = tint, PaintLayer.from_array("Ink", ink)
    return Document.blank(width, height).with_added(*layers).with_added(PaintLayer("Colour"), below=True)


def edits(data: Path, name: str) -> Iterator[Result]:
    with opened_window() as window:
        finish(window, partial(window.file_controller.start, inked(data, *SIZES[name])))
        pen = Pen(window.canvas)

        def use(tool: str, *points: tuple[int, int]) -> None:
            window.toolbox.choose(tool)
            pen.stroke(points)

        def preview(command: str, value: int) -> None:
            window.commands[command].trigger()
            dialog().findChildren(Slider)[0].setValue(value)

        def dialog() -> AdjustDialog:
            return next(it for it in window.findChildren(AdjustDialog) if it.isVisible())

        actions: dict[str, Callable[[], object]] = {
            "the first fill, which splits the ink": partial(use, "fill", (900, 1000)),
            "the next fill": partial(use, "fill", (1280, 520)),
            "a drag across several areas": partial(use, "fill", (400, 700), (600, 480), (900, 640)),
            "preview a new hue for those fills": partial(preview, "hue_saturation", 40),
            "apply it": lambda: dialog().accept(),
            "match the layers below": window.commands["match_color"].trigger,
            "magic wand": partial(use, "wand", (900, 1000)),
            "preview growing it by 50 px": partial(preview, "grow", 50),
        }
        window.brush_settings.set_color(QColor("teal"))
        for title, action in actions.items():
            seconds, stall = finish(window, action)
            yield Result(f"{name}: {title}", seconds, None, peak_megabytes(), stall)
        dialog().reject()


def run(data: Path, folder: Path) -> Iterator[Result]:
    for name in SIZES:
        yield from isolated(edits, data, name)
