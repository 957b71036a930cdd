"""The shapes that a panel is stacked from, and the curves that outline them."""

from dataclasses import dataclass, field, replace

import numpy as np
import shapely
from numpy.random import Generator

from studio.imaging.chains import unit

SOLID = -1  # the colour of a part that is filled with ink
POINTS = 24  # on a Bézier curve


@dataclass(frozen=True)
class Part:
    """A flat area that hides what lies behind it, and the lines drawn on it."""

    cover: np.ndarray | None  # its outline; None for lines alone
    colour: int = 0
    lines: list[np.ndarray] = field(default_factory=list)
    details: list[np.ndarray] = field(default_factory=list)  # folds and strands, often drawn thinner


def outlined(ring: np.ndarray, colour: int, details: list[np.ndarray] | None = None) -> Part:
    return Part(ring, colour, [np.append(ring, ring[0])], details or [])


def moved(parts: list[Part], shift: complex = 0, turn: complex = 1, mirror: bool = False) -> list[Part]:
    """Mirrored left to right, multiplied by `turn`, and then shifted."""

    def move(points: np.ndarray) -> np.ndarray:
        return (-points.conj() if mirror else points) * turn + shift

    return [
        replace(
            part,
            cover=None if part.cover is None else move(part.cover),
            lines=list(map(move, part.lines)),
            details=list(map(move, part.details)),
        )
        for part in parts
    ]


def new_colour(rng: Generator) -> int:
    return int(rng.integers(1, 1 << 24))


def jitter(rng: Generator, spread: float) -> complex:
    return complex(*rng.normal(0, spread, 2))


def bezier(*controls: complex) -> np.ndarray:
    t = np.linspace(0, 1, POINTS)[:, None]
    points = np.array(controls, complex)[None]
    while points.shape[1] > 1:
        points = (1 - t) * points[:, :-1] + t * points[:, 1:]
    return points[:, 0]


def polyline(*corners: complex, steps: int = 8) -> np.ndarray:
    """Straight lines through the corners, with `steps` points to each."""
    places = np.linspace(0, len(corners) - 1, steps * (len(corners) - 1) + 1)
    return np.interp(places, np.arange(len(corners)), np.array(corners, complex))


def box(centre: complex, across: float, down: float) -> np.ndarray:
    return centre + polyline(
        *(across * x + 1j * down * y for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)))
    )


def ellipse(centre: complex, across: float, down: float, count: int = 48) -> np.ndarray:
    angle = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return centre + across * np.cos(angle) + 1j * down * np.sin(angle)


def normals(curve: np.ndarray) -> np.ndarray:
    return 1j * unit(np.gradient(curve))


def rumpled(rng: Generator, curve: np.ndarray, depth: float) -> np.ndarray:
    """With the bumps of hanging cloth."""
    phase = np.cumsum(rng.uniform(0, 1.1, len(curve)) ** 2)
    return curve + normals(curve) * depth * (np.abs(np.sin(phase)) - 0.5)


def tube(spine: np.ndarray, *widths: float) -> tuple[np.ndarray, np.ndarray]:
    """The two sides of a limb or a lock, whose half width passes evenly through `widths`."""
    half = np.interp(np.linspace(0, 1, len(spine)), np.linspace(0, 1, len(widths)), widths)
    side = normals(spine) * half
    return spine + side, spine - side


def within(ring: np.ndarray, curves: list[np.ndarray]) -> list[np.ndarray]:
    """The pieces of the curves that lie inside the ring."""
    if not curves:
        return []
    area = shapely.Polygon(np.column_stack([ring.real, ring.imag])).buffer(0)
    lines = [shapely.LineString(np.column_stack([curve.real, curve.imag])) for curve in curves]
    pieces = map(shapely.get_coordinates, shapely.get_parts(shapely.intersection(lines, area)))
    return [piece[:, 0] + 1j * piece[:, 1] for piece in pieces if len(piece) > 1]


def folds(rng: Generator, ring: np.ndarray, count: int, crossing: float = 0.25) -> list[np.ndarray]:
    """Creases that start at the ring's edge, often in forks. The share `crossing` reach the other side."""
    curves = []
    for start, end in rng.choice(ring, (count, 2)):
        reach = 1.15 if rng.random() < crossing else rng.uniform(0.15, 0.7)
        span = (end - start) * reach
        for _ in range(rng.choice((1, 1, 2, 3))):
            bend = start + span * (0.5 + jitter(rng, 0.12))
            curves.append(
                bezier(start + span * jitter(rng, 0.03), bend, start + span * (1 + jitter(rng, 0.06)))
            )
    return within(ring, curves)
