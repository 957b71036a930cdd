"""Distance fields, in which a shape can be enlarged and still have a smooth, crisp border."""

import cv2
import numpy as np

from studio.assistants.cartoon.flow import gradients
from studio.imaging.sizes import Size, resize_channels

LEVELS_PER_PIXEL = 32  # of distance, as stored in a byte around 128
MIN_GRADIENT = 1e-3
EDGE_WIDTH = 1.3  # output pixels over which a border is antialiased


def distance_field(values: np.ndarray, *thresholds: float) -> tuple[np.ndarray, ...]:
    """For each threshold, H x W uint8: how far inside the shape where smooth float32 `values` exceed it."""
    gradient = cv2.blur(cv2.magnitude(*gradients(values)), (3, 3)) + np.float32(MIN_GRADIENT)
    distances = ((values - np.float32(threshold)) / gradient for threshold in thresholds)
    return tuple(
        cv2.addWeighted(each, LEVELS_PER_PIXEL, each, 0, 127.5, dtype=cv2.CV_8U) for each in distances
    )


def field_coverage(field: np.ndarray, size: Size, solid: float = 255) -> np.ndarray:
    """uint8 coverage of a field's shape at `size`, up to `solid`."""
    zoom = max(size[0] / field.shape[1], 1)
    distance = (np.arange(256) - 127.5) / LEVELS_PER_PIXEL * zoom
    table = (solid * (0.5 + distance / EDGE_WIDTH).clip(0, 1)).round().astype(np.uint8)
    if zoom == 1:
        return resize_channels(cv2.LUT(field, table), size)
    return cv2.LUT(resize_channels(field, size), table)
