"""Indexing and searching, against plain float32 SigLIP 2 through transformers."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

import studio
from benchmarks.harness import Result, isolated, python, timed
from benchmarks.inputs import camera_sized
from benchmarks.routes import Job, Step, every_route, peer_seconds
from studio.assistants.search.library.store import EncodedPhoto, PhotoRecord, Store
from studio.assistants.search.library.thumbnails import file_digest
from studio.assistants.search.models import SIGLIP

INDEXED, SEARCHED = 32, (1000, 100_000)
TURN = np.linspace(0, 6.3, 60)
STROKES = [np.c_[np.cos(TURN), np.sin(TURN)] * size + size + 200 for size in (400, 80, 40, 200, 20)]


def new_library(beside: Path) -> Path:
    return Path(tempfile.mkdtemp(dir=beside.parent), "library.sqlite")


def index(photos: Path, shape_only: bool = False) -> None:
    studio.Library(new_library(photos)).index(photos, shape_only)


class Index(Job):
    def api(self) -> Callable[[], object]:
        return partial(index, self.source)

    def command(self) -> Sequence[str | Path]:
        return "index", self.source, "--library", new_library(self.source)

    def window(self, window: Any) -> Iterator[Step]:
        with patch("PySide6.QtWidgets.QFileDialog.getExistingDirectory", return_value=str(self.source)):
            yield "add the folder", lambda: window.panel("search").add_button.click()
        assert window.panel("search").library.contents.photos == len(list(self.source.iterdir()))

    def peer(self) -> Sequence[str | Path]:
        return "index", self.source


class Search(Job):
    """`source` is a sketch, for the command and the peer. The API and the window are given strokes."""

    def home(self) -> Path:
        return self.source.parent

    def api(self) -> Callable[[], object]:
        library, shifts = studio.Library(self.home() / "library.sqlite"), count()
        return lambda: library.search([it + next(shifts) for it in STROKES], top=240)  # a repeat is cached

    def command(self) -> Sequence[str | Path]:
        return "search", self.source, "--library", self.home() / "library.sqlite"

    def window(self, window: Any) -> Iterator[Step]:
        from benchmarks.driving import finish
        from studio.ui.canvas.testing import Pen

        finish(window, partial(window.panel, "search"))
        pen, results = Pen(window.canvas), window.panel("search").results
        for stroke in STROKES[:-1]:
            finish(window, partial(pen.stroke, stroke))
        before = results.paths
        yield "stroke to results", partial(pen.stroke, STROKES[-1][::10])
        assert results.paths and results.paths != before

    def peer(self) -> Sequence[str | Path]:
        return "search", self.source, self.home() / "gallery.npy"


def like(home: Path) -> Iterator[Result]:
    from benchmarks.driving import finish, opened_window
    from studio.ui.canvas.testing import Pen

    with opened_window(home) as window:
        finish(window, partial(window.panel, "search"))
        panel: Any = window.panel("search")
        finish(window, partial(Pen(window.canvas).stroke, STROKES[0]))
        presses = (partial(panel.grid.marked.emit, path, True) for path in panel.results.paths[5:8])
        seconds, stall = sorted(finish(window, press) for press in presses)[1]
    yield Result("Search 100,000 photos, window: like to results", seconds, stall=stall)


def camera_files(photos: Path) -> Iterator[Result]:
    baseline = peer_seconds("index", photos)[0]
    for name, shape_only in (("shape only", True), ("shape and meaning", False)):
        yield Result(
            f"Index 16 JPEGs of 12 MP, API: {name}", timed(partial(index, photos, shape_only)), baseline
        )


def fill_library(folder: Path, seed: Store, size: int) -> None:
    """Real vectors with noise added, for stand-in files that the library takes to be indexed."""
    store, root = Store(folder / "library.sqlite"), folder / "photos"
    store.add_folders([str(root)])
    records = {}
    for number in range(size):
        file = root / str(number // 500) / f"{number}.jpg"
        file.parent.mkdir(parents=True, exist_ok=True)
        length = file.write_text(str(number))
        records[str(file)] = PhotoRecord((length, file.stat().st_mtime_ns), file_digest(file))
    rng, paths = np.random.default_rng(0), list(records)
    for model in seed.models():
        ids, _, data = zip(*next(seed.vectors(model)), strict=True)
        real, details = (
            np.frombuffer(b"".join(data), np.float16).reshape(len(ids), -1),
            seed.details(list(ids)),
        )
        for start in range(0, size, len(ids) * 32):
            part = {path: records[path] for path in paths[start : start + len(ids) * 32]}
            noisy = (
                np.tile(real, (32, 1))
                + 0.01 * rng.standard_normal((len(real) * 32, real.shape[1]), np.float32)
            ).astype(np.float16)
            rows = zip(part.values(), noisy, ids * 32, strict=False)
            store.save(
                part,
                model,
                [EncodedPhoto(each.digest, row.tobytes(), details.get(n, b""), b"") for each, row, n in rows],
            )
        store.mark_model_used(model)

    np.save(folder / "gallery.npy", rng.standard_normal((size, 768), np.float32))


def run(data: Path, folder: Path) -> Iterator[Result]:
    SIGLIP.fetch()
    sketchy = data / "search" / "sketchy-test"
    small = sorted(sketchy.glob("photos/*/*.jpg"))
    (indexed := folder / "indexed").mkdir()
    for photo in small[:: len(small) // INDEXED][:INDEXED]:
        (indexed / photo.name).write_bytes(photo.read_bytes())
    yield from every_route(Index(f"Index {INDEXED} photos of 256 px", indexed))
    (photos := folder / "camera").mkdir()
    for photo in sorted(data.glob("photos/test/**/*.jpg"))[:16]:
        camera_sized(photo, (4000, 3000)).save(photos / photo.name, quality=92)
    yield from isolated(camera_files, photos)

    python("studio", "index", indexed, "--library", folder / "seed.sqlite")
    for size in SEARCHED:
        (home := folder / str(size)).mkdir()
        fill_library(home, Store(folder / "seed.sqlite"), size)
        (sketch := home / "sketch.png").write_bytes(min(sketchy.glob("sketches/horse/*.png")).read_bytes())
        yield from every_route(Search(f"Search {size:,} photos", sketch))
    yield from isolated(like, home)
    for name, arguments in {
        "Search 100,000 photos with words": ("search", sketch, "--text", "at night"),
        "Rescan 100,000 unchanged photos": ("index",),
    }.items():
        ran = python("studio", *arguments, "--library", home / "library.sqlite")
        yield Result(f"{name}, command", ran.seconds, megabytes=ran.megabytes)
