"""Giving each of the generator's shapes one colour, by a watershed."""

import cv2
import numpy as np

from studio.assistants.cartoon.light import LUMA, luma
from studio.assistants.cartoon.representations import region_sums
from studio.imaging.sizes import half_size

FLAT_GRADIENT = 8  # Sobel response under which a surface is even: one level per pixel
# A shaded surface is cut at every 15 levels of grey, and every 22 from warm to cool.
BAND_AXES = np.array([np.array(LUMA) / 15, np.array([1, -0.3, -0.7]) / 22])
# How much of a detail stays, by its distance from the colour of its region.
DETAIL_OPACITY = np.interp(np.arange(256), (8, 19), (0, 255)).astype(np.uint8)
MIN_SPREAD = 0.8  # grey levels within a region, under which it is flat already
EVEN_RANGE, MIN_EVEN_SHARE, MIN_CLEAR_AREA = 4, 0.55, 120  # grey levels, and half-size pixels of a region
INK_DARKNESS = 0.8  # the fraction of light that solid ink takes
LIFT_GAIN, MAX_LIFT = 0.7, 12  # the fraction of that light given back, and its limit in grey levels
BAND_SIGMA, MAX_BAND_SHIFT = 3.5, 0.1  # pixels and bands: smooths band borders without ringing shapes
MINIMUM_TOLERANCE = 1.15  # times the lowest gradient nearby, up to which a pixel is a seed


class Regions:
    """The shapes of H x W x 3 uint8 colour, found at half size. Sides are even, and at least 16."""

    def __init__(self, flat: np.ndarray, photo: np.ndarray) -> None:
        self._flat, self._photo, self._half = flat, photo, half_size(flat.shape)
        self._small = cv2.resize(flat, self._half)
        self._labels = _watershed(self._small)
        self._areas = np.maximum(np.bincount(self._labels.ravel()), 1)
        is_even = self.means(_is_even(cv2.resize(photo, self._half)).view(np.uint8))[:, 0] > MIN_EVEN_SHARE
        light = luma(self._small)
        spread = self.means(cv2.absdiff(light, self._painted_small(self.means(light)[:, 0])).clip(max=3))[
            :, 0
        ]
        self.is_gradient = is_even & (self._areas > MIN_CLEAR_AREA) & (spread > MIN_SPREAD)

    def means(self, values: np.ndarray) -> np.ndarray:
        """Regions x C, of a map of any size."""
        return region_sums(self._labels, np.atleast_3d(cv2.resize(values, self._half))) / self._areas[:, None]

    def painted(self, values: np.ndarray) -> np.ndarray:
        """A uint8 map at full size, from a value for each region."""
        return cv2.resize(self._painted_small(values), self._flat.shape[1::-1])

    def flattened(self, ink_logits: np.ndarray) -> np.ndarray:
        """Each region in its mean colour, lightened by what its ink takes away.

        Features too fine for a region keep their own colour, and a clear sky keeps its gradient.
        """
        flat, gradients = self._flat, self.is_gradient.view(np.uint8).take(self._labels)
        filled = cv2.copyTo(
            cv2.medianBlur(self._small, 3), gradients, self._painted_small(self.means(self._small))
        )
        filled = cv2.medianBlur(cv2.resize(filled, flat.shape[1::-1]), 5)
        red, green, blue = cv2.split(cv2.absdiff(flat, filled))
        error = cv2.GaussianBlur(cv2.max(cv2.max(red, green), blue), (5, 5), 1)
        lift = self.painted(
            self.means(_ink_compensation(flat, ink_logits, self._photo))[:, 0] * ~self.is_gradient
        )
        return cv2.add(
            blend(filled, flat, cv2.LUT(error, DETAIL_OPACITY)), cv2.cvtColor(lift, cv2.COLOR_GRAY2RGB)
        )

    def _painted_small(self, values: np.ndarray) -> np.ndarray:
        return cv2.medianBlur(values.round().astype(np.uint8).take(self._labels, axis=0), 3)


def _is_even(photo: np.ndarray) -> np.ndarray:
    """Where a picture changes too slowly for a painter to see a border."""
    return (
        cv2.morphologyEx(cv2.blur(luma(photo), (2, 2)), cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
        <= EVEN_RANGE
    )


def blend(under: np.ndarray, over: np.ndarray, coverage: np.ndarray) -> np.ndarray:
    """Two H x W x 3 pictures mixed by H x W `coverage`, all uint8."""
    coverage = cv2.cvtColor(coverage, cv2.COLOR_GRAY2RGB)
    result = cv2.multiply(over, coverage, scale=1 / 255)
    return cv2.add(
        result, cv2.multiply(under, cv2.bitwise_not(coverage, coverage), coverage, scale=1 / 255), result
    )


def _ink_compensation(flat: np.ndarray, ink_logits: np.ndarray, photo: np.ndarray) -> np.ndarray:
    """H/4 x W/4 grey levels that the colour must gain for the inked picture to be as light as the photo."""
    ink = 1 / (1 + np.exp(-ink_logits[::4, ::4].clip(-20)))
    photo_grey, flat_grey = (cv2.cvtColor(each, cv2.COLOR_RGB2GRAY)[::4, ::4] for each in (photo, flat))
    lost = photo_grey - flat_grey * (1 - INK_DARKNESS * ink)
    return (LIFT_GAIN * cv2.GaussianBlur(lost, (0, 0), 5)).clip(0, MAX_LIFT)


def _watershed(pixels: np.ndarray) -> np.ndarray:
    """H x W labels, seeded at gradient minima. Seeds break at each colour band, so shading gets steps."""
    padded = cv2.copyMakeBorder(pixels, 1, 1, 1, 1, cv2.BORDER_REPLICATE)  # the watershed skips the rim
    smooth = cv2.GaussianBlur(padded.astype(np.float32), (5, 5), 0.7)
    gradients = cv2.magnitude(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1))
    gradient = cv2.transform(gradients, np.full((1, 3), 1 / 3))
    shades = cv2.transform(smooth, BAND_AXES)
    shift = cv2.GaussianBlur(shades, (0, 0), BAND_SIGMA) - shades
    bands = np.floor(shades + shift.clip(-MAX_BAND_SHIFT, MAX_BAND_SHIFT))
    band = bands[..., 0] + 256 * bands[..., 1]
    minima = gradient <= MINIMUM_TOLERANCE * cv2.erode(gradient, np.ones((5, 5), np.uint8))
    seeds = np.where(gradient < FLAT_GRADIENT, cv2.erode(band, None) == band, minima)
    labels = cv2.watershed(padded, cv2.connectedComponents(seeds.view(np.uint8), connectivity=4)[1])
    neighbour = cv2.dilate(labels.astype(np.float32), None).astype(np.int32)
    return np.where(labels < 0, neighbour, labels)[1:-1, 1:-1].clip(0).astype(np.intp)
