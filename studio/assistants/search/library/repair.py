"""Rebuilding a damaged library from the rows that can still be read."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from studio.assistants.search.library.database import PAGE_BYTES, DamagedLibrary, connect, prepare
from studio.assistants.search.library.folder_backup import read_backup
from studio.assistants.search.library.store import Store

# Each table, and the order in which its rows lie in the file.
_TABLES = dict.fromkeys(["folders", "models", "vectors", "details", "thumbnails"], "rowid") | {
    "photos": "path"
}
# A photo that has a vector is not read again, so the vector goes if what was saved with it is lost.
_DROP_INCOMPLETE = """
DELETE FROM vectors WHERE digest NOT IN (SELECT digest FROM thumbnails)
    OR (model LIKE 'meaning-%' AND id NOT IN (SELECT id FROM details));
DELETE FROM details WHERE id NOT IN (SELECT id FROM vectors);
"""


def rebuild(path: Path) -> Path:
    """Replace a library with its readable part, and return where the old file is kept."""
    with suppress(DamagedLibrary):
        prepare(path)  # refuses a file of another kind
    names = (path.with_stem(f"{path.stem} damaged {number}") for number in count(1))
    aside = next(name for name in names if not name.exists())
    with TemporaryDirectory(prefix=".inkdesk-", dir=path.parent) as folder:
        copy, fresh = Path(folder, "copy"), Path(folder, "fresh")
        shutil.copyfile(path, copy)
        # SQLite would fill up a page that is cut short with zeros, and take them for data.
        os.truncate(copy, copy.stat().st_size // PAGE_BYTES * PAGE_BYTES)
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{path}-wal", f"{copy}-wal")
        Store(fresh).add_folders(read_backup(path))
        with closing(sqlite3.connect(copy)) as old, connect(fresh) as new:
            old.execute("PRAGMA writable_schema = ON")  # or a file shorter than its header says is refused
            for table, order in _TABLES.items():
                slots = ",".join("?" * len(new.execute(f"SELECT * FROM {table}").description))
                new.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({slots})", _rows(old, table, order))
            new.executescript(_DROP_INCOMPLETE)
        for ending in "", "-wal", "-shm":
            with suppress(FileNotFoundError):
                Path(f"{path}{ending}").rename(f"{aside}{ending}")
        fresh.rename(path)
    return aside


def _rows(db: sqlite3.Connection, table: str, order: str) -> Iterator[tuple]:
    """From the start up to the damage, and from the end back to it."""
    for direction in "ASC", "DESC":
        with suppress(sqlite3.DatabaseError):
            yield from db.execute(f"SELECT * FROM {table} ORDER BY {order} {direction}")
            return
