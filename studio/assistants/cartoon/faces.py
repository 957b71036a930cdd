"""Finding faces with YuNet, and the maps that tell the generator about them."""

import threading
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from studio.assistants.cartoon.light import LOG_LEVELS, LOG_RANGE, LUMA, TOE, from_log, luma, to_log
from studio.imaging.sizes import half_size, resize_channels, size_within
from studio.paths import WEIGHTS

SEARCH_AREA = 230_000  # pixels; YuNet finds faces from about 12 of them across
MIN_SCORE = 0.7
# Channels: the lit skin's colour (3), the head, light against that skin, eyes, and nose and mouth.
GUIDES = 7
HEAD_RADII, HEAD_RIM = (1.0, 1.3), 0.25  # face sizes across and down, and the share over which it fades
MARK_RADIUS = 0.17  # face sizes
# Of the light on a face's middle. A dim face takes its lit colour from nearer its highlights, by its median.
SHADED_PERCENTILE, LIT_PERCENTILE = 25, ((0.3, 0.6), (82, 74))
CONTRAST_LIMITS = 0.095, 0.22  # between those two, on the log scale
CHROMA_GAINS = 1.05, 2  # the least makes up for the grey of highlights
LAB_OFFSET = 16  # at one saturation, chroma is proportional to lightness plus this
DARK_SKIN = (18, 35), (1, 0)  # from its usual lightness, how fully it keeps its saturation
LEVELS = np.arange(256)
SKIN_SAMPLES = 16  # along each side of the face's middle

_detecting = threading.Lock()


class Face(NamedTuple):
    centre: np.ndarray  # x, y
    size: float  # about its width when seen from the front
    marks: np.ndarray  # 5 x 2: the eyes, the nose and the corners of the mouth

    def moved(self, scale: float, shift: np.ndarray | tuple[float, float] = (0, 0)) -> "Face":
        return Face(self.centre * scale + shift, self.size * scale, self.marks * scale + shift)


class Skin(NamedTuple):
    colour: np.ndarray  # where it is lit, on the log scale
    contrast: float  # from there to its shade


@cache
def _detector() -> cv2.FaceDetectorYN:
    # From memory, since OpenCV cannot open every path on Windows. It warns of a setting that it makes itself.
    model = np.fromfile(WEIGHTS / "face-detector.onnx", np.uint8)
    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
    detector = cv2.FaceDetectorYN.create("onnx", model, np.empty(0, np.uint8), (32, 32), MIN_SCORE)
    cv2.utils.logging.setLogLevel(level)
    return detector


def find_faces(photo: np.ndarray) -> list[Face]:
    """The faces in an H x W x 3 uint8 photo, largest first."""
    size = size_within(photo.shape, SEARCH_AREA)
    if min(size) < SKIN_SAMPLES:
        return []
    small = cv2.cvtColor(resize_channels(photo, size), cv2.COLOR_RGB2BGR)
    with _detecting:
        _detector().setInputSize(size)
        rows = _detector().detect(small)[1]
    faces = [
        Face(row[:2] + row[2:4] / 2, 0.88 * float(np.sqrt(row[2] * row[3])), row[4:14].reshape(5, 2))
        for row in ([] if rows is None else rows)
    ]
    return sorted((face.moved(photo.shape[1] / size[0]) for face in faces), key=lambda face: -face.size)


def skin_of(photo: np.ndarray, face: Face) -> Skin:
    """Measured between the forehead and the upper lip, where there is least hair and background."""
    left, right, _, *corners = face.marks
    eyes, down = (left + right) / 2, np.mean(corners, 0) - (left + right) / 2
    across, along = (np.linspace(*span, SKIN_SAMPLES) for span in ((-0.62, 0.62), (-0.55, 0.95)))
    along = along[np.abs(along + 0.08) > 0.24]  # not the eyes and brows
    places = eyes + across[:, None, None] * (right - left) + along[:, None] * down
    samples = cv2.remap(photo, places.astype(np.float32), None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    light = luma(to_log(samples))
    shaded, lit = np.percentile(light, (SHADED_PERCENTILE, np.interp(np.median(light), *LIT_PERCENTILE)))
    # The lightness of its lit parts, with its usual hue and chroma, or more where that would look ashen.
    lab = cv2.cvtColor(samples / np.float32(255), cv2.COLOR_RGB2Lab)
    lightness, usual = lab[..., 0].flat[np.abs(light - lit).argmin()], np.median(lab, (0, 1))
    gain = ((lightness + LAB_OFFSET) / (usual[0] + LAB_OFFSET)) ** np.interp(usual[0], *DARK_SKIN)
    colour = np.r_[lightness, np.clip(gain, *CHROMA_GAINS) * usual[1:]]
    rgb = cv2.cvtColor(np.array([[colour]], np.float32), cv2.COLOR_Lab2RGB)[0, 0]
    return Skin(
        np.log1p(rgb / TOE) / np.float32(LOG_RANGE),
        float(np.clip(lit - shaded, *CONTRAST_LIMITS)),
    )


def face_guides(photo: np.ndarray, faces: list[Face], curve: np.ndarray = LEVELS) -> np.ndarray:
    """H/2 x W/2 x GUIDES float32, zero away from faces. Where heads overlap, the nearer centre counts.

    Skin gets the colour that `curve`, applied to the drawing, will turn into the measured one.
    """
    width, height = half_size(photo.shape)
    guides, nearest = np.zeros((height, width, GUIDES), np.float32), np.ones((height, width), np.float32)
    for whole in faces:
        face, skin = whole.moved(0.5), skin_of(photo, whole)
        colour = np.interp(255 * from_log(skin.colour), curve, LOG_LEVELS)
        radii = np.multiply(HEAD_RADII, face.size)
        (left, top), (right, bottom) = (
            (face.centre + side * radii).clip(0, (width, height)).astype(int) for side in (-1, 1)
        )
        if right <= left or bottom <= top:
            continue
        y, x = (np.float32(0.5) + axis.astype(np.float32) for axis in np.ogrid[top:bottom, left:right])
        part = resize_channels(photo[2 * top : 2 * bottom, 2 * left : 2 * right], (x.size, y.size))
        distance = np.hypot((x - face.centre[0]) / radii[0], (y - face.centre[1]) / radii[1])
        head = ((1 - distance) / HEAD_RIM).clip(0, 1)
        light = ((luma(to_log(part)) - (skin.colour * LUMA).sum()) / skin.contrast).clip(-4, 4) / 2
        marks = [
            np.exp(-(((x - a) / (MARK_RADIUS * face.size)) ** 2))
            * np.exp(-(((y - b) / (MARK_RADIUS * face.size)) ** 2))
            for a, b in face.marks
        ]
        maps = [*colour, head, head * light, marks[0] + marks[1], marks[3] + marks[4] - marks[2]]
        box = np.s_[top:bottom, left:right]
        np.copyto(
            guides[box],
            np.stack(np.broadcast_arrays(*maps), 2),
            where=(distance < nearest[box])[..., None],
        )
        np.minimum(nearest[box], distance, out=nearest[box])
    return guides
