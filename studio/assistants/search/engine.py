"""The models and the library's vectors, in memory. This is the part of searching that needs torch."""

from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from studio.assistants.search import layout, siglip, vocabulary
from studio.assistants.search.encoders import build_encoder, photo_features, sketch_features, subject_box
from studio.assistants.search.features import Features
from studio.assistants.search.library.indexing import PHOTO_SIDE
from studio.assistants.search.library.store import Store
from studio.assistants.search.library.thumbnails import file_digest, small_photo
from studio.assistants.search.library.vector_cache import VectorCache
from studio.assistants.search.models import FIRST_MEANING_MODEL, SIGLIP_PICTURES
from studio.assistants.search.network import CompactEncoder
from studio.assistants.search.semantic import SemanticEncoder, load_semantic_encoder
from studio.assistants.search.sketch import PhotoQuery, Sketch
from studio.assistants.search.terms import Gallery, Guess, Mark, Query
from studio.assistants.search.vocabulary import Vocabulary, load_vocabulary
from studio.errors import InkdeskError
from studio.files.pictures import reading
from studio.runtime.device import pick_device
from studio.runtime.networks import load_network

LAYOUT_BYTES = layout.CELLS**2 * layout.DEPTH
MARKS_KEPT = 256


class Engine:
    def __init__(
        self, store: Store, weights: Path, device: str | None, shape_model: str, semantic_model: str
    ) -> None:
        self._store, self._device = store, pick_device(device)
        self.network = load_network("search", build_encoder, weights, device)
        self._shapes = VectorCache(store, shape_model, 3 * sum(self.network.widths))
        self._semantics = VectorCache(store, semantic_model, vocabulary.WIDTH, FIRST_MEANING_MODEL, _upgraded)
        self._revision = -1
        self._paths: list[bytes] = []
        self._rows = torch.zeros(2, 0, dtype=torch.long)
        self._last_query: tuple[object, Query] = None, Query()
        self._digest = lru_cache(MARKS_KEPT)(lambda path, stamp: file_digest(path))
        self._outside_mark = lru_cache(MARKS_KEPT)(self._encode_mark)

    @cached_property
    def semantic(self) -> SemanticEncoder:
        return load_semantic_encoder(SIGLIP_PICTURES.fetch(), self._device)

    def encode_shapes(self, photos: list[np.ndarray]) -> list[tuple[bytes, bytes]]:
        """For each H x W x 3 uint8 photo: its float16 pose and subject features, and no detail."""
        found = photo_features(self.network, photos)
        rows = torch.cat([found.pose.flatten(1), found.subject.flatten(1)], 1).half().numpy()
        return [(row.tobytes(), b"") for row in rows]

    def encode_semantics(self, photos: list[np.ndarray]) -> list[tuple[bytes, bytes]]:
        """For each H x W x 3 uint8 photo: its float16 vector, and its int8 layout as the detail."""
        vectors, layouts = self.semantic.photos(photos)
        rows = load_vocabulary().photos(vectors).half().numpy()
        return [(row.tobytes(), grid.tobytes()) for row, grid in zip(rows, layouts.numpy(), strict=True)]

    def gallery(self) -> tuple[Gallery, list[bytes]]:
        """The photos that can be searched now, with their paths."""
        if (revision := self._store.revision()) != self._revision:
            present = self._store.present()
            self._shapes.refresh()
            self._semantics.refresh()
            shapes, semantics = self._shapes.rows, self._semantics.rows
            self._paths = [path for path, digest in present if digest in shapes]
            digests = [digest for _, digest in present if digest in shapes]
            rows = [[shapes[digest] for digest in digests], [semantics.get(digest, 0) for digest in digests]]
            self._rows, self._revision = torch.from_numpy(np.array(rows, np.int64)), revision
        pose, subject = torch.from_numpy(self._shapes.values).split(
            [3 * width for width in self.network.widths], 1
        )
        return Gallery(
            pose.unflatten(1, (3, -1)),
            subject.unflatten(1, (3, -1)),
            self._rows[0],
            torch.from_numpy(self._semantics.values),
            self._rows[1],
            self._layouts,
        ), self._paths

    def query(
        self, picture: Sketch | PhotoQuery | None, words: str, gallery: Gallery, mirror: bool = True
    ) -> Query:
        """Encodes a picture, words or both, with the models that the gallery has vectors of."""
        with_semantic = self._has_semantic(gallery)
        if words and not with_semantic:
            raise InkdeskError(
                "Words need photos that are indexed by meaning, and this library has none yet."
            )
        key = (
            picture and picture.digest(),
            with_semantic,
            mirror,
        )  # marks and words come with the same picture
        if key != self._last_query[0]:
            self._last_query = key, self._encode(picture, with_semantic, mirror) if picture else Query()
        return replace(self._last_query[1], text=self.semantic.phrase(words) if words else None)

    def mark(self, path: Path, gallery: Gallery) -> Mark:
        """A liked or unliked photo, which need not be in the library."""
        with reading(path):
            status = path.stat()
        digest, with_semantic = (
            self._digest(path, (status.st_size, status.st_mtime_ns)),
            self._has_semantic(gallery),
        )
        row, semantic_row = self._shapes.rows.get(digest, 0), self._semantics.rows.get(digest, 0)
        if not row or (with_semantic and not semantic_row):
            return self._outside_mark(path, digest, with_semantic)._replace(shape_row=row)
        semantic = gallery.semantic[semantic_row].float() if with_semantic else None
        return Mark(gallery.subject[row, -1].float(), semantic, row)

    def subject_box(self, photo: np.ndarray) -> tuple[float, ...] | None:
        """Left, top, right and bottom of a photo's main subject, in 0..1."""
        if "semantic" in vars(self):
            (box,) = self.semantic.figure_boxes(self.semantic.photo_patches([photo])[1])
            if box is not None:
                return tuple(box.tolist())
        return subject_box(self.network, photo)

    def _has_semantic(self, gallery: Gallery) -> bool:
        is_on_hand = "semantic" in vars(self) or SIGLIP_PICTURES.folder() is not None
        return is_on_hand and bool(gallery.semantic_rows.any())

    def _encode(self, picture: Sketch | PhotoQuery, with_semantic: bool, mirror: bool) -> Query:
        if isinstance(picture, PhotoQuery):
            shape = photo_features(self.network, [picture.pixels])
            if not with_semantic:
                return Query(shape.pose[0], shape.subject[0])
            vectors, layouts = self.semantic.photos([picture.pixels])
            return Query(shape.pose[0], shape.subject[0], load_vocabulary().photos(vectors)[0], layouts)
        if not with_semantic:
            shape = sketch_features(self.network, [picture, picture.mirrored()] if mirror else [picture])
            return Query(shape.pose[0], shape.subject[0], mirrored_pose=shape.pose[1] if mirror else None)
        shape = sketch_features(self.network, [picture])
        subjects = self.network.subjects if isinstance(self.network, CompactEncoder) else []
        query = sketch_query(shape, *self.semantic.sketch(picture.picture()), subjects, load_vocabulary())
        return replace(query, mirror=mirror)

    def _encode_mark(self, path: Path, digest: bytes, with_semantic: bool) -> Mark:
        query = self._encode(PhotoQuery(small_photo(path, PHOTO_SIDE)), with_semantic, mirror=False)
        assert query.subject is not None
        return Mark(query.subject[-1], query.semantic)

    def _layouts(self, rows: Tensor) -> Tensor:
        ids = [self._semantics.ids[row] for row in rows.tolist()]
        found, blank = self._store.details(ids), bytes(LAYOUT_BYTES)
        data = bytearray().join(found.get(each, blank) for each in ids)
        return torch.frombuffer(data, dtype=torch.int8).view(len(ids), -1)


def sketch_query(
    shape: Features, vector: Tensor, cells: Tensor, subjects: list[str], words: Vocabulary
) -> Query:
    """From what the two encoders made of one sketch. `subjects` are the shape encoder's."""
    guess = None
    if shape.logits is not None:
        rows = torch.tensor([words.rows.get(subject, -1) for subject in subjects])
        guess = Guess(shape.logits[0, -1].softmax(0)[rows >= 0], words.words[rows[rows >= 0]])
    semantic, clarity = words.sketch(vector)
    return Query(
        shape.pose[0], shape.subject[0], semantic, layout.placed(cells), guess=guess, clarity=clarity
    )


def _upgraded(data: bytes) -> bytes:
    """Vectors of the first meaning model, which are in SigLIP's own space, in that of the vocabulary."""
    vectors = torch.frombuffer(bytearray(data), dtype=torch.float16).view(-1, siglip.WIDTH)
    return load_vocabulary().project(vectors).half().numpy().tobytes()
