"""Cel shading: two tones laid on skin, and the other shapes parted into a flat and a tone."""

import cv2
import numpy as np

from studio.assistants.cartoon.fields import distance_field, field_coverage
from studio.assistants.cartoon.flatten import Regions
from studio.assistants.cartoon.light import SHADOW_DEPTH, TONE_STEPS, luma

TONE_SIGMA = 1.0  # pixels: the network's blocks would make a shadow's border ragged
STEP = 255 * SHADOW_DEPTH / 2  # levels that each tone takes from white
SATURATION, SATURATION_TOE = 1.7, 50  # a shadow takes less from a colour's strongest channel
MIN_SKIN = 0.02  # coverage, under which no face's shadow shows
SKIN_EDGE = 0.25, 0.8  # coverages, over which it comes to count fully


def shaded_skin(flat: np.ndarray, tone: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """H x W x 3 uint8 `flat`, darkened on `skin` where the float32 `tone` field passes its steps."""
    x, y, width, height = cv2.boundingRect(cv2.compare(skin, MIN_SKIN, cv2.CMP_GT))
    box, result = np.s_[y : y + height, x : x + width], flat.copy()
    if width:
        fields = distance_field(cv2.GaussianBlur(tone[box], (0, 0), TONE_SIGMA), *TONE_STEPS)
        first, second = (field_coverage(field, (width, height), STEP) for field in fields)
        share = ((skin[box] - SKIN_EDGE[0]) / (SKIN_EDGE[1] - SKIN_EDGE[0])).clip(0, 1)
        darkening = cv2.convertScaleAbs(share * (first + second))
        result[box] = cv2.multiply(flat[box], _multiplier(flat[box], darkening), scale=1 / 255)
    return result


def shadow_tones(regions: Regions, tone: np.ndarray, depth: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """H x W uint8: the light, of 255, that a shadow has taken from each region that is not skin."""
    taken = np.digitize(regions.means(tone), TONE_STEPS) * regions.means(depth) / SHADOW_DEPTH
    is_shaded = (regions.means(skin)[:, 0] < SKIN_EDGE[0]) & ~regions.is_gradient
    return regions.painted(STEP * taken[:, 0].round().clip(0, 2) * is_shaded)


def lit(flat: np.ndarray, darkening: np.ndarray) -> np.ndarray:
    """The colours that `shadow_tones` would darken to `flat`."""
    return cv2.divide(flat, _multiplier(flat, darkening), scale=255)


def _multiplier(flat: np.ndarray, darkening: np.ndarray) -> np.ndarray:
    grey = cv2.cvtColor(cv2.add(luma(flat), (SATURATION_TOE,) * 4), cv2.COLOR_GRAY2RGB)
    ratio = cv2.divide(cv2.add(flat, (SATURATION_TOE,) * 4), grey, scale=128)
    share = cv2.addWeighted(ratio, -SATURATION, ratio, 0, 128 * (1 + SATURATION))
    return cv2.bitwise_not(cv2.multiply(cv2.cvtColor(darkening, cv2.COLOR_GRAY2RGB), share, scale=1 / 128))
