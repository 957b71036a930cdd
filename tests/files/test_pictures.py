import io
import re
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, PngImagePlugin
from skimage import data

from studio.errors import InkdeskError
from studio.files.pictures import (
    PICTURE_SUFFIXES,
    SAVE_SUFFIXES,
    on_white,
    open_image,
    save_image,
    to_srgb8,
)

pillow_heif.register_heif_opener()  # to write test files

RAMP = np.tile(np.arange(0, 256, 4, dtype=np.uint8), (48, 1))
FLOAT_COLOUR = "multipage_rgb.tif"  # one of scikit-image's samples, of a kind that Pillow can't decode
AS_STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def difference(a, b):
    return np.abs(np.asarray(a, np.int16) - np.asarray(b, np.int16)).mean()


def test_every_sample_opens_and_is_already_normal(with_real):
    folders = with_real(Path(data.data_dir), "data/formats")
    for folder, least in zip(folders, (20, 50), strict=False):
        paths = [path for path in folder.rglob("*") if path.suffix in PICTURE_SUFFIXES]
        paths = [path for path in paths if path.name != FLOAT_COLOUR]
        assert len(paths) > least
        for path in paths:
            image = open_image(path, at_least=100)
            assert image.mode in ("RGB", "RGBA"), path
            assert to_srgb8(image).tobytes() == image.tobytes(), path


@pytest.mark.parametrize("number", range(2, 9))
def test_exif_orientation(with_real, tmp_path, number):
    photo, exif = Image.fromarray(data.coffee()).resize((900, 600)), Image.Exif()
    photo.save(tmp_path / "Landscape_1.jpg", quality=95)
    exif[0x0112] = number
    photo.transpose(AS_STORED[number]).save(tmp_path / f"Landscape_{number}.jpg", quality=95, exif=exif)
    for folder in with_real(tmp_path, "data/formats/exif-orientation"):
        upright = open_image(folder / "Landscape_1.jpg", at_least=150)
        turned = open_image(folder / f"Landscape_{number}.jpg", at_least=150)
        assert turned.size == (225, 150)
        assert difference(turned, upright) < 3


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp", ".avif", ".heic"])
def test_other_formats_are_turned_exactly_once(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    path = tmp_path / f"turned{suffix}"
    Image.fromarray(RAMP).convert("RGB").save(path, exif=exif.tobytes())
    assert difference(open_image(path).convert("L"), np.rot90(RAMP, -1)) < 3


def test_a_profile_is_honoured(with_real, tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
    swapped = re.sub(rb"[rb]XYZ", lambda tag: {b"rXYZ": b"bXYZ", b"bXYZ": b"rXYZ"}[tag[0]], srgb.tobytes())
    Image.fromarray(data.coffee()).save(tmp_path / "bgr.jpg", icc_profile=swapped)
    for path in with_real(tmp_path / "bgr.jpg", "data/formats/wide-gamut/rgb-to-gbr-test.jpg"):
        with Image.open(path) as raw:
            expected = ImageCms.profileToProfile(raw, io.BytesIO(raw.info["icc_profile"]), srgb)
            assert difference(raw, expected) > 10
            assert difference(to_srgb8(raw), expected) < 1
        assert difference(open_image(path), expected) < 1


@pytest.mark.parametrize(
    ("values", "suffix"),
    [
        (RAMP.astype(np.uint16) * 257, ".png"),
        (RAMP.astype(">u2") * np.uint16(257), ".tif"),
        (RAMP.astype(np.int32) * 257, ".tif"),
        (RAMP.astype(np.float32) / 255, ".tif"),
    ],
)
def test_deep_grey_is_scaled_not_clipped(tmp_path, values, suffix):
    Image.fromarray(values).save(tmp_path / f"deep{suffix}")
    assert difference(open_image(tmp_path / f"deep{suffix}").convert("L"), RAMP) == 0


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P", "RGBa"])
def test_black_lines_on_a_clear_background_stay_lines(mode):
    pixels = np.zeros((8, 8, 4), np.uint8)
    pixels[3, :, 3] = 255
    sketch = to_srgb8(Image.fromarray(pixels).convert(mode))
    assert np.array_equal(np.asarray(on_white(sketch))[..., 0], 255 - pixels[..., 3])


def test_cmyk_and_lab_come_out_in_their_colours(tmp_path):
    red = Image.new("RGB", (16, 16), (200, 40, 40))
    red.convert("CMYK").save(tmp_path / "print.jpg", quality=98)
    red.convert("LAB").save(tmp_path / "lab.tif")
    assert difference(open_image(tmp_path / "print.jpg"), red) < 3
    assert difference(open_image(tmp_path / "lab.tif"), red) < 3


def test_bad_metadata_and_odd_names_do_not_matter(tmp_path):
    image = Image.fromarray(RAMP).convert("RGB")
    notes = PngImagePlugin.PngInfo()
    notes.add_itxt("XML:com.adobe.xmp", "x" * 3_000_000, zip=True)
    path = tmp_path / "Эскиз 猫.JPG"
    image.save(path, "PNG", icc_profile=b"not a profile", exif=b"Exif\0\0junk", pnginfo=notes)
    assert difference(open_image(path), image) == 0


CALLER = """
import sys, warnings
from PIL import Image, PngImagePlugin
Image.MAX_IMAGE_PIXELS = 2000
warnings.simplefilter("error", Image.DecompressionBombWarning)
import numpy
def state():
    return Image.MAX_IMAGE_PIXELS, PngImagePlugin.MAX_TEXT_CHUNK, list(warnings.filters), "HEIF" in Image.OPEN
before = state()
import studio
assert all(studio.open_image(path).size == (64, 4800) for path in sys.argv[1:])
assert state() == before
"""


def test_the_callers_pillow_settings_neither_change_nor_apply(tmp_path):
    paths = [tmp_path / f"tall{suffix}" for suffix in (".png", ".tif", ".gif", ".webp", ".jpg")]
    for path in paths:
        Image.fromarray(np.tile(RAMP, (100, 1))).save(path)
    subprocess.run([sys.executable, "-c", CALLER, *paths], check=True)


def test_the_callers_image_is_left_alone():
    image = Image.new("RGB", (4, 4), "red")
    image.info["comment"] = "mine"
    to_srgb8(image).paste("blue", (0, 0, 4, 4))
    assert image.getpixel((0, 0)) == (255, 0, 0)
    assert image.info == {"comment": "mine"}


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp", ".tif", ".bmp", ".avif", ".heic"])
def test_a_truncated_file_is_named(tmp_path, suffix):
    path = tmp_path / f"cut{suffix}"
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InkdeskError, match=rf"cut\{suffix}: .*damaged"):
        open_image(path)


def test_missing_and_empty_files_are_named(tmp_path):
    with pytest.raises(InkdeskError, match=r"gone\.png"):
        open_image(tmp_path / "gone.png")
    (tmp_path / "empty.png").touch()
    with pytest.raises(InkdeskError, match=r"empty\.png: the file is empty"):
        open_image(tmp_path / "empty.png")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [15_000, 60_000])
