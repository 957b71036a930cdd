import io

import cv2
import numpy as np
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from studio.files.png import Filter, Packing, compress_strip, encode_png, join_strips
from studio.paths import RESOURCES


@pytest.mark.parametrize("shape", [(1, 1), (7, 3, 2), (1300, 900, 3), (40, 40_000, 4)])
def test_two_decoders_read_back_the_same_pixels(shape):
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    content = encode_png(Image.fromarray(pixels))
    assert np.array_equal(np.asarray(Image.open(io.BytesIO(content))), pixels)
    # libpng, unlike Pillow, verifies every checksum
    assert cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED).shape[:2] == shape[:2]


def pictures():
    random = np.random.default_rng(0)
    photo = Image.fromarray(skimage.data.astronaut())
    stripes = np.cumsum(random.integers(0, 3, (400, 1, 3)) + np.zeros((1, 500, 3), int), 1)
    lines = Image.open(RESOURCES / "sample.png")
    return {
        "screenshot": Image.open(RESOURCES.parent / "docs/window.png").convert("RGB"),
        "photo": photo,
        "enlarged": photo.resize((1100, 900)),
        "grey scan": photo.convert("L").convert("RGB"),
        "flats": photo.quantize(12, dither=Image.Dither.NONE).convert("RGB"),
        "stripes": Image.fromarray(stripes.astype(np.uint8)),
        "ink": Image.merge("RGBA", [Image.new("L", lines.size)] * 3 + [lines.convert("L")]),
        "one bit": lines.convert("L").convert("1", dither=Image.Dither.NONE),
    }


def test_a_file_is_exact_and_near_the_size_of_pillows():
    for name, image in pictures().items():
        content = encode_png(image)
        image.save(pillows := io.BytesIO(), "PNG")
        assert len(content) < 1.15 * pillows.tell(), name
        assert Image.open(io.BytesIO(content)).tobytes() == image.tobytes(), name


@given(st.integers(1, 9), st.integers(1, 9), st.sampled_from([1, 2, 3, 4]), st.sampled_from(Filter))
def test_every_filter_is_exact(height, width, channels, kind):
    pixels = np.random.default_rng(height).choice(np.uint8([0, 1, 2, 128, 255]), (height, width, channels))
    mode = ["L", "LA", "RGB", "RGBA"][channels - 1]
    content = join_strips([compress_strip(pixels, Packing(kind))], (width, height), mode)
    assert Image.open(io.BytesIO(content)).tobytes() == pixels.tobytes()
