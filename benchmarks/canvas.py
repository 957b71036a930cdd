"""The canvas: launch, pen latency, undo, the slow edits and how long they hold up the window."""

import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import starmap
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QApplication

from benchmarks.driving import finish, opened_window
from benchmarks.harness import Result, isolated, peak_megabytes, python
from studio.document import Brush, Document, PaintLayer, Stroke, Tiles
from studio.document.brush import paint_stroke
from studio.files.location import Location
from studio.paths import RESOURCES
from studio.ui.app.window import Window
from studio.ui.canvas.testing import Pen
from studio.ui.controllers.jobs import Policy

SIDES = (648, 2048, 6480)  # each has ten times the pixels of the one before

# Runs the real command, and draws as soon as it lets the first event in.
_LAUNCH = """
import os, sys, time
from studio import cli
from studio.ui.app import startup as app

def start(window, files, start=app.start):
    from studio.ui.canvas.testing import Pen
    from PySide6.QtCore import Qt, QTimer
    start(window, files)
    Pen(window.canvas).stroke([(100, 100), (300, 200)])
    window.canvas.repaint()
    assert window.controller.document.active.strokes
    ticks = [time.time()]

    def tick():
        ticks.append(time.time())
        if window.status.device.text():
            print(ticks[0], max(b - a for a, b in zip(ticks, ticks[1:])), flush=True)
            os._exit(0)

    QTimer(window, interval=2, timerType=Qt.TimerType.PreciseTimer, timeout=tick).start()

app.start = start
sys.argv = ["inkdesk"]
cli.main()
"""


def launch() -> Iterator[Result]:
    runs = []
    for _ in range(3):
        began = time.time()
        output = subprocess.run([sys.executable, "-c", _LAUNCH], check=True, capture_output=True).stdout
        drawn, stall = map(float, output.split())
        runs.append((drawn - began, stall))
    ready, stall = np.median(runs, axis=0)
    yield Result(
        "Launch to the first stroke on screen; the stall is while the libraries load", ready, stall=stall
    )
    ran = python("studio", "--help")
    yield Result("`inkdesk --help`", ran.seconds, megabytes=ran.megabytes)


