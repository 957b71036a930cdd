"""The scale of light on which cartoons are drawn, and their tones."""

from typing import Any

import cv2
import numpy as np

# Light is measured on a log scale from 0 to 1, so that dark skin and shadows have as much contrast as light
# ones. The toe keeps the noise in black from being stretched without limit.
TOE = 0.25
LOG_RANGE = float(np.log1p(1 / TOE))
LOG_LEVELS = (np.log1p(np.arange(256) / 255 / TOE) / LOG_RANGE).astype(np.float32)
LUMA = (0.299, 0.587, 0.114)
INK_GREY = 18  # of 255
TONE_STEPS = 0.5, 1.5  # the values of the tone field at which the first and the second shadow begin
SHADOW_DEPTH = 0.41  # the share of light that the second takes; the first takes half of that


def to_log(pixels: np.ndarray) -> np.ndarray:
    """uint8 as float32 on the log scale."""
    return cv2.LUT(pixels, LOG_LEVELS)


def from_log(values: Any) -> Any:
    """Arrays or tensors on the log scale, as 0..1."""
    return ((1 + 1 / TOE) ** values - 1) * TOE


def luma(colours: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)
