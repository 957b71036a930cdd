"""Putting shapes on a premultiplied RGBA canvas, in light and shade."""

import cv2
import numpy as np
from numpy.random import Generator

from trainer.distributions import log_uniform
from trainer.matte.synthetic.shapes import Count

SUBPIXEL_BITS = 3
MID_TONE = 128


class Tones:
    """Opaque colours scattered around the mid tone."""

    def __init__(self, rng: Generator, contrast: float | None = None, tint: float | None = None) -> None:
        self.rng = rng
        self.contrast = log_uniform(rng, 0.08, 0.55) if contrast is None else contrast
        self.tint = rng.uniform(0, 0.1) if tint is None else tint

    def __call__(self, gain: float = 1) -> tuple[float, ...]:
        factor = np.exp(self.rng.normal(0, self.contrast) + self.rng.normal(0, self.tint, 3))
        return (*np.minimum(MID_TONE * gain * factor, 255).tolist(), 255)


def paint_cover(
    canvas: np.ndarray, cover: np.ndarray, rng: Generator, softness: float = 0, tone: float = 1
) -> None:
    if softness:
        cover = cv2.blur(cover, (int(3 * softness),) * 2)
    grey = min(int(MID_TONE * tone * rng.uniform(0.75, 1.05)), 255)
    shade = cv2.convertScaleAbs(cover, alpha=grey / 255)
    _over(canvas, cv2.merge([shade, shade, shade, cover]))


def _over(canvas: np.ndarray, layer: np.ndarray) -> None:
    through = cv2.merge([255 - cv2.extractChannel(layer, 3)] * 4)
    cv2.add(cv2.multiply(canvas, through, scale=1 / 255), layer, canvas)


def paint_strands(
    canvas: np.ndarray, curves: np.ndarray, tone: Tones, rng: Generator, opacity: float
) -> None:
    """Strands finer than a pixel are drawn a pixel wide and faint. Their tips are fainter still."""
    groups = np.array_split(
        curves[rng.permutation(len(curves))] if rng.random() < 0.5 else curves, min(len(curves), 40)
    )
    colours = [tone() for _ in groups]
    tip, gain = curves.shape[1] * 2 // 3, rng.uniform(0.9, 1.3)
    for part, strength in ((slice(tip, None), opacity * rng.uniform(0.45, 1)), (slice(tip + 1), opacity)):
        layer = np.zeros_like(canvas)
        for group, colour in zip(groups, colours, strict=True):
            paint_lines(layer, group[:, part], (*(np.array(colour[:3]) * gain), 255), 1)
        _over(canvas, cv2.convertScaleAbs(layer, alpha=strength))


def paint_polygon(canvas: np.ndarray, outline: np.ndarray, colour: tuple[float, ...]) -> None:
    cv2.fillPoly(canvas, [_fixed(outline)], colour, cv2.LINE_8, SUBPIXEL_BITS)


def paint_lines(canvas: np.ndarray, curves: np.ndarray, colour: tuple[float, ...], width: Count) -> None:
    smoothing = cv2.LINE_AA if width <= 1 else cv2.LINE_8
    cv2.polylines(canvas, _fixed(curves), False, colour, max(int(width), 1), smoothing, SUBPIXEL_BITS)


def _fixed(points: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(points * 2**SUBPIXEL_BITS, np.int32)
