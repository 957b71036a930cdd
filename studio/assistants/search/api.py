"""The user's photo library: indexing folders, and searching them by a drawing."""

from __future__ import annotations

import hashlib
import os
import threading
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from studio.assistants.search.library import indexing
from studio.assistants.search.library import repair as repair
from studio.assistants.search.library.database import ReadOnlyLibrary
from studio.assistants.search.library.indexing import Encode, IndexPass, IndexReport
from studio.assistants.search.library.store import Store
from studio.assistants.search.models import (
    DEFAULT_BALANCE,
    MEANING_TABLES,
    MEANING_VERSION,
    SHAPE_VERSION,
    SIGLIP,
)
from studio.assistants.search.tokenizer import start_tokenizer
from studio.errors import InkdeskError
from studio.paths import data_folder
from studio.runtime.progress import Progress
from studio.runtime.weights import read_config, shipped

if TYPE_CHECKING:
    from studio.assistants.search.engine import Engine
    from studio.assistants.search.query import QuerySource

Location = str | os.PathLike[str]


class Match(NamedTuple):
    path: Path
    score: float  # higher is better; comparable within one search


def default_library() -> Path:
    return data_folder() / "library.sqlite"


def library_file(path: Location | None) -> Path:
    return Path(path or default_library()).expanduser().resolve()


class Library:
    """Photos are indexed where they lie, and never changed. Threads and processes may share a library."""

    def __init__(
        self, path: Location | None = None, device: str | None = None, weights: Location | None = None
    ) -> None:
        self._device, self._weights = device, Path(weights or shipped("search"))
        read_config(self._weights, "search")
        self._shape_model = f"shape-{SHAPE_VERSION}-{_fingerprint(self._weights)}"
        self._semantic_model = f"meaning-{MEANING_VERSION}-{_fingerprint(shipped(MEANING_TABLES))}"
        self._store = Store(library_file(path))
        self._lock = threading.RLock()
        self._engine: Engine | None = None
        self._warm = self._models_checked = False

    @staticmethod
    def rebuild(path: Location | None = None) -> Path:
        """Save what can be read of a damaged library, and return where the damaged file is kept.

        Open the library again afterwards; `index()` makes up for what was lost.
        """
        if not (file := library_file(path)).exists():
            raise InkdeskError(f"There is no library {file}")
        return repair.rebuild(file)

    @property
    def folders(self) -> list[str]:
        return self._store.folders()

    @property
    def count(self) -> int:
        return self._store.count()

    @property
    def skipped(self) -> dict[str, str]:
        """The files and folders that could not be read, each with its cause."""
        return self._store.skipped()

    def thumbnail(self, path: Location) -> bytes | None:
        """A small JPEG of an indexed photo."""
        return self._store.thumbnail(os.fspath(path))

    def add(self, folders: Location | Iterable[Location]) -> list[str]:
        """Make folders part of the library, without indexing them yet. Returns their full paths."""
        roots = [
            _absolute(each) for each in ([folders] if isinstance(folders, str | os.PathLike) else folders)
        ]
        for root in set(roots) - set(self.folders):
            if not Path(root).is_dir():
                raise InkdeskError(f"{root} is not a folder")
        self._store.add_folders(roots)
        return roots

    def remove(self, folder: Location) -> None:
        root = os.fspath(folder) if os.fspath(folder) in self.folders else _absolute(folder)
        if root not in self.folders:
            raise InkdeskError(f"{folder} is not one of the library's folders")
        self._store.remove_folder(root)

    def index(
        self,
        folders: Location | Iterable[Location] = (),
        shape_only: bool = False,
        progress: Progress | None = None,
    ) -> IndexReport:
        """Add `folders` and bring them up to date; without any, all of the library's.

        Shape comes first, and is searchable at once. Meaning then downloads SigLIP 2 if need be.
        """
        roots, progress = self.add(folders) or self.folders, progress or Progress()
        passes = [IndexPass(self._shape_model, "Shape", lambda _: self.engine().encode_shapes)]
        if not shape_only:
            passes.append(IndexPass(self._semantic_model, "Meaning", self._load_semantic))
        return indexing.update(self._store, roots, passes, progress)

    def search(
        self,
        query: QuerySource | None,
        top: int = 20,
        text: str = "",
        balance: float = DEFAULT_BALANCE,
        fusion: str = "concatenation",
        refresh: bool = True,
        progress: Progress | None = None,
    ) -> list[Match]:
        """The best photos for a picture, its file, or a list of N x 2 strokes in drawing order.

        `text` adds words, or stands alone with `query=None`. `balance` goes from 0, same shape, to 1, same
        subject. With `refresh`, a library that was indexed with another model is first indexed again.
        """
        if text.strip() and (folder := SIGLIP.folder()):
            start_tokenizer(folder)  # before torch is imported, so that both load at once
        from studio.assistants.search.ranking import rank

        if top < 1 or not 0 <= balance <= 1:
            raise InkdeskError("top must be at least 1, and balance between 0 and 1")
        picture, text = None, text.strip()
        if query is not None:  # words alone need none of the picture libraries
            from studio.assistants.search.query import as_query

            picture = as_query(query)
        if picture is None and not text:
            raise InkdeskError("There is nothing to search by: the query is blank")
        if refresh:
            self._reindex_if_model_changed(progress)
        with self._lock:
            engine = self.engine()
            gallery, paths = engine.gallery()
            if not paths:
                return []
            order, scores = rank(engine.query(picture, text, gallery), gallery, balance, fusion)
        found = (
            Match(Path(os.fsdecode(paths[n])), float(score))
            for n, score in zip(order.numpy(), scores.numpy(), strict=True)
        )
        return list(islice((match for match in found if os.access(match.path, os.F_OK)), top))

    def warm_up(self) -> None:
        """Load the models and the vectors, so that the first search is as quick as the next."""
        if not self._warm:
            self.search([[(0, 0), (1, 1)]], top=1, refresh=False)
            self._warm = True

    def _reindex_if_model_changed(self, progress: Progress | None) -> None:
        """Once for each instance, encodes the photos that only other models have seen."""
        if self._models_checked:
            return
        used = self._store.models("meaning")
        meaning = bool(used) and SIGLIP.folder() is not None
        if self._store.has_unencoded(self._shape_model) or (meaning and self._semantic_model not in used):
            try:
                self.index(shape_only=not meaning, progress=progress)
            except ReadOnlyLibrary as error:
                if not self._store.encoded(self._shape_model):
                    raise ReadOnlyLibrary(f"{error} It was indexed with another model.") from error
        self._models_checked = True

    def _load_semantic(self, progress: Progress) -> Encode:
        try:
            SIGLIP.fetch(progress)
        except InkdeskError as error:
            raise InkdeskError(f"{error} The photos are indexed by shape, and can be searched.") from error
        return self.engine().encode_semantics

    def engine(self) -> Engine:
        """The models and vectors, loaded on first use."""
        from studio.assistants.search.engine import Engine

        with self._lock:
            if self._engine is None:
                self._engine = Engine(
                    self._store, self._weights, self._device, self._shape_model, self._semantic_model
                )
            return self._engine


def _absolute(folder: Location) -> str:
    return str(Path(folder).expanduser().resolve())


def _fingerprint(file: Path) -> str:
    with file.open("rb") as data:
        return hashlib.file_digest(data, "sha256").hexdigest()[:16]
