"""What stroke order adds: `python -m trainer.lines.order_study CLEAN_SVGS TIMED_DOODLES.ndjson.gz`.

The timed drawings share nothing with training: other curves, another hand, and the canvas's own pencil.
"""

import gzip
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from studio.assistants.lines.api import network
from studio.assistants.lines.live_ink import timed_strokes
from studio.assistants.lines.page import on_paper
from studio.assistants.lines.sheet import Nib, Sheet
from studio.document import Brush, Document, Stroke, flatten
from studio.document.brush import paint_stroke
from trainer.lines import metrics
from trainer.lines.drawings import SIDE, Bundle, Curves
from trainer.lines.figures import ellipse
from trainer.lines.prepare import read_svg

Sitting = Iterator[tuple[np.ndarray, float]]  # each stroke's points and pressure
DOODLES = 40


def three_stages(rng: np.random.Generator, curves: Curves) -> Sitting:
    """Ovals and axes around the main contours, a loose pass over each contour, then a firm one."""
    curves = [Bundle.of([curve]).evenly(5).points for curve in curves]
    for curve in sorted(curves, key=len)[-len(curves) // 5 :]:
        pressure = rng.uniform(0.2, 0.45)
        yield ellipse(curve.mean(0), *(np.ptp(curve, axis=0) / 2 + 25)), pressure
        yield np.linspace(1.2 * curve[0] - 0.2 * curve[-1], 1.2 * curve[-1] - 0.2 * curve[0], 30), pressure
    for stray, pressures in ((4.0, (0.35, 0.6)), (0.5, (0.5, 0.8))):
        for curve in curves:
            knots = rng.normal(0, stray, (2, len(curve) // 30 + 2))
            drift = cv2.resize(knots, (len(curve), 2), interpolation=cv2.INTER_CUBIC).T
            yield curve + drift, rng.uniform(*pressures)


def drawn(sitting: Sitting) -> Document:
    document = Document.blank(SIDE, SIDE)
    tiles, strokes = document.active.tiles, []
    for second, (points, pressure) in enumerate(sitting):
        samples = np.column_stack([points, np.tile((pressure, 0, 0, second), (len(points), 1))])
        strokes.append(Stroke(Brush("pencil", 4), samples))
        tiles = paint_stroke(tiles, strokes[-1], document.rect)
    return document.with_layer(document.active.id, tiles=tiles, strokes=tuple(strokes))


def compare(name: str, cases: list[tuple[Document, Curves]]) -> None:
    for with_order in (False, True):
        scores = []
        for document, curves in cases:
            truth = np.zeros((SIDE, SIDE), np.uint8)
            cv2.polylines(truth, [curve.astype(np.int32) for curve in curves], False, 1, 2)
            strokes = [stroke for _, stroke in timed_strokes(document)] if with_order else []
            ink = Sheet(network(), on_paper(flatten(document)), strokes=strokes).ink(Nib())
            scores.append(metrics.matched(ink > 127, truth > 0))
        print(f"{name}, {'with' if with_order else 'without'} order: matched_f1 {metrics.f1(scores):.3f}")


def main(clean: Path, doodles: Path) -> None:
    rng = np.random.default_rng(0)
    drawings = [read_svg(path)[0] for path in sorted(clean.glob("*.clean.svg"))]
    compare("Three stages", [(drawn(three_stages(rng, curves)), curves) for curves in drawings])

    # People's doodles have one stroke for each line, so order must cost them nothing.
    rows = gzip.decompress(doodles.read_bytes()).splitlines()
    cases = []
    for row in rng.choice(len(rows), DOODLES, replace=False):
        curves = [np.array(stroke[:2]).T * 3.5 + 60 for stroke in json.loads(rows[row])["strokes"]]
        cases.append((drawn((Bundle.of([curve]).evenly(4).points, 0.6) for curve in curves), curves))
    compare("Real doodles", cases)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
