import numpy as np
import pytest

from studio.document import Brush, Stroke
from studio.document.brush import paint_stroke
from studio.document.stroke_order import with_stroke


@pytest.fixture(scope="session")
def draw():
    """`draw(document, corners, **brush)` adds straight lines to the active layer, as one stroke."""

    def add(document, corners, **brush):
        steps = np.linspace(0, len(corners) - 1, 20 * len(corners) - 19)
        samples = np.zeros((len(steps), 6))
        for axis, values in enumerate(np.transpose(corners)):
            samples[:, axis] = np.interp(steps, range(len(corners)), values)
        samples[:, 2], samples[:, 5] = 1, document.clock + 1 + steps / 10
        stroke = Stroke(Brush(**{"kind": "ink", "size": 4, "color": (0, 0, 0)} | brush), samples)
        layer = document.active
        tiles = paint_stroke(layer.tiles, stroke, document.rect, document.selection, layer.alpha_lock)
        return document.spliced(layer.id, lambda _: [with_stroke(layer, stroke, tiles, document.selection)])

    return add
