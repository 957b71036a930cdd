"""Ink to test with."""

import numpy as np

from studio.document.ink import Ink, Line, Shape
from studio.document.ink.curves import subdivided


def line(*points, width=4.0, color=(0, 0, 0)):
    """Straight from point to point."""
    return Line(subdivided(np.array([(x, y, width) for x, y in points], float)), color)


def box(left, top, right, bottom):
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float)


def scribbles(seed, count=12, size=300, colors=((0, 0, 0),)):
    """Curved, tapered lines and a shape with a hole."""
    random = np.random.default_rng(seed)
    items = [Shape((box(20.3, 30.6, 90.2, 80.1), box(40, 40, 60.5, 60)), colors[0])]
    for _ in range(count):
        steps = int(random.integers(5, 120))
        heading = random.uniform(0, 7) + np.cumsum(random.normal(0, 0.015, steps).cumsum().clip(-0.15, 0.15))
        points = random.uniform(0, size, 2) + 2 * np.stack([np.cos(heading), np.sin(heading)], 1).cumsum(0)
        widths = random.uniform(1, 9) * (0.2 + np.sin(np.linspace(0, np.pi, steps)))
        items.append(Line(np.column_stack([points, widths]), colors[random.integers(len(colors))]))
    return Ink(items)


def soft_iou(a, b):
    return np.minimum(a, b).sum() / np.maximum(a, b).sum()
