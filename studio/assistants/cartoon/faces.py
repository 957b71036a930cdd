"""A skin-colour detector of small faces. A false detection only costs a finer drawing of that spot."""

import math
from typing import NamedTuple

import cv2
import numpy as np

STEP = 3  # the search runs at a third of the size
WIDTHS = 7, 9, 13, 17  # of a face, in pixels at that size
SKIN_HUE = 0.6, 0.8, 1.4, 1.7  # radians in the Cb-Cr plane: the corners of a trapezoid
SKIN_SATURATION = 0.04, 0.08, 0.33, 0.47  # chroma over luma, likewise
FEATURE_CONTRAST = 0.04  # mean black-hat response at which a patch fully counts as having eyes and a mouth
SURROUND_WEIGHT = 0.85  # of the skin around a patch, against that inside it
LOW_SCORE, HIGH_SCORE = 0.24, 0.4
CONTEXT_SIDE, MAX_CONTEXT_SKIN = (
    45,
    0.33,
)  # pixels, and the fraction of skin there that calls for a high score
MAX_UNSURE_FACES, MAX_FACES = 5, 24  # each costs time
MIN_SPACING = 0.6  # face widths


class Face(NamedTuple):
    x: float
    y: float
    width: float


def find_small_faces(photo: np.ndarray) -> list[Face]:
    """In an H x W x 3 uint8 photo: blobs of skin colour that hold dark horizontal lines, best first."""
    height, width = (side // STEP for side in photo.shape[:2])
    if min(height, width) < WIDTHS[-1]:
        return []

    def reduced(pixels: np.ndarray) -> np.ndarray:
        whole = pixels[: height * STEP, : width * STEP]
        return cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA) / np.float32(255)

    luma, red, blue = cv2.split(cv2.cvtColor(reduced(photo), cv2.COLOR_RGB2YCrCb))
    # Hue, and saturation for its lightness, are what all skin tones share.
    chroma, hue = cv2.cartToPolar(0.5 - blue, red - 0.5)
    warm = np.interp(hue, SKIN_HUE, (0, 1, 1, 0))
    skin = warm * np.interp(chroma / (luma + 0.15), SKIN_SATURATION, (0, 1, 1, 0))
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    dark_lines = skin * reduced(cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((7, 1)))) / (luma + 0.12)
    scores = []
    for size in WIDTHS:
        inside, around = cv2.blur(skin, (size, size + 2)), cv2.blur(skin, (2 * size + 1, 2 * size + 1))
        has_features = np.minimum(cv2.blur(dark_lines, (size - 2, size - 2)) / FEATURE_CONTRAST, 1)
        scores.append((inside - SURROUND_WEIGHT * around) * inside * has_features)
    best = np.max(scores, 0)
    # A weak detection amid much skin is an eye or a curl of a large portrait, and would show as a blotch.
    threshold = np.where(
        cv2.blur(skin, (CONTEXT_SIDE, CONTEXT_SIDE)) > MAX_CONTEXT_SKIN, HIGH_SCORE, LOW_SCORE
    )
    peaks = np.argwhere((best > threshold) & (best == cv2.dilate(best, np.ones((9, 9)))))
    faces: list[Face] = []
    for y, x in sorted(peaks, key=lambda peak: -best[tuple(peak)])[: 3 * MAX_FACES]:
        if len(faces) >= MAX_UNSURE_FACES and best[y, x] < HIGH_SCORE:
            break
        size = WIDTHS[np.argmax([score[y, x] for score in scores])]
        face = Face((x + 0.5) * STEP, (y + 0.5) * STEP, size * STEP)
        if all(math.dist(face[:2], other[:2]) > MIN_SPACING * other.width for other in faces):
            faces.append(face)
    return faces[:MAX_FACES]
