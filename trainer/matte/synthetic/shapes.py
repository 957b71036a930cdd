"""Random bodies, fields and curves, in the canvas's pixels."""

import cv2
import numpy as np
from numpy.random import Generator

from trainer.distributions import log_uniform

SIDE = 1024
Count = int | np.integer


def noise(rng: Generator, cells: Count, side: int) -> np.ndarray:
    return cv2.resize(
        rng.standard_normal((cells, cells), np.float32), (side, side), interpolation=cv2.INTER_CUBIC
    )


def value_at(field: np.ndarray, points: np.ndarray) -> np.ndarray:
    x, y = np.moveaxis((points * len(field) / SIDE).astype(int).clip(0, len(field) - 1), -1, 0)
    return field[y, x]


def random_body(rng: Generator) -> np.ndarray:
    """A mask with bays and holes that covers about a third of the canvas; sometimes with straight sides."""
    axis = np.linspace(-1, 1, 256, dtype=np.float32)
    field = noise(rng, rng.integers(3, 8), 256) + noise(rng, rng.integers(10, 40), 256) * log_uniform(
        rng, 0.01, 0.25
    )
    field -= rng.uniform(0.5, 4) * (axis**2 + axis[:, None] ** 2)
    level = np.quantile(field[::4, ::4], rng.uniform(0.55, 0.75))
    mask = cv2.compare(cv2.resize(field, (SIDE, SIDE)), float(level), cv2.CMP_GT)
    if rng.random() < 0.25:
        outlines = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        mask = cv2.fillPoly(
            np.zeros_like(mask), [cv2.approxPolyDP(line, rng.uniform(5, 30), True) for line in outlines], 255
        )
    return mask


def scatter_roots(
    body: np.ndarray, rng: Generator, count: Count, depth: float
) -> tuple[np.ndarray, np.ndarray]:
    """Points in the body, most within `depth` of its outline, and the outward angle at each."""
    inside = cv2.distanceTransform(np.ascontiguousarray(body[::4, ::4]), cv2.DIST_L2, 3)
    y, x = np.nonzero(inside)
    weights = np.exp(-inside[y, x].astype(float) * 8 / depth) + 0.03
    chosen = rng.choice(len(y), count, p=weights / weights.sum())
    y, x = y[chosen], x[chosen]
    dy, dx = np.gradient(cv2.blur(inside, (9, 9)))
    return (np.stack([x, y], 1) + rng.random((count, 2))) * 4, np.arctan2(-dy[y, x], -dx[y, x])


def walk(
    roots: np.ndarray, heading: np.ndarray, lengths: np.ndarray, steps: int, curl: float, rng: Generator
) -> np.ndarray:
    """Smooth curves, N x (steps + 1) x 2."""
    count = len(roots)
    wave = np.sin(np.arange(steps) * rng.uniform(0.1, 0.7, (count, 1)) + rng.uniform(0, 7, (count, 1)))
    turns = curl * (wave * rng.normal(0, 1.3, (count, 1)) + rng.normal(0, 0.6, (count, 1)))
    angles = heading[:, None] + turns.cumsum(1)
    moves = np.stack([np.cos(angles), np.sin(angles)], -1) * (lengths / steps)[:, None, None]
    return np.concatenate([roots[:, None], moves], 1).cumsum(1)


def bundle(guides: np.ndarray, strands: int, width: float, flare: float, rng: Generator) -> np.ndarray:
    """Several strands of unequal length along each guide; `flare` under 1 gathers their tips."""
    curves = guides.repeat(strands, 0)
    count, points = curves.shape[:2]
    along = np.linspace(0, 1, points)[:, None]
    start = rng.normal(0, width, (count, 1, 2))
    end = (start + rng.normal(0, width * 0.6, (count, 1, 2))) * flare
    curves = curves + start * (1 - along) + end * along
    last = rng.integers(points // 2, points, (count, 1))
    return curves[np.arange(count)[:, None], np.minimum(np.arange(points), last)]
