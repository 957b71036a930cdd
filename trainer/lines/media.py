"""Pens, pencils, paper and cameras: what turns strokes into the picture that a user brings."""

from functools import cache

import cv2
import numpy as np

from trainer.chance import log_uniform
from trainer.lines.hand import Strokes

NOISE_SIDE = 1024


def splat(points: np.ndarray, weights: np.ndarray | float, size: int) -> np.ndarray:
    """Each point's weight, shared among its four nearest pixels."""
    corner = np.floor(points)
    (x, y), (u, v) = (corner.astype(int).clip(-2, size) + 2).T, (points - corner).T
    side = size + 4
    index = y * side + x + np.array([[0], [1], [side], [side + 1]])
    shares = np.stack([(1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v]) * weights
    return (
        np.bincount(index.ravel(), shares.ravel(), side * side).reshape(side, side)[2:-2, 2:-2].astype("f4")
    )


def blur(plane: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(plane, (0, 0), sigma)


@cache
def _noise_sheet(sigma: float) -> np.ndarray:
    sheet = blur(np.random.default_rng(int(sigma * 10)).standard_normal((NOISE_SIDE,) * 2, "f4"), sigma)
    return sheet / sheet.std()


def noise(rng: np.random.Generator, size: int, sigma: float) -> np.ndarray:
    """Unit noise with grains of about `sigma` pixels."""
    if sigma > 4:
        cells = int(size / (2 * sigma)) + 2
        return cv2.resize(
            rng.standard_normal((cells, cells), "f4"), (size, size), interpolation=cv2.INTER_CUBIC
        )
    x, y = rng.integers(0, NOISE_SIDE - size + 1, 2)
    return _noise_sheet(min((0.3, 0.6, 0.9, 1.4, 2.5), key=lambda s: abs(s - sigma)))[
        y : y + size, x : x + size
    ]


def _nib(plane: np.ndarray, width: float) -> np.ndarray:
    """Widen hairlines of unit weight into lines that reach 1 in the middle."""
    if width <= 1.2:
        return plane * min(width, 1.0)
    offsets = np.arange(-int(width / 2 + 0.5), int(width / 2 + 0.5) + 1)
    disc = (width / 2 + 0.5 - np.hypot(*np.meshgrid(offsets, offsets))).clip(0, 1).astype("f4")
    if width > 8:  # a large kernel is slow; such a line is soft or saturated anyway
        return blur(plane, width / 4) * (width * 0.63)
    return cv2.filter2D(plane, -1, disc / disc[len(disc) // 2].sum())


def deposit(strokes: Strokes, size: int, width: float, swell: float = 0, fading: float = 1) -> np.ndarray:
    """How much pigment lies on each pixel. Pressure widens by `swell` and darkens by `fading`, both 0..1."""
    amount = strokes.pressure**fading
    if not swell:
        return _nib(splat(strokes.points, amount, size), width)
    broad = ((strokes.pressure - 0.55) / 0.8).clip(0, 1)
    thin = _nib(splat(strokes.points, amount * (1 - broad), size), width * (1 - 0.55 * swell))
    return thin + _nib(splat(strokes.points, amount * broad, size), width * (1 + 0.7 * swell))


def graphite(rng: np.random.Generator, pigment: np.ndarray, width: float) -> np.ndarray:
    """Darkness of pigment that catches on the paper's tooth."""
    tooth = noise(rng, len(pigment), rng.uniform(0.2, 0.45 + width / 5)) * rng.uniform(
        0, min(0.25 + width / 7, 0.8)
    )
    return 1 - np.exp(-pigment * np.exp(tooth - tooth.var() / 2))


def washes(rng: np.random.Generator, walls: np.ndarray) -> np.ndarray:
    """Shading, 0..1, that fills some of the regions between `walls`, wholly or in part."""
    size = len(walls)
    count, regions = cv2.connectedComponents((walls < 0.25).astype(np.uint8), connectivity=4)
    tones = (rng.uniform(0.3, 1, count) * (rng.random(count) < rng.uniform(0.2, 0.8))).astype("f4")
    tones[0] = 0
    tone = blur(cv2.dilate(tones[regions], np.ones((3, 3), np.uint8)), rng.uniform(0.5, 2.5))
    if rng.random() < 0.6:
        tone *= (0.5 + noise(rng, size, rng.uniform(14, 50)) * rng.uniform(0.3, 1.5)).clip(0, 1)
    return tone


def streaks(rng: np.random.Generator, size: int) -> np.ndarray:
    """The grain of shading laid down in one direction; 1 on average."""
    turn = cv2.getRotationMatrix2D((size / 2, size / 2), rng.uniform(0, 180), rng.uniform(0.8, 2))
    turn[:, 0] *= rng.uniform(2, 14)
    grain = cv2.warpAffine(noise(rng, size, 0.6), turn, (size, size), borderMode=cv2.BORDER_WRAP)
    return (1 + grain * rng.uniform(0.05, 0.45)).clip(0, None)


def ruling(rng: np.random.Generator, size: int) -> np.ndarray:
    """Ruled, squared or dotted paper, 0..1, a little askew."""
    y, x = np.ogrid[:size, :size]
    angle = rng.normal(0, 0.06) + rng.integers(2) * np.pi / 2 if rng.random() < 0.85 else rng.uniform(0, 3)
    spacing, width = log_uniform(rng, 11, 75), rng.uniform(0.9, 2.6)

    def rules(turn: float) -> np.ndarray:
        across = (
            (x * np.cos(turn) + rng.uniform(0, spacing)).astype("f4") + (y * np.sin(turn)).astype("f4")
        ) / spacing
        return (width / 2 + 0.5 - np.abs(across - np.rint(across)) * spacing).clip(0, 1)

    kind = rng.random()
    return (
        rules(angle)
        if kind < 0.55
        else (np.maximum if kind < 0.9 else np.minimum)(rules(angle), rules(angle + np.pi / 2))
    )


def across(rng: np.random.Generator, size: int) -> np.ndarray:
    """Each pixel's signed distance from a random, nearly straight line."""
    y, x = np.ogrid[:size, :size]
    angle = rng.uniform(0, 7)
    side = (x - rng.uniform(0, size)) * np.cos(angle) + (y - rng.uniform(0, size)) * np.sin(angle)
    return side.astype("f4") + noise(rng, size, 40) * rng.uniform(0, 3)


def blemishes(rng: np.random.Generator, size: int) -> np.ndarray:
    """Darkness left after a page is flattened: fibre, smudges, a crease or shadow's edge, and dust."""
    marks = noise(rng, size, rng.uniform(0.3, 2)) * log_uniform(rng, 0.003, 0.045)
    marks = (
        marks
        + noise(rng, size, rng.uniform(5, 40)) * log_uniform(rng, 0.003, 0.05)
        + log_uniform(rng, 0.005, 0.1)
    )
    if rng.random() < 0.25:
        side = across(rng, size)
        fall = np.where(side > 0, log_uniform(rng, 2, 40), log_uniform(rng, 0.5, 3))
        marks += np.exp(-np.abs(side) / fall) * rng.uniform(0.05, 0.28)
    if rng.random() < 0.4:
        count = int(log_uniform(rng, 2, 120))
        dust = splat(rng.uniform(0, size, (count, 2)), rng.exponential(rng.uniform(0.3, 1.5), count), size)
        marks += blur(dust, rng.uniform(0.4, 1))
    return marks.clip(0, 1)


def photographed(rng: np.random.Generator, darkness: np.ndarray) -> np.ndarray:
    """Soft focus or sharpening, a tone curve, and JPEG."""
    lens = rng.random()
    if lens < 0.35:
        darkness = blur(darkness, rng.uniform(0.4, 1.1))
    elif lens < 0.5:
        darkness = darkness + (darkness - blur(darkness, 1.2)) * rng.uniform(0.3, 1)
    darkness = darkness.clip(1e-4, 1) ** log_uniform(rng, 0.8, 1.25)
    if rng.random() < 0.25:
        _, packed = cv2.imencode(
            ".jpg", (darkness * 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, int(rng.uniform(35, 90))]
        )
        darkness = cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE).astype("f4") / 255
    return darkness
