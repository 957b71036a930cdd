"""Procedural drawings of what the public vector sets lack: manga eyes, locks of hair, folds and boxes."""

from itertools import combinations, product
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from trainer.lines.drawings import SIDE, Curves, Drawing, Polylines


class Shape(NamedTuple):
    """Lines, and the outline of the area in which they hide what lies behind."""

    curves: Curves
    cover: np.ndarray | None = None
    solid: bool = False


def bezier(*controls: np.ndarray | tuple[float, float]) -> np.ndarray:
    t = np.linspace(0, 1, 48)[:, None, None]
    points = np.array(controls, float)[None]
    while points.shape[1] > 1:
        points = (1 - t) * points[:, :-1] + t * points[:, 1:]
    return points[:, 0]


def ellipse(centre: np.ndarray | tuple[float, float], across: float, down: float) -> np.ndarray:
    angle = np.linspace(0, 2 * np.pi, 64)
    return np.stack([across * np.cos(angle), down * np.sin(angle)], 1) + centre


def _lock(rng: np.random.Generator, root: np.ndarray, tip: np.ndarray, width: float, solid: bool) -> Shape:
    bend = (root + tip) / 2 + rng.normal(0, 0.12 * np.hypot(*(tip - root)), 2)
    side = np.array([tip[1] - root[1], root[0] - tip[0]])
    side *= width / np.hypot(*side)
    edges = [bezier(root + k * side / 2, bend + k * side, tip)[rng.integers(0, 14) :] for k in (-1, 1)]
    inner = bezier(root, bend + rng.normal(0, 0.3) * side, tip)[rng.integers(5, 20) : rng.integers(24, 40)]
    cover = np.concatenate([edges[0], edges[1][::-1]])
    if solid:
        return Shape([np.vstack([cover, cover[:1]])], cover, True)
    return Shape([*edges, inner] if rng.random() < 0.5 else edges, cover)


def _eyes(rng: np.random.Generator) -> list[Shape]:
    wide, tall, apart = rng.uniform(40, 75), rng.uniform(22, 62), rng.uniform(100, 125)
    iris, pupil, lashes = rng.uniform(0.45, 0.7), rng.uniform(0.3, 0.75), rng.uniform(0.25, 0.55)
    dark_iris, glint, heavy = rng.random(3) < (0.25, 0.7, 0.5)
    bushy = rng.uniform(0, 26)
    shapes = []
    for side in (-1, 1):
        centre = np.array([512 + side * apart, 540])
        size = np.array([side * wide, tall])
        lid = bezier((-1, 0), (-0.5, -1.2), (0.7, -1.2), (1.1, -0.1)) * size + centre
        above = bezier((1.25, -0.2), (0.7, -1.3 - lashes), (-0.5, -1.2 - lashes), (-1, 0)) * size + centre
        ring = ellipse(centre, wide * iris, tall)
        dot = ellipse(centre, wide * iris * pupil, tall * pupil)
        shine = ellipse(centre + (-0.3 * wide * iris, -0.35 * tall), wide * 0.2, wide * 0.2)
        lash = np.concatenate([lid, above, lid[:1]])
        shapes += [Shape([ring], ring, True)] if dark_iris else [Shape([ring], ring), Shape([dot], dot, True)]
        shapes += [Shape([shine], shine)] * int(glint)
        shapes.append(Shape([lid], np.vstack([lid, centre + size * (1, -2), centre + size * (-1, -2)])))
        shapes += [Shape([lash], lash, True)] * int(heavy)
        marks = [
            bezier((-0.6, 1), (0.2, 1.25), (0.9, 0.7)),
            bezier((-0.8, -1.2), (0, -1.9), (0.8, -1.4)),
            bezier((-0.9, -2.2), (0, -2.9), (1.2, -2.2)),
        ]
        *marks, brow = (mark * size + centre for mark in marks)
        shapes.append(Shape(marks))
        swollen = np.vstack(
            [brow, (brow - np.sin(np.linspace(0, np.pi, len(brow)))[:, None] * (0, bushy))[::-1]]
        )
        shapes.append(Shape([swollen], swollen, True) if bushy > 10 else Shape([brow]))
    return shapes


def _head(rng: np.random.Generator) -> list[Shape]:
    chin, smile, mouth = rng.uniform(760, 840), rng.uniform(-15, 50), rng.uniform(20, 70)
    jaw = [
        bezier((512 + k * 225, 380), (512 + k * 240, 660), (512 + k * 130, 740), (512, chin)) for k in (-1, 1)
    ]
    lips = [bezier((512 - mouth, 700), (512, 700 + drop), (512 + mouth, 700)) for drop in (smile, smile + 60)]
    nose = bezier((512, 600), (rng.uniform(480, 510), 645), (516, 650))
    dark = rng.random() < 0.15

    def hair(count: int, x: float, top: float, bottom: float) -> list[Shape]:
        tips = rng.uniform((512 - x, top), (512 + x, bottom), (count, 2))
        roots = (512, 110) + (tips - (512, 0)) * (0.55, 0) + rng.normal(0, 25, (count, 2))
        return [_lock(rng, *ends, rng.uniform(20, 70), dark) for ends in zip(roots, tips, strict=True)]

    return [
        *hair(int(rng.integers(8, 26)), 440, 600, 1000),
        Shape([bezier((512 + k * 70, 700), (512 + k * 50, 930), (512 + k * 300, 980)) for k in (-1, 1)]),
        Shape([*jaw, nose, *lips[: rng.integers(1, 3)]], np.concatenate([jaw[0], jaw[1][::-1]])),
        *_eyes(rng),
        *hair(int(rng.integers(5, 14)), 270, 330, 520),
    ]


