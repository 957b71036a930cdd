import io

import numpy as np
import pytest
from PIL import Image, ImageCms

from studio.document import Document, InkLayer, PaintLayer
from studio.document.ink import Ink, Line
from studio.errors import InkdeskError
from studio.files.drawings import open_drawing, save_drawing
from studio.files.export import ExportOptions, export_picture
from studio.files.pictures import open_image, save_image

INKED = Document.blank(200, 100).with_added(InkLayer("Ink", Ink([Line([(20, 20, 4), (180, 83, 4)])])))


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp", ".tif", ".avif", ".psd"])
def test_an_export_is_tagged_srgb(tmp_path, suffix):
    save_drawing(INKED, tmp_path / f"a{suffix}")
    with Image.open(tmp_path / f"a{suffix}") as image:
        if suffix == ".png":
            assert image.info["srgb"] == 0
        else:
            assert "sRGB" in ImageCms.getProfileDescription(io.BytesIO(image.info["icc_profile"]))


def test_bmp_and_pdf_are_tagged_too(tmp_path):
    for name in ("a.bmp", "a.pdf"):
        export_picture(INKED, tmp_path / name, ExportOptions(curves=False))
    assert (tmp_path / "a.bmp").read_bytes()[70:74] == b"BGRs"
    assert b"/ColorSpace[/ICCBased" in (tmp_path / "a.pdf").read_bytes()
    assert open_image(tmp_path / "a.bmp") == open_image(tmp_path / "a.pdf")


@pytest.mark.parametrize("suffix", [".png", ".webp", ".tif", ".avif"])
@pytest.mark.parametrize(("transparent", "mode"), [(None, "RGB"), (False, "RGB"), (True, "RGBA")])
def test_alpha_is_written_only_if_it_is_used(tmp_path, suffix, transparent, mode):
    export_picture(INKED, tmp_path / f"a{suffix}", ExportOptions(transparent=transparent))
    with Image.open(tmp_path / f"a{suffix}") as image:
        assert image.mode == mode


def test_an_opaque_psd_has_three_channels_and_its_layers_keep_their_transparency(tmp_path):
    save_drawing(INKED, tmp_path / "a.psd")
    with Image.open(tmp_path / "a.psd") as image:
        assert image.mode == "RGB"
    ink = open_drawing(tmp_path / "a.psd").document.layers[-1]
    assert ink.tiles == INKED.active.tiles and not ink.mask


def test_a_caller_can_keep_an_unused_alpha(tmp_path):
    save_image(Image.new("RGBA", (4, 4), "red"), tmp_path / "a.png", keep_alpha=True)
    with Image.open(tmp_path / "a.png") as image:
        assert image.mode == "RGBA"


def test_enlarged_ink_stays_sharp(tmp_path):
    export_picture(INKED, tmp_path / "a.png", ExportOptions((1600, 800), 1200))
    image = open_image(tmp_path / "a.png")
    column = np.asarray(image)[:, 800, 0]
    assert (image.size, image.info["dpi"]) == ((1600, 800), (1200, 1200))
    assert np.count_nonzero(column == 0) >= 32 and np.count_nonzero((column > 0) & (column < 255)) <= 4


def test_a_reduced_cut_out_has_no_dark_fringe(tmp_path):
    cut_out = Document(99, 99, (PaintLayer.from_array("", np.full((50, 50, 4), 255, np.uint8), 21, 21),))
    export_picture(cut_out, tmp_path / "a.png", ExportOptions((20, 20), transparent=True))
    pixels = np.asarray(open_image(tmp_path / "a.png"))
    assert pixels[pixels[..., 3] > 0, :3].min() == 255


@pytest.mark.parametrize("suffix", [".png", ".tif", ".bmp", ".pdf"])
@pytest.mark.parametrize("threshold", [40, 128])
def test_line_art_is_one_bit(tmp_path, suffix, threshold):
    ramp = np.broadcast_to(np.arange(251, dtype=np.uint8)[:, None], (30, 251, 3))
    path = tmp_path / f"a{suffix}"
    export_picture(Document.from_array("", ramp), path, ExportOptions(threshold=threshold, dpi=600))
    assert np.array_equal(open_image(path), 255 * (ramp >= threshold))
    assert open_image(path).info["dpi"] == (600, 600)
    if suffix == ".pdf":
        assert b"/BitsPerComponent 1" in path.read_bytes()
    else:
        with Image.open(path) as image:
            assert image.mode == "1"


@pytest.mark.parametrize("suffix", [".jpg", ".webp", ".avif"])
def test_less_quality_gives_a_smaller_file(drawing, tmp_path, suffix):
    for quality in (30, 100):
        export_picture(drawing, tmp_path / f"{quality}{suffix}", ExportOptions(quality=quality))
    assert (tmp_path / f"30{suffix}").stat().st_size < (tmp_path / f"100{suffix}").stat().st_size / 2


def test_a_size_past_the_limit_is_refused(tmp_path):
    with pytest.raises(InkdeskError, match="200 megapixels"):
        export_picture(INKED, tmp_path / "a.png", ExportOptions((40_000, 20_000)))
