"""Eyes, brows, nostrils and lips. A face mesh says where they lie; the photo gives their shapes and colours.

So a face keeps its likeness, and the generator can learn them from the pixels alone. Lengths are in face
sizes, colours on the log scale, and lists of numbers are points of the mesh.
"""

import cv2
import numpy as np
from numpy.polynomial import polynomial

from studio.assistants.cartoon.faces import Skin
from studio.assistants.cartoon.flow import at, blur, mix, smoothstep
from studio.assistants.cartoon.light import LUMA, luma
from trainer.cartoon.targets import filters

BROWS = [70, 63, 105, 66, 107, 55, 65, 52, 53, 46], [300, 293, 334, 296, 336, 285, 295, 282, 283, 276]
UPPER_LIDS = [33, 246, 161, 160, 159, 158, 157, 173, 133], [263, 466, 388, 387, 386, 385, 384, 398, 362]
LOWER_LIDS = [155, 154, 153, 145, 144, 163, 7], [382, 381, 380, 374, 373, 390, 249]
LIPS = [61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291, 375, 321, 405, 314, 17, 84, 181, 91, 146]
MOUTH_TOP = [61, 191, 80, 81, 82, 13, 312, 311, 310, 415, 291]
MOUTH_BOTTOM = [324, 318, 402, 317, 14, 87, 178, 88, 95]
UNDER_LIP, NOSE_BASE = [181, 84, 17, 314, 405], [98, 97, 2, 326, 327]
NOSTRILS = [64, 98, 2, 327, 294, 4]
SUPERSAMPLING, CURVE_POINTS, CURVE_DEGREE = 4, 40, 4
WHITE, BLACK = 0.93, 0.05
LID_WIDTH, MOUTH_WIDTH, THINNEST = 0.017, 0.008, 1.5  # the last in pixels
SNAP = 0.016  # how far a line may move to lie on the photo's darkest
OPEN_EYE, OPEN_MOUTH = (0.018, 0.032), (0.02, 0.04)  # the gap between lids, and between lips
SEEN = 0.03, 0.08  # the contrast within a feature that no mask or dark glass hides
LIGHT_OPENED = 0.55  # the share of a shadow that is taken off a feature


