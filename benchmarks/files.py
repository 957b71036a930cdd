"""Opening and saving pictures against plain Pillow, and drawings with a day's strokes in them."""

from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.harness import Result, isolated, peak_megabytes, timed
from benchmarks.inputs import SIZES, camera_sized
from studio.document import Brush, Document, PaintLayer, Stroke
from studio.files.autosave import Autosave
from studio.files.drawings import open_drawing, save_drawing
from studio.files.pictures import open_image, save_image

once = partial(timed, warm_up=False, max_calls=1)


def big_drawing(data: Path, side: int, strokes: int) -> Document:
    """Paper, a photo and three layers of line art; the top one carries strokes of 100 samples."""
    photo = open_image(data / "formats/pillow/xmp_test.jpg").resize((side, side))
    layers = [Document.blank(side, side).layers[0], PaintLayer.from_array("Photo", np.asarray(photo))]
    for name in ("mouse", "muten", "sheriff"):
        lines = open_image(data / f"lines/clean-raster/{name}.png").convert("L").resize((side, side))
        ink = np.zeros((side, side, 4), np.uint8)
        ink[..., 3] = 255 - np.asarray(lines)
        layers.append(PaintLayer.from_array(name, ink))
    samples = np.random.default_rng(0).random((strokes, 100, 6)).cumsum(1)
    layers[-1] = layers[-1].converted(
        PaintLayer, tiles=layers[-1].tiles, strokes=tuple(Stroke(Brush(), each) for each in samples)
    )
    return Document(side, side, tuple(layers))


def drawings(data: Path, folder: Path, side: int, strokes: int) -> Iterator[Result]:
    document, dabs = big_drawing(data, side, strokes), count()
    path, store = folder / "drawing.ora", Autosave()

    def with_one_more_stroke() -> Document:
        nonlocal document
        top = document.active
        tiles = top.tiles.written(np.full((40, 200, 4), 200 + next(dabs), np.uint8), 300, 300)
        document = document.with_layer(top.id, tiles=tiles, strokes=(*top.strokes, top.strokes[0]))
        return document

    for name, clock, work in (
        ("first save", once, lambda: save_drawing(document, path)),
        ("save after another stroke", timed, lambda: save_drawing(with_one_more_stroke(), path)),
        ("autosave after another stroke", timed, lambda: store.save(with_one_more_stroke())),
        ("open", once, lambda: open_drawing(path)),
        ("export as PSD", once, lambda: save_drawing(document, folder / "drawing.psd")),
        ("open that PSD", once, lambda: open_drawing(folder / "drawing.psd")),
    ):
        yield Result(f"{side} px drawing: {name}", clock(work), megabytes=peak_megabytes())
    store.discard()
    store.close()


def pictures(data: Path, folder: Path, title: str) -> Iterator[Result]:
    photo = camera_sized(data / "formats/pillow/xmp_test.jpg", SIZES[title])
    png, jpeg = folder / "a.png", folder / "a.jpg"
    save_image(photo, jpeg)
    for name, ours, plain in (
        ("open a JPEG", lambda: open_image(jpeg), lambda: Image.open(jpeg).load()),
        ("save a PNG", lambda: save_image(photo, png), lambda: photo.save(png)),
    ):
        yield Result(f"{title}: {name}", timed(ours, False), timed(plain, False), peak_megabytes())


def run(data: Path, folder: Path) -> Iterator[Result]:
    for title in SIZES:
        yield from isolated(pictures, data, folder, title)
    for side, strokes in [(648, 50), (2048, 500), (6480, 5000)]:
        yield from isolated(drawings, data, folder, side, strokes)
