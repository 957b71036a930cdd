"""`python -m benchmarks.vector_quality FOLDER...` scores traced SVGs against the ink that they came from."""

import re
import sys
from pathlib import Path

import numpy as np
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

import studio
from studio.assistants.batch import pictures_in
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