class Features:
    """H x W maps of one face: `colour` with its `coverage`, `ink`, and the `zone` in which they may lie.

    `blacks` is what line art draws besides that ink, having no colour to show it with.
    """

    def __init__(self, photo: np.ndarray, points: np.ndarray, size: float, skin: Skin) -> None:
        self._size, self._lit = size, float(np.dot(skin.colour, LUMA))
        photo = photo + 0.8 * (photo - blur(photo, 0.012 * size))
        self._light = luma(photo)
        self.coverage, self.ink, self.blacks = np.zeros((3, *self._light.shape), np.float32)
        eyes = [points[upper + lower] for upper, lower in zip(UPPER_LIDS, LOWER_LIDS, strict=True)]
        brows, eye_zone, lips, nose = (
            np.sum([polygon(self.ink.shape, each) for each in outlines], 0)
            for outlines in ([points[brow] for brow in BROWS], eyes, [points[LIPS]], [points[NOSTRILS]])
        )
        self.zone = self._grown(brows + eye_zone + lips, 0.015)
        bare = hull(self.ink.shape, points) * (1 - self.zone) + 1e-4
        around = blur(bare * self._light, 0.04 * size) / blur(bare, 0.04 * size)
        self._darkness = (around - blur(self._light, 0.004 * size)) / (around + 0.1)
        shade = blur(LIGHT_OPENED * (self._lit - around).clip(0, 0.3), 0.03 * size)
        crisp = filters.crisp(cv2.bilateralFilter(photo, 5, 0.05, 2), min(0.005 * size, 0.9))
        self.colour = crisp + shade[..., None]

        near = blur(brows, 0.014 * size)
        darkness = filters.along_edges(blur(self._darkness, 0.006 * size), 3, (1, 2)).clip(-0.1, 0.3)
        brows = smoothstep(0.76, 0.9, near + 2.4 * darkness * smoothstep(0.04, 0.25, near))
        self._paint(brows, blur(crisp * brows[..., None], 0.02 * size) / self._mass(brows) * 0.88)
        nostrils = smoothstep(0.2, 0.3, self._darkness * self._grown(nose, 0.005))
        self._paint(nostrils, 0.8 * crisp)
        under_nose = self._stroke(self._snapped(points[NOSE_BASE]), MOUTH_WIDTH, 0.3)
        self._blacken(brows, nostrils, under_nose)
        self._mouth(points, lips, crisp)
        for outline in eyes:
            self._eye(outline, crisp)

    def _mouth(self, points: np.ndarray, lips: np.ndarray, photo: np.ndarray) -> None:
        low, high = self._range(lips)
        seen = float(smoothstep(*SEEN, high - low))
        opening = polygon(lips.shape, points[MOUTH_TOP + MOUTH_BOTTOM])
        is_open = float(smoothstep(*OPEN_MOUTH, np.abs(points[13] - points[14]) / self._size))
        flesh = lips * (1 - self._grown(opening, 0.004)) + 1e-4
        plain = blur(self.colour * flesh[..., None], 0.02 * self._size) / self._mass(flesh)
        plain = filters.vivid(0.75 * plain + 0.25 * photo, 1.15) - 0.025
        self._paint(
            smoothstep(0.4, 0.75, blur(lips, 0.006 * self._size)), mix(self.colour, plain, seen * lips)
        )
        lighter = self._range(opening)[1] - np.average(self._light, weights=flesh)
        if teeth := is_open * seen * float(smoothstep(*SEEN, lighter)):
            self._paint(opening, mix(photo, self._stretched(photo, opening, 0.25), teeth * opening))
        if seen:
            self.ink = np.maximum(self.ink, self._stroke(self._snapped(points[MOUTH_TOP]), MOUTH_WIDTH, 0.25))
            edges = points[[MOUTH_TOP[-1], *MOUTH_BOTTOM, MOUTH_TOP[0]]], points[UNDER_LIP]
            self._blacken(*(self._stroke(_curve(edge), MOUTH_WIDTH, 0.3) for edge in edges[is_open < 0.5 :]))

    def _eye(self, outline: np.ndarray, photo: np.ndarray) -> None:
        lid = outline[: len(UPPER_LIDS[0])]
        opening, snapped = polygon(self.ink.shape, outline), self._snapped(lid)
        low, high = self._range(self._grown(opening, 0.006))
        seen = float(smoothstep(*SEEN, high - low))
        is_open = float(smoothstep(*OPEN_EYE, np.abs(lid[4] - outline[len(lid) + 3]) / self._size))
        lashes = smoothstep(0.36, 0.5, self._darkness * self._grown(opening, 0.008))
        self._paint(lashes, 0.8 * photo)
        self._paint(
            smoothstep(0.25, 0.6, blur(opening, 0.005 * self._size)),
            mix(photo, self._stretched(photo, opening, BLACK), np.full_like(opening, seen * is_open)),
        )
        if seen:
            self.ink = np.maximum(self.ink, self._stroke(snapped, LID_WIDTH * seen, 0.5))
            self._blacken(opening * smoothstep(0.6, 0.45, (self._light - low) / (high - low)))

    def _stretched(self, photo: np.ndarray, area: np.ndarray, darkest: float) -> np.ndarray:
        """With the area's lights as white as eyes and teeth are drawn, and its darks down to `darkest`."""
        low, high = self._range(area)
        light = luma(photo)
        share = smoothstep(low - 0.02, max(high, low + 0.1) + 0.02, light)
        white = min(max(high + 0.12, 0.55 + 0.4 * self._lit), high + 0.42, WHITE)
        black = min(low, (low + darkest) / 2)
        return (photo - light[..., None]) * (1.1 - 0.8 * share**2)[..., None] + (
            black + share * (white - black)
        )[..., None]

    def _range(self, area: np.ndarray) -> np.ndarray:
        return np.percentile(self._light[area >= area.max() - 0.4], (6, 92))

    def _grown(self, area: np.ndarray, reach: float) -> np.ndarray:
        return smoothstep(0.05, 0.3, blur(area, reach * self._size))

    def _mass(self, area: np.ndarray) -> np.ndarray:
        return blur(area, 0.02 * self._size)[..., None] + 1e-6

    def _paint(self, coverage: np.ndarray, colour: np.ndarray) -> None:
        self.colour = mix(self.colour, colour, smoothstep(0, 0.3, coverage))
        self.coverage = np.maximum(self.coverage, coverage)

    def _snapped(self, points: np.ndarray) -> np.ndarray:
        """A smooth curve through the darkest pixels beside the points."""
        curve = _curve(points)
        shifts = np.linspace(-SNAP, SNAP, 9)[:, None] * self._size * _normals(curve)
        light = at(self._light, (curve + shifts).ravel()).reshape(shifts.shape)
        weights = np.exp((light.min(0) - light) / 0.03)
        return _curve(curve + (weights * shifts).sum(0) / weights.sum(0))

    def _blacken(self, *areas: np.ndarray) -> None:
        self.blacks = np.maximum.reduce([self.blacks, *areas])

    def _stroke(self, curve: np.ndarray, width: float, taper: float) -> np.ndarray:
        side = _normals(curve) * max(width * self._size, THINNEST) / 2
        side *= 1 - taper * np.linspace(-1, 1, len(curve)) ** 2
        return polygon(self.ink.shape, np.r_[curve + side, (curve - side)[::-1]])


def hull(shape: tuple[int, ...], points: np.ndarray) -> np.ndarray:
    """As `polygon`, around the points."""
    corners = cv2.convexHull(np.column_stack([points.real, points.imag]).astype(np.float32))[:, 0]
    return polygon(shape, corners[:, 0] + 1j * corners[:, 1])


def polygon(shape: tuple[int, ...], points: np.ndarray) -> np.ndarray:
    """H x W float32 coverage, for complex corners."""
    corners = (np.column_stack([points.real, points.imag]) + 0.5) * SUPERSAMPLING
    canvas = np.zeros(np.multiply(shape[:2], SUPERSAMPLING), np.uint8)
    cv2.fillPoly(canvas, [corners.astype(np.int32)], 255)
    return cv2.resize(canvas, shape[1::-1], interpolation=cv2.INTER_AREA) / np.float32(255)


def _curve(points: np.ndarray) -> np.ndarray:
    terms = polynomial.polyfit(np.linspace(-1, 1, len(points)), points, CURVE_DEGREE)
    return polynomial.polyval(np.linspace(-1, 1, CURVE_POINTS), terms)


def _normals(curve: np.ndarray) -> np.ndarray:
    return 1j * np.exp(1j * np.angle(np.gradient(curve)))
