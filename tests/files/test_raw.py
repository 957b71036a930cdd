import numpy as np
import pytest
import tifffile

import studio
from studio.errors import InkdeskError
from studio.files.drawings import open_drawing
from studio.files.pictures import open_image


def write_dng(path, orientation=1):
    """As cameras write it: a 160 px thumbnail first, then a 640 x 480 mosaic, red and then blue."""
    mosaic = np.full((480, 640), 2000, np.uint16)
    mosaic[0::2, 0:320:2] = mosaic[1::2, 321::2] = 50_000
    xyz_to_srgb = [3.2406, -1.5372, -0.4986, -0.9689, 1.8758, 0.0415, 0.0557, -0.204, 1.057]
    camera = [
        (274, "H", 1, orientation),
        (50706, "B", 4, (1, 4, 0, 0)),  # DNGVersion
        (50708, "s", 0, "Test camera"),
        (50721, "2i", 9, [n for it in xyz_to_srgb for n in (round(it * 10_000), 10_000)]),  # ColorMatrix1
        (50728, "2I", 3, (1,) * 6),  # AsShotNeutral
    ]
    pattern = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    with tifffile.TiffWriter(path) as file:
        file.write(np.zeros((120, 160, 3), np.uint8), subfiletype=1, subifds=1, extratags=camera)
        file.write(mosaic, photometric="cfa", subfiletype=0, extratags=pattern)
    return path


def test_a_dng_is_developed_at_full_size_and_upright(tmp_path):
    image = open_image(write_dng(tmp_path / "Фото.DNG"))
    assert (image.size, image.mode) == ((640, 480), "RGB")
    assert [np.argmax(image.getpixel((x, 240))) for x in (100, 540)] == [0, 2]
    turned = open_drawing(write_dng(tmp_path / "turned.dng", orientation=6)).document
    assert turned.rect[2:] == (480, 640)
    assert open_image(tmp_path / "turned.dng", at_least=224).size == (240, 320)


def test_the_library_takes_raw_photos(tmp_path, home):
    write_dng(tmp_path / "photo.dng")
    library = studio.Library()
    library.add([tmp_path])
    library.index(shape_only=True)
    assert (library.count, len(library.skipped)) == (1, 0)


def test_a_cut_off_raw_file_is_named(tmp_path):
    path = write_dng(tmp_path / "cut.dng")
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InkdeskError, match=r"cut\.dng: .*damaged"):
        open_image(path)
