from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from psd_tools import PSDImage
from psd_tools.api.layers import Group, PixelLayer
from psd_tools.constants import BlendMode, Tag
from psd_tools.psd.descriptor import Descriptor, Double

from studio.document import Document, PaintLayer, flatten
from studio.files.drawings import open_drawing, save_drawing
from studio.files.pictures import on_white, open_image


def gap(a, b):
    return np.abs(np.asarray(on_white(a), np.int16) - np.asarray(on_white(b)))


def open_alike(path):
    """Open a file, and check that its layers look like its own flattened picture."""
    opened = open_drawing(path)
    assert gap(Image.fromarray(flatten(opened.document)), open_image(path)).mean() < 1
    assert opened.save_path is None
    return opened


@pytest.fixture
def samples(with_real, tmp_path):
    """Photoshop's sample of a name, and a file with the same feature that psd-tools wrote and composed."""

    def files(name):
        psd = PSDImage.new("RGBA", (16, 16), color=(1.0, 1.0, 1.0, 0.0))
        if name != "transparentbg-gimp":
            PixelLayer.frompil(Image.new("RGB", (16, 16), "blue"), psd, "ground").name = "Фон"
        parent = Group.new(psd, "group") if name == "group" else psd
        alpha = 100 if name == "semi-transparent-layers" else 255
        layer = PixelLayer.frompil(Image.new("RGB", (9, 9), "red"), parent, "red", top=2, left=3)
        layer.visible, layer.opacity = name != "hidden-layer", alpha
        if name == "mask":
            layer.create_mask(Image.linear_gradient("L").resize((9, 9)), top=2, left=3)
        psd.save(tmp_path / f"{name}.psd")
        return with_real(tmp_path / f"{name}.psd", f"data/formats/psd/{name}.psd")

    return files


@pytest.mark.parametrize(
    "name",
    ["2layers", "group", "hidden-layer", "mask", "semi-transparent-layers", "transparentbg-gimp"],
)
def test_our_layers_look_like_photoshops_own_picture(samples, name):
    for path in samples(name):
        open_alike(path)


def test_names_and_masks(samples):
    assert all(open_drawing(path).document.layers[0].name == "Фон" for path in samples("2layers"))
    assert all(any(it.mask for it in open_drawing(path).document.walk()) for path in samples("mask"))


def test_16_bits_keep_their_look_and_are_named_as_a_loss(with_real, tmp_path):
    PSDImage.new("RGB", (5, 5), color=0.5, depth=16).save(tmp_path / "deep.psd")
    for path in with_real(tmp_path / "deep.psd", "data/formats/psd/16bit5x5.psd"):
        assert "8 bits" in open_alike(path).losses[0]


def test_an_export_keeps_every_layer(drawing, tmp_path):
    save_drawing(drawing, tmp_path / "out.psd")
    drawing = drawing.with_layer(drawing.layers[3].id, data={}, reference=False)
    expected = drawing.with_layer(drawing.active.id, strokes=())
    assert open_drawing(tmp_path / "out.psd").document == expected


def test_another_program_composes_our_masks_as_we_do(drawing, tmp_path):
    masks = [layer.mask for layer in drawing.walk() if layer.mask]
    red = PaintLayer.from_array("", np.full((300, 200, 3), (255, 0, 0), np.uint8))
    for mask in masks:
        document = Document.blank(200, 300).with_added(replace(red, mask=mask))
        save_drawing(document, tmp_path / "out.psd")
        theirs = PSDImage.open(tmp_path / "out.psd").composite(ignore_preview=True)
        assert gap(theirs, Image.fromarray(flatten(document))).max() <= 1


def test_any_name_can_be_exported(tmp_path):
    names = ["🐈 猫", "é" * 300, ""]
    save_drawing(Document(4, 4, tuple(map(PaintLayer, names))), tmp_path / "names.psd")
    layers = open_drawing(tmp_path / "names.psd").document.layers
    assert [layer.name for layer in layers] == [name[:255] for name in names]


def test_a_colour_fill_layer_is_painted(tmp_path):
    psd = PSDImage.new("RGB", (8, 8))
    colour = Descriptor(classID=b"RGBC")
    colour.update({b"Rd  ": Double(200), b"Grn ": Double(100), b"Bl  ": Double(0)})
    layer = PixelLayer.frompil(Image.new("RGB", (0, 0)), psd, "flat")
    layer.tagged_blocks.set_data(Tag.SOLID_COLOR_SHEET_SETTING, {b"Clr ": colour})
    psd.save(tmp_path / "fill.psd")
    assert (flatten(open_drawing(tmp_path / "fill.psd").document) == (200, 100, 0, 255)).all()


def test_an_export_is_transparent_to_other_readers(tmp_path):
    pixels = np.zeros((8, 8, 4), np.uint8)
    pixels[2:5] = (200, 0, 0, 128)
    save_drawing(Document(8, 8, (PaintLayer.from_array("ink", pixels),)), tmp_path / "out.psd")
    with Image.open(tmp_path / "out.psd") as pillows:
        assert np.array_equal(np.asarray(pillows)[..., 3], pixels[..., 3])
    assert gap(open_image(tmp_path / "out.psd"), Image.fromarray(pixels)).max() <= 1


@pytest.mark.parametrize("mode", ["RGB", "CMYK", "L"])
def test_masks_and_unknown_blends_in_any_colour_mode(tmp_path, mode):
    psd = PSDImage.new(mode, (8, 8))
    group = Group.new(psd, "group")
    layer = PixelLayer.frompil(Image.new("RGB", (8, 8), "black"), group, "dark")
    layer.blend_mode = BlendMode.VIVID_LIGHT
    group.create_mask(Image.new("L", (3, 2), 255), top=1, left=1)
    psd.save(tmp_path / "in.psd")
    opened = open_drawing(tmp_path / "in.psd")
    shown = flatten(opened.document)
    assert np.count_nonzero(shown[..., 3]) == 6
    assert shown[1, 1].tolist() == [0, 0, 0, 255]
    assert "The blend mode vivid light is shown as normal. (“dark”)" in opened.losses
