"""Filling the generator's shapes with one colour each, as a colourist's flats are."""

import cv2
import numpy as np

from studio.assistants.cartoon.representations import LUMA, region_sums
from studio.imaging.sizes import half_size

CALM = 8  # Sobel response under which a surface is even: one level per pixel
# A shaded surface is cut at every 15 levels of grey, and every 22 from warm to cool.
BANDS = np.array([np.array(LUMA) / 15, np.array([1, -0.3, -0.7]) / 22])
# How much of a detail stays, by its distance from the colour of its region.
KEPT = np.interp(np.arange(256), (8, 19), (0, 255)).astype(np.uint8)


def fill_shapes(flat: np.ndarray, ink_logits: np.ndarray, photo: np.ndarray) -> np.ndarray:
    """Regions are found at half size, which is quick; features too fine for that keep their own colour."""
    height, width = flat.shape[:2]
    if min(height, width) < 16:
        return flat
    half = half_size(flat.shape)
    small = cv2.resize(flat, half)
    labels = _regions(small)
    areas = np.maximum(np.bincount(labels.ravel()), 1)

    def spread(values: np.ndarray) -> np.ndarray:
        means = (region_sums(labels, np.atleast_3d(values)) / areas[:, None]).round().astype(np.uint8)
        return cv2.resize(cv2.medianBlur(means.take(labels, axis=0), 3), (width, height))

    filled = cv2.medianBlur(spread(small), 5)
    red, green, blue = cv2.split(cv2.absdiff(flat, filled))
    missed = cv2.GaussianBlur(cv2.max(cv2.max(red, green), blue), (5, 5), 1)
    lift = spread(cv2.resize(_lost_light(flat, ink_logits, photo), half))
    return cv2.add(mix(filled, flat, cv2.LUT(missed, KEPT)), cv2.cvtColor(lift, cv2.COLOR_GRAY2RGB))


def mix(under: np.ndarray, over: np.ndarray, cover: np.ndarray) -> np.ndarray:
    """Two RGB pictures by an H x W coverage, all uint8."""
    cover = cv2.cvtColor(cover, cv2.COLOR_GRAY2RGB)
    result = cv2.multiply(over, cover, scale=1 / 255)
    return cv2.add(result, cv2.multiply(under, cv2.bitwise_not(cover, cover), cover, scale=1 / 255), result)


def _lost_light(flat: np.ndarray, ink_logits: np.ndarray, photo: np.ndarray) -> np.ndarray:
    """What colour must gain for the inked picture to be as light as the photo. At a quarter size."""
    ink = 1 / (1 + np.exp(-ink_logits[::4, ::4].clip(-20)))
    wanted, drawn = (cv2.cvtColor(each, cv2.COLOR_RGB2GRAY)[::4, ::4] for each in (photo, flat))
    return (0.7 * cv2.GaussianBlur(wanted - drawn * (1 - 0.8 * ink), (0, 0), 5)).clip(0, 12)


def _regions(pixels: np.ndarray) -> np.ndarray:
    """A watershed from the calmest places. Seeds break at each band of colour, so shading comes in steps."""
    padded = cv2.copyMakeBorder(pixels, 1, 1, 1, 1, cv2.BORDER_REPLICATE)  # the watershed skips the rim
    smooth = cv2.GaussianBlur(padded.astype(np.float32), (5, 5), 0.7)
    slopes = cv2.magnitude(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1))
    slope = cv2.transform(slopes, np.full((1, 3), 1 / 3))
    shades = cv2.transform(smooth, BANDS)
    # The wide blur gives bands sweeping borders; the limit keeps it from ringing every shape with one.
    bands = np.floor(shades + (cv2.GaussianBlur(shades, (0, 0), 3.5) - shades).clip(-0.1, 0.1))
    band = bands[..., 0] + 256 * bands[..., 1]
    hollows = slope <= 1.15 * cv2.erode(slope, np.ones((5, 5), np.uint8))
    seeds = np.where(slope < CALM, cv2.erode(band, None) == band, hollows)
    labels = cv2.watershed(padded, cv2.connectedComponents(seeds.view(np.uint8), connectivity=4)[1])
    neighbour = cv2.dilate(labels.astype(np.float32), None).astype(np.int32)
    return np.where(labels < 0, neighbour, labels)[1:-1, 1:-1].clip(0).astype(np.intp)
