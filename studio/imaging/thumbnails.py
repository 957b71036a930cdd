"""Small copies of pictures. The window needs them before OpenCV has loaded."""

import numpy as np
from PIL import Image


def thumbnail_of(pixels: np.ndarray, side: int) -> Image.Image:
    """At most `side` either way. Pillow 13's own `thumbnail` can leave a thin picture no rows."""
    image = Image.fromarray(pixels)
    scale = min(side / max(image.size), 1)
    width, height = (max(round(length * scale), 1) for length in image.size)
    return image.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=2)
