import numpy as np
import pytest

from studio.assistants.search.library.thumbnails import jpeg_thumbnail
from studio.document import Document, PaintLayer
from studio.files.drawings import open_drawing, save_drawing
from studio.imaging.thumbnails import thumbnail_of


@pytest.mark.parametrize(
    ("shape", "size"),
    [((1, 700), (100, 1)), ((3000, 2), (1, 100)), ((300, 600), (100, 50)), ((9, 7), (7, 9))],
)
def test_a_thumbnail_fits_and_is_never_empty_or_enlarged(shape, size):
    assert thumbnail_of(np.zeros((*shape, 4), np.uint8), 100).size == size


def test_a_thin_picture_can_be_saved_and_indexed(tmp_path):
    pixels = np.full((1, 700, 4), 255, np.uint8)
    save_drawing(Document(700, 1, (PaintLayer.from_array("Strip", pixels),)), tmp_path / "strip.ora")
    assert open_drawing(tmp_path / "strip.ora").document.width == 700
    assert jpeg_thumbnail(pixels[..., :3]).startswith(b"\xff\xd8")
