"""Figure sketches for the test of people's poses: twelve sets of joints, each drawn in three ways."""

from collections.abc import Iterator

import cv2
import numpy as np

from studio.assistants.search.sketch import Sketch

# x and y, on a page of 100, of: head, neck, hip; elbow and hand, twice; knee and foot, twice.
JOINTS = {
    "standing": (
        "50 8 50 17 50 52  41 34 39 51  59 34 61 51  45 74 44 97  55 74 56 97",
        "51 8 50 17 49 52  36 33 46 47  60 34 62 51  46 74 46 97  56 73 60 97",
        "52 8 50 17 50 52  46 35 48 52  54 35 58 50  49 74 47 97  53 74 52 97",
    ),
    "sitting": (
        "38 14 36 24 33 60  40 43 56 53  44 41 60 50  61 59 60 88  65 57 67 86",
        "50 20 50 30 50 66  34 50 26 68  66 50 74 68  22 72 56 82  78 72 44 82",
        "36 26 32 36 25 74  43 51 58 55  20 55 13 76  54 53 68 78  57 72 86 78",
    ),
    "running": (
        "62 10 57 19 46 52  38 27 28 40  68 35 82 27  67 62 60 85  34 71 12 68",
        "68 15 60 23 42 52  42 22 29 31  69 40 85 37  64 58 72 82  30 72 11 88",
        "56 9 53 18 48 52  38 32 46 44  62 35 75 27  63 69 70 93  42 75 21 77",
    ),
    "reaching": (
        "50 20 50 28 50 59  36 18 28 3  64 18 72 3  45 78 43 98  55 78 57 98",
        "47 23 48 31 47 61  40 46 39 60  59 18 66 2  45 79 42 98  52 79 52 98",
        "50 23 50 31 50 61  40 17 46 2  60 17 54 2  47 79 46 98  53 79 54 98",
    ),
}
BONES = (1, 2), (1, 3), (3, 4), (1, 5), (5, 6), (2, 7), (7, 8), (2, 9), (9, 10)
HALF_WIDTHS = 8, 2.6, 2.1, 2.6, 2.1, 3.8, 2.8, 3.8, 2.8
HEAD_RADIUS, WOBBLE, ZOOM = 7, 0.25, 4


def figure_sketches() -> Iterator[tuple[str, Sketch]]:
    """Each pose as a stick figure, a mannequin of ovals and an outline; every other one faces left."""
    rng = np.random.default_rng(0)
    for pose, variants in JOINTS.items():
        for number, text in enumerate(variants):
            joints = np.array(text.split(), float).reshape(-1, 2)
            head = _oval(joints[0] - (0, HEAD_RADIUS), joints[0] + (0, HEAD_RADIUS), HEAD_RADIUS - 1)
            sticks = [np.linspace(joints[start], joints[end], 6) for start, end in BONES]
            ovals = [
                _oval(joints[a], joints[b], half) for (a, b), half in zip(BONES, HALF_WIDTHS, strict=True)
            ]
            for style, body in enumerate([sticks, ovals, _outline(joints)]):
                facing = (-1) ** (number + style), 1
                yield pose, Sketch([(it + rng.normal(0, WOBBLE, it.shape)) * facing for it in [head, *body]])


def _oval(start: np.ndarray, end: np.ndarray, half_width: float) -> np.ndarray:
    turn, along = np.linspace(0, 2 * np.pi, 17)[:, None], (end - start) / 2
    across = along[::-1] * (-1, 1) * half_width / np.hypot(*along)
    return start + along + np.cos(turn) * along + np.sin(turn) * across


def _outline(joints: np.ndarray) -> list[np.ndarray]:
    body, points = np.zeros((110 * ZOOM, 110 * ZOOM), np.uint8), (ZOOM * (joints + 5)).astype(int)
    shoulder = points[1] + (points[2] - points[1]) // 6
    for (start, end), half in zip(BONES, HALF_WIDTHS, strict=True):
        cv2.line(body, shoulder if start == 1 else points[start], points[end], 1, round(2 * ZOOM * half))
    contours = cv2.findContours(body, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    return [np.vstack([each[:: 3 * ZOOM, 0], each[0]]) / ZOOM - 5 for each in contours]
