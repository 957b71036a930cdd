"""`python -m benchmarks.vector_quality FOLDER...` scores `clean` and `trace` on finished ink."""

import sys
from pathlib import Path

import numpy as np
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

import studio
from studio.assistants.batch import pictures_in
from studio.assistants.lines.vectorize import trace_line_art
from studio.document import Rect
from studio.document.ink import coverage
from trainer.lines.metrics import soft_iou


def rendered(svg: str) -> np.ndarray:
    """The ink of an SVG as Qt draws it: H x W uint8."""
    renderer = QSvgRenderer(svg.encode())
    image = QImage(renderer.defaultSize(), QImage.Format.Format_RGBA8888)
    image.fill(0)
    with QPainter(image) as painter:
        renderer.render(painter)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., 3]


def score(folder: Path) -> str:
    """A table row: the drawings' mean soft IoU with `clean`'s ink, their lines and their outlines."""
    scores = []
    for path in pictures_in(folder):
        image = studio.open_image(path).convert("L")
        ink = 255 - np.asarray(image)
        lines = coverage(trace_line_art(np.asarray(image)), Rect(0, 0, *image.size))
        outlines = rendered(studio.trace(np.asarray(image), outline=True))
        scores.append(
            [soft_iou(each, ink) for each in (studio.clean(np.asarray(image))[..., 3], lines, outlines)]
        )
    return "| {} | {} | {:.3f} | {:.3f} | {:.3f} |".format(folder.name, len(scores), *np.mean(scores, 0))


if __name__ == "__main__":
    print("| Set | Pictures | Clean | Lines | Outlines |\n|---|---|---|---|---|")
    for argument in sys.argv[1:]:
        print(score(Path(argument)), flush=True)
