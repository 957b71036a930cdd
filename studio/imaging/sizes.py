"""Making pictures smaller and larger. A size is (width, height), and a shape starts (height, width)."""

import cv2
import numpy as np
from PIL import Image

Size = tuple[int, int]


def scaled_size(shape: tuple[int, ...], scale: float) -> Size:
    return max(round(shape[1] * scale), 1), max(round(shape[0] * scale), 1)


def size_within(shape: tuple[int, ...], area: float) -> Size:
    """The same proportions in about `area` pixels, unless it has fewer already."""
    return scaled_size(shape, min((area / (shape[0] * shape[1])) ** 0.5, 1))


def half_size(shape: tuple[int, ...]) -> Size:
    return (shape[1] + 1) // 2, (shape[0] + 1) // 2


def resize_channels(pixels: np.ndarray, size: Size) -> np.ndarray:
    """H x W or H x W x C at `size`, by area or cubic interpolation. Not for RGBA: alpha is no weight."""
    shrinking = size[0] * size[1] < pixels.shape[0] * pixels.shape[1]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC)


def resize_rgba(pixels: np.ndarray, size: Size) -> np.ndarray:
    """H x W x 4 uint8 at `size`, with premultiplied alpha. At its own size, the array itself."""
    if pixels.shape[1::-1] == size:
        return pixels
    return np.asarray(Image.fromarray(pixels).resize(size, reducing_gap=2))


def fit_rgba(pixels: np.ndarray, size: Size) -> np.ndarray:
    """As `resize_rgba`, but an opaque picture is reduced by area, which is several times as fast."""
    is_reduced = size[0] * size[1] < pixels.shape[0] * pixels.shape[1]
    if is_reduced and np.ascontiguousarray(pixels).view("<u4").min() >= 255 << 24:  # alpha is the top byte
        return resize_channels(pixels, size)
    return resize_rgba(pixels, size)
