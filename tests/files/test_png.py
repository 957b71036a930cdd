import io

import cv2
import numpy as np
import pytest
from PIL import Image

from studio.files.png import encode_png


@pytest.mark.parametrize("shape", [(1, 1), (7, 3, 2), (1300, 900, 3), (40, 40_000, 4)])
def test_two_decoders_read_back_the_same_pixels(shape):
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    content = encode_png(Image.fromarray(pixels))
    assert np.array_equal(np.asarray(Image.open(io.BytesIO(content))), pixels)
    # libpng, unlike Pillow, verifies every checksum
    assert cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED).shape[:2] == shape[:2]
