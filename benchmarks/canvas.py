"""The desk: launch, pen latency, undo, the slow edits and how long they hold up the window.

The window is the real one, painted offscreen unless QT_QPA_PLATFORM names a platform.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from benchmarks.harness import Result
from studio.document import Brush, Document, Layer, Stroke, Tiles, flatten
from studio.document.brush import paint_stroke
from studio.paths import RESOURCES
from studio.ui.app import make_application
from studio.ui.jobs import Policy
from studio.ui.testing import Pen
from studio.ui.warm_up import load_torch
from studio.ui.window import Window

SIDES = (648, 2048, 6480)  # each has ten times the pixels of the one before

# Runs the real command, and draws as soon as it lets the first event in.
_LAUNCH = """
import os, sys, time
from studio import cli
from studio.ui import app

def start(window, files, start=app.start):
    from studio.ui.testing import Pen
    from PySide6.QtCore import Qt, QTimer
    start(window, files)
    Pen(window.canvas).stroke([(100, 100), (300, 200)])
    window.canvas.repaint()
    assert window.desk.document.active.strokes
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
    yield Result("window: launch to the first stroke on screen", ready)
    yield Result("window: longest stall while torch loads", stall)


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
        layers.append(Layer(f"Layer {number}", tiles, tuple(drawn), blend=blend, opacity=1 - number / 10))
    return replace(blank, layers=(blank.layers[0], *layers), active_id=layers[2].id)


def wait_until(done: Callable[[], bool]) -> float:
    """Runs the event loop, and returns the longest that it was held up."""
    loop, ticks = QEventLoop(), [time.perf_counter()]

    def tick() -> None:
        ticks.append(time.perf_counter())
        if done():
            loop.quit()

    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.stop()
    return float(np.diff(ticks).max())


def finish(window: Window, action: Callable[[], object]) -> tuple[float, float]:
    """Seconds until the result of an action is painted, and the longest stall on the way."""
    began = time.perf_counter()
    action()
    blocked = time.perf_counter() - began
    stall = wait_until(lambda: not window.desk.jobs.busy and window.canvas.settled)
    QApplication.processEvents()
    return time.perf_counter() - began, max(stall, blocked)


def replay(window: Window, recording: np.ndarray) -> float:
    """Plays the pen in real time across the whole canvas; the 99th percentile of event to painted frame.

    Each sample is timed from the moment it was due, so a backlog counts in full. As in a real event
    queue, all that are due are delivered before the next frame.
    """
    pen, layer = Pen(window.canvas), window.desk.document.active
    scale, waiting = window.desk.document.width / 820, deque(recording.tolist())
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
    kept = sum(len(stroke.samples) for stroke in window.desk.document.active.strokes[len(layer.strokes) :])
    if kept != len(delays):
        raise AssertionError(f"{len(delays)} samples were sent and {kept} were kept")
    return float(np.percentile(delays, 99))


def latency(window: Window, recording: np.ndarray) -> Iterator[Result]:
    import studio

    setting = "4096 px, 5 layers, 5,000 strokes"
    yield Result(f"pen: event to painted frame, 99th percentile ({setting})", replay(window, recording))
    undos = [finish(window, window.desk.undo)[0] for _ in range(30)]
    yield Result(f"pen: slowest of 30 undos ({setting})", max(undos))
    rough, lane = studio.open_image(RESOURCES / "sample.ora"), window.desk.jobs.lane(Policy.QUEUE)
    studio.clean(rough)

    def keep_cleaning(_: object = None) -> None:
        lane.submit(lambda _: studio.clean(rough), keep_cleaning)

    keep_cleaning()
    yield Result(f"pen: the same while Clean runs ({setting})", replay(window, recording))
    lane.cancel()


def edits(window: Window, folder: Path) -> Iterator[Result]:
    side, commands, pen = window.desk.document.width, window.commands, Pen(window.canvas)
    path = window.filing.path = folder / f"{side}.ora"

    def use(tool: str, *points: tuple[float, float]) -> None:
        window.toolbox.choose(tool)
        pen.stroke(np.multiply(points, side).tolist())

    def hide_layer() -> None:
        document = window.desk.document
        window.desk.commit("Hide", document.with_layer(document.layers[1].id, visible=False))

    actions: dict[str, Callable[[], object]] = {
        "save": commands["save"].trigger,
        "open": partial(window.filing.open, path),
        "zoom": commands["zoom_out"].trigger,
        "hide a layer": hide_layer,
        "move a layer": partial(use, "transform", (0.5, 0.5), (0.53, 0.52)),
        "rotate a layer": partial(use, "transform", (-0.1, 0.5), (-0.1, 0.6)),
        "merge down": commands["merge"].trigger,
    }
    stalls = {}
    for name, action in actions.items():
        seconds, stalls[name] = finish(window, action)
        yield Result(f"window: {name} ({side} px)", seconds)
    finish(window, partial(window.filing.start, Document.blank(side, side)))
    use("ink", *(0.5 + 0.45 * np.column_stack([f(np.linspace(0, 6.3, 200)) for f in (np.cos, np.sin)])))
    seconds, stalls["fill"] = finish(window, partial(use, "fill", (0.5, 0.5)))
    yield Result(f"window: fill most of the canvas ({side} px)", seconds)
    worst = max(stalls, key=lambda name: stalls[name])
    yield Result(f"window: longest stall in those, at {worst} ({side} px)", stalls[worst])
    window.toolbox.choose("pencil")


def endurance(window: Window) -> Iterator[Result]:
    """Memory is read after the first fifth, when the undo history is full, and at the end."""
    finish(window, partial(window.filing.start, Document.blank(1024, 1024)))
    pen, lane, random = Pen(window.canvas), window.desk.jobs.lane(), np.random.default_rng(0)
    began, resident = time.perf_counter(), []
    for count in range(1, 10_001):
        pen.stroke((random.uniform(50, 950, 2) + random.normal(0, 8, (6, 2)).cumsum(axis=0)).tolist())
        if count % 20 == 0:
            lane.submit(partial(lambda document, _: flatten(document), window.desk.document))
        QApplication.processEvents()
        if count in (2000, 10_000):
            kilobytes = subprocess.check_output(["ps", "-o", "rss=", "-p", str(os.getpid())])
            resident.append(int(kilobytes) / 1000)
    name = "window: 10,000 strokes and 500 jobs; memory is the growth over the last 8,000"
    yield Result(name, time.perf_counter() - began, megabytes=resident[1] - resident[0])


def run(data: Path) -> Iterator[Result]:
    recording = np.loadtxt(data / "formats" / "mypaint" / "painting30sec.dat")
    interval = sys.getswitchinterval()
    with tempfile.TemporaryDirectory() as folder:
        yield from launch()
        make_application()
        load_torch()
        window = Window()
        window.resize(1366, 740)
        window.show()
        yield from endurance(window)
        finish(window, partial(window.filing.start, crowded_drawing(recording, 4096, 5000)))
        yield from latency(window, recording)
        for side in SIDES:
            finish(window, partial(window.filing.start, crowded_drawing(recording, side, side // 2)))
            yield from edits(window, Path(folder))
        window.filing.start(Document.blank(1, 1))
        finish(window, window.close)
    sys.setswitchinterval(interval)
