"""Eyes, brows and lips, drawn on the outlines of a face mesh in the photo's own colours.

The generator is told where they lie, and learns to leave bare skin there. Lengths are in face sizes, colours
on the log scale, and lists of numbers are points of the mesh.
"""

import cv2
import numpy as np
from numpy.polynomial import polynomial

from studio.assistants.cartoon.face_mesh import Eye, Mesh, find_mesh
from studio.assistants.cartoon.faces import Face, face_guides, skin_of
from studio.assistants.cartoon.flow import at, blur, gradients, mix, smoothstep
from studio.assistants.cartoon.light import LOG_LEVELS, LUMA, from_log, luma, to_log
from studio.imaging.sizes import half_size

BROWS = ([70, 63, 105, 66, 107], [46, 53, 52, 65, 55]), ([300, 293, 334, 296, 336], [276, 283, 282, 295, 285])
UPPER_LIP = (
    [61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291],
    [78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308],
)
LOWER_LIP = (
    [78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308],
    [61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291],
)
CHIN, FOREHEAD, NECK = 152, 10, [58, 288]
HAIRLINE, NECK_LENGTH = 0.2, 0.6  # in lengths of the mesh
CHEEKS = [50, 280]
MOUSTACHE = [57, 216, 165, 164, 391, 436, 287, 409, 267, 37, 185]
BEARD = [57, 91, 17, 321, 287, 434, 365, 378, 152, 149, 136, 214]
HAIR_DARKNESS, MIN_MOUSTACHE, MIN_BEARD = 0.13, 0.45, 0.22  # and the shares of those outlines that it covers
EYE_RING = 0.5 + 0.62 * np.exp(2j * np.pi * np.arange(16) / 16)  # from an eye's outer corner, in its widths
DARK_GLASSES = 0.55  # of the skin's light, which neither ring then has
MIN_SIZE = 45  # pixels; a smaller face has no room for these
LEVELS = np.arange(256)
MARGIN = 0.1
SUPERSAMPLING, CURVE_POINTS, MAX_DEGREE = 4, 40, 6
WHITE, BLACK = 0.94, 0.08
LID_WIDTH, MOUTH_WIDTH = 0.02, 0.009
MIN_LID_PIXELS, MIN_MOUTH_PIXELS = 1.9, 1.5
OPEN_MOUTH, OPEN_EYE = 0.025, 0.55  # the gap between lips, and that between lids in iris radii
MIN_MOUTH_CONTRAST = 0.035
TEETH = 0.5, 0.72  # of the light on the skin, and on the front teeth: what is darker is not teeth
PUPIL, IRIS_RIM, GLINT = 0.55, 0.85, 0.16  # iris radii
GLINT_PLACE = -0.33 - 0.2j


