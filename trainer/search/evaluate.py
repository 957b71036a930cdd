"""The whole search, on subjects left out of fitting: `python -m trainer.search.evaluate DATA CACHE`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Annotated

import torch
import typer
from torch import Tensor

from studio.assistants.search.ranking import rank
from studio.assistants.search.terms import Gallery, Query
from studio.assistants.search.vocabulary import load_vocabulary
from trainer.search import sets
from trainer.search.encodings import Encoded, Encodings, marked, struck_out
from trainer.search.figures import figure_sketches
from trainer.search.metrics import instance_accuracy, mean_average_precision, same_subject

TOP, FIRST_PAGE = 5, 10  # photos
SMALL_LIBRARY = 22  # subjects
Metrics = dict[str, float]


def scores(queries: Iterable[Query], gallery: Gallery) -> Tensor:
    """Queries x photos."""
    rankings = (rank(query, gallery) for query in queries)
    return torch.stack([each.scores[each.order.argsort()] for each in rankings])


def by_shape(queries: Iterable[Query]) -> Iterator[Query]:
    return (Query(query.pose, query.subject) for query in queries)


def measure(table: Tensor, sketches: Encoded, photos: Encoded) -> Metrics:
    relevant = same_subject(sketches.subjects, photos.subjects)
    found = {"mAP": mean_average_precision(table, relevant)}
    if sketches.names[0]:
        drawn = torch.tensor([photos.names.index(name) for name in sketches.names])
        found["drawn photo first"] = instance_accuracy(table, relevant, drawn)
    return found


def with_marks(sketches: Encoded, photos: Encoded, table: Tensor, within: int | None) -> Metrics:
    """After the first right photo is liked and the first wrong one unliked, if `within` the first few."""
    words, relevant = load_vocabulary(), same_subject(sketches.subjects, photos.subjects)
    gallery, orders = photos.gallery(words), table.argsort(dim=1, descending=True)[:, :within]
    queries = (
        marked(query, gallery, order[is_right[order]][:1], order[~is_right[order]][:1])
        for query, order, is_right in zip(sketches.queries(words), orders, relevant, strict=True)
    )
    return {"mAP": mean_average_precision(scores(queries, gallery), relevant)}


def subject_reports(
    sketches: Encoded, photos: Encoded, words: dict[str, str]
) -> Iterator[tuple[str, Metrics]]:
    whole = load_vocabulary()
    gallery = photos.gallery(whole)
    yield "default", measure(table := scores(sketches.queries(whole), gallery), sketches, photos)
    yield "shape only", measure(scores(by_shape(sketches.queries(whole)), gallery), sketches, photos)
    if sketches.names[0]:
        yield "marks among the first ten", with_marks(sketches, photos, table, FIRST_PAGE)
        yield "marks anywhere", with_marks(sketches, photos, table, None)
        fewer = struck_out(whole, words.values())
        yield "struck out", measure(scores(sketches.queries(fewer), photos.gallery(fewer)), sketches, photos)


def people_report(figures: Encoded, photos: Encoded) -> Metrics:
    words, found = load_vocabulary(), {}
    gallery, same_pose = photos.gallery(words), same_subject(figures.subjects, photos.subjects)
    is_person = same_pose.any(0)
    for mode, queries in {
        "": figures.queries(words),
        ", shape only": by_shape(figures.queries(words)),
    }.items():
        table = scores(queries, gallery)
        found[f"mAP of people{mode}"] = mean_average_precision(table, is_person.expand_as(table))
        found[f"mAP of the pose{mode}"] = mean_average_precision(table, same_pose)
    return found


def words_report(encodings: Encodings, sketches: Encoded, photos: Encoded) -> Metrics:
    """The first five photos for sketches with words. phrases.tsv says which photos fit which words."""
    vocabulary, found = load_vocabulary(), defaultdict(list)
    gallery, phrases = photos.gallery(vocabulary), sets.read_tsv(Path(__file__).with_name("phrases.tsv"))
    for subject, words, places in (row for row in phrases if row[0] in sketches.subjects):
        members = [number for number, each in enumerate(photos.subjects) if each == subject]
        fitting, name = {members[int(place)] for place in places.split()}, subject.partition("_")[0]
        both = f"{name} {words}" if " " in words else f"{words} {name}"
        own = sketches.where([subject])
        other = sketches.where(sorted(set(sketches.subjects) - {subject}))[:: len(set(sketches.subjects))]
        trials = {
            "no words": (own, ""),
            "description": (own, words),
            "name": (own, name),
            "both": (own, both),
        }
        for typed, (drawn, text) in (trials | {"both, beside another subject": (other, both)}).items():
            phrase = encodings.semantic.phrase(text) if text else None
            for query in drawn[::TOP].queries(vocabulary):
                top = rank(replace(query, text=phrase), gallery).order[:TOP].tolist()
                found[f"fit the description, {typed}"].append(
                    fmean(it in fitting for it in top[: len(fitting)])
                )
                found[f"show the subject, {typed}"].append(fmean(it in members for it in top))
    return {metric: fmean(values) for metric, values in sorted(found.items())}


def reports(data: Path, encodings: Encodings, part: str, step: int) -> Iterator[tuple[str, Metrics]]:
    if part == "people":
        figures = encodings.sketches("figures", (sets.Case(*each) for each in figure_sketches()))
        yield "figures", people_report(figures, encodings.photos("people", sets.people(data)))
        return
    words = sets.subjects(data, "test")
    photos = encodings.photos("test photos", sets.photos(data, "test"))
    everything = photos + encodings.photos("validation photos", sets.photos(data, "validation"))
    if part == "doodles":
        doodles = encodings.sketches("test two thirds", sets.doodles(data, "test", 1))
        yield from subject_reports(doodles, everything, words)
        return
    sketches = encodings.sketches("test sketches", sets.sketches(data, "test"))
    if part == "words":
        yield "typed", words_report(encodings, sketches, everything)
    elif part == "sketches":
        yield from subject_reports(sketches[::step], everything, words)
    else:
        libraries = len(words) // SMALL_LIBRARY
        groups = [dict(list(words.items())[start::libraries]) for start in range(libraries)]
        found = [dict(subject_reports(sketches.where(it)[::step], photos.where(it), it)) for it in groups]
        for mode, metrics in found[0].items():
            yield mode, {name: fmean(each[mode][name] for each in found) for name in metrics}


def main(
    data: Path,
    cache: Path,
    parts: Annotated[list[str] | None, typer.Argument(help="sketches, small, doodles, words, people")] = None,
    step: Annotated[int, typer.Option(help="Use one of Sketchy's sketches in this many.")] = 1,
) -> None:
    """CACHE is a folder for the encoded pictures; a second run reuses it."""
    encodings = Encodings(cache)
    for part in parts or ["sketches", "small", "doodles", "words", "people"]:
        for title, metrics in reports(data, encodings, part, step):
            for metric, value in metrics.items():
                print(f"{part}: {title}: {metric}: {value:.3f}", flush=True)


if __name__ == "__main__":
    typer.run(main)
