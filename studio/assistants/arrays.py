"""The API's pictures: Pillow images or numpy arrays in, the same kind out."""

from typing import TypeVar

import numpy as np
from PIL import Image

from studio.errors import InkdeskError
from studio.files.bands import to_array
from studio.files.pictures import to_srgb8

ImageOrArray = TypeVar("ImageOrArray", Image.Image, np.ndarray)


def as_pixels(picture: Image.Image | np.ndarray) -> np.ndarray:
    """Upright sRGB uint8 pixels with the channels the picture needs: H x W, H x W x 3 or H x W x 4.

    Arrays may be bool, uint8, uint16, other integers in 0..255, or floats in 0..1.
    """
    if isinstance(picture, Image.Image):
        picture = to_array(to_srgb8(picture))
    if not isinstance(picture, np.ndarray):
        kind = type(picture).__name__
        raise InkdeskError(
            f"Expected a Pillow image or a numpy array, not {kind}; studio.open_image reads files"
        )
    if picture.size == 0 or picture.ndim < 2 or picture.shape[2:] not in [(), (1,), (2,), (3,), (4,)]:
        raise InkdeskError(f"Expected a picture of H x W, or H x W x 1 to 4 channels, not {picture.shape}")
    if picture.dtype != np.uint8:
        white = 1 if picture.dtype.kind in "bf" else 65535 if picture.dtype == np.uint16 else 255
        # The margin lets resampling overshoot through, but not floats in 0..255.
        if not -0.5 * white <= picture.min() <= picture.max() <= 1.5 * white:
            raise InkdeskError(f"Expected {picture.dtype} pixels between 0 and {white}")
        picture = (picture * np.float32(255 / white)).round().clip(0, 255).astype(np.uint8)
    if picture.shape[2:] == (1,):
        return picture[..., 0]
    return picture[..., [0, 0, 0, 1]] if picture.shape[2:] == (2,) else picture


def as_rgba(picture: Image.Image | np.ndarray) -> np.ndarray:
    """H x W x 4 uint8, straight alpha."""
    if isinstance(picture, Image.Image):
        return to_array(to_srgb8(picture), "RGBA")
    pixels = as_pixels(picture)
    return pixels if pixels.shape[2:] == (4,) else to_array(Image.fromarray(pixels), "RGBA")


def as_same_type(original: ImageOrArray, pixels: np.ndarray) -> ImageOrArray:
    """uint8 `pixels` as the kind of picture that `original` is, with its print resolution."""
    if isinstance(original, np.ndarray):
        return pixels
    image = Image.fromarray(pixels)
    if "dpi" in original.info:
        image.info["dpi"] = original.info["dpi"]
    return image