def _cloth(rng: np.random.Generator) -> list[Shape]:
    shapes, t = [], np.linspace(0, 1, 400)
    for level in np.sort(rng.uniform(200, 950, rng.integers(2, 6)))[::-1]:
        phase = np.cumsum(np.interp(t, np.linspace(0, 1, 12), rng.uniform(0.03, 0.3, 12)))
        swing = rng.uniform(6, 26)
        hem = np.stack([60 + 900 * t + swing * np.sin(2 * phase), level + swing * np.sin(phase)], 1)
        hem[:, 1] += rng.normal(0, 160) * (t - 0.5) ** 2
        curves = [hem, hem - (0, rng.uniform(10, 30))][: rng.integers(1, 3)]
        for foot in hem[rng.integers(0, 400, rng.integers(4, 14))]:
            head = foot + ((512 - foot[0]) * 0.2, -rng.uniform(50, 330))
            for _ in range(rng.integers(1, 3)):
                start = foot + (rng.normal(0, 14), 0)
                curves.append(bezier(start, (start + head) / 2 + rng.normal(0, 16, 2), head))
        shapes.append(Shape(curves, np.vstack([hem, (900, 0), (120, 0)])))
    for centre in rng.uniform(100, 900, (rng.integers(0, 6), 2)):
        button = ellipse(centre, *rng.uniform(6, 22) * rng.uniform(0.8, 1.2, 2))
        shapes.append(Shape([button], button, rng.random() < 0.5))
    return shapes


def _product(rng: np.random.Generator) -> list[Shape]:
    """Boxes and cylinders in perspective, drawn through, with edges that run on past their corners."""
    turn = Rotation.from_euler("yx", rng.uniform((0.2, 0.15), (1.3, 0.7))).as_matrix()
    corners = np.array(list(product((-1, 1), repeat=3)))
    edges = [np.array([a, b]) for a, b in combinations(corners, 2) if (a != b).sum() == 1]
    ring = ellipse((0, 0), 1, 1)
    shapes = []
    for _ in range(rng.integers(2, 6)):
        lines = [edge + (edge - edge[::-1]) * rng.exponential(0.08, (2, 1)) for edge in edges]
        lines += [np.insert(ring, rng.integers(3), side, 1) for side in (-1, 1)]
        size, centre = rng.uniform(50, 260, 3), rng.normal(0, 110, 3)
        in_space = [(line * size + centre) @ turn.T for line in lines if rng.random() < 0.75]
        curves = [512 + line[:, :2] / (1 + line[:, 2:] / 2500) for line in in_space]
        cover = cv2.convexHull(np.concatenate(curves).astype(np.float32))[:, 0]
        shapes.append(Shape(curves, cover if rng.random() < 0.3 else None))
    return shapes


def figure(rng: np.random.Generator, name: str) -> Drawing:
    """A head, a piece of clothing or a designer's sketch."""
    return _stacked(name, (_head, _cloth, _product)[rng.choice(3, p=(0.55, 0.2, 0.25))](rng))


def crowd(rng: np.random.Generator, name: str, drawings: list[Drawing]) -> Drawing:
    """A page as busy as a comic panel: small drawings, one in front of another."""
    shapes = []
    for drawing in drawings:
        zoom = np.clip(rng.uniform(7, 16) / drawing.gap, 0.14, 0.7)
        turn = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 25), zoom)[:, :2]
        shift = rng.uniform(0, SIDE, 2) - drawing.lines.points.mean(0) @ turn
        curves, solids = (
            [curve @ turn + shift for curve in part] for part in (drawing.curves, drawing.solids)
        )
        shapes.append(Shape(curves, cv2.convexHull(np.concatenate(curves).astype(np.float32))[:, 0]))
        shapes += [Shape([], ring, True) for ring in solids]
    return _stacked(name, shapes)


def _stacked(name: str, shapes: list[Shape]) -> Drawing:
    """Shapes, back to front, with hidden lines removed."""
    top = np.full((SIDE, SIDE), -1, np.int16)  # the frontmost shape at each pixel
    for number, shape in enumerate(shapes):
        if shape.cover is not None:
            cv2.fillPoly(top, [shape.cover.round().astype(np.int32)], number)
    black = np.array([shape.solid for shape in shapes] + [False])[top].astype(np.uint8)
    outlines, _ = cv2.findContours(black, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    rings = [
        gaussian_filter1d(ring[:, 0].astype(float), 1.2, 0, mode="wrap") for ring in outlines if len(ring) > 4
    ]
    solids = [np.vstack([ring, ring[0]]) for ring in rings]
    near_black = cv2.dilate(black, np.ones((3, 3)))
    curves = list(solids)
    for number, shape in enumerate(shapes):
        lines = Polylines.of(shape.curves).resampled(2)
        x, y = lines.points.round().astype(int).clip(0, SIDE - 1).T
        lines.points[(top[y, x] > number) | (near_black[y, x] > 0)] = -1
        seen = lines.within(0, SIDE)
        curves += [part for part in np.split(seen.points, seen.spans()[0][1:]) if len(part) > 2]
    return Drawing(name, curves, solids)
