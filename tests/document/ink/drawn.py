"""Ink to test with."""

import numpy as np

from studio.document.ink import Ink, Line, Shape
from studio.document.ink.areas import emptied, rubbed_out
from studio.document.ink.brushing import Brushing, smoothing, widening
from studio.document.ink.curves import subdivided
from studio.document.ink.erasing import erased, span_around
from studio.document.ink.joining import End, gaps_in, joined
from studio.document.ink.picking import crossings, hits
from studio.document.ink.reshaping import Pull, redrawn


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


def random_ink_edit(ink, random, size):
    """The ink after one gesture of any tool."""
    index = int(random.integers(len(ink))) if ink else None
    if index is None:
        return scribbles(int(random.integers(99)), 4, size)
    item = ink.items[index]
    point = item.paths[0][random.integers(len(item.paths[0])), :2].astype(float)
    hit, trail = (
        hits(ink, [point], 1)[0],
        point + random.normal(0, 15, (4, 2)).cumsum(0) * [[0], [1], [1], [1]],
    )
    ends = [
        End(i, -int(random.integers(2)))
        for i, it in enumerate(ink.items)
        if isinstance(it, Line) and not it.closed
    ]
    pair = [ends[i] for i in random.permutation(len(ends))[:2]]

    def trim():
        if isinstance(item, Shape):
            return emptied(ink, index)
        return erased(ink, {index: span_around(item, hit.place, crossings(ink, index))})

    edits = [
        trim,
        lambda: Pull(ink, hit, random.uniform(5, 90)).to(*random.normal(0, 10, 2)),
        lambda: redrawn(ink, trail, 10),
        lambda: joined(ink, gaps_in(ink, 15)),
        lambda: joined(ink, dict([pair])) if len(pair) == 2 else ink,
        lambda: Brushing(ink, widening(random.uniform(0.4, 2)), 20, None).move(*trail[:2]),
        lambda: Brushing(ink, smoothing(6), 20, hit).move(*trail[:2]),
        lambda: rubbed_out(ink, trail, 12),
        lambda: ink.swapped(np.array([index]), ink.take([index]).recolored((0, 90, 0))),
        lambda: ink + Ink([Line([(*point, 5)])]),
    ]
    return edits[random.integers(len(edits))]()
