"""The models and the library's vectors, in memory. This is the part of searching that needs torch."""

from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from studio.assistants.search import layout
from studio.assistants.search.encoders import build_encoder, photo_features, sketch_features
from studio.assistants.search.library.store import Store
from studio.assistants.search.library.vectors import Vectors
from studio.assistants.search.meaning import Meaning, load_meaning
from studio.assistants.search.models import SIGLIP
from studio.assistants.search.network import CompactEncoder
from studio.assistants.search.ranking import Gallery, Query
from studio.assistants.search.siglip import WIDTH
from studio.assistants.search.sketch import Photo, Sketch
from studio.errors import InkdeskError
from studio.runtime.device import pick_device
from studio.runtime.networks import load_network

LAYOUT_BYTES = layout.CELLS**2 * layout.DEPTH


class Engine:
    def __init__(
        self, store: Store, weights: Path, device: str | None, shape_model: str, meaning_model: str
    ) -> None:
        self._store, self._device = store, pick_device(device)
        self.network = load_network("search", build_encoder, weights, device)
        self._shapes = Vectors(store, shape_model, 3 * sum(self.network.widths))
        self._meanings = Vectors(store, meaning_model, WIDTH)
        self._revision = -1
        self._paths: list[bytes] = []
        self._rows = torch.zeros(2, 0, dtype=torch.long)

    @cached_property
    def meaning(self) -> Meaning:
        return load_meaning(SIGLIP.fetch(), self._device)

    def encode_shapes(self, photos: list[np.ndarray]) -> list[tuple[bytes, bytes]]:
        found = photo_features(self.network, photos)
        rows = torch.cat([found.pose.flatten(1), found.subject.flatten(1)], 1).half().numpy()
        return [(row.tobytes(), b"") for row in rows]

    def encode_meanings(self, photos: list[np.ndarray]) -> list[tuple[bytes, bytes]]:
        vectors, layouts = self.meaning.photos(photos)
        return [
            (row.tobytes(), grid.tobytes())
            for row, grid in zip(vectors.half().numpy(), layouts.numpy(), strict=True)
        ]

    def gallery(self) -> tuple[Gallery, list[bytes]]:
        """The photos that can be searched now, with their paths."""
        if (revision := self._store.revision()) != self._revision:
            present = self._store.present()
            self._shapes.refresh()
            self._meanings.refresh()
            shapes, meanings = self._shapes.rows, self._meanings.rows
            self._paths = [path for path, digest in present if digest in shapes]
            digests = [digest for _, digest in present if digest in shapes]
            rows = [[shapes[digest] for digest in digests], [meanings.get(digest, 0) for digest in digests]]
            self._rows, self._revision = torch.from_numpy(np.array(rows, np.int64)), revision
        pose, subject = torch.from_numpy(self._shapes.values).split(
            [3 * width for width in self.network.widths], 1
        )
        return Gallery(
            pose.unflatten(1, (3, -1)),
            subject.unflatten(1, (3, -1)),
            self._rows[0],
            torch.from_numpy(self._meanings.values),
            self._rows[1],
            self._layouts,
        ), self._paths

    def query(self, picture: Sketch | Photo | None, words: str, gallery: Gallery) -> Query:
        with_meaning = bool(gallery.meaning_rows.any()) and (
            "meaning" in vars(self) or SIGLIP.folder() is not None
        )
        if words and not with_meaning:
            raise InkdeskError(
                "Words need photos that are indexed by meaning, and this library has none yet."
            )
        text = self.meaning.phrase(words) if words else None
        if picture is None:
            return Query(text=text)
        meaning = views = None
        if isinstance(picture, Sketch):
            shape = sketch_features(self.network, [picture])
            if with_meaning:
                meaning, views = self.meaning.sketch(picture.picture(), self._guesses(shape.logits))
        else:
            shape = photo_features(self.network, [picture.pixels])
            if with_meaning:
                (meaning,), views = self.meaning.photos([picture.pixels])
        return Query(shape.pose[0], shape.subject[0], meaning, views, text)

    def _guesses(self, logits: Tensor | None) -> dict[str, float]:
        if logits is None or not isinstance(self.network, CompactEncoder):
            return {}
        return dict(zip(self.network.subjects, self.network.guess(logits)[0].tolist(), strict=True))

    def _layouts(self, rows: Tensor) -> Tensor:
        ids = [self._meanings.ids[row] for row in rows.tolist()]
        found, blank = self._store.details(ids), bytes(LAYOUT_BYTES)
        data = bytearray().join(found.get(each, blank) for each in ids)
        return torch.frombuffer(data, dtype=torch.int8).view(len(ids), -1)
