"""Cut-out: the API against pymatting, the panel's response, and whole commands."""

import contextlib
import io
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import studio
from benchmarks.harness import Result, command, timed

SETS = ("studio-test", "portraits-test")
LARGE = 8485, 5657  # 48 megapixels


def run(data: Path) -> Iterator[Result]:
    portrait = min((data / "matting" / "portraits-test" / "image").iterdir())
    yield from _panel(portrait)
    yield from _commands(portrait)
    for name in SETS:
        yield _against_pymatting(data / "matting" / name)


def _trimap_of(photo: Path) -> Path:
    return photo.parents[1] / "trimap" / f"{photo.stem}.png"


def _against_pymatting(folder: Path) -> Result:
    import pymatting

    def theirs(photo: np.ndarray, trimap: np.ndarray) -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            pymatting.estimate_foreground_ml(
                photo / 255, pymatting.estimate_alpha_cf(photo / 255, trimap / 255)
            )

    cases = [
        (np.asarray(studio.open_image(path)), np.asarray(Image.open(_trimap_of(path))))
        for path in sorted((folder / "image").iterdir())
    ]

    def mean_seconds(work: Callable[[np.ndarray, np.ndarray], object]) -> float:
        work(*cases[0])
        return statistics.mean(timed(partial(work, *case), 1, warm_up=False) for case in cases)

    name = (
        f"`studio.matte` with a trimap, mean of {folder.name}, against pymatting's closed form and foreground"
    )
    return Result(name, mean_seconds(studio.matte), mean_seconds(theirs))


def _commands(photo: Path) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as name:
        large, trimap, out = (Path(name, file) for file in ("large.jpg", "trimap.png", "out.png"))
        Image.open(photo).resize(LARGE).save(large, quality=92)
        Image.open(_trimap_of(photo)).resize(LARGE, Image.Resampling.NEAREST).save(trimap)
        yield command(
            "`inkdesk matte --trimap`, 48 megapixels", "matte", large, "--trimap", trimap, "-o", out
        )
        yield command("`inkdesk matte`, finding the subject, 1.1 megapixels", "matte", photo, "-o", out)


def _panel(photo: Path) -> Iterator[Result]:
    from PySide6.QtCore import QEventLoop
    from PySide6.QtWidgets import QApplication

    from studio.matting.models import DINO, SAM
    from studio.ui.panels.cutout import CutoutPanel, stored
    from studio.ui.picture import Picture
    from studio.ui.testing import Pen
    from studio.ui.window import Window

    SAM.fetch(), DINO.fetch()
    app = QApplication.instance() or QApplication([])
    window = Window()
    window.resize(1366, 740)
    window.show()
    panel, pen = window.panel("cutout"), Pen(window.canvas)
    assert isinstance(panel, CutoutPanel)

    def wait(until: Callable[[], object]) -> None:
        while not until():
            app.processEvents(QEventLoop.ProcessEventsFlag.AllEvents)
            time.sleep(0.001)

    def at_rest() -> bool:
        return panel.result.isEnabled() and not window.desk.jobs.busy

    def to_preview(points: list[tuple[float, float]]) -> float:
        wait(at_rest)
        before, began = stored.trimap_of(window.desk.document), time.perf_counter()
        pen.stroke(points)
        wait(
            lambda: (
                panel.follower.frame and panel.follower.frame.trimap is not before and window.canvas.settled
            )
        )
        seconds = time.perf_counter() - began
        window.desk.undo()
        return seconds

    panel.receive(Picture.open(photo))
    wait(at_rest)
    trimap = stored.trimap_of(window.desk.document)
    edge, inside = (np.argwhere(trimap == value)[:, ::-1].astype(float) for value in (128, 255))
    panel.corrections.brushes.buttons["unknown"].click()
    strokes = [[(x - 50, y - 30), (x + 50, y + 30)] for x, y in edge[len(edge) // 16 :: len(edge) // 8]]
    yield Result("Trimap stroke to preview, 1.1 megapixels", statistics.median(map(to_preview, strokes)))
    panel.corrections.pickers.buttons["remove"].click()
    clicks = [[(x, y)] for x, y in inside[len(inside) // 16 :: len(inside) // 8]]
    yield Result("Click on a thing to preview, 1.1 megapixels", statistics.median(map(to_preview, clicks)))
    window.desk.jobs.close()
    window.desk.jobs.join()
    window.hide()
