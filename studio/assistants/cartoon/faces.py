"""Where small faces may be. A wrong guess is drawn more finely than its surroundings."""

import math
from typing import NamedTuple

import cv2
import numpy as np

STEP = 3  # the search runs at a third of the size
WIDTHS = 7, 9, 13, 17  # of a face, at that size
POSSIBLE, LIKELY = 0.24, 0.4
SURROUNDINGS, AMID_SKIN = 45, 0.33
FEW, MOST_FACES = 5, 24  # each costs time, so beyond a few only the likely ones count


class Face(NamedTuple):
    x: float
    y: float
    width: float


def small_faces(photo: np.ndarray) -> list[Face]:
    """Round patches of skin colour with dark level marks in them, the likeliest first."""
    height, width = (side // STEP for side in photo.shape[:2])
    if min(height, width) < WIDTHS[-1]:
        return []

    def reduced(pixels: np.ndarray) -> np.ndarray:
        whole = pixels[: height * STEP, : width * STEP]
        return cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA) / np.float32(255)

    luma, red, blue = cv2.split(cv2.cvtColor(reduced(photo), cv2.COLOR_RGB2YCrCb))
    # Hue, and saturation for its lightness, are what all skin tones share.
    chroma, hue = cv2.cartToPolar(0.5 - blue, red - 0.5)
    warm = np.interp(hue, (0.6, 0.8, 1.4, 1.7), (0, 1, 1, 0))
    skin = warm * np.interp(chroma / (luma + 0.15), (0.04, 0.08, 0.33, 0.47), (0, 1, 1, 0))
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    marks = skin * reduced(cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((7, 1)))) / (luma + 0.12)
    scores = []
    for size in WIDTHS:
        inside, around = cv2.blur(skin, (size, size + 2)), cv2.blur(skin, (2 * size + 1, 2 * size + 1))
        featured = np.minimum(cv2.blur(marks, (size - 2, size - 2)) / 0.04, 1)
        scores.append((inside - 0.85 * around) * inside * featured)
    best = np.max(scores, 0)
    # A doubtful one amid much skin is an eye or a curl of a large portrait, and would show as a blotch.
    least = np.where(cv2.blur(skin, (SURROUNDINGS, SURROUNDINGS)) > AMID_SKIN, LIKELY, POSSIBLE)
    peaks = np.argwhere((best > least) & (best == cv2.dilate(best, np.ones((9, 9)))))
    faces: list[Face] = []
    for y, x in sorted(peaks, key=lambda peak: -best[tuple(peak)])[: 3 * MOST_FACES]:
        if len(faces) >= FEW and best[y, x] < LIKELY:
            break
        size = WIDTHS[np.argmax([score[y, x] for score in scores])]
        face = Face((x + 0.5) * STEP, (y + 0.5) * STEP, size * STEP)
        if all(math.dist(face[:2], other[:2]) > 0.6 * other.width for other in faces):
            faces.append(face)
    return faces[:MOST_FACES]
