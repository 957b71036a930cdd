"""Tracing against one plain potracer call. `python -m benchmarks.tracing FOLDER...` scores the vectors."""

import re
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import potrace
from PIL import Image
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

import studio
from benchmarks.harness import Result, timed
from studio.workflows.batch import pictures_in
from trainer.lines.metrics import f1, matched


def rendered(svg: str) -> np.ndarray:
    """The ink of an SVG as Qt draws it: H x W uint8."""
    renderer = QSvgRenderer(svg.encode())
    image = QImage(renderer.defaultSize(), QImage.Format.Format_RGBA8888)
    image.fill(0)
    with QPainter(image) as painter:
        renderer.render(painter)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., 3]


def node_count(svg: str) -> int:
    return len(re.findall("[MLC]", svg))


def dense_page(data: Path) -> Image.Image:
    """Nine clean design drawings of 1024 px, overlapping on a page of 1500."""
    page = np.full((1500, 1500), 255, np.uint8)
    for number, path in enumerate(sorted((data / "lines/design-test").glob("*.clean.png"))[:9]):
        drawing = np.asarray(studio.open_image(path).convert("L"))
        row, column = divmod(number, 3)
        top, left = row * (1500 - drawing.shape[0]) // 2, column * (1500 - drawing.shape[1]) // 2
        part = page[top : top + drawing.shape[0], left : left + drawing.shape[1]]
        np.minimum(part, drawing, out=part)
    return Image.fromarray(page)


def run(data: Path) -> Iterator[Result]:
    dense = dense_page(data)
    small = studio.open_image(data / "lines/clean-raster/puppy.png").convert("L")
    for name, page in [("a simple 640 px drawing", small), ("a dense 1500 px drawing", dense)]:
        plain = timed(potrace.Bitmap(page).trace, repeats=1, warm_up=False)
        yield Result(f"Centre lines of {name}", timed(partial(studio.trace, page), 3), plain)
        yield Result(f"Outline of {name}", timed(partial(studio.trace, page, True), 1, warm_up=False), plain)
    nine = np.tile(np.asarray(dense), (3, 3))
    yield Result("Centre lines of nine dense drawings, 4500 px", timed(partial(studio.trace, nine), 1, False))


def score(folder: Path) -> str:
    """Each picture is cleaned and traced, and the SVG, drawn again, is matched against the cleaned raster."""
    scores, nodes, outline_nodes = [], 0, 0
    for path in pictures_in(folder):
        if ".clean." not in path.name:
            lines = studio.clean(studio.open_image(path))
            svg = studio.trace(np.asarray(lines))
            scores.append(matched(rendered(svg) > 127, np.asarray(lines)[..., 3] > 127))
            nodes += node_count(svg)
            outline_nodes += node_count(studio.trace(np.asarray(lines), outline=True))
    worst = min(f1([pair]) for pair in scores)
    return f"| {folder.name} | {len(scores)} | {f1(scores):.3f} | {worst:.3f} | {nodes / outline_nodes:.0%} |"


if __name__ == "__main__":
    print(
        "| Set | Pictures | `matched_f1` | Worst picture | Nodes, of the outline's |\n|---|---|---|---|---|"
    )
    for argument in sys.argv[1:]:
        print(score(Path(argument)), flush=True)