def crowded_drawing(recording: np.ndarray, side: int, strokes: int) -> Document:
    """Paper and five layers, with the recording's strokes scattered all over them."""
    random, blank = np.random.default_rng(0), Document.blank(side, side)
    samples = np.column_stack([recording[:, 1:], np.zeros((len(recording), 2)), recording[:, 0]])
    shapes = Stroke(Brush(), samples).pieces(recording[:, 3] > 0)
    layers, clock = [], 0.0
    for number in range(5):
        tiles, drawn = Tiles(), []
        for _ in range(strokes // 5):
            rows = shapes[random.integers(len(shapes))].samples[:40:4].copy()
            rows[:, :2] += random.uniform(0, side, 2) - rows[0, :2]
            rows[:, 5] += clock + 0.2 - rows[0, 5]
            clock = rows[-1, 5]
            drawn.append(Stroke(Brush(("pencil", "ink")[number % 2], 6), rows))
            tiles = paint_stroke(tiles, drawn[-1], blank.rect)
        blend = "multiply" if number == 3 else "normal"
        layers.append(
            PaintLayer(f"Layer {number}", tiles, tuple(drawn), blend=blend, opacity=1 - number / 10)
        )
    return replace(blank, layers=(blank.layers[0], *layers), active_id=layers[2].id)


def replay(window: Window, recording: np.ndarray) -> float:
    """Plays the pen in real time across the whole canvas; the 99th percentile of event to painted frame.

    Each sample is timed from the moment it was due, so a backlog counts in full. As in a real event
    queue, all that are due are delivered before the next frame.
    """
    pen, layer = Pen(window.canvas), window.controller.document.active
    scale, waiting = window.controller.document.width / 820, deque(recording.tolist())
    unpainted: list[float] = []
    delays: list[float] = []

    def painted() -> None:
        delays.extend(time.perf_counter() - due for due in unpainted)
        unpainted.clear()

    window.canvas.painted.connect(painted)
    began, down = time.perf_counter(), False
    while waiting:
        now = time.perf_counter() - began
        while waiting and waiting[0][0] <= now:
            seconds, x, y, pressure = waiting.popleft()
            pen.milliseconds = round(seconds * 1000)
            if pressure:
                (pen.move if down else pen.press)(x * scale, y * scale, pressure)
                unpainted.append(began + seconds)
            else:
                (pen.release if down else pen.hover)(x * scale, y * scale)
            down = pressure > 0
        QApplication.processEvents()
        if waiting:
            time.sleep(min(max(began + waiting[0][0] - time.perf_counter(), 0), 0.004))
    window.canvas.input.finish()
    window.canvas.painted.disconnect(painted)
    kept = sum(
        len(stroke.samples) for stroke in window.controller.document.active.strokes[len(layer.strokes) :]
    )
    if kept != len(delays):
        raise AssertionError(f"{len(delays)} samples were sent and {kept} were kept")
    return float(np.percentile(delays, 99))


def latency(window: Window, recording: np.ndarray, _: Path) -> Iterator[Result]:
    import studio

    yield Result("Pen event to painted frame, 99th percentile", replay(window, recording))
    undos = [finish(window, window.controller.undo)[0] for _ in range(30)]
    yield Result("Slowest of 30 undos", max(undos))
    rough, queue = studio.open_image(RESOURCES / "sample.ora"), window.controller.jobs.queue(Policy.QUEUE)
    studio.clean(rough)

    def keep_cleaning(_: object = None) -> None:
        queue.submit(lambda _: studio.clean(rough), keep_cleaning)

    keep_cleaning()
    yield Result("Pen event to painted frame while Clean runs, 99th percentile", replay(window, recording))
    queue.cancel()


def edits(window: Window, _: np.ndarray, folder: Path) -> Iterator[Result]:
    side, commands, pen = window.controller.document.width, window.commands, Pen(window.canvas)
    path = folder / f"{side}.ora"
    window.file_controller.location = Location("Drawing", path)

    def use(tool: str, *points: tuple[float, float]) -> None:
        window.toolbox.choose(tool)
        pen.stroke(np.multiply(points, side).tolist())

    def hide_layer() -> None:
        document = window.controller.document
        window.controller.commit("Hide", document.with_layer(document.layers[1].id, visible=False))

    actions: dict[str, Callable[[], object]] = {
        "save": commands["save"].trigger,
        "open": partial(window.file_controller.open, path),
        "zoom": commands["zoom_out"].trigger,
        "hide a layer": hide_layer,
        "move a layer": partial(use, "transform", (0.5, 0.5), (0.53, 0.52)),
        "rotate a layer": partial(use, "transform", (-0.1, 0.5), (-0.1, 0.6)),
        "merge down": commands["merge"].trigger,
    }

    def measured(name: str, action: Callable[[], object]) -> Result:
        saved = (lambda: not window.file_controller.writing.busy) if name == "save" else None
        seconds, stall = finish(window, action, saved)
        return Result(f"{side} px: {name}", seconds, None, peak_megabytes(), stall)

    yield from starmap(measured, actions.items())
    finish(window, partial(window.file_controller.start, Document.blank(side, side)))
    use("ink", *(0.5 + 0.45 * np.column_stack([f(np.linspace(0, 6.3, 200)) for f in (np.cos, np.sin)])))
    finish(window, lambda: None)
    yield measured("fill most of the canvas", partial(use, "fill", (0.5, 0.5)))


def on_a_crowded_drawing(
    trial: Callable[[Window, np.ndarray, Path], Iterator[Result]], data: Path, folder: Path, *shape: int
) -> Iterator[Result]:
    recording = np.loadtxt(data / "formats" / "mypaint" / "painting30sec.dat")
    with opened_window() as window:
        finish(window, partial(window.file_controller.start, crowded_drawing(recording, *shape)))
        yield from trial(window, recording, folder)


def run(data: Path, folder: Path) -> Iterator[Result]:
    yield from launch()
    yield from isolated(on_a_crowded_drawing, latency, data, folder, 4096, 5000)
    for side in SIDES:
        yield from isolated(on_a_crowded_drawing, edits, data, folder, side, side // 2)