class Features:
    """The maps of one face, over `box` of its photo. Hidden features are left out."""

    def __init__(self, photo: np.ndarray, face: Face, mesh: Mesh) -> None:
        self.face, self.mesh, self.skin = face, mesh, skin_of(photo, face)
        outline = mesh.points[[*BROWS[0][0], *BROWS[1][0], *BEARD]]
        left, top, right, bottom = (
            int(np.clip(pick(axis) + side * MARGIN * face.size, 0, length - (side < 0)) // 2 * 2)
            for pick, side in ((np.min, -1), (np.max, 1))
            for axis, length in ((outline.real, photo.shape[1]), (outline.imag, photo.shape[0]))
        )
        self.box = np.s_[top : max(bottom, top + 2), left : max(right, left + 2)]
        self._photo = blur(to_log(photo[self.box]), 0.6)
        self._light, self._lit = luma(self._photo), float((self.skin.colour * LUMA).sum())
        self._white = 0.75 * WHITE + 0.25 * self.skin.colour
        self.colour = np.zeros_like(self._photo)
        # Of `colour`, of ink, of what only line art draws, of the open eyes, and of a beard.
        self.coverage, self.ink, self.blacks, self.eyes, self.hair = np.zeros(
            (5, *self._light.shape), np.float32
        )
        self.has_mouth = False
        points, eyes = mesh.moved(-complex(left, top))
        self.blacks = np.maximum(*(self._brow(points[upper], points[lower]) for upper, lower in BROWS))
        self._paint(self.blacks, 0.85 * np.minimum(self._typical(self.blacks, 30), 0.72 * self.skin.colour))
        self.darker_cheek = float(at(blur(self._light, 0.02 * face.size), points[CHEEKS]).min())
        self._facial_hair(points)
        self._mouth(points)
        rings = [eye.upper[0] + (eye.upper[-1] - eye.upper[0]) * EYE_RING for eye in eyes]
        if max(np.percentile(at(self._light, ring), 70) for ring in rings) > DARK_GLASSES * self._lit:
            for eye in eyes:
                self._eye(eye)

    def _brow(self, upper: np.ndarray, lower: np.ndarray) -> np.ndarray:
        """The mesh gives a brow's place, and the photo its shape."""
        area, size = self._between(upper, lower), self.face.size
        light, near = blur(self._light, 0.008 * size), blur(area, 0.014 * size)
        darkness = (cv2.blur(light, (round(0.17 * size),) * 2) - light) / self.skin.contrast
        if np.median(at(light, 2 * upper - lower)) < np.median(at(light, (upper + lower) / 2)):
            near = 0.85 * near  # hair hangs over it
        return _shape(near + 0.7 * darkness.clip(-0.25, 0.6) * smoothstep(0.05, 0.25, near), 0.68)

    def _mouth(self, points: np.ndarray) -> None:
        top, bottom, size = points[UPPER_LIP[1]], points[LOWER_LIP[0]], self.face.size
        lips, opening = self._between(points[UPPER_LIP[0]], points[LOWER_LIP[1]]), self._between(top, bottom)
        colour, skin = self._typical(lips - opening, 60), self.skin.colour
        is_grey = colour[0] - colour[1] < 0.3 * (skin[0] - skin[1]) - 0.005
        if is_grey or np.ptp(self._typical(lips, [5, 95])[:, 1]) < MIN_MOUTH_CONTRAST:  # a mask or a scarf
            return
        self.has_mouth = True
        colour += max(0.6 * self._lit - (colour * LUMA).sum(), 0) / 2
        self._paint(lips, colour)
        self._paint(self._between(points[UPPER_LIP[0]], top), colour - 0.05)
        width = max(MOUTH_WIDTH * size, MIN_MOUTH_PIXELS)
        gap, palest = abs(top[5] - bottom[5]) / size, self._typical(opening, 85)
        has_teeth = palest[0] - palest[1] < 0.8 * (colour[0] - colour[1]) + 0.01  # less red than lips
        if is_open := gap > OPEN_MOUTH * (1 if has_teeth else 2.5):
            self._paint(opening, 0.45 * colour)
            self.blacks = np.maximum(self.blacks, self._stroke(bottom, width, 0.3))
        if is_open and has_teeth:
            darkest = max(TEETH[0] * self._lit, TEETH[1] * palest[1])
            self._paint(opening * _shape(blur(self._photo[..., 1], 0.012 * size), darkest), self._white)
        line, corners = top if is_open else (top + bottom) / 2, points[UPPER_LIP[0]]
        self.ink = np.maximum(self.ink, self._stroke(np.r_[corners[0], line[1:-1], corners[-1]], width, 0.3))
        for edge in corners[1:-1], points[LOWER_LIP[1][2:-2]]:
            self.blacks = np.maximum(self.blacks, self._stroke(edge, width, 0.4))

    def _facial_hair(self, points: np.ndarray) -> None:
        """What is much darker than either cheek, and too large for a lip's or the nose's shadow."""
        light = blur(self._light, 0.012 * self.face.size)
        darkness = self.darker_cheek - light
        for outline, least in (MOUSTACHE, MIN_MOUSTACHE), (BEARD, MIN_BEARD):
            area = polygon(light.shape, points[outline])
            hair = _shape(darkness * smoothstep(0.02, 0.3, blur(area, 0.025 * self.face.size)), HAIR_DARKNESS)
            if (hair * area).sum() > least * area.sum():
                self.hair = np.maximum(self.hair, hair)

    def _eye(self, eye: Eye) -> None:
        across = eye.upper[-1] - eye.upper[0]
        opening = self._between(eye.upper, eye.lower)
        if abs(across) < 2.2 * eye.radius:  # turned away
            return
        down = 1j * across / abs(across) * np.sign(across.real)
        width = max(LID_WIDTH * self.face.size, MIN_LID_PIXELS)
        if abs(eye.upper[4] - eye.lower[4]) > OPEN_EYE * eye.radius:
            y, x = np.ogrid[: opening.shape[0], : opening.shape[1]]

            def disc(share: float, place: complex = 0) -> np.ndarray:
                distance = np.abs(x + 1j * y - eye.iris - place * eye.radius).astype(np.float32)
                return opening * (share * eye.radius + 0.5 - distance).clip(0, 1)

            iris, pupil, glint = disc(1.05), disc(PUPIL), disc(GLINT, GLINT_PLACE)
            colour = self._typical(iris - pupil, 45)
            self._paint(opening, self._white)
            for area, paint in (
                (iris, 0.55 * colour),
                (disc(IRIS_RIM), colour),
                (pupil, BLACK),
                (glint, WHITE),
            ):
                self._paint(area, paint)
            self.blacks, self.eyes = np.maximum(self.blacks, iris - glint), np.maximum(self.eyes, opening)
            self.ink = np.maximum(self.ink, self._stroke(eye.lower[:7] + 0.4 * down, 0.4 * width, 0.6))
        lid = np.r_[1.5 * eye.upper[0] - 0.5 * eye.upper[1], eye.upper]
        self.ink = np.maximum(self.ink, self._stroke(lid - 0.45 * width * down, width, 0.55))

    def _typical(self, area: np.ndarray, percentile: float | list[float]) -> np.ndarray:
        """The colour at a percentile of an area's light."""
        return np.percentile(self._photo[area >= area.max() - 0.4], percentile, 0).astype(np.float32)

    def _paint(self, coverage: np.ndarray, colour: np.ndarray | float) -> None:
        x, y, width, height = cv2.boundingRect((coverage > 0).view(np.uint8))
        box = np.s_[y : y + height, x : x + width]
        self.coverage[box] += coverage[box] * (1 - self.coverage[box])
        self.colour[box] = mix(self.colour[box], colour, coverage[box] / (self.coverage[box] + 1e-6))

    def _stroke(self, points: np.ndarray, width: float, taper: float) -> np.ndarray:
        curve = _curve(points)
        side = 1j * np.exp(1j * np.angle(np.gradient(curve))) * width / 2
        side *= 1 - taper * np.linspace(-1, 1, len(curve)) ** 2
        return polygon(self.ink.shape, np.r_[curve + side, (curve - side)[::-1]])

    def _between(self, top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
        return polygon(self.ink.shape, np.r_[_curve(top), _curve(bottom)[::-1]])


def draw_features(photo: np.ndarray, faces: list[Face]) -> list[Features]:
    """Of those faces in an H x W x 3 uint8 photo, with even sides, that are human, large and unmasked."""
    meshes = ((face, find_mesh(photo, face)) for face in faces if face.size >= MIN_SIZE)
    drawn = (Features(photo, face, mesh) for face, mesh in meshes if mesh)
    return [each for each in drawn if each.has_mouth]


def guides_with(photo: np.ndarray, features: list[Features], curve: np.ndarray = LEVELS) -> np.ndarray:
    """The guides for these faces, cut to beardless heads and necks, and showing where features are drawn.

    Skin gets the colour that `curve`, applied to the drawing, will turn into the measured one.
    """
    levels = (np.interp(255 * from_log(each.skin.colour), curve, LEVELS) for each in features)
    guides = face_guides(
        photo, [each.face for each in features], [np.interp(it, LEVELS, LOG_LEVELS) for it in levels]
    )
    heads = np.zeros(guides.shape[:2], np.float32)
    for each in features:
        points = each.mesh.points / 2 - (0.25 + 0.25j)
        down = points[CHIN] - points[FOREHEAD]
        for outline in (
            np.r_[points, points - HAIRLINE * down],
            np.r_[points[NECK], points[NECK] + NECK_LENGTH * down],
        ):
            np.maximum(heads, hull(heads.shape, outline), out=heads)
        box = tuple(slice(span.start // 2, span.stop // 2) for span in each.box)
        part = guides[..., -1][box]
        guides[..., 3][box] *= 1 - cv2.resize(each.hair, half_size(each.hair.shape))
        drawn = cv2.resize(np.maximum(each.coverage, each.ink), half_size(each.ink.shape))
        np.maximum(part, drawn, out=part)
    guides[..., 3:5] *= np.minimum(2 * cv2.blur(heads, (3, 3)), 1)[..., None]
    return guides


def hull(shape: tuple[int, ...], points: np.ndarray) -> np.ndarray:
    """As `polygon`, around the points."""
    corners = cv2.convexHull(np.column_stack([points.real, points.imag]).astype(np.float32))[:, 0]
    return polygon(shape, corners[:, 0] + 1j * corners[:, 1])


def polygon(shape: tuple[int, ...], points: np.ndarray) -> np.ndarray:
    """H x W float32 coverage, for complex corners."""
    corners = np.column_stack([points.real, points.imag])
    low = np.floor(corners.min(0)).clip(0, np.subtract(shape[1::-1], 1)).astype(int)
    size = (np.ceil(corners.max(0)) + 1 - low).clip(1, shape[1::-1] - low).astype(int)
    canvas, coverage = np.zeros(size[::-1] * SUPERSAMPLING, np.uint8), np.zeros(shape[:2], np.float32)
    cv2.fillPoly(canvas, [((corners - low + 0.5) * SUPERSAMPLING).astype(np.int32)], 255)
    small = cv2.resize(canvas, size.tolist(), interpolation=cv2.INTER_AREA)
    coverage[low[1] : low[1] + size[1], low[0] : low[0] + size[0]] = small / 255
    return coverage


def _shape(values: np.ndarray, threshold: float) -> np.ndarray:
    """Antialiased coverage of where smooth `values` exceed a threshold."""
    gradient = cv2.magnitude(*gradients(values)) + np.float32(1e-4)
    return (0.5 + (values - np.float32(threshold)) / (1.4 * gradient)).clip(0, 1)


def _curve(points: np.ndarray) -> np.ndarray:
    terms = polynomial.polyfit(np.linspace(-1, 1, len(points)), points, min(len(points) - 2, MAX_DEGREE))
    return polynomial.polyval(np.linspace(-1, 1, CURVE_POINTS), terms)
