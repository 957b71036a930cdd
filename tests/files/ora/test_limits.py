"""What a drawing can hold is saved, and what is saved opens."""

import gzip
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from studio.document import Document, Group, PaintLayer, Rect, Tiles, arrange, transform
from studio.document.layers import MAX_DEPTH
from studio.errors import InkdeskError
from studio.files import archive, decoding
from studio.files.drawings import open_drawing, save_drawing
from studio.files.pictures import open_image


def noise(seed, side=9, **rest):
    return PaintLayer.from_array(
        "", np.random.default_rng(seed).integers(0, 256, (side, side, 4), np.uint8), **rest
    )


def reopened(document, path):
    save_drawing(document, path)
    opened = open_drawing(path)
    assert not opened.losses
    return opened.document


def test_a_layer_whose_pixels_lie_far_apart(tmp_path):
    dot = np.full((5, 5, 3), 7, np.uint8)
    strip = Document.blank(800, 40_000).with_added(
        PaintLayer("", Tiles.from_array(dot).written(dot, 0, 39_990))
    )
    wide = transform.reframed(strip, Rect(0, 0, 6000, 200))
    wide = wide.with_layer(wide.active.id, tiles=wide.active.tiles.written(dot, 5990, 9))
    assert reopened(wide, tmp_path / "far.ora") == wide


@pytest.mark.parametrize("suffix", [".ora", ".psd"])
def test_the_deepest_nesting_with_blended_clipping_at_every_level(tmp_path, suffix):
    layer, shade = noise(0), noise(1, clipped=True, blend="multiply")
    for number in range(1, MAX_DEPTH + 1):
        layer = Group("", (layer, replace(shade, id=number)))
    document = Document(9, 9, (layer,), active_id=layer.id)
    assert reopened(document, tmp_path / f"deep{suffix}") == document
    assert (tmp_path / f"deep{suffix}").stat().st_size < 3_000_000
    with pytest.raises(InkdeskError, match=f"at most {MAX_DEPTH} deep"):
        arrange.grouped(document)


@pytest.mark.parametrize("depth", [MAX_DEPTH + 2, 20_000])
def test_deeper_nesting_in_a_file_names_the_limit(tmp_path, depth):
    with zipfile.ZipFile(tmp_path / "deep.ora", "w") as file:
        file.writestr("stack.xml", f'<image w="9" h="9">{"<stack>" * depth}{"</stack>" * depth}</image>')
    with pytest.raises(InkdeskError, match=rf"deep\.ora: groups can be nested at most {MAX_DEPTH} deep"):
        open_drawing(tmp_path / "deep.ora")


def test_the_limits_on_unpacking_never_refuse_our_own_files(tmp_path, monkeypatch):
    for module, limit in [(archive, "MAX_UNPACKED"), (archive, "_MAX_XML"), (decoding, "MAX_LAYER_PIXELS")]:
        monkeypatch.setattr(module, limit, 100)
    document = Document.blank(2000, 2000).with_added(*map(noise, range(9)))
    assert reopened(document, tmp_path / "large.ora") == document


def test_duplicated_layers_take_no_more_room_on_disk_or_once_opened(tmp_path):
    document = arrange.duplicated(Document(99, 99, (noise(0, 99),)))
    first, second = reopened(document, tmp_path / "twice.ora").layers
    assert first.tiles is second.tiles and first.id != second.id


def test_files_that_unpack_to_far_more_than_their_size_are_refused(drawing, tmp_path, rewrite, monkeypatch):
    save_drawing(drawing, path := tmp_path / "cat.ora")
    monkeypatch.setattr(archive, "MAX_UNPACKED", 4 << 20)
    with zipfile.ZipFile(path) as file:
        strokes = next(name for name in file.namelist() if "strokes" in name)
    rewrite(path, {strokes: lambda _: gzip.compress(bytes(9 << 20))})
    with pytest.raises(InkdeskError, match=r"cat\.ora: it unpacks to more than"):
        open_drawing(path)
    rewrite(path, {"filler": lambda _: bytes(9 << 20)})
    with pytest.raises(InkdeskError, match=r"cat\.ora: it unpacks to more than"):
        open_image(path)


def test_one_picture_used_for_endless_layers_is_refused(tmp_path, rewrite):
    save_drawing(Document.blank(2000, 2000), path := tmp_path / "many.ora")
    layers = "".join(f'<layer src="mergedimage.png" x="{x}"/>' for x in range(1001))
    rewrite(path, {"stack.xml": lambda _: f'<image w="9" h="9"><stack>{layers}</stack></image>'})
    with pytest.raises(InkdeskError, match="layers together are over the limit"):
        open_drawing(path)
