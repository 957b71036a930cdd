"""Unsaved work, kept where the next start will find it.

Each window has a folder of its own and holds a lock on it. The system drops the lock when the
process dies, however it dies, so a folder that can be locked is one that was left behind.
"""

import json
import secrets
import shutil
import zipfile
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from filelock import FileLock

from studio.document import Document
from studio.errors import InkdeskError
from studio.files.atomic import cause_of
from studio.files.drawings import open_drawing
from studio.files.location import Location, modified_at
from studio.files.ora.version1 import autosave_location
from studio.files.ora.writer import write_ora
from studio.paths import data_folder


class Autosave:
    """One window's store. Its methods block; call them from one thread at a time."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder or _root() / secrets.token_hex(8)
        self._drawing, self._lock_path = self._folder / "drawing.ora", self._folder.with_suffix(".lock")
        self._owner = FileLock(self._lock_path, blocking=False, thread_local=False)

    @property
    def location(self) -> Location:
        """Where the saved drawing belongs. If its file has been written since, it is no longer tied to it."""
        found = Location()
        with suppress(OSError, ValueError, TypeError, zipfile.BadZipFile, InkdeskError):
            with zipfile.ZipFile(self._drawing) as archive:
                comment = archive.comment
            found = Location.from_json(json.loads(comment)) if comment else autosave_location(self._drawing)
        if modified_at(found.path) in (None, found.stamp):
            return found
        return Location(f"{found.name} (recovered)", source=found.path)

    @property
    def saved_at(self) -> datetime:
        return datetime.fromtimestamp(self._drawing.stat().st_mtime)

    def save(self, document: Document, location: Location = Location()) -> None:  # noqa: B008
        try:
            self._claim()
        except OSError as error:
            raise InkdeskError(f"Cannot autosave in {self._folder.parent}: {cause_of(error)}.") from error
        # In the one file, so that no crash can pair a drawing with another's location.
        write_ora(document, self._drawing, autosave=json.dumps(location, default=str).encode())

    def load(self) -> Document:
        return open_drawing(self._drawing).document

    def discard(self) -> None:
        """Forget the saved drawing. The store can be used again."""
        shutil.rmtree(self._folder, ignore_errors=True)

    def close(self) -> None:
        """Let go, so that a drawing that was not discarded is offered at the next start."""
        self._owner.release()
        if not self._folder.exists():
            with suppress(OSError):
                self._lock_path.unlink()

    def _claim(self) -> None:
        if not self._owner.is_locked:
            self._folder.parent.mkdir(parents=True, exist_ok=True)
            self._owner.acquire()


def abandoned() -> list[Autosave]:
    """The stores of windows that died with unsaved work, newest first, now locked to the caller."""
    found = []
    for folder in {path.with_suffix("") for path in _root().glob("[!.]*")}:
        store = Autosave(folder)
        try:
            store._claim()
        except OSError:  # filelock's Timeout is one: that window is still open
            continue
        if store._drawing.exists():
            found.append(store)
        else:
            store.discard()
            store.close()
    return sorted(found, key=lambda store: store.saved_at, reverse=True)


def _root() -> Path:
    return data_folder() / "autosave"
