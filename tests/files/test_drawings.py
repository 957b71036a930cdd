import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from studio.document import Document, flatten
from studio.errors import InkdeskError
from studio.files.drawings import open_drawing, save_drawing
from studio.files.formats import by_name
from studio.files.pictures import on_white, open_image

SUFFIXES = [".ora", ".psd", ".png"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_any_saved_drawing_opens_as_a_picture(drawing, tmp_path, suffix):
    save_drawing(drawing, tmp_path / f"Кот 猫{suffix.upper()}")
    image = open_image(tmp_path / f"Кот 猫{suffix.upper()}")
    assert np.array_equal(np.asarray(image.convert("RGBA")), flatten(drawing))
    assert image.info["dpi"][0] == pytest.approx(350.5, abs=0.02)


def test_a_picture_is_one_layer_and_is_never_saved_over(tmp_path):
    Image.new("L", (5, 4), 99).save(tmp_path / "scan.tif", dpi=(600, 600))
    opened = open_drawing(tmp_path / "scan.tif")
    assert (opened.document.active.name, opened.document.dpi, opened.save_path) == ("scan", 600, None)


@pytest.mark.parametrize("name", ["src.kra", "src443_32bit.kra"])
def test_krita_files_keep_their_layers(shared, name):
    opened = open_drawing(shared / "formats/krita" / name)
    expected = on_white(open_image(shared / "formats/krita/src.png"))
    assert np.abs(flatten(opened.document, on_white=True)[..., :3] - np.asarray(expected, int)).mean() < 1
    assert [layer.name for layer in opened.document.layers] == ["Layer 1", "Layer 2", "Layer 3"]
    assert not opened.losses
    assert (opened.document.dpi, opened.save_path) == (100, None)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("kept", [0.0001, 0.3, 0.7])
def test_a_truncated_drawing_is_named(drawing, tmp_path, suffix, kept):
    path = tmp_path / f"cut{suffix}"
    save_drawing(drawing, path)
    os.truncate(path, int(path.stat().st_size * kept) + 4)
    for read in (open_drawing, open_image):
        with pytest.raises(InkdeskError, match=rf"cut\{suffix}: .*damaged"):
            read(path)


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".jpg", ".tif", ".webp"])
def test_running_out_of_room_leaves_the_old_file(drawing, tmp_path, suffix):
    pytest.importorskip("resource")
    source, path = tmp_path / "source.ora", tmp_path / "full" / f"old{suffix}"
    save_drawing(drawing, source)
    save_drawing(Document.blank(8, 8), path)
    old = path.read_bytes()
    script = (
        "import resource, sys; from studio.files.drawings import *\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))\n"
        "save_drawing(open_drawing(sys.argv[1]).document, sys.argv[2])"
    )
    child = subprocess.run([sys.executable, "-B", "-c", script, source, path], capture_output=True, text=True)
    assert child.stderr.strip().endswith(f"InkdeskError: Cannot save {path}: file too large.")
    assert path.read_bytes() == old
    assert list(path.parent.iterdir()) == [path]


def test_export_notes(drawing):
    assert by_name("a.ora").export_notes(drawing) == []
    notes = by_name("a.PSD").export_notes(drawing)
    assert [note.split()[0] for note in notes] == ["Strokes", "The", "Hidden", "Pixels"]
