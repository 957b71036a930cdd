"""The library's SQLite file: its tables, and opening it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from studio.assistants.search.library.folder_backup import backup_file
from studio.errors import InkdeskError

FORMAT = 1
APPLICATION_ID = 0x496E6B4C  # "InkL"
PAGE_BYTES = 16384
BUSY_SECONDS = 60  # the longest wait for another writer

# Paths are stored as bytes, because a file name need not be valid text.
_SCHEMA = f"""
PRAGMA page_size = {PAGE_BYTES};
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE folders (path BLOB PRIMARY KEY);
CREATE TABLE photos (path BLOB PRIMARY KEY, size, changed, digest BLOB, missing_since REAL) WITHOUT ROWID;
CREATE TABLE skipped (path BLOB PRIMARY KEY, cause BLOB);
CREATE TABLE models (name TEXT PRIMARY KEY, used REAL);
CREATE TABLE vectors (id INTEGER PRIMARY KEY AUTOINCREMENT, model, digest, data BLOB, UNIQUE (model, digest));
CREATE TABLE details (id INTEGER PRIMARY KEY, data BLOB);
CREATE TRIGGER drop_details AFTER DELETE ON vectors BEGIN DELETE FROM details WHERE id = old.id; END;
CREATE TABLE thumbnails (digest BLOB PRIMARY KEY, jpeg BLOB);
CREATE TABLE revision (number);
INSERT INTO revision VALUES (0);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class DamagedLibrary(InkdeskError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"The library {path} is damaged; your photos are not. To save what is left of it and index the "
            f'rest again, run: inkdesk index --rebuild --library "{path}"'
        )


class ReadOnlyLibrary(InkdeskError):
    pass


def prepare(path: Path) -> None:
    """Make the file if it is new, and refuse one that is no library that this release can use."""
    if path.is_dir():
        raise InkdeskError(f"{path} is a folder. A library is a file; photo folders are indexed into it.")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():  # deleted, to start afresh
        backup_file(path).unlink(missing_ok=True)
    with connect(path) as db:
        if _is_empty(db):
            with FileLock(f"{path}.lock"):  # SQLite does not queue those who change its journal mode
                if _is_empty(db):
                    if backup_file(path).exists():  # it had folders, so it was cut to nothing
                        raise DamagedLibrary(path)
                    db.executescript(_SCHEMA)
        if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise InkdeskError(f"{path} is not an Inkdesk library")
        if db.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
            raise InkdeskError(f"{path} is a library of a newer Inkdesk")


@contextmanager
def connect(path: Path) -> Iterator[sqlite3.Connection]:
    """One transaction."""
    try:
        with closing(_open(path)) as db, db:
            yield db
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) and _was_a_library(path):
            raise DamagedLibrary(path) from error
        if code == sqlite3.SQLITE_READONLY:
            raise ReadOnlyLibrary(
                f"The library {path} is read-only: it can be searched, but not changed."
            ) from error
        raise InkdeskError(f"Cannot use the library {path}: {error}") from error


def _open(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=BUSY_SECONDS)
    try:
        db.execute("PRAGMA synchronous = NORMAL")  # the first statement that reads the file
    except sqlite3.Error as error:
        db.close()
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            raise
        # In WAL mode even a reader creates two files beside the library, unless it is declared immutable.
        # Slashes are escaped too, or SQLite would refuse a Windows share's server as the URI's host.
        return sqlite3.connect(f"file:{quote(os.fsencode(path), safe='')}?immutable=1", uri=True)
    return db


def _was_a_library(path: Path) -> bool:
    if backup_file(path).exists():
        return True
    with path.open("rb") as file:
        return int.from_bytes(file.read(72)[68:]) == APPLICATION_ID


def _is_empty(db: sqlite3.Connection) -> bool:
    return not db.execute("SELECT name FROM sqlite_master").fetchall()
