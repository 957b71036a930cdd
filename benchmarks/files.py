"""Opening and saving pictures against plain Pillow, and drawings with a day's strokes in them."""

import zipfile
from collections.abc import Iterator
from functools import partial
from itertools import count, product
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import imagecodecs
import numpy as np
from PIL import Image

from benchmarks.harness import Result, isolated, peak_megabytes, timed
from benchmarks.inputs import LARGEST, SIZES, camera_sized
from studio.document import TILE, Brush, Document, InkLayer, PaintLayer, Stroke
from studio.document.ink import Ink, Line
from studio.files.autosave import Autosave
from studio.files.drawings import open_drawing, save_drawing
from studio.files.export import ExportOptions, export_picture
from studio.files.importing import to_picture
from studio.files.kra.pixels import SIDE
from studio.files.pictures import open_image, save_image
from studio.files.png import encode_png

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

    def exported(suffix: str, **options: Any) -> None:
        export_picture(document, path.with_suffix(suffix), ExportOptions(**options))

    for name, clock, work in (
        ("first save", once, lambda: save_drawing(document, path)),
        ("save after another stroke", timed, lambda: save_drawing(with_one_more_stroke(), path)),
        ("autosave after another stroke", timed, lambda: store.save(with_one_more_stroke())),
        ("open", once, lambda: open_drawing(path)),
        ("export as PSD", once, lambda: save_drawing(document, folder / "drawing.psd")),
        ("open that PSD", once, lambda: open_drawing(folder / "drawing.psd")),
        ("export as a PNG of half the size", once, partial(exported, ".png", size=(side // 2, side // 2))),
        ("export as a 1-bit TIFF", once, partial(exported, ".tif", threshold=128)),
    ):
        yield Result(f"{side} px drawing: {name}", clock(work), megabytes=peak_megabytes())
    store.discard()
    store.close()


def exchange(data: Path, folder: Path, side: int, strokes: int) -> Iterator[Result]:
    """What other programs write and read."""
    document = big_drawing(data, side, 0)
    write_kra(document, folder / "drawing.kra")
    seconds = once(lambda: open_drawing(folder / "drawing.kra"))
    yield Result(f"{side} px drawing: open it as a Krita file", seconds, megabytes=peak_megabytes())
    random = np.random.default_rng(0)
    headings = random.normal(0, 0.1, (strokes, 50)).cumsum(1) + random.uniform(0, 7, (strokes, 1))
    points = (2 * np.exp(1j * headings)).cumsum(1) + random.uniform(0, side, (strokes, 2)).view(complex)
    widths = np.broadcast_to(1 + 3 * np.hanning(50), points.shape)
    ink = InkLayer("Ink", Ink(map(Line, np.stack([points.real, points.imag, widths], -1))))
    inked = Document.blank(side, side).with_added(ink)
    seconds = once(lambda: export_picture(inked, folder / "ink.pdf", ExportOptions()))
    yield Result(f"{side} px, {strokes:,} lines: export a PDF with curves", seconds)


def write_kra(document: Document, path: Path) -> None:
    """Enough of a Krita file to be timed, with its flattened picture."""
    root = Element("DOC")
    image = SubElement(root, "IMAGE", width=str(document.width), height=str(document.height))
    image.set("colorspacename", "RGBA")
    stack = SubElement(image, "layers")
    with zipfile.ZipFile(path, "w") as archive:
        for layer in reversed(document.layers):
            names = dict.fromkeys(("name", "filename"), layer.name)
            SubElement(stack, "layer", names, nodetype="paintlayer", colorspacename="RGBA")
            records = []
            for (column, row), tile in layer.tiles.grid.items():
                for y, x in product(range(0, TILE, SIDE), repeat=2):
                    planes = tile[y : y + SIDE, x : x + SIDE].transpose(2, 0, 1)[[2, 1, 0, 3]].tobytes()
                    data = b"\1" + imagecodecs.lzf_encode(planes, out=2 * len(planes))
                    records.append(b"%d,%d,LZF,%d\n%b" % (column * TILE + x, row * TILE + y, len(data), data))
            header = b"VERSION 2\nTILEWIDTH 64\nTILEHEIGHT 64\nPIXELSIZE 4\nDATA %d\n" % len(records)
            archive.writestr(f"image/layers/{layer.name}", header + b"".join(records))
            archive.writestr(f"image/layers/{layer.name}.defaultpixel", bytes(4))
        archive.writestr("maindoc.xml", tostring(root))
        archive.writestr("mergedimage.png", encode_png(to_picture(document)))


def dropped(data: Path, folder: Path) -> Iterator[Result]:
    """The autosave holds a dropped photo at its full size."""
    from benchmarks.driving import finish, opened_window

    camera_sized(data / "formats/pillow/xmp_test.jpg", SIZES[LARGEST]).save(path := folder / "a.jpg")
    with opened_window() as window:
        drop = finish(window, partial(window.panel("cartoon").assistant.take, path))
        save = finish(window, window.recovery.autosave, lambda: not window.controller.jobs.busy)
    seconds, stall = drop.seconds + save.seconds, max(drop.stall, save.stall)
    yield Result(f"{LARGEST}, window: drop on a panel, and autosave", seconds, None, peak_megabytes(), stall)


def pictures(data: Path, folder: Path, title: str) -> Iterator[Result]:
    photo = camera_sized(data / "formats/pillow/xmp_test.jpg", SIZES[title])
    png, jpeg = folder / "a.png", folder / "a.jpg"
    save_image(photo, jpeg)
    photo.save(pdf := folder / "scan.pdf", resolution=300, quality=95)
    yield Result(f"{title}: open a scanned PDF's page", timed(lambda: open_image(pdf), False))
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
        yield from isolated(exchange, data, folder, side, strokes)
    yield from isolated(dropped, data, folder)
