"""The outlines of a face's features, from MediaPipe's face mesh and iris models, run by OpenCV."""

import threading
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from studio.assistants.cartoon.faces import Face
from studio.paths import WEIGHTS

FACE_SIDE, EYE_SIDE = 192, 64  # pixels that the models take
FACE_MARGIN, EYE_MARGIN = 1.5, 2.3  # a crop's side over the face's and the eye's
EYE_CORNERS = (33, 133), (362, 263)
UPPER_LID, LOWER_LID = [0, *range(9, 16), 8], list(range(9))  # of the iris model's points
MIN_PRESENCE = 9.0  # logit; animals' faces reach about 6

_running = threading.Lock()


class Eye(NamedTuple):
    """Points are complex, and lids run from the outer corner to the inner."""

    upper: np.ndarray
    lower: np.ndarray
    iris: complex
    radius: float


class Mesh(NamedTuple):
    points: np.ndarray  # 468 complex
    eyes: list[Eye]

    def moved(self, shift: complex) -> "Mesh":
        eyes = [Eye(eye.upper + shift, eye.lower + shift, eye.iris + shift, eye.radius) for eye in self.eyes]
        return Mesh(self.points + shift, eyes)


def find_mesh(photo: np.ndarray, face: Face) -> Mesh | None:
    """None if the model sees no human face there."""
    left, right = (complex(*mark) for mark in face.marks[:2])
    centre, side = complex(*face.centre), 1.25 * face.size
    for _ in range(2):  # the second crop is placed by the first mesh
        across = (right - left) / (abs(right - left) + 1e-6) * side * FACE_MARGIN
        points, presence = _landmarks("face-mesh", photo, centre, across, FACE_SIDE)
        left, right = points[EYE_CORNERS[0][0]], points[EYE_CORNERS[1][1]]
        low, high = (complex(f(points.real), f(points.imag)) for f in (np.min, np.max))
        centre, side = (low + high) / 2, max((high - low).real, (high - low).imag)
    if presence[0] < MIN_PRESENCE:
        return None
    eyes = []
    for (a, b), mirrored in zip(points[list(EYE_CORNERS)], (False, True), strict=True):
        lids, iris = _landmarks("face-iris", photo, (a + b) / 2, (b - a) * EYE_MARGIN, EYE_SIDE, mirrored)
        eyes.append(Eye(lids[UPPER_LID], lids[LOWER_LID], iris[0], float(np.abs(iris[1:] - iris[0]).mean())))
    return Mesh(points, eyes)


@cache
def _model(name: str) -> cv2.dnn.Net:
    return cv2.dnn.readNetFromTFLite(np.fromfile(WEIGHTS / f"{name}.tflite", np.uint8))


def run_model(model: cv2.dnn.Net, pixels: np.ndarray) -> list[np.ndarray]:
    """Each output, flattened, for uint8 RGB of the size that the model takes."""
    with _running:
        model.setInput(cv2.dnn.blobFromImage(pixels, 1 / 255))
        return [output.flatten() for output in model.forward(model.getUnconnectedOutLayersNames())]


def _landmarks(
    name: str, photo: np.ndarray, centre: complex, across: complex, side: int, mirrored: bool = False
) -> list[np.ndarray]:
    """A model's outputs for the square whose top edge is `across`; x, y, z rows as points in the photo."""
    right, down = (-across if mirrored else across) / side, 1j * across / side
    corner = centre - (right + down) * side / 2
    first = corner + (right + down) / 2
    matrix = np.array([[right.real, down.real, first.real], [right.imag, down.imag, first.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    crop = cv2.warpAffine(photo, matrix, (side, side), None, flags, cv2.BORDER_REPLICATE)
    return [
        each if len(each) == 1 else corner + each[::3] * right + each[1::3] * down
        for each in run_model(_model(name), crop)
    ]
