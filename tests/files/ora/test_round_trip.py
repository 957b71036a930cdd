import gc
import gzip
import re
import zipfile
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from studio.document import BLEND_MODES, PASS_THROUGH, Document, Group, Mask, PaintLayer, flatten
from studio.files.drawings import open_drawing, save_drawing
from studio.files.ora import entries
from studio.files.pictures import on_white, open_image


@pytest.fixture
def saved(drawing, tmp_path):
    save_drawing(drawing, tmp_path / "cat.ora")
    return tmp_path / "cat.ora"


def entry_named(path, part):
    with zipfile.ZipFile(path) as file:
        return next(name for name in file.namelist() if part in name)


def test_everything_comes_back(drawing, saved):
    opened = open_drawing(saved)
    assert opened.document == drawing
    assert [it.id for it in opened.document.walk()] == [it.id for it in drawing.walk()]
    assert opened.document.active.name == '<b>&"猫'
    assert (opened.losses, opened.save_path) == ((), saved)


def test_the_file_follows_the_standard(drawing, saved):
    with zipfile.ZipFile(saved) as file:
        first = file.infolist()[0]
        assert (first.filename, first.compress_type) == ("mimetype", zipfile.ZIP_STORED)
        assert file.read(first) == b"image/openraster"
        assert ElementTree.fromstring(file.read("stack.xml")).find("stack")[0].get("name") == "hidden"
        assert np.array_equal(np.asarray(Image.open(file.open("mergedimage.png"))), flatten(drawing))
        assert max(Image.open(file.open("Thumbnails/thumbnail.png")).size) == 256


def test_it_looks_the_same_once_another_program_drops_our_additions(drawing, saved, rewrite):
    rewrite(saved, {"stack.xml": lambda xml: re.sub(rb' inkdesk:\w+="[^"]*"', b"", xml)})
    theirs = open_drawing(saved).document
    assert not any(layer.mask for layer in theirs.leaves() if layer.name != "shade")
    difference = np.abs(flatten(theirs).astype(int) - flatten(drawing))
    assert difference.max() <= 1


def test_a_layer_holds_no_colour_under_its_clear_pixels(tmp_path):
    pixels = np.full((9, 9, 4), 200, np.uint8)
    pixels[1:, :, 3] = 0
    save_drawing(Document.from_array("Cut-out", pixels), tmp_path / "a.ora")
    with zipfile.ZipFile(tmp_path / "a.ora") as file:
        for name in (name for name in file.namelist() if name.endswith(".png")):
            assert not np.asarray(Image.open(file.open(name)))[1:].any()


def test_shading_that_is_clipped_and_multiplied_stays_on_its_base_in_other_programs(tmp_path, rewrite):
    flat = PaintLayer.from_array("Flat", np.full((10, 10, 3), (250, 200, 90), np.uint8), 5, 5)
    shade = PaintLayer.from_array("Shade", np.full((20, 9, 3), 90, np.uint8), clipped=True, blend="multiply")
    drawing, path = Document.blank(20, 20).with_added(flat, replace(shade, opacity=0.8)), tmp_path / "a.ora"
    save_drawing(drawing, path)
    rewrite(path, {"stack.xml": lambda xml: re.sub(rb' (inkdesk:\w+|alpha-preserve)="[^"]*"', b"", xml)})
    assert np.array_equal(flatten(open_drawing(path).document), flatten(drawing))


def patch(seed, x, y):
    return PaintLayer.from_array("", np.random.default_rng(seed).integers(0, 256, (9, 7, 4), np.uint8), x, y)


def dressed(layers, blends):
    flags = dict.fromkeys(["visible", "locked", "reference", "clipped"], st.booleans())
    looks = {"name": st.text(max_size=6), "opacity": st.floats(0, 1), "blend": st.sampled_from(blends)}
    mask = st.builds(Mask, st.just(patch(1, 2, 3).tiles), st.sampled_from([0, 255]), st.booleans())
    return st.builds(replace, layers, **flags, **looks, mask=st.none() | mask)


