"""Filling the generator's shapes with one colour each, as a colourist's flats are."""

import cv2
import numpy as np

from studio.cartoon.representations import region_sums

CALM = 8  # Sobel response under which a surface is even: one level per pixel
BAND = 14  # levels of grey in each step of a shaded surface
KEPT = 9, 22  # detail this far from its region's colour begins to stay, and stays whole


def fill_shapes(flat: np.ndarray) -> np.ndarray:
    """Regions are found at half size, which is quick; features too fine for that keep their own colour."""
    height, width = flat.shape[:2]
    if min(height, width) < 16:
        return flat
    small = cv2.resize(flat, ((width + 1) // 2, (height + 1) // 2))
    labels = _regions(small)
    colours = region_sums(labels, small) / np.maximum(np.bincount(labels.ravel()), 1)[:, None]
    filled = cv2.medianBlur(colours.round().astype(np.uint8).take(labels, axis=0), 3)
    filled = cv2.medianBlur(cv2.resize(filled, (width, height)), 5)
    red, green, blue = cv2.split(cv2.absdiff(flat, filled))
    missed = cv2.GaussianBlur(cv2.max(cv2.max(red, green), blue), (5, 5), 1)
    return mix(filled, flat, cv2.LUT(missed, np.interp(np.arange(256), KEPT, (0, 255)).astype(np.uint8)))


def mix(under: np.ndarray, over: np.ndarray, cover: np.ndarray) -> np.ndarray:
    """Two RGB pictures by an H x W coverage, all uint8."""
    cover = cv2.cvtColor(cover, cv2.COLOR_GRAY2RGB)
    result = cv2.multiply(over, cover, scale=1 / 255)
    return cv2.add(result, cv2.multiply(under, cv2.bitwise_not(cover, cover), cover, scale=1 / 255), result)


def _regions(pixels: np.ndarray) -> np.ndarray:
    """A watershed from the calmest places. Seeds break at each band of grey, so shading comes in steps."""
    padded = cv2.copyMakeBorder(pixels, 1, 1, 1, 1, cv2.BORDER_REPLICATE)  # the watershed skips the rim
    smooth = cv2.GaussianBlur(padded.astype(np.float32), (5, 5), 0.7)
    slopes = cv2.magnitude(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1))
    slope = cv2.transform(slopes, np.full((1, 3), 1 / 3))
    bands = cv2.cvtColor(smooth, cv2.COLOR_RGB2GRAY) / BAND
    off_centre = np.abs(bands - np.rint(bands))
    hollows = slope <= 1.15 * cv2.erode(slope, np.ones((5, 5), np.uint8))
    seeds = ((slope < CALM) & (off_centre < 0.3)) | (hollows & (off_centre < 0.45))
    labels = cv2.watershed(padded, cv2.connectedComponents(seeds.view(np.uint8), connectivity=4)[1])
    neighbour = cv2.dilate(labels.astype(np.float32), None).astype(np.int32)
    return np.where(labels < 0, neighbour, labels)[1:-1, 1:-1].clip(0).astype(np.intp)
