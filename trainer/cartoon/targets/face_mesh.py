"""The outlines of a face, by MediaPipe's face mesh, which is read from its wheel and run by OpenCV."""

import zipfile
from pathlib import Path

import cv2
import numpy as np

from studio.assistants.cartoon.faces import Face
from studio.errors import InkdeskError

MODEL = "mediapipe/modules/face_landmark/face_landmark.tflite"
SIDE, MARGIN = 192, 1.5  # pixels that the model takes, and that crop's side over the face's
OUTER_EYE_CORNERS = [33, 263]
MIN_PRESENCE = 7.0  # logit; animals' faces reach about 6


class FaceMesh:
    def __init__(self, wheel: Path) -> None:
        try:
            with zipfile.ZipFile(wheel) as archive:
                self._model = cv2.dnn.readNetFromTFLite(np.frombuffer(archive.read(MODEL), np.uint8))
        except (OSError, KeyError, zipfile.BadZipFile) as error:
            raise InkdeskError(f"{wheel}: not a wheel of mediapipe 0.10.21 ({error})") from error

    def __call__(self, photo: np.ndarray, face: Face) -> np.ndarray | None:
        """468 complex points, or None if the model sees no human face there."""
        left, right = (complex(*mark) for mark in face.marks[:2])
        centre, side = complex(*face.centre), 1.25 * face.size
        for _ in range(2):  # the second crop is placed by the first mesh
            step = (right - left) / (abs(right - left) + 1e-6) * side * MARGIN / SIDE
            corner = centre - step * (1 + 1j) * SIDE / 2
            first = corner + step * (1 + 1j) / 2
            matrix = np.array([[step.real, -step.imag, first.real], [step.imag, step.real, first.imag]])
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            crop = cv2.warpAffine(photo, matrix, (SIDE, SIDE), None, flags, cv2.BORDER_REPLICATE)
            self._model.setInput(cv2.dnn.blobFromImage(crop, 1 / 255))
            places, presence = map(np.ravel, self._model.forward(self._model.getUnconnectedOutLayersNames()))
            points = corner + (places[::3] + 1j * places[1::3]) * step
            left, right = points[OUTER_EYE_CORNERS]
            low, high = (complex(f(points.real), f(points.imag)) for f in (np.min, np.max))
            centre, side = (low + high) / 2, max((high - low).real, (high - low).imag)
        return points if presence[0] >= MIN_PRESENCE else None
