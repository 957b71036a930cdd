"""Pens and pencils: strokes rendered as square float32 planes. A pixel's centre is at whole numbers."""

from functools import cache

import cv2
import numpy as np

from studio.document import Rect
from studio.document.ink import Ink, coverage
from studio.imaging.chains import ragged
from trainer.lines.drawings import Polylines

COARSE_SHARE = 0.3  # of pencil marks are on coarse paper
NOISE_SIDE = 1024  # px
TIP_WIDTHS = (0.5, 1.1, 1.9, 3.2, 5.2, 8, 13)  # px; a width between two of these is a mix of both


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


def _widened(plane: np.ndarray, width: float) -> np.ndarray:
    """Widen hairlines of unit weight into lines that reach 1 in the middle."""
    if width <= 1.2:
        return plane * min(width, 1.0)
    offsets = np.arange(-int(width / 2 + 0.5), int(width / 2 + 0.5) + 1)
    disc = (width / 2 + 0.5 - np.hypot(*np.meshgrid(offsets, offsets))).clip(0, 1).astype("f4")
    if width > 8:  # a large kernel is slow; such a line is soft or saturated anyway
        return blur(plane, width / 4) * (width * 0.63)
    return cv2.filter2D(plane, -1, disc / disc[len(disc) // 2].sum())


def deposit(points: np.ndarray, amounts: np.ndarray, widths: np.ndarray | float, size: int) -> np.ndarray:
    """The pigment on each pixel, from points a pixel apart. Overlapping strokes add up."""
    place = np.broadcast_to(np.interp(widths, TIP_WIDTHS, range(len(TIP_WIDTHS))), amounts.shape)
    pigment = np.zeros((size, size), "f4")
    for index, width in enumerate(TIP_WIDTHS):
        share = 1 - np.abs(place - index)
        if (used := share > 0).any():
            pigment += _widened(splat(points[used], (amounts * share)[used], size), width)
    return pigment


def pen(lines: Polylines, widths: np.ndarray, size: int) -> np.ndarray:
    """Crisp black lines, 0..1, as the product draws them. `widths` has a value for each point."""
    first, count = lines.spans()
    line, place = ragged(count)
    used = (place % 2 == 0) | (place == count[line] - 1)
    samples = np.column_stack([lines.points + 0.5, widths])[used]
    ink = Ink.from_chains(samples, np.bincount(line[used], minlength=len(first)), (0, 0, 0))
    return coverage(ink, Rect(0, 0, size, size)).astype("f4") / 255


def sample(plane: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The plane's nearest pixel to each of N x 2 points."""
    x, y = points.round().astype(int).clip(0, len(plane) - 1).T
    return plane[y, x]


def graphite(rng: np.random.Generator, pigment: np.ndarray, width: float) -> np.ndarray:
    """Darkness of pigment that catches on the paper's tooth."""
    if rng.random() < COARSE_SHARE:  # a light line breaks into specks
        tooth = noise(rng, len(pigment), rng.uniform(0.5, 1.2)) * rng.uniform(0.5, 1.1)
    else:
        tooth = noise(rng, len(pigment), rng.uniform(0.2, 0.45 + width / 5))
        tooth = tooth * rng.uniform(0, min(0.25 + width / 7, 0.8))
    return 1 - np.exp(-pigment * np.exp(tooth - tooth.var() / 2))
