"""A Photoshop file looks as it did there, or says that it doesn't."""

import struct

import numpy as np
import pytest
from PIL import Image
from psd_tools import PSDImage
from psd_tools.api.layers import Group, PixelLayer
from psd_tools.constants import BlendMode, ColorMode, Resource, Tag
from psd_tools.psd.descriptor import Descriptor, Double
from psd_tools.psd.image_resources import AlphaNamesPascal, ImageResource, VersionInfo
from psd_tools.psd.vector import ClosedKnotUnlinked, ClosedPath, Path
from scipy import ndimage

from studio.document import flatten
from studio.files.drawings import open_drawing
from studio.files.pictures import on_white, open_image


def write(psd, path):
    """As it stands: `PSDImage.save` would compose its flattened picture again."""
    with path.open("wb") as file:
        psd.low_level.write(file)
    return path


def set_resource(psd, key, data):
    psd.image_resources[key] = ImageResource(key=key, data=data)


def white_page():
    psd = PSDImage.frompil(page := Image.new("RGB", (64, 16), "white"))
    return psd, PixelLayer.frompil(page, psd, "page")


@pytest.fixture
def shapes(with_real, tmp_path):
    """Files with a page and four dark shapes that have no pixels, and with no flattened picture."""
    psd, _ = white_page()
    black = Descriptor(classID=b"RGBC")
    black.update({key: Double(0) for key in (b"Rd  ", b"Grn ", b"Bl  ")})
    for left in np.arange(1, 16, 4) / 16:
        corners = [(0.25, left), (0.25, left + 0.125), (0.75, left + 0.125), (0.75, left)]
        outline = ClosedPath([ClosedKnotUnlinked(corner, corner, corner) for corner in corners])
        layer = PixelLayer.frompil(Image.new("RGB", (0, 0)), psd, "shape")
        layer.low_level.flags.pixel_data_irrelevant = True
        layer.tagged_blocks.set_data(Tag.SOLID_COLOR_SHEET_SETTING, {b"Clr ": black})
        layer.tagged_blocks.set_data(Tag.VECTOR_MASK_SETTING1, path=Path([outline]))
    set_resource(psd, Resource.VERSION_INFO, VersionInfo(has_composite=False))
    return with_real(write(psd, tmp_path / "shapes.psd"), "cases/psd-no-preview.psd")


@pytest.fixture
def lossy(with_real, tmp_path):
    """Files that use something which Inkdesk lacks, by its name."""

    def files(name):
        psd, _ = white_page()
        group = Group.new(psd, "group")
        layer = PixelLayer.frompil(Image.new("RGB", (8, 8), "red"), group, "red")
        if name == "knockout":
            layer.tagged_blocks.set_data(Tag.KNOCKOUT_SETTING, 1)
        else:
            group.blend_mode, layer.blend_mode = BlendMode.PASS_THROUGH, BlendMode.MULTIPLY
            PixelLayer.frompil(Image.new("RGB", (4, 4), "blue"), psd, "clipped").clipping = True
        psd.save(tmp_path / "lossy.psd")
        return with_real(tmp_path / "lossy.psd", f"cases/psd-{name}.psd")

    return files


def test_a_flattened_picture_that_differs_from_the_layers_is_offered(tmp_path):
    psd, _ = white_page()
    assert not look_changes(write(psd, tmp_path / "same.psd"))
    PixelLayer.frompil(Image.new("RGB", (8, 8), "red"), psd, "red")
    assert look_changes(write(psd, tmp_path / "differs.psd"))


def test_shapes_without_pixels_are_drawn(shapes):
    for path in shapes:
        assert ndimage.label(np.asarray(open_image(path))[..., 0] < 128)[1] == 4


def look_changes(path):
    """Whether the layers differ from the file's picture, which is then said and offered."""
    opened, theirs = open_drawing(path), open_image(path)
    gaps = np.abs(flatten(opened.document, on_white=True)[..., :3] - np.asarray(on_white(theirs), int))
    differs = (gaps.max(-1) > 8).mean() >= 0.005
    assert differs == any("look changes" in it for it in opened.losses) == (opened.flattened is not None)
    assert not differs or np.array_equal(opened.flattened, theirs)
    return differs


@pytest.mark.parametrize("name", ["shapes-empty", "mask-data", "alpha-lost"])
def test_layers_match_photoshops_picture(shared, name):
    assert not look_changes(shared.parent / "cases" / f"psd-{name}.psd")


@pytest.mark.parametrize(("name", "cause"), [("clipped-group", "clipped to it"), ("knockout", "Knockout")])
def test_a_change_of_look_has_its_cause(lossy, name, cause):
    for path in lossy(name):
        assert any(cause in it for it in open_drawing(path).losses)
        look_changes(path)


def test_a_duotone_keeps_its_tint(with_real, tmp_path):
    psd = PSDImage.frompil(grey := Image.new("L", (4, 4), 128))
    PixelLayer.frompil(grey, psd, "a")
    psd.low_level.header.color_mode = ColorMode.DUOTONE
    greens = b"".join(bytes([level, 98, 140]) for level in range(256))  # in Lab
    set_resource(psd, Resource.ALTERNATE_DUOTONE_COLORS, struct.pack(">HH20xH", 1, 2, 256) + greens)
    for path in with_real(write(psd, tmp_path / "a.psd"), "cases/psd-duotone.psd"):  # black and a green ink
        for pixels in (np.asarray(open_image(path)), flatten(open_drawing(path).document)):
            assert pixels[..., 1].mean() > pixels[..., 0].mean() + 15


@pytest.mark.parametrize(("named", "mode"), [(False, "RGBA"), (True, "RGB")])
def test_an_extra_channel_is_transparency_unless_it_is_a_saved_selection(tmp_path, named, mode):
    psd = PSDImage.frompil(image := Image.new("RGBA", (4, 4), (9, 9, 9, 0)))
    PixelLayer.frompil(image, psd, "a")
    psd.low_level.layer_and_mask_information.layer_info.layer_count = 1
    if named:
        set_resource(psd, Resource.ALPHA_NAMES_PASCAL, AlphaNamesPascal(["Alpha 1"]))
    assert open_image(write(psd, tmp_path / "a.psd")).mode == mode


def test_without_a_flattened_picture_a_blend_that_we_lack_is_still_right(tmp_path):
    psd = PSDImage.new("RGB", (4, 4))
    PixelLayer.frompil(Image.new("RGB", (4, 4), (200, 200, 200)), psd, "a")
    PixelLayer.frompil(Image.new("RGB", (4, 4), (50, 60, 70)), psd, "b").blend_mode = BlendMode.SUBTRACT
    set_resource(psd, Resource.VERSION_INFO, VersionInfo(has_composite=False))
    write(psd, tmp_path / "a.psd")
    assert open_image(tmp_path / "a.psd").getpixel((1, 1)) == pytest.approx((150, 140, 130), abs=1)


def test_a_vector_mask_cuts_a_pixel_layer(shapes, tmp_path):
    for path in shapes:
        psd = PSDImage.open(path)
        key = next(it for it in psd[3].tagged_blocks if it.name.startswith("VECTOR_MASK"))
        psd[0].tagged_blocks[key] = psd[3].tagged_blocks[key]
        document = open_drawing(write(psd, tmp_path / "a.psd")).document
        shown = document.layers[0].mask.read(document.rect)
        assert shown.any() and np.array_equal(shown, document.layers[3].tiles.read(document.rect)[..., 3])
