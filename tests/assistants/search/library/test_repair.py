import os
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import studio
from studio.assistants.search.library.database import PAGE_BYTES, DamagedLibrary
from studio.assistants.search.library.folder_backup import backup_file
from studio.assistants.search.library.store import EncodedPhoto, PhotoRecord, Store
from studio.errors import InkdeskError
from tests.assistants.search.pictures import CAT, PHOTOS, drawn, photo_folder

FOLDERS = ["/my/photos", "/my/猫"]
MODEL = "meaning-1-a"


def filled(file):
    store, rng = Store(file), np.random.default_rng(0)
    store.add_folders(FOLDERS)
    rows = [EncodedPhoto(*map(rng.bytes, (16, 1536, 6272, 5000))) for _ in range(200)]
    store.save(
        {f"/my/photos/{n}.jpg": PhotoRecord((n, n), row.digest) for n, row in enumerate(rows)}, MODEL, rows
    )
    return {row.digest: row for row in rows}


def salvaged(file, rows):
    """How many photos kept their vectors, each of which must be as it was and have its detail."""
    damaged = file.read_bytes()
    assert studio.Library.rebuild(file).read_bytes() == damaged
    store = Store(file)
    assert store.folders() == FOLDERS
    found = [row for batch in store.vectors(MODEL) for row in batch]
    for number, digest, data in found:
        assert (data, store.details([number])[number]) == rows[digest][1:3]
    with closing(sqlite3.connect(file)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return len(found)


@given(st.sampled_from([0, 1e-5, 0.003]) | st.floats(0, 0.99))
def test_a_library_cut_anywhere_keeps_its_folders_and_what_came_before(tmp_path_factory, fraction):
    file = tmp_path_factory.mktemp("cut") / "library.sqlite"
    rows = filled(file)
    os.truncate(file, int(fraction * file.stat().st_size))
    with pytest.raises(DamagedLibrary):
        Store(file)
    assert salvaged(file, rows) >= (fraction - 0.15) * len(rows)


def test_a_hole_costs_only_the_photos_near_it(tmp_path):
    rows = filled(file := tmp_path / "library.sqlite")
    with file.open("r+b") as data:
        data.seek(100 * PAGE_BYTES)
        data.write(bytes(5 * PAGE_BYTES))
    assert len(rows) - 30 < salvaged(file, rows) < len(rows)


def test_a_library_without_a_spare_list_keeps_its_folders(tmp_path):
    rows = filled(file := tmp_path / "library.sqlite")
    backup_file(file).unlink()
    os.truncate(file, 40_000)
    assert salvaged(file, rows) == 0


def test_a_deleted_library_starts_afresh(tmp_path):
    filled(file := tmp_path / "library.sqlite")
    file.unlink()
    assert Store(file).folders() == []


def test_no_other_file_is_rebuilt(tmp_path):
    (file := tmp_path / "notes.txt").write_text("shopping list\n" * 100)
    with pytest.raises(InkdeskError, match="not a database"):
        studio.Library.rebuild(file)
    assert list(tmp_path.iterdir()) == [file]


def test_the_command_says_how_to_rebuild(inkdesk, home, tmp_path):
    drawn(CAT).save(sketch := tmp_path / "cat.png")
    inkdesk("index", photo_folder(tmp_path / "photos"), "--shape-only")
    os.truncate(home / "library.sqlite", 200_000)
    status, _, errors = inkdesk("search", sketch)
    assert status == 1 and "inkdesk index --rebuild" in errors
    status, _, errors = inkdesk("index", "--rebuild", "--shape-only")
    assert status == 0 and "library damaged 1.sqlite" in errors
    found = inkdesk("search", sketch)[1].splitlines()
    assert len(found) == len(PHOTOS) and found[0].endswith("cat.jpg")
