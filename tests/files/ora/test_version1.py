"""The files in version1/ were written by release 88763ef. Never write them again with a later one."""

import io
import shutil
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

from studio.document import Rect, flatten
from studio.files.autosave import abandoned
from studio.files.drawings import open_drawing, save_drawing

FILES = Path(__file__).with_name("version1")


def by_name(document):
    return {layer.name: layer for layer in document.walk()}


def assert_is_the_trimap(data):
    expected = np.full((36, 48), 128, np.uint8)
    expected[:4], expected[14:20, 20:30] = 0, 255
    assert np.array_equal(data.arrays["trimap"], expected)


def test_a_drawing_opens_whole_and_is_saved_as_it_is(tmp_path):
    opened = open_drawing(FILES / "drawing.ora")
    document, layers = opened.document, by_name(opened.document)
    assert (opened.losses, opened.save_path) == ((), FILES / "drawing.ora")
    assert list(layers) == ["Paper", "Underlay", "Sketch", "Flat", "Shade", "Colour", "Fox"]
    with zipfile.ZipFile(FILES / "drawing.ora") as file:
        assert np.array_equal(flatten(document), Image.open(io.BytesIO(file.read("mergedimage.png"))))
    assert [name for name, layer in layers.items() if layer.reference] == ["Underlay"]
    # A third stroke was wholly erased.
    kept = [(it.brush.kind, len(it.samples), *it.samples[0, :4]) for it in document.active.strokes]
    assert kept == [("ink", 21, 10, 10, 1, 12), ("pencil", 21, 10, 30, 1, 12)]
    assert [mark.brush.kind for mark in document.active.data["lines"].strokes] == ["keep", "drop"]
    # The photo's layer was moved after the cut-out began.
    assert layers["Fox"].data["matte"].values == {"rect": [8, 74, 48, 36]}
    assert_is_the_trimap(layers["Fox"].data["matte"])
    save_drawing(document, tmp_path / "again.ora")
    assert open_drawing(tmp_path / "again.ora").document == document


def test_an_autosave_keeps_its_name_and_file_and_its_dropped_photo_becomes_a_hidden_layer(home):
    shutil.copytree(FILES / "autosave", home / "autosave" / "left")
    [store] = abandoned()
    document, location = store.load(), store.location
    store.close()
    assert (location.name, location.path) == ("Füchsin", Path("/drawings/Füchsin.ora"))
    photo = by_name(document)["Dropped fox"]
    assert not photo.visible and photo.bounds == Rect(*photo.data["matte"].values["rect"]) == (56, 42, 48, 36)
    assert_is_the_trimap(photo.data["matte"])
    assert len(document.active.strokes) == 1


def test_a_damaged_photo_costs_only_the_cut_out(tmp_path, rewrite):
    path = shutil.copy(FILES / "drawing.ora", tmp_path)
    rewrite(path, {"inkdesk/attachment0.npy.gz": lambda content: content[:40]})
    opened = open_drawing(path)
    assert "cut-out" in opened.losses[0] and not opened.save_path and opened.document.active.strokes
