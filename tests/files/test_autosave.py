import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from studio.document import Document
from studio.errors import InkdeskError
from studio.files.autosave import Autosave, abandoned
from studio.files.drawings import save_drawing
from studio.files.location import Location, modified_at

SAVES_FOREVER = """
import sys
from pathlib import Path
from studio.files.autosave import Autosave
from studio.files.drawings import open_drawing
from studio.files.location import Location
store, document = Autosave(), open_drawing(sys.argv[1]).document
while True:
    store.save(document, Location("Cat", source=Path(sys.argv[1])))
    print(flush=True)
"""


def test_a_killed_window_is_offered_back_once(drawing, tmp_path, home):
    save_drawing(drawing, tmp_path / "猫.ora")
    with subprocess.Popen(
        [sys.executable, "-c", SAVES_FOREVER, tmp_path / "猫.ora"], stdout=subprocess.PIPE
    ) as child:
        try:
            child.stdout.readline()
            assert abandoned() == []
        finally:
            child.kill()
    [store] = abandoned()
    assert abandoned() == []
    assert (store.load(), store.location) == (drawing, Location("Cat", source=tmp_path / "猫.ora"))
    store.discard()
    store.close()
    assert list((home / "autosave").iterdir()) == []


def test_two_windows_keep_their_own_drawings(drawing):
    documents = [drawing, Document.blank(30, 30)]
    stores = [Autosave(), Autosave()]
    with ThreadPoolExecutor() as pool:
        list(pool.map(Autosave.save, stores, documents))
    assert abandoned() == []
    for store in stores:
        store.close()
    recovered = [store.load() for store in abandoned()]
    assert len(recovered) == 2
    assert all(document in recovered for document in documents)


def test_a_new_drawing_does_not_inherit_the_last_ones_file(drawing, tmp_path):
    store = Autosave()
    store.save(drawing, Location("first", tmp_path / "first.ora"))
    store.save(Document.blank(9, 9))
    assert store.location == Location()
    store.discard()
    store.close()
    assert abandoned() == []


def test_a_copy_is_not_tied_to_a_file_that_was_written_after_it(drawing, tmp_path):
    store, path = Autosave(), tmp_path / "cat.ora"
    path.touch()
    store.save(drawing, Location("cat", path, modified_at(path)))
    assert store.location.path == path
    os.utime(path, (1, 1))
    assert store.location == Location("cat (recovered)", source=path)


def test_an_unusable_folder_is_reported(drawing, home):
    (home / "autosave").touch()
    with pytest.raises(InkdeskError, match="Cannot autosave"):
        Autosave().save(drawing)
    assert abandoned() == []