LAYERS = st.recursive(
    dressed(st.builds(patch, st.integers(0, 9), st.integers(-140, 140), st.integers(-140, 140)), BLEND_MODES),
    lambda inner: dressed(
        st.lists(inner, max_size=3).map(lambda children: Group("", children=tuple(children))),
        ["normal", "multiply", PASS_THROUGH],
    ),
    max_leaves=5,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(layers=st.lists(LAYERS, min_size=1, max_size=4))
def test_any_stack_comes_back(tmp_path, layers):
    document = Document(130, 140, tuple(layers))
    save_drawing(document, tmp_path / "any.ora")
    opened = open_drawing(tmp_path / "any.ora")
    assert (opened.document, opened.losses) == (document, ())


def test_only_what_changed_is_encoded_again(drawing, saved, monkeypatch):
    strips, real = [], entries.compress_strip
    monkeypatch.setattr(entries, "compress_strip", lambda pixels: strips.append(pixels.shape) or real(pixels))
    monkeypatch.setattr(entries, "pack_strokes", None)
    layer = drawing.active
    edited = drawing.with_layer(
        layer.id, tiles=layer.tiles.written(np.full((4, 4, 4), 200, np.uint8), 5, 290)
    )
    save_drawing(edited, saved)
    assert (
        len([shape for shape in strips if shape[1] > 1]) == 2
    )  # one of the layer, one of the merged picture
    assert open_drawing(saved).document == edited

    faded = edited.with_layer(layer.id, opacity=0.3)
    save_drawing(faded, saved)
    assert np.array_equal(np.asarray(open_image(saved).convert("RGBA")), flatten(faded))


def test_encoded_pieces_go_with_their_drawing(tmp_path):
    layer = patch(0, 0, 0)
    layer_id = layer.id
    save_drawing(Document(20, 20, (layer,)), tmp_path / "brief.ora")
    assert ((layer_id, 0), 0) in entries._cache
    del layer
    gc.collect()
    assert ((layer_id, 0), 0) not in entries._cache


def test_a_file_of_version_1_always_opens(tmp_path):
    """Spelled out, so that no later writer can change it."""
    brush = b'{"kind": "ink", "size": 3, "color": [1, 2, 3], "opacity": 1, "hardness": 1}'
    header = b'{"samples": 2, "brush": %s}\n' % brush
    with zipfile.ZipFile(tmp_path / "v1.ora", "w") as file:
        file.writestr(
            "stack.xml",
            '<image xmlns:i="urn:inkdesk:openraster" w="2" h="2" i:version="1" i:dpi="96.5"><stack>'
            '<layer name="Shade" src="a.png" composite-op="svg:multiply" alpha-preserve="true"/>'
            '<layer name="Ink" selected="true" src="a.png" i:strokes="s.gz" '
            "i:exact='{\"alpha_lock\": true}'/>"
            "</stack></image>",
        )
        file.writestr("s.gz", gzip.compress(header + np.arange(12, dtype="<f8").tobytes()))
        with file.open("a.png", "w") as png:
            Image.new("RGB", (2, 2)).save(png, "PNG")
    document = open_drawing(tmp_path / "v1.ora").document
    assert (document.dpi, document.active.alpha_lock) == (96.5, True)
    assert (document.layers[1].clipped, document.layers[1].blend) == (True, "multiply")
    assert document.active.strokes[0].samples.tolist() == [[0, 2, 4, 6, 8, 10], [1, 3, 5, 7, 9, 11]]


def test_a_newer_file_gives_its_pixels_and_is_not_saved_over(drawing, saved, rewrite):
    rewrite(saved, {"stack.xml": lambda xml: xml.replace(b'inkdesk:version="2"', b'inkdesk:version="3"')})
    opened = open_drawing(saved)
    assert "newer Inkdesk" in opened.losses[-1]
    assert opened.save_path is None
    assert np.abs(flatten(opened.document).astype(int) - flatten(drawing)).max() <= 1


@pytest.mark.parametrize("part", ["strokes", "data/layer", "npy"])
def test_one_damaged_entry_costs_only_itself(drawing, saved, rewrite, part):
    rewrite(saved, {entry_named(saved, part): lambda content: content[:50]})
    opened = open_drawing(saved)
    assert "damaged" in " ".join(opened.losses).lower()
    assert opened.save_path is None
    assert np.array_equal(flatten(opened.document), flatten(drawing))


def test_a_mask_layer_becomes_the_mask_of_the_layer_below(tmp_path, rewrite):
    red, hole = np.full((4, 4, 4), (255, 0, 0, 255), np.uint8), np.full((2, 2, 4), 255, np.uint8)
    layers = (PaintLayer.from_array("red", red), PaintLayer.from_array("mask", hole, blend="darken"))
    for op, shown in [(b"dst-in", 4), (b"dst-out", 12)]:
        save_drawing(Document(4, 4, layers), tmp_path / "m.ora")
        rewrite(tmp_path / "m.ora", {"stack.xml": lambda xml, op=op: xml.replace(b"darken", op)})
        opened = open_drawing(tmp_path / "m.ora")
        assert [layer.name for layer in opened.document.layers] == ["red"]
        assert np.count_nonzero(flatten(opened.document)[..., 3]) == shown
        assert opened.save_path is None


def test_kritas_file(shared):
    opened = open_drawing(shared / "formats/krita/src.ora")
    assert [layer.name for layer in opened.document.layers] == ["Layer 1", "Layer 2", "Layer 3"]
    assert (opened.document.dpi, opened.losses) == (100, ())
    expected = np.asarray(on_white(open_image(shared / "formats/krita/src.png")), int)
    assert np.abs(flatten(opened.document, on_white=True)[..., :3] - expected).mean() < 1


@pytest.mark.parametrize(
    ("name", "size"),
    [("smallimage", (128, 128)), ("bigimage", (3520, 2688)), ("fill_outlines", (3456, 3008))],
)
def test_mypaints_files(shared, name, size):
    opened = open_drawing(shared / f"formats/mypaint/{name}.ora")
    assert (opened.document.width, opened.document.height) == size
    assert sum(bool(layer.tiles) for layer in opened.document.walk()) >= 3
    assert "brush history" in opened.losses[-1]
    assert opened.save_path is None
