import struct

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from studio.files.pictures import open_image

# sRGB's (200, 40, 40) and mid grey as they are coded: primaries, transfer, code, and what it shows
CODES = [
    (1, 13, (200, 40, 40), (200, 40, 40)),
    (12, 13, (184, 56, 49), (200, 40, 40)),
    (9, 13, (164, 69, 48), (200, 40, 40)),
    (1, 8, (55, 55, 55), (128, 128, 128)),
    (9, 16, (109, 109, 109), (128, 128, 128)),
    (9, 18, (106, 106, 106), (128, 128, 128)),
]


@pytest.mark.parametrize(("primaries", "transfer", "coded", "shown"), CODES)
@pytest.mark.parametrize("suffix", [".heic", ".avif"])
def test_colour_codes_are_honoured(tmp_path, suffix, primaries, transfer, coded, shown):
    path, image = tmp_path / f"a{suffix}", Image.new("RGB", (64, 64), coded)
    if suffix == ".heic":
        codes = {"color_primaries": primaries, "transfer_characteristics": transfer, "matrix_coefficients": 6}
        pillow_heif.from_pillow(image).save(path, quality=100, **codes)
    else:
        image.save(path, quality=100)
        before, box, after = path.read_bytes().partition(b"colrnclx")
        path.write_bytes(before + box + struct.pack(">HH", primaries, transfer) + after[4:])
    assert np.abs(np.subtract(open_image(path).getpixel((30, 30)), shown)).max() <= 4
