"""The sketches and photos that Search is fitted and measured on. DATA holds search/, photos/ and matting/.

Every third of Sketchy's categories, by name, is for validation. The others are only ever measured.
"""

import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from studio.assistants.search.query import as_query
from studio.assistants.search.sketch import Sketch
from studio.document.stroke_order import order_layers
from trainer.search.data import read_doodles
from trainer.search.prepare import TEST_DOODLES

SKETCHY = "search/sketchy-test"
WITH_PEOPLE = ("person", "group", "twowheeler", "sign")  # kinds of everyday photo


class Case(NamedTuple):
    subject: str
    sketch: Sketch
    photo: str = ""  # the name of the one that was drawn


def subjects(data: Path, split: str) -> dict[str, str]:
    """The categories of "validation" or "test", each with its word."""
    rows = enumerate(sorted(read_tsv(data / SKETCHY / "labels.tsv")))
    return {
        name: word.lower() for number, (name, word) in rows if (number % 3 == 0) == (split == "validation")
    }


def photos(data: Path, split: str) -> dict[Path, str]:
    """Each with its subject."""
    folders = (data / SKETCHY / "photos" / name for name in subjects(data, split))
    return {file: folder.name for folder in folders for file in sorted(folder.iterdir())}


def sketches(data: Path, split: str) -> Iterator[Case]:
    chosen = subjects(data, split)
    for subject, photo, file in read_tsv(data / SKETCHY / "pairs.tsv"):
        if subject in chosen and isinstance(sketch := as_query(data / SKETCHY / file), Sketch):
            yield Case(subject, sketch, Path(photo).name)


def doodles(data: Path, split: str, layer: int) -> Iterator[Case]:
    """The last of each category, which training leaves out. Layer 1 is two thirds of the strokes."""
    by_word = defaultdict(list)
    for drawing in read_doodles(data / "search/quickdraw/simplified.ndjson.gz"):
        by_word[drawing.subject].append(drawing.sketch)
    for subject, word in subjects(data, split).items():
        for sketch in by_word[word][-TEST_DOODLES:]:
            yield Case(subject, Sketch(order_layers(sketch.strokes)[layer]))


def people(data: Path) -> dict[Path, str]:
    """Photos of people, each with its pose, and everyday photos of other things, with none."""
    others = sorted((data / "matting/everyday-test/image").iterdir())
    posed = {data / file: pose for pose, file in read_tsv(Path(__file__).with_name("people.tsv"))}
    return posed | {file: "" for file in others if not file.name.startswith(WITH_PEOPLE)}


def read_tsv(file: Path) -> list[list[str]]:
    return list(csv.reader(file.read_text("utf-8").splitlines(), delimiter="\t"))[1:]
