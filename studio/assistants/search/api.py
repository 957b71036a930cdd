"""The user's photo library: indexing folders, and searching them by a drawing."""

from __future__ import annotations

import hashlib
import os
import threading
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from studio.assistants.search.library import indexing
from studio.assistants.search.library import repair as repair
from studio.assistants.search.library.database import ReadOnlyLibrary
from studio.assistants.search.library.indexing import Encode, IndexPass, IndexReport
from studio.assistants.search.library.store import Store
from studio.assistants.search.models import (
    DEFAULT_BALANCE,
    FIRST_MEANING_MODEL,
    MEANING_FILES,
    MEANING_VERSION,
    SHAPE_VERSION,
    SIGLIP_PICTURES,
    SIGLIP_WORDS,
)
from studio.assistants.search.results import Results
from studio.assistants.search.tokenizer import start_tokenizer
from studio.errors import InkdeskError
from studio.paths import data_folder
from studio.runtime.progress import Progress
from studio.runtime.weights import read_config, shipped

if TYPE_CHECKING:
    from studio.assistants.search.engine import Engine
    from studio.assistants.search.query import QuerySource

Location = str | os.PathLike[str]
Locations = Location | Iterable[Location]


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
        self._semantic_model = f"meaning-{MEANING_VERSION}-{_fingerprint(*map(shipped, MEANING_FILES))}"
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

    def add(self, folders: Locations) -> list[str]:
        """Make folders part of the library, without indexing them yet. Returns their full paths."""
        roots = [str(path) for path in _paths(folders)]
        for root in set(roots) - set(self.folders):
            if not Path(root).is_dir():
                raise InkdeskError(f"{root} is not a folder")
        self._store.add_folders(roots)
        return roots

    def remove(self, folder: Location) -> None:
        root = os.fspath(folder) if os.fspath(folder) in self.folders else str(_paths(folder)[0])
        if root not in self.folders:
            raise InkdeskError(f"{folder} is not one of the library's folders")
        self._store.remove_folder(root)

    def index(
        self,
        folders: Locations = (),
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
        *,
        like: Locations | None = None,
        unlike: Locations | None = None,
        mirror: bool = True,
    ) -> Results:
        """The best photos for a picture, its file, or a list of N x 2 strokes in drawing order.

        `text` adds words, and `like` and `unlike` photos to find more and less of; with `query=None`, words
        or likes stand alone. `balance` goes from 0, same shape, to 1, same subject. With `mirror`, a photo
        may match flipped. With `refresh`, a library that was indexed with another model is indexed again.
        """
        if text.strip() and (folder := SIGLIP_WORDS.folder()):
            start_tokenizer(folder)  # before torch is imported, so that both load at once
        from studio.assistants.search.ranking import rank

        if top < 1 or not 0 <= balance <= 1:
            raise InkdeskError("top must be at least 1, and balance between 0 and 1")
        picture, text, marks = None, text.strip(), (_paths(like or ()), _paths(unlike or ()))
        if both := set(marks[0]) & set(marks[1]):
            raise InkdeskError(f"{min(both)} is both liked and unliked")
        if query is not None:  # words alone need none of the picture libraries
            from studio.assistants.search.query import as_query

            picture = as_query(query)
        if picture is None and not text and not marks[0]:
            raise InkdeskError("There is nothing to search by: the query is blank")
        if refresh:
            self._reindex_if_model_changed(progress)
        if text and self._store.models("meaning"):
            SIGLIP_WORDS.fetch(progress)
        with self._lock:
            engine = self.engine()
            gallery, paths = engine.gallery()
            if not paths:
                return Results()
            liked, unliked = (tuple(engine.mark(path, gallery) for path in each) for each in marks)
            asked = replace(engine.query(picture, text, gallery, mirror), liked=liked, unliked=unliked)
            found = Results.of(rank(asked, gallery, balance, fusion, 2 * top), paths, top)
            if len(found) < top < len(paths) / 2:  # many have gone since the last scan
                found = Results.of(rank(asked, gallery, balance, fusion), paths, top)
        return found

    def warm_up(self) -> None:
        """Load the models and the vectors, so that the first search is as quick as the next."""
        if not self._warm:
            self.search([[(0, 0), (1, 1)]], top=1, refresh=False)
            self._warm = True

    def _reindex_if_model_changed(self, progress: Progress | None) -> None:
        """Once for each instance, encodes the photos that have no vectors that these models can use."""
        if self._models_checked:
            return
        used = self._store.models("meaning")
        is_usable = not used or {self._semantic_model, FIRST_MEANING_MODEL} & set(used)
        meaning = not is_usable and SIGLIP_PICTURES.folder() is not None
        if self._store.has_unencoded(self._shape_model) or meaning:
            try:
                self.index(shape_only=not meaning, progress=progress)
            except ReadOnlyLibrary as error:
                if not self._store.encoded(self._shape_model):
                    raise ReadOnlyLibrary(f"{error} It was indexed with another model.") from error
        self._models_checked = True

    def _load_semantic(self, progress: Progress) -> Encode:
        try:
            SIGLIP_PICTURES.fetch(progress)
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


def _paths(places: Locations) -> list[Path]:
    return [
        Path(it).expanduser().resolve()
        for it in ([places] if isinstance(places, str | os.PathLike) else places)
    ]


def _fingerprint(*files: Path) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]
