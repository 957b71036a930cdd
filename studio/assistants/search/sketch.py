"""A drawing as three cumulative layers, by stroke order: the first third of its strokes, two thirds, all."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from studio.document.stroke_order import order_layers

SIDE = 224  # pixels
MARGIN = 0.08  # of the side
LINE_WIDTH = 3 / SIDE  # of the side


@dataclass(frozen=True)
class PhotoQuery:
    """A query that is matched as it is, not as a drawing."""

    pixels: np.ndarray  # H x W x 3

    def digest(self) -> bytes:
        return _digest([self.pixels])


@dataclass(frozen=True)
class Sketch:
    """Strokes of N x 2 points (x, y) in drawing order, at any scale and place."""

    strokes: Sequence[np.ndarray]
    ink: np.ndarray | None = None  # 224 x 224, of the picture they were traced from, with its shading

    def layers(self, side: int = SIDE, width: float = LINE_WIDTH) -> np.ndarray:
        """3 x side x side uint8 ink, white on black, all framed as the whole drawing is."""
        return np.stack([self.draw(strokes, side, width) for strokes in order_layers(self.strokes)])

    def draw(self, strokes: Sequence[np.ndarray], side: int, width: float = LINE_WIDTH) -> np.ndarray:
        """side x side uint8 ink of some of the strokes, framed as the whole drawing is."""
        scale, shift = self._fit(2 * side)
        canvas = np.zeros((2 * side, 2 * side), np.uint8)
        # In sixteenths of a pixel. OpenCV draws nothing for a single point.
        lines = [((each * scale + shift) * 16).astype(np.int32) for each in strokes]
        lines = [line if len(line) > 1 else line.repeat(2, 0) for line in lines]
        cv2.polylines(canvas, lines, False, 255, max(round(2 * side * width) - 1, 1), cv2.LINE_AA, 4)
        return cv2.resize(canvas, (side, side), interpolation=cv2.INTER_AREA)

    def picture(self) -> np.ndarray:
        """The whole drawing as 224 x 224 x 3 uint8, dark on white."""
        ink = self.draw(self.strokes, SIDE) if self.ink is None else self.ink
        return (255 - ink)[..., None].repeat(3, 2)

    def mirrored(self) -> "Sketch":
        return Sketch(
            [stroke * (-1, 1) for stroke in self.strokes], None if self.ink is None else self.ink[:, ::-1]
        )

    def digest(self) -> bytes:
        return _digest([*self.strokes, *([] if self.ink is None else [self.ink])])

    def _fit(self, side: int) -> tuple[float, np.ndarray]:
        points = np.concatenate(self.strokes)
        low, high = points.min(0), points.max(0)
        scale = side * (1 - 2 * MARGIN) / max(float((high - low).max()), 1e-3)
        return scale, side / 2 - (low + high) / 2 * scale


def _digest(arrays: Sequence[np.ndarray]) -> bytes:
    return hashlib.sha256(b"".join(str(each.shape).encode() + each.tobytes() for each in arrays)).digest()
