"""Opening and saving pictures against plain Pillow, and drawings with a day's strokes in them."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.harness import Result, timed
from studio.document import Brush, Document, Layer, Stroke
from studio.files.autosave import Autosave
from studio.files.drawings import open_drawing, save_drawing
from studio.files.pictures import open_image, save_image

once = partial(timed, repeats=1, warm_up=False)


def big_drawing(data: Path, side: int, strokes: int) -> Document:
    """Paper, a photo and three layers of line art; the top one carries strokes of 100 samples."""
    photo = open_image(data / "formats/pillow/xmp_test.jpg").resize((side, side))
    layers = [Document.blank(side, side).layers[0], Layer.from_array("Photo", np.asarray(photo))]
    for name in ("mouse", "muten", "sheriff"):
        lines = open_image(data / f"lines/clean-raster/{name}.png").convert("L").resize((side, side))
        ink = np.zeros((side, side, 4), np.uint8)
        ink[..., 3] = 255 - np.asarray(lines)
        layers.append(Layer.from_array(name, ink))
    samples = np.random.default_rng(0).random((strokes, 100, 6)).cumsum(1)
    layers[-1] = replace(layers[-1], strokes=tuple(Stroke(Brush(), each) for each in samples))
    return Document(side, side, tuple(layers))


def drawings(data: Path, folder: Path, side: int, strokes: int) -> Iterator[Result]:
    document, dabs = big_drawing(data, side, strokes), count()
    size, path, store = f"{side} px, 5 layers, {strokes:,} strokes", folder / "drawing.ora", Autosave()

    def with_one_more_stroke() -> Document:
        nonlocal document
        top = document.active
        tiles = top.tiles.written(np.full((40, 200, 4), 200 + next(dabs), np.uint8), 300, 300)
        document = document.with_layer(top.id, tiles=tiles, strokes=(*top.strokes, top.strokes[0]))
        return document

    yield Result(f"First save, {size}", once(lambda: save_drawing(document, path)))
    yield Result("... save after another stroke", timed(lambda: save_drawing(with_one_more_stroke(), path)))
    yield Result("... autosave after another stroke", timed(lambda: store.save(with_one_more_stroke())))
    yield Result("... open", once(lambda: open_drawing(path)))
    yield Result("... export as PSD", once(lambda: save_drawing(document, folder / "drawing.psd")))
    yield Result("... open that PSD", once(lambda: open_drawing(folder / "drawing.psd")))
    store.discard()
    store.close()


def pictures(data: Path, folder: Path, size: tuple[int, int]) -> Iterator[Result]:
    photo = Image.fromarray(np.asarray(open_image(data / "formats/pillow/xmp_test.jpg").resize(size)))
    name, png, jpeg = f"{size[0] * size[1] / 1e6:.0f} megapixel photo", folder / "a.png", folder / "a.jpg"
    yield Result(f"Save a {name} as PNG", once(lambda: save_image(photo, png)), once(lambda: photo.save(png)))
    save_image(photo, jpeg)
    yield Result(f"Open a {name}, JPEG", once(lambda: open_image(jpeg)))


def run(data: Path) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        for size in [(2000, 1500), (8000, 6000)]:
            yield from pictures(data, Path(folder), size)
        for side, strokes in [(1024, 500), (4096, 5000)]:
            yield from drawings(data, Path(folder), side, strokes)
