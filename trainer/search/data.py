"""Reading and checking a folder of sketches and photos."""

import gzip
import json
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image

from studio.assistants.search.library.scan import pictures_under
from studio.assistants.search.sketch import Sketch
from studio.assistants.search.tracing import limit_size, trace
from studio.errors import InkdeskError
from studio.files.pictures import on_white, open_image
from trainer.data_errors import DatasetError
from trainer.task import raise_if_problems

PHOTO_SIDE = 320


@dataclass(frozen=True)
class LabelledSketch:
    subject: str
    sketch: Sketch
    name: str = ""


@dataclass(frozen=True)
class LabelledPhoto:
    subject: str  # empty if unknown
    pixels: np.ndarray  # RGB, or RGBA for a cut-out
    name: str

    @property
    def is_cut_out(self) -> bool:
        return self.pixels.shape[2] == 4

    def rgb(self) -> np.ndarray:
        return np.asarray(on_white(Image.fromarray(self.pixels)))


Item = TypeVar("Item", LabelledSketch, LabelledPhoto)


def read_folder(folder: Path) -> tuple[list[LabelledSketch], list[LabelledPhoto]]:
    """Pictures by subject, and doodles in Quick, Draw!'s format. Refuses, naming each file that won't do."""
    drawings, photos, problems = [], [], []
    for file in sorted(folder.glob("*.ndjson*")):
        try:
            drawings += read_doodles(file)
        except (OSError, EOFError, ValueError, KeyError, TypeError) as error:
            problems.append(f"{file}: not doodles in Quick, Draw!'s format ({error})")
    for file in pictures_under(folder):
        parts = [part.lower() for part in file.relative_to(folder).parts[:-1]]
        kind = next((part for part in parts if part in ("sketches", "photos")), None)
        subject = next((part for part in parts if part != kind), "")
        try:
            if kind == "photos":
                photos.append(
                    LabelledPhoto(
                        subject, limit_size(np.asarray(open_image(file, PHOTO_SIDE)), PHOTO_SIDE), file.stem
                    )
                )
            elif not kind or not subject:
                problems.append(f"{file} is not in a subject's sketches or photos folder")
            elif sketch := trace(np.asarray(on_white(open_image(file)))):
                drawings.append(LabelledSketch(subject, sketch, file.stem))
            else:
                problems.append(f"{file}: the sketch is blank")
        except InkdeskError as error:
            problems.append(str(error))
    raise_if_problems(problems)
    if not drawings or not photos:
        raise DatasetError(f"There are no {'photos' if drawings else 'sketches'}")
    return drawings, photos


def read_doodles(file: Path) -> list[LabelledSketch]:
    text = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
    drawings = []
    for entry in map(json.loads, filter(bytes.strip, text.splitlines())):
        strokes = [np.array(stroke[:2], float).T for stroke in entry.get("strokes") or entry["drawing"]]
        drawings.append(LabelledSketch((entry.get("label") or entry["word"]).lower(), Sketch(strokes)))
    return drawings


def require_pairs(drawings: list[LabelledSketch], photos: list[LabelledPhoto]) -> None:
    """Matching is learnt and measured by subject, so each needs both kinds of picture."""
    drawn, photos_of = {each.subject for each in drawings}, {each.subject for each in photos} - {""}
    problems = [f"{subject}: has sketches but no photos" for subject in sorted(drawn - photos_of)]
    raise_if_problems(
        problems + [f"{subject}: has photos but no sketches" for subject in sorted(photos_of - drawn)]
    )
    if len(drawn) < 2:
        raise DatasetError("Search needs at least 2 subjects to tell apart")


def split(items: list[Item], fraction: float, most: int) -> tuple[list[Item], list[Item]]:
    """Training and held-out items: a `fraction` of each subject with two or more, the same on every run."""
    subjects = [each.subject for each in items]
    rng, names, held = np.random.default_rng(0), np.array(subjects), np.zeros(len(subjects), bool)
    for subject in sorted(set(subjects) - {""}):
        members = rng.permutation(np.flatnonzero(names == subject))
        held[members[: min(max(round(len(members) * fraction), fraction >= 0.1), len(members) - 1)]] = True
    held[rng.permutation(np.flatnonzero(held))[most:]] = False
    return list(compress(items, ~held)), list(compress(items, held))
