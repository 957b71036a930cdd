"""What a library holds: which photos lie where, and their vectors.

Vectors belong to a file's content, not to its path, so a moved or copied photo is never encoded twice.
Every change is one short transaction on its own connection: any thread or process may call at any time.
"""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from studio.assistants.search.library.database import connect, prepare
from studio.assistants.search.library.folder_backup import write_backup
from studio.assistants.search.library.scan import Stamp

MODELS_KEPT = 4  # of each kind
MISSING_KEPT_SECONDS = 90 * 24 * 3600  # for photos that are gone from a folder that is still there


class PhotoRecord(NamedTuple):
    stamp: Stamp
    digest: bytes
    missing: bool = False


class EncodedPhoto(NamedTuple):
    digest: bytes
    vector: bytes
    detail: bytes  # too large to keep in memory; read for a query's best photos
    thumbnail: bytes


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        prepare(path)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with connect(self.path) as db:
            db.execute("UPDATE revision SET number = number + 1")
            yield db

    def _rows(self, query: str, *values: object) -> list[tuple]:
        with connect(self.path) as db:
            return db.execute(query, values).fetchall()

    def revision(self) -> int:
        """Grows with every change that can alter a search."""
        return self._rows("SELECT number FROM revision")[0][0]

    def folders(self) -> list[str]:
        return [os.fsdecode(path) for (path,) in self._rows("SELECT path FROM folders ORDER BY path")]

    def add_folders(self, folders: Iterable[str]) -> None:
        with connect(self.path) as db:
            db.executemany("INSERT OR IGNORE INTO folders VALUES (?)", _keys(folders))
        write_backup(self.path, self.folders())

    def remove_folder(self, folder: str) -> None:
        """Forget a folder, and those of its photos that lie in no other."""
        others = path_prefixes(each for each in self.folders() if each != folder)
        listed = [*self.records(), *self.skipped()]
        gone = _keys(path for path in listed if not (path + os.sep).startswith(others))
        with self._transaction() as db:
            db.execute("DELETE FROM folders WHERE path = ?", [os.fsencode(folder)])
            db.executemany("DELETE FROM photos WHERE path = ?", gone)
            db.executemany("DELETE FROM skipped WHERE path = ?", gone)
        write_backup(self.path, self.folders())
        self.prune([])

    def records(self) -> dict[str, PhotoRecord]:
        return {
            os.fsdecode(path): PhotoRecord((size, changed), digest, missing is not None)
            for path, size, changed, digest, missing in self._rows("SELECT * FROM photos")
        }

    def present(self) -> list[tuple[bytes, bytes]]:
        """Path and digest of each photo that the last scan found."""
        return self._rows("SELECT path, digest FROM photos WHERE missing_since IS NULL")

    def count(self) -> int:
        return self._rows("SELECT count(*) FROM photos WHERE missing_since IS NULL")[0][0]

    def mark_missing(self, paths: list[str]) -> None:
        if paths:
            with self._transaction() as db:
                rows = [(time.time(), path) for (path,) in _keys(paths)]
                db.executemany("UPDATE photos SET missing_since = ? WHERE path = ?", rows)

    def save(
        self, records: dict[str, PhotoRecord], model: str = "", encoded: Sequence[EncodedPhoto] = ()
    ) -> None:
        """Photos that are there, and what `model` made of new ones."""
        if records:
            with self._transaction() as db:
                rows = [(os.fsencode(path), *each.stamp, each.digest) for path, each in records.items()]
                db.executemany("INSERT OR REPLACE INTO photos VALUES (?, ?, ?, ?, NULL)", rows)
                for digest, vector, detail, jpeg in encoded:
                    added = db.execute(
                        "INSERT OR IGNORE INTO vectors VALUES (NULL, ?, ?, ?)", [model, digest, vector]
                    )
                    if detail and added.rowcount:
                        db.execute("INSERT INTO details VALUES (?, ?)", [added.lastrowid, detail])
                    db.execute("INSERT OR IGNORE INTO thumbnails VALUES (?, ?)", [digest, jpeg])

    def thumbnail(self, path: str) -> bytes | None:
        rows = self._rows(
            "SELECT jpeg FROM photos JOIN thumbnails USING (digest) WHERE path = ?", os.fsencode(path)
        )
        return rows[0][0] if rows else None

    def encoded(self, model: str) -> set[bytes]:
        return {digest for (digest,) in self._rows("SELECT digest FROM vectors WHERE model = ?", model)}

    def has_unencoded(self, model: str) -> bool:
        """Whether some photo has no vector from this model."""
        encoded = "SELECT 1 FROM vectors WHERE model = ? AND digest = photos.digest"
        query = f"SELECT 1 FROM photos WHERE missing_since IS NULL AND NOT EXISTS ({encoded}) LIMIT 1"
        return bool(self._rows(query, model))

    def vectors(
        self, model: str, after: int = 0, unless: str = ""
    ) -> Iterator[list[tuple[int, bytes, bytes]]]:
        """Batches of id, digest and data, in the order in which they were saved.

        Photos that the model `unless` has a vector of are left out.
        """
        other = "SELECT 1 FROM vectors AS other WHERE other.model = ?3 AND other.digest = vectors.digest"
        with connect(self.path) as db:
            # The + keeps SQLite off the model's index, which would make it sort all the data.
            chosen = f"id > ?1 AND +model = ?2 AND (?3 = '' OR NOT EXISTS ({other}))"
            rows = db.execute(f"SELECT id, digest, data FROM vectors WHERE {chosen}", [after, model, unless])
            while batch := rows.fetchmany(4096):
                yield batch

    def details(self, ids: list[int]) -> dict[int, bytes]:
        return dict(self._rows(f"SELECT * FROM details WHERE id IN ({','.join('?' * len(ids))})", *ids))

    def models(self, kind: str = "") -> list[str]:
        """The models that photos were indexed with, the latest first. Names start with their kind."""
        rows = self._rows("SELECT name FROM models ORDER BY used DESC")
        return [name for (name,) in rows if name.startswith(kind)]

    def mark_model_used(self, name: str) -> None:
        with connect(self.path) as db:
            db.execute("INSERT OR REPLACE INTO models VALUES (?, ?)", [name, time.time()])

    def skipped(self) -> dict[str, str]:
        rows = self._rows("SELECT * FROM skipped ORDER BY path")
        return {os.fsdecode(path): os.fsdecode(cause) for path, cause in rows}

    def set_skipped(self, roots: list[str], causes: dict[str, str]) -> None:
        """Replace what is listed under `roots`."""
        stale = _keys(path for path in self.skipped() if (path + os.sep).startswith(path_prefixes(roots)))
        with connect(self.path) as db:
            db.executemany("DELETE FROM skipped WHERE path = ?", stale)
            rows = [(os.fsencode(path), os.fsencode(cause)) for path, cause in causes.items()]
            db.executemany("INSERT OR REPLACE INTO skipped VALUES (?, ?)", rows)

    def prune(self, reachable: list[str]) -> None:
        """Drop long-gone photos of the `reachable` folders, old models, and vectors that nothing needs."""
        old = self._rows(
            "SELECT path FROM photos WHERE missing_since < ?", time.time() - MISSING_KEPT_SECONDS
        )
        gone = [row for row in old if os.fsdecode(row[0]).startswith(path_prefixes(reachable))]
        kinds = {name.partition("-")[0] for name in self.models()}
        retired = [(name,) for kind in kinds for name in self.models(kind)[MODELS_KEPT:]]
        with connect(self.path) as db:
            db.executemany("DELETE FROM photos WHERE path = ?", gone)
            db.executemany("DELETE FROM models WHERE name = ?", retired)
            db.executemany("DELETE FROM vectors WHERE model = ?", retired)
            for table in "vectors", "thumbnails":  # the inner query reads the index alone, not the data
                unused = f"SELECT rowid FROM {table} WHERE digest NOT IN (SELECT digest FROM photos)"
                db.execute(f"DELETE FROM {table} WHERE rowid IN ({unused})")


def path_prefixes(folders: Iterable[str]) -> tuple[str, ...]:
    """Prefixes for `str.startswith`."""
    return tuple(folder.rstrip(os.sep) + os.sep for folder in folders)


def _keys(paths: Iterable[str]) -> list[tuple[bytes]]:
    return [(os.fsencode(path),) for path in paths]
