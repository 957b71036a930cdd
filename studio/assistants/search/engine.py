"""The models and the library's vectors, in memory. This is the part of searching that needs torch."""

from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from studio.assistants.search import layout
from studio.assistants.search.encoders import build_encoder, photo_features, sketch_features
from studio.assistants.search.library.store import Store
from studio.assistants.search.library.vector_cache import VectorCache
from studio.assistants.search.models import SIGLIP
from studio.assistants.search.network import CompactEncoder
from studio.assistants.search.ranking import Gallery, Query
from studio.assistants.search.semantic import SemanticEncoder, load_semantic_encoder
from studio.assistants.search.siglip import WIDTH
from studio.assistants.search.sketch import PhotoQuery, Sketch
from studio.errors import InkdeskError
from studio.runtime.device import pick_device
from studio.runtime.networks import load_network

LAYOUT_BYTES = layout.CELLS**2 * layout.DEPTH


class Engine:
    def __init__(
        self, store: Store, weights: Path, device: str | None, shape_model: str, semantic_model: str
    ) -> None:
        self._store, self._device = store, pick_device(device)
        self.network = load_network("search", build_encoder, weights, device)
        self._shapes = VectorCache(store, shape_model, 3 * sum(self.network.widths))
        self._semantics = VectorCache(store, semantic_model, WIDTH)
        self._revision = -1
        self._paths: list[bytes] = []
        self._rows = torch.zeros(2, 0, dtype=torch.long)

    @cached_property
    def semantic(self) -> SemanticEncoder:
        return load_semantic_encoder(SIGLIP.fetch(), self._device)

    def encode_shapes(self, photos: list[np.ndarray]) -> list[tuple[bytes, bytes]]:
        """For each H x W x 3 uint8 photo: its float16 pose and subject features, and no detail."""
        found = photo_features(self.network, photos)
        rows = torch.cat([found.pose.flatten(1), found.subject.flatten(1)], 1).half().numpy()
        return [(row.tobytes(), b"") for row in rows]

    def encode_semantics(self, photos: list[np.ndarray]) -> list[tuple[bytes, bytes]]:
        """For each H x W x 3 uint8 photo: its float16 SigLIP vector, and its int8 layout as the detail."""
        vectors, layouts = self.semantic.photos(photos)
        return [
            (row.tobytes(), grid.tobytes())
            for row, grid in zip(vectors.half().numpy(), layouts.numpy(), strict=True)
        ]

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

    def query(self, picture: Sketch | PhotoQuery | None, words: str, gallery: Gallery) -> Query:
        """Encodes a picture, words or both, with the models that the gallery has vectors of."""
        with_semantic = bool(gallery.semantic_rows.any()) and (
            "semantic" in vars(self) or SIGLIP.folder() is not None
        )
        if words and not with_semantic:
            raise InkdeskError(
                "Words need photos that are indexed by meaning, and this library has none yet."
            )
        text = self.semantic.phrase(words) if words else None
        if picture is None:
            return Query(text=text)
        semantic = layouts = None
        if isinstance(picture, Sketch):
            shape = sketch_features(self.network, [picture])
            if with_semantic:
                semantic, layouts = self.semantic.sketch(
                    picture.picture(), self._subject_priors(shape.logits)
                )
        else:
            shape = photo_features(self.network, [picture.pixels])
            if with_semantic:
                (semantic,), layouts = self.semantic.photos([picture.pixels])
        return Query(shape.pose[0], shape.subject[0], semantic, layouts, text)

    def _subject_priors(self, logits: Tensor | None) -> dict[str, float]:
        if logits is None or not isinstance(self.network, CompactEncoder):
            return {}
        values = self.network.log_probabilities(logits)[0].tolist()
        return dict(zip(self.network.subjects, values, strict=True))

    def _layouts(self, rows: Tensor) -> Tensor:
        ids = [self._semantics.ids[row] for row in rows.tolist()]
        found, blank = self._store.details(ids), bytes(LAYOUT_BYTES)
        data = bytearray().join(found.get(each, blank) for each in ids)
        return torch.frombuffer(data, dtype=torch.int8).view(len(ids), -1)
