"""Cel shading: two tones laid on skin, and the other shapes parted into a flat and a tone."""

import cv2
import numpy as np

from studio.assistants.cartoon.faces import Face
from studio.assistants.cartoon.fields import distance_field, field_coverage
from studio.assistants.cartoon.flatten import Regions
from studio.assistants.cartoon.light import LUMA, TONE_STEPS, luma

TONE_SIGMA = 0.007  # face sizes: the network's noise would make a shadow's border ragged
DEPTHS = (0.72, 0.92), (0.72, 0.88)  # limits on the share of light that each tone leaves on skin,
TINTS = 0.9, 1.08  # and on what it does to a channel besides
WARMTH = np.array([1.025, 0.99, 0.975])  # a colourist's shadow is a little warmer than a camera's
# A shadow takes this share less from a colour's strongest channel, unless the colour is nearly grey.
SATURATION, MIN_CHROMA = 0.21, 20
TONE_BIAS, MAX_DEPTH = 0.1, 0.6  # the network is shy of shadows that it is unsure of
MIN_SKIN = 0.02  # coverage, under which no face's shadow shows
SKIN_EDGE = 0.25, 0.8  # coverages, over which it comes to count fully


def shaded_skin(
    flat: np.ndarray, photo: np.ndarray, tone: np.ndarray, skin: np.ndarray, face: Face
) -> np.ndarray:
    """H x W x 3 uint8 `flat`, darkened on `skin` where the float32 `tone` field passes its steps.

    Each tone has nearly the colour that the `photo` has there. The largest `face` sets how smooth they are.
    """
    x, y, width, height = cv2.boundingRect(cv2.compare(skin, MIN_SKIN, cv2.CMP_GT))
    box, result = np.s_[y : y + height, x : x + width], flat.copy()
    if not width:
        return result
    tone = cv2.GaussianBlur(tone[box], (0, 0), TONE_SIGMA * face.size)
    share = ((skin[box] - SKIN_EDGE[0]) / (SKIN_EDGE[1] - SKIN_EDGE[0])).clip(0, 1)
    bands = [((np.digitize(tone, TONE_STEPS) == band) & (share > 0.5)).view(np.uint8) for band in (1, 2)]
    shaded, light = flat[box].astype(np.float32), np.ones(3)
    for field, band, depths in zip(distance_field(tone, *TONE_STEPS), bands, DEPTHS, strict=True):
        seen, lit = (np.add(cv2.mean(each[box], band)[:3], 1) for each in (photo, flat))
        tint = seen / lit / light
        level = np.dot(tint, LUMA)
        tint = np.clip(tint / level, *TINTS) * WARMTH ** (np.ptp(lit) > MIN_CHROMA) * np.clip(level, *depths)
        coverage = share * field_coverage(field, (width, height)) / 255
        shaded *= 1 - coverage[..., None] * (1 - tint.clip(max=1)).astype(np.float32)
        light *= tint
    result[box] = cv2.convertScaleAbs(shaded)
    return result


def shadow_tones(regions: Regions, tone: np.ndarray, depth: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """H x W uint8: the light, of 255, that a shadow has taken from each region that is not skin."""
    taken = (
        np.digitize(regions.means(tone) + TONE_BIAS, TONE_STEPS) * regions.means(depth).clip(0, MAX_DEPTH) / 2
    )
    is_shaded = (regions.means(skin)[:, 0] < SKIN_EDGE[0]) & ~regions.is_gradient
    return regions.painted(255 * taken[:, 0] * is_shaded)


def lit(flat: np.ndarray, darkening: np.ndarray) -> np.ndarray:
    """The colours that `shadow_tones` would darken to `flat`."""
    return cv2.divide(flat, _multiplier(flat, darkening), scale=255)


def _multiplier(flat: np.ndarray, darkening: np.ndarray) -> np.ndarray:
    grey, (red, green, blue) = luma(flat), cv2.split(flat)
    chroma = cv2.max(cv2.subtract(cv2.max(cv2.max(red, green), blue), grey), np.full_like(grey, MIN_CHROMA))
    tint = cv2.subtract(flat, cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), dtype=cv2.CV_32F)
    tint = cv2.divide(tint, cv2.cvtColor(chroma, cv2.COLOR_GRAY2RGB), dtype=cv2.CV_32F).clip(-1, 1)
    share = cv2.convertScaleAbs(tint, alpha=-128 * SATURATION, beta=128)
    return cv2.bitwise_not(cv2.multiply(cv2.cvtColor(darkening, cv2.COLOR_GRAY2RGB), share, scale=1 / 128))
