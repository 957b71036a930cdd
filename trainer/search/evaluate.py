"""The whole search on Sketchy and Quick, Draw!: `python -m trainer.search.evaluate DATA LIBRARY`.

DATA holds sketchy-test/ and quickdraw/. LIBRARY is a file to index the photos into; a second run reuses it.
"""

import csv
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import torch
import typer

from studio.commands.options import terminal_progress
from studio.document.order import order_layers
from studio.search.ranking import Query, rank
from studio.search.sketch import Photo, Sketch
from studio.workflows.search import Library
from studio.workflows.search_query import as_query
from trainer.search.data import read_doodles
from trainer.search.metrics import drawn_first, mean_average_precision, same_subject
from trainer.search.prepare import KEPT_FOR_MEASURING

Case = tuple[str, Sketch | Photo | None, Path | None]  # subject, query, and the photo that was drawn


def sketchy(folder: Path) -> Iterator[Case]:
    for subject, photo, sketch in _table(folder / "pairs.tsv"):
        yield subject, as_query(folder / sketch), (folder / photo).resolve()


def doodles(data: Path, layer: int) -> Iterator[Case]:
    """The last of each category, which training leaves out. Layer 1 is two thirds of the strokes."""
    by_label = defaultdict(list)
    for drawing in read_doodles(data / "quickdraw/simplified.ndjson.gz"):
        by_label[drawing.subject].append(drawing.sketch)
    for subject, label in _table(data / "sketchy-test/labels.tsv"):
        for sketch in by_label[label][-KEPT_FOR_MEASURING:]:
            yield subject, Sketch(order_layers(sketch.strokes)[layer]), None


def report(library: Library, cases: Iterator[tuple[str, Query, Path | None]]) -> dict[str, float]:
    gallery, names = library.engine().gallery()
    paths = [Path(os.fsdecode(name)) for name in names]
    subjects, drawn, scores = [], [], defaultdict(list)
    for subject, query, photo in cases:
        subjects.append(subject)
        drawn += [paths.index(photo)] if photo else []
        for mode, asked in {"default": query, "shape only": replace(query, meaning=None)}.items():
            order, ranked = rank(asked, gallery)
            scores[mode].append(ranked[order.argsort()])
    relevant, found = same_subject(subjects, [path.parent.name for path in paths]), {}
    for mode, rows in scores.items():
        found[f"mAP, {mode}"] = mean_average_precision(torch.stack(rows), relevant)
        if drawn:
            found[f"drawn photo first, {mode}"] = drawn_first(
                torch.stack(rows), relevant, torch.tensor(drawn)
            )
    return found


def sets(data: Path) -> dict[str, Iterator[Case]]:
    return {
        "Sketchy": sketchy(data / "sketchy-test"),
        "Doodles": doodles(data, 2),
        "Two thirds": doodles(data, 1),
    }


def main(data: Path, library_file: Path) -> None:
    library = Library(library_file)
    library.index(data / "sketchy-test/photos", progress=terminal_progress())
    engine = library.engine()
    gallery = engine.gallery()[0]
    for name, cases in sets(data).items():
        queries = ((subject, engine.query(picture, "", gallery), photo) for subject, picture, photo in cases)
        for metric, value in report(library, queries).items():
            print(f"{name}: {metric}: {value:.3f}", flush=True)


def _table(file: Path) -> list[list[str]]:
    return list(csv.reader(file.read_text("utf-8").splitlines(), delimiter="\t"))[1:]


if __name__ == "__main__":
    typer.run(main)
