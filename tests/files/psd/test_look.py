"""A Photoshop file looks as it did there, or says that it doesn't."""

import numpy as np
import pytest
from PIL import Image
from psd_tools import PSDImage
from psd_tools.api.layers import PixelLayer
from psd_tools.constants import BlendMode, Resource
from psd_tools.psd.image_resources import AlphaNamesPascal, ImageResource, VersionInfo
from scipy import ndimage

from studio.document import flatten
from studio.files.drawings import open_drawing
from studio.files.pictures import on_white, open_image


@pytest.fixture
def cases(shared):
    return shared.parent / "cases"


def test_shapes_without_pixels_are_drawn(cases):
    assert ndimage.label(np.asarray(open_image(cases / "psd-no-preview.psd"))[..., 0] < 128)[1] == 4


@pytest.mark.parametrize("name", ["shapes-empty", "mask-data", "clipped-group", "knockout", "alpha-lost"])
def test_layers_match_or_the_picture_is_offered(cases, name):
    opened, theirs = open_drawing(cases / f"psd-{name}.psd"), open_image(cases / f"psd-{name}.psd")
    gaps = np.abs(flatten(opened.document, on_white=True)[..., :3] - np.asarray(on_white(theirs), int))
    differs = (gaps.max(-1) > 8).mean() >= 0.005
    assert differs == any("look changes" in it for it in opened.losses) == (opened.flattened is not None)
    assert not differs or np.array_equal(opened.flattened, theirs)
    assert not (differs and name in ("shapes-empty", "alpha-lost", "mask-data"))


@pytest.mark.parametrize(("name", "cause"), [("clipped-group", "clipped to it"), ("knockout", "Knockout")])
def test_a_change_of_look_has_its_cause(cases, name, cause):
    assert any(cause in it for it in open_drawing(cases / f"psd-{name}.psd").losses)


def test_a_duotone_keeps_its_tint(cases):
    path = cases / "psd-duotone.psd"
    for pixels in (np.asarray(open_image(path)), flatten(open_drawing(path).document)):
        assert pixels[..., 1].mean() > pixels[..., 0].mean() + 15  # black and a green Pantone


@pytest.mark.parametrize(("named", "mode"), [(False, "RGBA"), (True, "RGB")])
def test_an_extra_channel_is_transparency_unless_it_is_a_saved_selection(tmp_path, named, mode):
    psd = PSDImage.frompil(image := Image.new("RGBA", (4, 4), (9, 9, 9, 0)))
    PixelLayer.frompil(image, psd, "a")
    psd.low_level.layer_and_mask_information.layer_info.layer_count = 1
    if named:
        key = Resource.ALPHA_NAMES_PASCAL
        psd.image_resources[key] = ImageResource(key=key, data=AlphaNamesPascal(["Alpha 1"]))
    with (tmp_path / "a.psd").open("wb") as file:
        psd.low_level.write(file)
    assert open_image(tmp_path / "a.psd").mode == mode


def test_without_a_flattened_picture_a_blend_that_we_lack_is_still_right(tmp_path):
    psd = PSDImage.new("RGB", (4, 4))
    PixelLayer.frompil(Image.new("RGB", (4, 4), (200, 200, 200)), psd, "a")
    PixelLayer.frompil(Image.new("RGB", (4, 4), (50, 60, 70)), psd, "b").blend_mode = BlendMode.SUBTRACT
    key = Resource.VERSION_INFO
    psd.image_resources[key] = ImageResource(key=key, data=VersionInfo(has_composite=False))
    with (tmp_path / "a.psd").open("wb") as file:
        psd.low_level.write(file)
    assert open_image(tmp_path / "a.psd").getpixel((1, 1)) == pytest.approx((150, 140, 130), abs=1)


def test_a_vector_mask_cuts_a_pixel_layer(cases, tmp_path):
    psd = PSDImage.open(cases / "psd-no-preview.psd")
    background, *shapes = psd
    key = next(it for it in shapes[2].tagged_blocks if it.name.startswith("VECTOR_MASK"))
    background.tagged_blocks[key] = shapes[2].tagged_blocks[key]
    with (tmp_path / "a.psd").open("wb") as file:
        psd.low_level.write(file)
    document = open_drawing(tmp_path / "a.psd").document
    shown = document.layers[0].mask.read(document.rect)
    assert shown.any() and np.array_equal(shown, document.layers[3].tiles.read(document.rect)[..., 3])
