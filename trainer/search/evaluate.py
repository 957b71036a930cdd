"""The whole search on Sketchy and Quick, Draw!: `python -m trainer.search.evaluate DATA LIBRARY`.

DATA holds sketchy-test/ and quickdraw/. LIBRARY is a file to index the photos into; a second run reuses it.
"""

import csv
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import torch
import typer

from studio.assistants.search.api import Library
from studio.assistants.search.query import as_query
from studio.assistants.search.ranking import Gallery, Query, rank
from studio.assistants.search.sketch import PhotoQuery, Sketch
from studio.assistants.terminal import terminal_progress
from studio.document.stroke_order import order_layers
from trainer.search.data import read_doodles
from trainer.search.metrics import instance_accuracy, mean_average_precision, same_subject
from trainer.search.prepare import TEST_DOODLES

TOP = 5
Case = tuple[str, Sketch | PhotoQuery | None, Path | None]  # subject, query, and the photo that was drawn


def sketchy(folder: Path) -> Iterator[Case]:
    for subject, photo, sketch in _read_tsv(folder / "pairs.tsv"):
        yield subject, as_query(folder / sketch), (folder / photo).resolve()


def doodles(data: Path, layer: int) -> Iterator[Case]:
    """The last of each category, which training leaves out. Layer 1 is two thirds of the strokes."""
    by_label = defaultdict(list)
    for drawing in read_doodles(data / "quickdraw/simplified.ndjson.gz"):
        by_label[drawing.subject].append(drawing.sketch)
    for subject, label in _read_tsv(data / "sketchy-test/labels.tsv"):
        for sketch in by_label[label][-TEST_DOODLES:]:
            yield subject, Sketch(order_layers(sketch.strokes)[layer]), None


def report(library: Library, cases: Iterable[tuple[str, Query, Path | None]]) -> dict[str, float]:
    gallery, paths = _gallery(library)
    subjects, drawn, scores = [], [], defaultdict(list)
    for subject, query, photo in cases:
        subjects.append(subject)
        drawn += [paths.index(photo)] if photo else []
        for mode, variant in {"default": query, "shape only": replace(query, semantic=None)}.items():
            order, ranked = rank(variant, gallery)
            scores[mode].append(ranked[order.argsort()])
    relevant, found = same_subject(subjects, [path.parent.name for path in paths]), {}
    for mode, rows in scores.items():
        found[f"mAP, {mode}"] = mean_average_precision(torch.stack(rows), relevant)
        if drawn:
            found[f"drawn photo first, {mode}"] = instance_accuracy(
                torch.stack(rows), relevant, torch.tensor(drawn)
            )
    return found


def words_report(library: Library, cases: Iterable[Case]) -> dict[str, float]:
    """The first five photos for sketches with words. phrases.tsv says which photos fit which words."""
    engine = library.engine()
    gallery, paths = _gallery(library)
    phrases, found = _read_tsv(Path(__file__).with_name("phrases.tsv")), defaultdict(list)
    for subject, picture, photo in cases:
        if not (rows := [row[1:] for row in phrases if row[0] == subject]):
            continue
        query = engine.query(picture, "", gallery)
        own = sorted((path, number) for number, path in enumerate(paths) if path.parent.name == subject)
        members, name = [number for _, number in own], subject.partition("_")[0]
        for words, places in rows:
            fitting = {members[int(place)] for place in places.split()}
            both = f"{name} {words}" if " " in words else f"{words} {name}"
            for typed, text in {"no words": "", "description": words, "name": name, "both": both}.items():
                phrase = engine.semantic.phrase(text) if text else None
                order = rank(replace(query, text=phrase), gallery)[0].tolist()
                top = order[: min(TOP, len(fitting))]
                found[f"fit the description, {typed}"].append(fmean(each in fitting for each in top))
                found[f"show the subject, {typed}"].append(fmean(each in members for each in order[:TOP]))
                if photo in {paths[each] for each in fitting}:
                    first = paths[min(members, key=order.index)]
                    found[f"drawn photo first if it fits, {typed}"].append(first == photo)
    return {metric: fmean(values) for metric, values in sorted(found.items())}


def test_sets(data: Path) -> dict[str, Iterator[Case]]:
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
    for name, cases in test_sets(data).items():
        queries = ((subject, engine.query(picture, "", gallery), photo) for subject, picture, photo in cases)
        _print(name, report(library, queries))
    _print("With words", words_report(library, sketchy(data / "sketchy-test")))


def _print(title: str, metrics: dict[str, float]) -> None:
    for metric, value in metrics.items():
        print(f"{title}: {metric}: {value:.3f}", flush=True)


def _gallery(library: Library) -> tuple[Gallery, list[Path]]:
    gallery, names = library.engine().gallery()
    return gallery, [Path(os.fsdecode(name)) for name in names]


def _read_tsv(file: Path) -> list[list[str]]:
    return list(csv.reader(file.read_text("utf-8").splitlines(), delimiter="\t"))[1:]


if __name__ == "__main__":
    typer.run(main)
