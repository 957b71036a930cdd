"""Composing a panel of figures, objects and scenery."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from trainer.distributions import log_uniform
from trainer.flats.pairs import Pair
from trainer.flats.synthetic import scenery
from trainer.flats.synthetic.bodies import figure
from trainer.flats.synthetic.heads import Head, head
from trainer.flats.synthetic.inking import ink
from trainer.flats.synthetic.parts import SOLID, Part, box, folds, moved, new_colour, outlined

Drawing = list[Part]  # about 1 across, around 0


@dataclass(frozen=True)
class Cast:
    """Artists' drawings to compose from."""

    heads: list[Head]
    objects: list[Drawing]


def _creased(rng: Generator, parts: list[Part]) -> list[Part]:
    """With folds added to the larger parts. They come before the drawing's own lines, which hide nothing."""
    count = rng.choice((0, 1, 3))
    return [
        replace(
            part,
            details=folds(rng, part.cover, rng.poisson(count * np.abs(part.cover - part.cover[0]).max())),
        )
        if part.cover is not None and part.colour != SOLID
        else part
        for part in parts
    ]


def _person(rng: Generator, cast: Cast) -> list[Part]:
    if cast.heads and rng.random() < 0.3:
        chosen = cast.heads[rng.integers(len(cast.heads))]
        return figure(rng, chosen._replace(front=_creased(rng, chosen.front)))
    return figure(rng, head(rng))


def _placed(rng: Generator, parts: list[Part], at: complex, size: float) -> list[Part]:
    return moved(parts, at, size * np.exp(1j * rng.normal(0, 0.13)), rng.random() < 0.5)


def _objects(rng: Generator, cast: Cast, count: int, aspect: float, low: float, high: float) -> list[Part]:
    parts = []
    for index in rng.integers(len(cast.objects), size=count) if cast.objects else ():
        at = complex(rng.uniform(0.15, 0.85), aspect * rng.uniform(0.2, 0.85))
        parts += _placed(rng, _creased(rng, cast.objects[index]), at, rng.uniform(low, high))
    return parts


def _background(rng: Generator, cast: Cast, aspect: float, ground: int) -> list[Part]:
    kind = rng.random()
    if kind < 0.5:
        return scenery.speed_lines(rng) if kind < 0.05 else []
    parts = scenery.room(rng) + _objects(rng, cast, int(rng.integers(0, 3)), aspect, 0.15, 0.5)
    if kind < 0.65:  # left for later, in the colour of the ground
        return [part if part.colour == SOLID else replace(part, colour=ground) for part in parts]
    return parts


def panel(rng: Generator, cast: Cast, side: int) -> Pair:
    """A panel whose longer side has `side` pixels."""
    aspect, ground, kind = log_uniform(rng, 0.6, 1.7), new_colour(rng), rng.random()
    if kind < 0.3 and cast.objects:
        parts = _background(rng, cast, aspect, ground) + _objects(
            rng, cast, int(rng.integers(1, 4)), aspect, 0.5, 1.2
        )
    else:
        parts = _background(rng, cast, aspect, ground)
        count = rng.choice((1, 1, 1, 2, 2, 3))
        size = log_uniform(rng, 0.16, 0.65) * aspect**0.5 / count**0.5
        for place in rng.permutation(count):
            at = complex(
                (place + rng.uniform(0.3, 0.7)) / count,
                size * rng.uniform(0.3, 1) + aspect * rng.uniform(0, 0.2),
            )
            parts += _placed(rng, _person(rng, cast), at, size * rng.uniform(0.8, 1.25))
        parts += _objects(rng, cast, rng.poisson(0.3), aspect, 0.15, 0.4)
        if rng.random() < 0.12:  # a table in front
            parts.append(
                outlined(box(0.5 + 1j * (aspect * rng.uniform(0.7, 0.9) + 1), 2, 1), new_colour(rng))
            )
    if rng.random() < 0.4:
        parts += scenery.frame(rng, ground if rng.random() < 0.5 else new_colour(rng), aspect)
    for _ in range(rng.poisson(0.25)):
        parts += scenery.balloon(rng)
    width = round(side / max(aspect, 1))
    return ink(rng, parts, (round(width * aspect), width), ground, width)
