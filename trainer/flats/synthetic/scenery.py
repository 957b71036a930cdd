"""What a panel holds besides its figures, on a page that is 1 wide and 1 high."""

import numpy as np
from numpy.random import Generator

from trainer.flats.synthetic.parts import (
    Part,
    bezier,
    box,
    ellipse,
    folds,
    jitter,
    moved,
    new_colour,
    outlined,
    polyline,
    rumpled,
)

CENTRE = 0.5 + 0.5j


def anywhere(rng: Generator) -> complex:
    return complex(*rng.random(2))


def _furniture(rng: Generator) -> list[Part]:
    """A door, window, shelf or table: a slab with panes, about 2 across."""
    colour, tall = new_colour(rng), rng.uniform(0.4, 2)
    pane = colour if rng.random() < 0.6 else new_colour(rng)
    parts = [outlined(box(jitter(rng, 0.1), 1, tall), colour), outlined(box(0, 1, tall), colour)]
    across, down = rng.integers(0, 4, 2)
    for x in range(across):
        for y in range(down):
            centre = (2 * x + 1) / across - 1 + 1j * tall * ((2 * y + 1) / down - 1)
            parts.append(outlined(box(centre, 0.85 / across, 0.85 * tall / down), pane))
    return parts


def room(rng: Generator) -> list[Part]:
    """A floor or a table top, with furniture or bushes."""
    level, slant = rng.uniform(0.4, 0.95), np.exp(1j * rng.normal(0, 0.15))
    boards = [polyline(x + 1j * level, 3 * x - 1 + 2j) for x in np.arange(-1, 2, rng.uniform(0.1, 1.5))]
    parts = [outlined(box(0.5 + 1j * (level + 1), 2, 1), new_colour(rng), boards)]
    for _ in range(rng.integers(0, 6)):
        bush = rumpled(rng, ellipse(0, 1.2, 0.8, 90), 0.3)
        thing = (
            _furniture(rng) if rng.random() < 0.8 else [outlined(bush, new_colour(rng), folds(rng, bush, 4))]
        )
        parts += moved(thing, anywhere(rng) - 0.15j, rng.uniform(0.06, 0.3))
    return moved(parts, CENTRE * (1 - slant), slant)


def speed_lines(rng: Generator) -> list[Part]:
    rays = np.exp(2j * np.pi * rng.random(rng.integers(20, 90)))
    return [Part(None, details=[CENTRE + polyline(ray, ray * rng.uniform(0.1, 0.45)) for ray in rays])]


def balloon(rng: Generator) -> list[Part]:
    """With scribbles for its words."""
    across, down = rng.uniform(0.08, 0.2, 2)
    ring = ellipse(0, across, down)
    ring[rng.integers(len(ring))] *= 1.4
    places = [complex(x, y) for x in np.arange(-0.55, 0.55, 0.03 / across) * across for y in (-0.04, 0, 0.04)]
    words = [place + bezier(*(jitter(rng, 0.013) for _ in range(5))) for place in places]
    return moved([outlined(ring, new_colour(rng), words[: rng.integers(2) * len(words)])], anywhere(rng))


def frame(rng: Generator, colour: int, aspect: float) -> list[Part]:
    """The margin around a panel that is `aspect` high."""
    inner = box(0.5 + 0.5j * aspect, rng.uniform(0.38, 0.49), aspect * rng.uniform(0.38, 0.49))
    return [Part(np.concatenate([inner, box(CENTRE, 3, 3)]), colour, [inner])]
