"""Where people are, by MediaPipe's selfie segmentation model, which is read from its wheel."""

import zipfile
from pathlib import Path

import cv2
import numpy as np

from studio.assistants.cartoon.face_mesh import run_model
from studio.errors import InkdeskError

MODEL = "mediapipe/modules/selfie_segmentation/selfie_segmentation.tflite"
SIDE = 256  # pixels


class PersonModel:
    def __init__(self, wheel: Path) -> None:
        try:
            with zipfile.ZipFile(wheel) as archive:
                self._model = cv2.dnn.readNetFromTFLite(np.frombuffer(archive.read(MODEL), np.uint8))
        except (OSError, KeyError, zipfile.BadZipFile) as error:
            raise InkdeskError(f"{wheel}: not a wheel of mediapipe 0.10.21 ({error})") from error

    def __call__(self, photo: np.ndarray) -> np.ndarray:
        """H x W probability."""
        small = cv2.resize(photo, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        return cv2.resize(run_model(self._model, small)[0].reshape(SIDE, SIDE), photo.shape[1::-1])