def test_a_huge_picture_is_refused_from_its_header(tmp_path, side):
    path = tmp_path / "huge.png"
    Image.new("L", (1, 1)).save(path)
    content = bytearray(path.read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    path.write_bytes(content)
    with pytest.raises(InkdeskError, match=r"huge\.png: .*200 megapixels"):
        open_image(path)


@pytest.mark.parametrize("suffix", sorted(SAVE_SUFFIXES - {".pdf"}))
def test_saving_keeps_the_look_and_the_dpi(tmp_path, suffix):
    image = Image.fromarray(np.dstack([RAMP * 0, RAMP * 0, RAMP * 0, RAMP]))
    image.info["dpi"] = (300, 300)
    save_image(image, tmp_path / f"out{suffix.upper()}")
    back = open_image(tmp_path / f"out{suffix.upper()}")
    assert difference(on_white(back), on_white(image)) < 2
    assert back.info.get("dpi") == (None if suffix in (".webp", ".avif") else (300, 300))


def test_saving_what_a_format_cannot_hold_is_explained(tmp_path):
    with pytest.raises(InkdeskError, match=r"out\.xyz"):
        save_image(Image.new("RGB", (4, 4)), tmp_path / "out.xyz")
    with pytest.raises(InkdeskError, match=r"long\.webp"):
        save_image(Image.new("RGB", (20_000, 2)), tmp_path / "long.webp")
    assert not list(tmp_path.iterdir())
