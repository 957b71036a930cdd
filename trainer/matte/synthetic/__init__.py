"""Drawn foregrounds with exact alpha: fur, hair, foliage, threads, nets, veils and solid things.

Each is painted at twice its size on a premultiplied canvas, in light and shade; a photo then colours it.
"""

import cv2
import numpy as np
from numpy.random import Generator

from trainer.distributions import log_uniform
from trainer.matte.synthetic.kinds import KINDS
from trainer.matte.synthetic.paint import MID_TONE
from trainer.matte.synthetic.shapes import SIDE, noise


def draw(kind: str, texture: np.ndarray, rng: Generator) -> np.ndarray:
    """A 512 x 512 straight-alpha RGBA foreground of one of `KINDS`, coloured from the RGB photo `texture`."""
    canvas = np.zeros((SIDE, SIDE, 4), np.uint8)
    KINDS[kind](canvas, rng)
    side = SIDE // 2
    layer = cv2.resize(canvas, (side, side), interpolation=cv2.INTER_AREA).astype(np.float32)
    alpha = layer[..., 3:]
    shade = layer[..., :3] / np.maximum(alpha, 1) * (255 / MID_TONE)

    span = int(min(texture.shape[:2]) * (rng.uniform(0.6, 1) if kind == "solid" else rng.uniform(0.15, 1)))
    top, left = (rng.integers(length - span + 1) for length in texture.shape[:2])
    colour = texture[top : top + span, left : left + span].astype(np.float32)
    if kind != "solid" and rng.random() < 0.7:
        colour = cv2.GaussianBlur(colour, (0, 0), log_uniform(rng, 0.7, 6))
    base = np.maximum(colour[span // 2, span // 2] * rng.uniform(0.6, 1.4, 3), 15).astype(np.float32)
    contrast = rng.uniform(0.5, 1) if kind == "solid" else rng.uniform(0.05, 0.9)
    colour = cv2.resize(
        colour * contrast + base * (1 - contrast), (side, side), interpolation=cv2.INTER_CUBIC
    )
    light = np.exp(
        noise(rng, 6, side) * rng.uniform(0, 0.3)
        + noise(rng, rng.integers(30, 250), side) * log_uniform(rng, 0.005, 0.1)
    )
    return np.dstack([colour * shade * light[..., None], alpha]).round().clip(0, 255).astype(np.uint8)
