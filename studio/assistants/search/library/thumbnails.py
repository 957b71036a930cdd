"""Small versions of the user's photos, for the encoders and for the results grid."""

import hashlib
import io
from pathlib import Path

import numpy as np

from studio.files.pictures import on_white, open_image, reading
from studio.imaging.thumbnails import thumbnail_of

THUMBNAIL_SIDE, THUMBNAIL_QUALITY = 192, 72  # pixels, and JPEG quality


def small_photo(path: str | Path, side: int) -> np.ndarray:
    """H x W x 3 uint8 on white, its short side reduced to between `side` and twice that."""
    image = on_white(open_image(path, at_least=side))
    return np.asarray(image.reduce(max(min(image.size) // side, 1)))


def jpeg_thumbnail(photo: np.ndarray) -> bytes:
    """A JPEG of about 6 kB."""
    file = io.BytesIO()
    thumbnail_of(photo, THUMBNAIL_SIDE).save(file, "JPEG", quality=THUMBNAIL_QUALITY)
    return file.getvalue()


def file_digest(path: str | Path) -> bytes:
    with reading(path) as file:
        return hashlib.file_digest(file, "sha256").digest()[:16]  # type: ignore[call-overload]
