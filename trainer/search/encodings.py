"""What the two encoders make of a set of pictures, kept in a folder. No word or ranking weight enters it."""

import json
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.search.encoders import build_encoder, photo_features, sketch_features
from studio.assistants.search.engine import sketch_query
from studio.assistants.search.features import Features
from studio.assistants.search.library.indexing import PHOTO_SIDE
from studio.assistants.search.library.thumbnails import small_photo
from studio.assistants.search.models import SIGLIP
from studio.assistants.search.semantic import SemanticEncoder
from studio.assistants.search.terms import Gallery, Mark, Query
from studio.assistants.search.vocabulary import Vocabulary
from studio.runtime.device import pick_device
from studio.runtime.networks import load_network
from studio.runtime.weights import read_config, shipped
from trainer.search.sets import Case

STRUCK_NEIGHBOURS = 10
Row = tuple[str, str, dict[str, Tensor]]  # a subject, a photo's name, and tensors


@dataclass(frozen=True)
class Encoded:
    subjects: list[str]
    names: list[str]  # of each photo, or of the photo that a sketch was drawn from
    tensors: dict[str, Tensor]

    def __add__(self, other: "Encoded") -> "Encoded":
        tensors = {name: torch.cat([values, other.tensors[name]]) for name, values in self.tensors.items()}
        return Encoded(self.subjects + other.subjects, self.names + other.names, tensors)

    def __getitem__(self, part: slice) -> "Encoded":
        return Encoded(self.subjects[part], self.names[part], {k: v[part] for k, v in self.tensors.items()})

    def where(self, subjects: Container[str]) -> "Encoded":
        rows = [row for row, subject in enumerate(self.subjects) if subject in subjects]
        subjects, names = ([labels[row] for row in rows] for labels in (self.subjects, self.names))
        return Encoded(subjects, names, {name: values[rows] for name, values in self.tensors.items()})

    def gallery(self, vocabulary: Vocabulary) -> Gallery:
        found = self.tensors | {"vector": vocabulary.photos(self.tensors["vector"])}
        pose, subject, semantic, layouts = (
            torch.cat([torch.zeros_like(found[name][:1]), found[name]])
            for name in ("pose", "subject", "vector", "layout")
        )
        rows = torch.arange(1, len(pose))
        return Gallery(pose, subject, rows, semantic, rows, layouts.__getitem__)

    def queries(self, vocabulary: Vocabulary) -> Iterator[Query]:
        """Where the vocabulary lacks a subject, the shape encoder is made never to guess it."""
        subjects = read_config(shipped("search"), "search")["subjects"]
        struck = torch.tensor([subject not in vocabulary.rows for subject in subjects])
        for number in range(len(self.subjects)):
            row = {name: values[number].float() for name, values in self.tensors.items()}
            logits = row["logits"].masked_fill(struck, -torch.inf)
            shape = Features(row["pose"][None], row["subject"][None], logits[None])
            yield replace(sketch_query(shape, row["vector"], row["cells"], subjects, vocabulary), mirror=True)


class Encodings:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._network = load_network("search", build_encoder, shipped("search"))

    @cached_property
    def semantic(self) -> SemanticEncoder:
        return SemanticEncoder(SIGLIP.fetch(), pick_device())

    def photos(self, name: str, files: dict[Path, str]) -> Encoded:
        def encode(file: Path) -> Row:
            photo = small_photo(file, PHOTO_SIDE)
            shape, (vector, layout) = photo_features(self._network, [photo]), self.semantic.photos([photo])
            found = {"pose": shape.pose, "subject": shape.subject, "vector": vector, "layout": layout}
            return files[file], file.name, found

        return self._cached(name, encode, files)

    def sketches(self, name: str, cases: Iterable[Case]) -> Encoded:
        def encode(case: Case) -> Row:
            shape = sketch_features(self._network, [case.sketch])._asdict()
            vector, cells = self.semantic.sketch(case.sketch.picture())
            return case.subject, case.photo, shape | {"vector": vector[None], "cells": cells[None].half()}

        return self._cached(name, encode, cases)

    def _cached(self, name: str, encode: Callable[..., Row], items: Iterable[object]) -> Encoded:
        file = self._folder / f"{name}.safetensors"
        if not file.exists():
            subjects, names, rows = zip(*map(encode, items), strict=True)
            tensors = {key: torch.cat([row[key] for row in rows]) for key in rows[0]}
            self._folder.mkdir(parents=True, exist_ok=True)
            save_file(tensors, file, {"labels": json.dumps([subjects, names])})
        with safe_open(file, "pt") as saved:
            subjects, names = json.loads(saved.metadata()["labels"])
        return Encoded(list(subjects), list(names), load_file(file))


def struck_out(vocabulary: Vocabulary, words: Iterable[str]) -> Vocabulary:
    """Without `words` and the ten nearest of each."""
    vectors = F.normalize(vocabulary.words)
    gone = (
        (vectors[[vocabulary.rows[word] for word in words]] @ vectors.T).topk(STRUCK_NEIGHBOURS + 1).indices
    )
    kept = sorted(set(range(len(vectors))) - set(gone.flatten().tolist()))
    names = list(vocabulary.rows)
    return replace(
        vocabulary, rows={names[row]: n for n, row in enumerate(kept)}, words=vocabulary.words[kept]
    )


def marked(query: Query, gallery: Gallery, liked: Tensor, unliked: Tensor) -> Query:
    """With the photos of these numbers as its marks."""
    likes, unlikes = (
        tuple(
            Mark(gallery.subject[row, -1], gallery.semantic[row], int(row)) for row in gallery.shape_rows[it]
        )
        for it in (liked, unliked)
    )
    return replace(query, liked=likes, unliked=unlikes)
