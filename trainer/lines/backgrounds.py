"""What lies on a page besides its lines: shading, screentone, ruling, folds, dirt, and a camera's faults.

Each function gives a square float32 plane of darkness, 0..1.
"""

import cv2
import numpy as np

from trainer.distributions import log_uniform
from trainer.lines.media import blur, noise, splat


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


def screentone(rng: np.random.Generator, size: int) -> np.ndarray:
    """A halftone screen of dots, flat or graded, as a scanner or a reduction leaves it."""
    y, x = np.ogrid[: 2 * size, : 2 * size]  # at twice the size, for anti-aliasing
    angle = np.pi / 4 if rng.random() < 0.5 else rng.uniform(0, np.pi)
    wave = np.pi / log_uniform(rng, 2.2, 10) * np.exp(1j * angle)
    u, v = ((x * turn.real).astype("f4") + (y * turn.imag).astype("f4") for turn in (wave, wave * 1j))
    level = rng.uniform(-0.1, 1.5) + noise(rng, 2 * size, 120) * rng.uniform(0, 0.4) * rng.integers(2)
    dots = (np.cos(u) + np.cos(v) > level).astype("f4")
    return cv2.resize(dots, (size, size), interpolation=cv2.INTER_AREA)


def fold(rng: np.random.Generator, size: int) -> np.ndarray:
    """The gutter of an open book: a straight valley of shadow, darkest at its middle."""
    distance = np.abs(edge_distance(rng, size, waver=0.3))
    shadow = np.exp(-((distance / log_uniform(rng, 3, 30)) ** rng.uniform(0.8, 2))) * rng.uniform(0.2, 0.85)
    return 1 - (1 - shadow) * (1 - np.exp(-distance / rng.uniform(0.7, 3)) * rng.uniform(0.1, 0.8))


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


def edge_distance(rng: np.random.Generator, size: int, waver: float = 3) -> np.ndarray:
    """Each pixel's signed distance from a random, nearly straight line."""
    y, x = np.ogrid[:size, :size]
    angle = rng.uniform(0, 7)
    side = (x - rng.uniform(0, size)) * np.cos(angle) + (y - rng.uniform(0, size)) * np.sin(angle)
    return side.astype("f4") + noise(rng, size, 40) * rng.uniform(0, waver)


def blemishes(rng: np.random.Generator, size: int) -> np.ndarray:
    """Darkness left after a page is flattened: fibre, smudges, a crease or shadow's edge, and dust."""
    marks = noise(rng, size, rng.uniform(0.3, 2)) * log_uniform(rng, 0.003, 0.045)
    marks = (
        marks
        + noise(rng, size, rng.uniform(5, 40)) * log_uniform(rng, 0.003, 0.05)
        + log_uniform(rng, 0.005, 0.1)
    )
    if rng.random() < 0.25:
        side = edge_distance(rng, size)
        fall = np.where(side > 0, log_uniform(rng, 2, 40), log_uniform(rng, 0.5, 3))
        marks += np.exp(-np.abs(side) / fall) * rng.uniform(0.05, 0.28)
    if rng.random() < 0.4:
        count = int(log_uniform(rng, 2, 120))
        dust = splat(rng.uniform(0, size, (count, 2)), rng.exponential(rng.uniform(0.3, 1.5), count), size)
        marks += blur(dust, rng.uniform(0.4, 1))
    return marks.clip(0, 1)


def photographed(rng: np.random.Generator, darkness: np.ndarray) -> np.ndarray:
    """Soft focus, sharpening or too few pixels, a tone curve, and JPEG."""
    lens = rng.random()
    if lens < 0.35:
        darkness = blur(darkness, rng.uniform(0.4, 1.1))
    elif lens < 0.5:
        darkness = darkness + (darkness - blur(darkness, 1.2)) * rng.uniform(0.3, 1)
    elif lens < 0.63:
        few = (round(len(darkness) / rng.uniform(1.4, 2.3)),) * 2
        small = cv2.resize(darkness, few, interpolation=cv2.INTER_AREA)
        darkness = cv2.resize(small, darkness.shape, interpolation=cv2.INTER_CUBIC)
    darkness = darkness.clip(1e-4, 1) ** log_uniform(rng, 0.8, 1.25)
    if rng.random() < 0.25:
        _, packed = cv2.imencode(
            ".jpg", (darkness * 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, int(rng.uniform(35, 90))]
        )
        darkness = cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE).astype("f4") / 255
    return darkness
