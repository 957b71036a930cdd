"""The line tools in the real window, on an A4 page at 600 dpi. Times include painting the canvas."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np

from benchmarks.harness import Result, isolated, timed
from studio.document import Document, InkLayer, Rect
from studio.document.ink import Ink, Line
from studio.document.ink.joining import gaps_in, joined
from studio.files.drawings import open_drawing, save_drawing

PAGE = 4961, 7016
COUNTS = 5_000, 50_000
MODES = "erase", "pull", "redraw", "join", "smooth", "thicken", "colour", "add", "select"
GESTURES = 12  # of each mode
FRAMES = 10  # of each gesture


def curves(count: int) -> Ink:
    """Tapered curves, mostly of 40 to 400 pixels; one in a hundred is over 1,000."""
    random, lines = np.random.default_rng(0), []
    for _ in range(count):
        steps = int(np.clip(random.lognormal(4.1, 0.9), 5, 1500))
        heading = random.uniform(0, 7) + np.linspace(0, random.normal(0, 1.2), steps)
        points = 2 * np.stack([np.cos(heading), np.sin(heading)], 1).cumsum(0)
        widths = random.uniform(3, 9) * (0.3 + 0.7 * np.sin(np.linspace(0, np.pi, steps)))
        lines.append(Line(np.column_stack([points - points.mean(0) + random.uniform(0, PAGE), widths])))
    return Ink(lines)


def tools(count: int, folder: Path) -> Iterator[Result]:
    from PySide6.QtCore import QPointF
    from PySide6.QtWidgets import QApplication

    from benchmarks.driving import finish, opened_window
    from studio.ui.canvas.testing import Pen

    ink, title = curves(count), f"{count:,} lines"
    document = Document.blank(*PAGE, 600).with_added(InkLayer("Ink", ink))
    with opened_window() as window:
        canvas, pen = window.canvas, Pen(window.canvas)
        finish(window, partial(window.file_controller.start, document))
        finish(window, partial(canvas.view.set_zoom, 0.5))
        centre = canvas.view.to_canvas.map(QPointF(canvas.rect().center())).toTuple()
        lines = [it for it in ink.lines if len(it.samples) > 2 * FRAMES]
        lines.sort(key=lambda it: np.hypot(*it.samples[len(it.samples) // 2, :2] - centre))

        def painted(event: partial[None]) -> float:
            began = perf_counter()
            event()
            QApplication.processEvents()  # the tool's frame
            while not canvas.settled:
                QApplication.processEvents()
            QApplication.processEvents()  # the repaint
            return perf_counter() - began

        for name in MODES:
            window.toolbox.line_tool.modes.choose(name)
            hovers, frames, lifts = [], [], []
            for line in lines[:GESTURES]:
                path = line.samples[np.linspace(0, len(line.samples) // 2, FRAMES + 1).astype(int), :2]
                if name in ("erase", "pull", "colour", "add", "select"):
                    path = path[-1] + np.linspace((0, 0), (40, 40), FRAMES + 1)
                elif name == "join":
                    path = np.linspace(path[0], lines[GESTURES].samples[0, :2], FRAMES + 1)
                first, *rest = (path + 2).tolist()
                if name == "add":  # it needs bare paper
                    bare = ink.replaced(dict.fromkeys(ink.near(Rect.around_points(path)).tolist(), ()))
                    opened = window.controller.document.with_layer(document.active.id, ink=bare)
                    finish(window, partial(window.controller.commit, "Erase", opened))
                if name == "select":
                    pen.stroke([first])
                hovers += [painted(partial(pen.hover, first[0] + dx, first[1])) for dx in (12, 6, 0)]
                frames.append(painted(partial(pen.press, *first)))
                frames += [painted(partial(pen.move, *point)) for point in rest]
                lifts.append(painted(partial(pen.release, *rest[-1])))
                for _ in range(1 + (name == "add")):
                    finish(window, window.controller.undo)
            for what, times in (("hover", hovers), ("a frame of a drag", frames), ("pen-up", lifts)):
                yield Result(f"{title}, {name}: {what}", float(np.median(times)), stall=max(times))
    if count == COUNTS[0]:
        yield from _whole_page(title, document, ink, folder)


def _whole_page(title: str, document: Document, ink: Ink, folder: Path) -> Iterator[Result]:
    """What the window does in a job."""
    jobs: dict[str, Callable[[], object]] = {
        "draw the whole page": partial(InkLayer, "Ink", ink),
        "close all gaps": lambda: document.with_layer(document.active.id, ink=joined(ink, gaps_in(ink, 8))),
    }
    for path in (folder / "ink.ora", folder / "ink.svg"):
        jobs[f"save {path.suffix}"] = partial(save_drawing, document, path)
        jobs[f"open {path.suffix}"] = partial(open_drawing, path)
    for name, job in jobs.items():
        yield Result(f"{title}: {name}", timed(job, warm_up=False, max_calls=1))


def run(data: Path, folder: Path) -> Iterator[Result]:
    for count in COUNTS:
        yield from isolated(tools, count, folder)
