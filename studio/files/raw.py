"""Camera RAW, developed by LibRaw with the camera's white balance."""

from typing import BinaryIO

import rawpy
from PIL import Image

from studio.document.geometry import check_size
from studio.errors import InkdeskError


def read_picture(file: BinaryIO, at_least: int | None = None) -> Image.Image:
    """Upright 8-bit sRGB; at half the size, which needs no demosaicing, if both sides keep `at_least`."""
    try:
        with rawpy.imread(file) as raw:
            size = raw.sizes.width, raw.sizes.height
            check_size(*size)
            half = at_least is not None and min(size) >= 2 * at_least
            return Image.fromarray(raw.postprocess(use_camera_wb=True, half_size=half).squeeze()).convert(
                "RGB"
            )
    except rawpy.LibRawError as error:
        raise InkdeskError("this RAW file is damaged, or of a kind that LibRaw can't read") from error
