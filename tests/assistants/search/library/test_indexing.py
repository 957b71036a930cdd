import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

import studio
from studio.assistants.search.library import store
from studio.assistants.search.library.scan import pictures_under
from studio.errors import Cancelled, InkdeskError
from studio.runtime.progress import Progress
from tests.assistants.search.pictures import CAT, PHOTOS, photo, photo_folder


@pytest.fixture
def photos(tmp_path):
    return photo_folder(tmp_path / "photos")


@pytest.fixture
def library(photos):
    made = studio.Library()
    assert made.index([photos], shape_only=True).encoded == len(PHOTOS)
    return made


def names(library):
    return {match.path.name for match in library.search(CAT, top=1000)}


def noise_folder(folder, count):
    folder.mkdir()
    for number in range(count):
        Image.fromarray(np.random.default_rng(number).integers(0, 256, (16, 16, 3), np.uint8)).save(
            folder / f"{number}.png"
        )
    return folder


def test_only_new_content_is_encoded(library, photos):
    before = {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in photos.iterdir()}
    assert library.index(shape_only=True).encoded == 0
    assert {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in photos.iterdir()} == before

    (photos / "pets").mkdir()
    (photos / "cat.jpg").rename(photos / "pets" / "tom.jpg")
    shutil.copy(photos / "cup.jpg", photos / "cup copy.jpg")
    (photos / "rocket.jpg").unlink()
    photo("cat").rotate(5).save(photos / "bricks.jpg")
    report = library.index(shape_only=True)
    assert (report.photos, report.encoded, report.missing) == (6, 1, 1)
    assert names(library) == {
        "tom.jpg",
        "cup.jpg",
        "cup copy.jpg",
        "bricks.jpg",
        "astronaut.jpg",
        "motorbike.jpg",
    }
    assert {match.path.name for match in library.search(CAT, top=2)} == {"tom.jpg", "bricks.jpg"}


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_an_unplugged_drive_loses_nothing(library, photos, monkeypatch, mount_point_stays):
    monkeypatch.setattr(store, "MISSING_KEPT_SECONDS", -1)
    away = photos.rename(photos.with_name("away"))
    if mount_point_stays:
        photos.mkdir()
    assert names(library) == set()
    assert library.index(shape_only=True).photos == 0
    if mount_point_stays:
        photos.rmdir()  # Windows renames nothing onto a folder
    away.rename(photos)
    assert library.index(shape_only=True).encoded == 0
    assert len(names(library)) == len(PHOTOS)


def test_bad_files_are_listed_until_they_are_mended(library, photos):
    whole = (photos / "cat.jpg").read_bytes()
    (photos / "cat.jpg").write_bytes(whole[:900])
    (photos / "notes.png").write_text("not a picture")
    library.index(shape_only=True)
    assert "damaged" in library.skipped[str(photos / "cat.jpg")]
    assert len(library.skipped) == 2
    assert "cat.jpg" not in names(library)
    (photos / "cat.jpg").write_bytes(whole)
    (photos / "notes.png").unlink()
    library.index(shape_only=True)
    assert not library.skipped
    assert "cat.jpg" in names(library)


def test_hidden_folders_are_skipped_and_link_loops_end(photos, tmp_path, symlinks):
    photo_folder(photos / ".cache")
    photo_folder(tmp_path / "beside")
    linked = noise_folder(tmp_path / "linked", 1)
    for link, target in (photos / "up", tmp_path), (photos / "more", linked), (linked / "back", photos):
        link.symlink_to(target)
    assert len(pictures_under(photos)) == len(PHOTOS) + 1


def test_recycle_bins_and_apples_previews_are_skipped(tmp_path):
    apple = "Photos Library.photoslibrary"
    kept = [f"{apple}/originals/A", "Old.photoslibrary/Masters/2015", "recycled art", "resources/derivatives"]
    skipped = [
        "#recycle/trip",
        "$RECYCLE.BIN/S-1",
        "d/$Recycle.Bin",
        "@Recycle",
        "RECYCLER",
        "Old.photoslibrary/Thumbnails",
    ]
    for folder in *kept, *skipped, f"{apple}/resources/derivatives/A", f"{apple}/resources/renders":
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "1.jpeg").touch()
    assert {file.parent for file in pictures_under(tmp_path)} == {tmp_path / folder for folder in kept}
    assert len(pictures_under(tmp_path / apple)) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_any_file_name_comes_back_as_it_is(library, photos):
    odd = ["it's 100% <b>猫_.JPG", os.fsdecode(b"caf\xe9.jpg")]
    for name in odd:
        shutil.copy(photos / "cat.jpg", photos / name)
    library.index(shape_only=True)
    assert names(library) >= set(odd)


def test_removing_a_folder_keeps_its_files_and_its_namesakes(library, photos):
    library.index(noise_folder(photos.with_name("photos 2"), 2), shape_only=True)
    library.remove(photos)
    assert names(library) == {"0.png", "1.png"}
    assert len(list(photos.iterdir())) == len(PHOTOS)


def test_a_paused_run_is_searchable_and_resumes(tmp_path):
    library = studio.Library()

    class Pausing(Progress):
        def check(self):
            if library.count:
                raise Cancelled

    with pytest.raises(Cancelled):
        library.index(noise_folder(tmp_path / "noise", 20), shape_only=True, progress=Pausing())
    done = len(names(library))
    assert 0 < done < 20
    assert library.index(shape_only=True).encoded == 20 - done


def test_another_process_may_search_and_finish_a_killed_run(tmp_path):
    folder, library = noise_folder(tmp_path / "noise", 48), studio.Library()
    with subprocess.Popen([sys.executable, "-m", "studio", "index", folder, "--shape-only"]) as process:
        while not library.count and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    done = len(names(library))
    assert done > 0
    assert library.index(shape_only=True).encoded == 48 - done


def test_a_new_model_indexes_again_by_itself(library, photos, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("studio.assistants.search.api.SHAPE_VERSION", 999)
        assert len(names(studio.Library())) == len(PHOTOS)
        studio.Library().index(noise_folder(photos / "new", 1), shape_only=True)
    assert "0.png" in names(studio.Library())


def test_other_files_are_refused_and_left_alone(tmp_path):
    text, foreign, newer = tmp_path / "notes.txt", tmp_path / "other.db", tmp_path / "newer.db"
    text.write_text("shopping list\n" * 100)
    studio.Library(newer)
    for file, change in (foreign, "CREATE TABLE mine (x)"), (newer, "PRAGMA user_version = 99"):
        with closing(sqlite3.connect(file)) as db:
            db.execute(change)
    for file, cause in (
        (text, "not a database"),
        (foreign, "not an Inkdesk library"),
        (newer, "newer Inkdesk"),
    ):
        before = file.read_bytes()
        with pytest.raises(InkdeskError, match=cause):
            studio.Library(file)
        assert file.read_bytes() == before


def test_trying_shape_models_keeps_the_meaning_vectors(library, home, monkeypatch):
    kept = store.Store(home / "library.sqlite")
    records = kept.records()
    kept.save(
        records,
        "meaning-1-a",
        [store.EncodedPhoto(each.digest, b"v", b"d", b"") for each in records.values()],
    )
    kept.mark_model_used("meaning-1-a")
    for version in range(2, 3 + store.MODELS_KEPT):
        monkeypatch.setattr("studio.assistants.search.api.SHAPE_VERSION", version)
        studio.Library().index(shape_only=True)
    assert not kept.has_unencoded("meaning-1-a")
    assert len(kept.models("shape")) == store.MODELS_KEPT
