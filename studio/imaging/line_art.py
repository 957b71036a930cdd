"""Line art as dark marks on a light ground, whatever its channels."""

import cv2
import numpy as np

FAINTEST_INK = 48  # levels darker than the paper


def on_paper(pixels: np.ndarray) -> np.ndarray:
    """H x W x 3 of grey, RGB or RGBA laid on white. A clear layer that would then be blank turns black."""
    if pixels.ndim == 2:
        return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
    if pixels.shape[2] == 3:
        return pixels
    rgb, alpha = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), cv2.extractChannel(pixels, 3)
    if alpha.min() == 255:
        return rgb
    cover = cv2.cvtColor(alpha, cv2.COLOR_GRAY2RGB)
    darkness = cv2.multiply(cv2.bitwise_not(rgb), cover, scale=1 / 255)
    is_white_ink = darkness.max() < FAINTEST_INK / 255 * alpha.max() and 2 * int(alpha.min()) < alpha.max()
    return cv2.bitwise_not(cover if is_white_ink else darkness)


def darkness_of(rgb: np.ndarray) -> np.ndarray:
    """H x W uint8: how far each pixel is from white in its darkest channel, so yellow is as black."""
    red, green, blue = cv2.split(rgb)
    return cv2.bitwise_not(cv2.min(cv2.min(red, green), blue))
