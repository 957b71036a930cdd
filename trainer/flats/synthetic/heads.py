"""Manga heads. A head is about 1 high, with its eyes at 0."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from trainer.flats.synthetic.parts import (
    POINTS,
    SOLID,
    Part,
    bezier,
    ellipse,
    folds,
    jitter,
    moved,
    new_colour,
    outlined,
    tube,
    within,
)


class Head(NamedTuple):
    behind: list[Part]  # the body
    front: list[Part]
    skin: int


def lock(rng: Generator, spine: np.ndarray, width: float, colour: int, closed: float) -> Part:
    """A pointed lock of hair. With the probability `closed`, each side is drawn right from its root."""
    sides = tube(spine, 0.25 * width, 0.9 * width, width, 0.7 * width, 0)
    lines = [side[0 if rng.random() < closed else rng.integers(3, 16) :] for side in sides]
    strands = [
        (sides[0] + (sides[1] - sides[0]) * rng.uniform(0.2, 0.8))[rng.integers(0, 14) : rng.integers(17, 28)]
        for _ in range(rng.poisson(0.7))
    ]
    return Part(np.concatenate([sides[0], sides[1][::-1]]), colour, lines, strands)


def _eye(rng: Generator) -> list[Part]:
    wide, tall = rng.uniform(0.07, 0.11), rng.uniform(0.035, 0.09)

    def curve(*controls: complex) -> np.ndarray:
        return bezier(*(point.real * wide + 1j * point.imag * tall for point in controls))

    lid, under = curve(-1, -0.6 - 1.2j, 0.6 - 1.3j, 1.1), curve(1.1, 0.7 + 1.1j, -0.6 + 1.1j, -1)
    lash = np.concatenate([lid, curve(1.25, 0.7 - 1.7j, -0.6 - 1.5j, -1)])
    brow = np.concatenate([curve(-1 - 2.2j, -3.1j, 1.3 - 2.2j), curve(1.3 - 2.2j, -3.7j, -1 - 2.5j)])
    rest = [Part(lash, SOLID, [lid]), outlined(brow, SOLID if rng.random() < 0.5 else new_colour(rng))]
    if rng.random() < 0.12:  # closed
        return rest
    centre = rng.uniform(-0.3, 0.3) * wide
    return [
        Part(
            np.concatenate([lid, under]), new_colour(rng), [under[rng.integers(0, 7) : rng.integers(14, 30)]]
        ),
        outlined(ellipse(centre, wide * rng.uniform(0.35, 0.6), tall * 0.85), new_colour(rng)),
        outlined(ellipse(centre, wide * 0.18, tall * 0.35), SOLID),
        Part(None, details=[curve(-0.8 - 1.2j, -2j, 0.9 - 1.3j)]),
        *rest,
    ]


def _face(rng: Generator, skin: int, turn: float) -> list[Part]:
    chin, jaw = 0.9 * turn + 1j * rng.uniform(0.42, 0.54), rng.uniform(0.2, 0.34)
    sides = [bezier(k * 0.38 - 0.25j, k * 0.41 + 0.15j, k * jaw + turn / 2 + 0.36j, chin) for k in (-1, 1)]
    parts = []
    for k in (-1, 1):
        ear = ellipse(k * 0.41 - turn * 0.2 + 0.06j, 0.06, 0.11)
        parts.append(outlined(ear, skin, [k * 0.41 + (ear[:30] - k * 0.41) * 0.6, *folds(rng, ear, 1)]))
    nose = 1.2 * turn + bezier(0.08j, jitter(rng, 0.03) + 0.18j, 0.2j)
    parts.append(Part(np.concatenate([sides[0], sides[1][::-1], [-0.45j]]), skin, sides, [nose]))
    if rng.random() < 0.92:  # else seen from behind, or too small for features
        eye = _eye(rng)
        for k in (-1, 1):
            parts += moved(eye, turn * 0.9 + k * 0.185, 1 - k * turn, mirror=k < 0)
        wide = rng.uniform(0.04, 0.11)
        upper, lower = (
            turn + 0.3j + bezier(-wide, 1j * drop, wide) for drop in rng.uniform((-0.03, 0.06), (0.03, 0.2))
        )
        mouth = np.concatenate([upper, lower[::-1]])
        teeth = np.concatenate([upper, (0.65 * upper + 0.35 * lower)[::-1]])
        opened = [outlined(mouth, new_colour(rng)), outlined(teeth, new_colour(rng))]
        parts += opened[: rng.integers(0, 3)] or [Part(None, lines=[upper])]
    return parts


def _hair(rng: Generator, turn: float) -> tuple[list[Part], list[Part]]:
    colour, closed = new_colour(rng), rng.uniform(0.1, 0.95)
    length, wave = rng.choice((0.15, 0.3, 0.6, 1.2, 1.9)), rng.uniform(0.02, 0.1)
    width, mess = rng.uniform(0.035, 0.11), rng.uniform(0.01, 0.07)
    crown = turn + rng.normal(0, 0.12) - 0.56j

    def hanging(root: complex, x: float, end: float) -> Part:
        bends = (x * 1.15 - 0.6j + jitter(rng, mess / 2), x * 1.15 + 0.5j * (end - 0.4) + jitter(rng, wave))
        spine = bezier(root, *bends, x * rng.uniform(0.8, 1.15) + 1j * end + jitter(rng, mess))
        return lock(rng, spine, width * rng.uniform(0.4, 1.4), colour, closed)

    behind = []
    if length > 0.5:
        sheet = np.concatenate(
            [
                bezier(-0.4 - 0.3j, -0.55, -0.42 + 0.8j * length),
                bezier(0.42 + 0.8j * length, 0.55, 0.4 - 0.3j),
            ]
        )
        strands = [
            bezier(x - 0.2j, x * 1.2 + jitter(rng, wave), x + 1j * length) for x in rng.uniform(-0.5, 0.5, 9)
        ]
        behind.append(outlined(sheet, colour, within(sheet, strands)))
    if rng.random() < 0.25:  # a ponytail or a bun
        k, drop = rng.choice((-1, 1)), rng.uniform(-0.3, 1.4)
        for _ in range(rng.integers(4, 10)):
            spine = bezier(
                k * 0.3 - 0.45j, k * 0.85 - 0.9j + jitter(rng, 0.1), k * 0.7 + 1j * drop + jitter(rng, 0.13)
            )
            behind.append(lock(rng, spine, 1.3 * width, colour, closed))
    behind += [
        hanging(crown, x, length * rng.uniform(0.6, 1.1))
        for x in rng.uniform(-0.58, 0.58, rng.integers(6, 20))
    ]
    dome = bezier(-0.44 + 0.02j, -0.68 - 0.88j, 0.68 - 0.88j, 0.44 + 0.02j)
    hairline = bezier(0.38, 0.38 + turn - 0.45j, -0.38 + turn - 0.45j, -0.38)
    combed = [
        bezier(start, start * 1.3 + jitter(rng, 0.05), crown * 1.3)
        for start in rng.choice(hairline, rng.integers(0, 9))
    ]
    cap = np.concatenate([dome, hairline])
    front = [Part(cap, colour, [dome], within(cap, combed))]
    for root in rng.choice(dome, rng.poisson(8) * (rng.random() < 0.4)):  # spikes and stray hairs
        spine = bezier(0.7 * root + 0.3 * crown, root * 1.1, root * 1.15 + jitter(rng, 0.1))
        front.append(lock(rng, spine, 0.6 * width, colour, closed))
    for k in rng.choice((-1, 1), rng.integers(0, 7)):
        front.append(hanging(crown, k * rng.uniform(0.36, 0.5), length * rng.uniform(0.4, 1)))
    fringe = rng.uniform(-0.25, 0.02)
    for x in rng.uniform(-0.4, 0.4, rng.integers(4, 15) * (rng.random() < 0.85)):
        spine = bezier(
            crown + x * 0.2, x * 1.15 + turn - 0.5j, x + turn / 2 + 1j * fringe + jitter(rng, mess)
        )
        front.append(lock(rng, spine, width * rng.uniform(0.4, 1.3), colour, closed))
    if rng.random() < 0.1:  # a cap
        hat = np.concatenate([dome[3 : POINTS - 3] * 1.12, bezier(0.55 - 0.25j, turn - 0.4j, -0.55 - 0.25j)])
        cloth = new_colour(rng)
        front += [
            outlined(hat, cloth, folds(rng, hat, 3, 0.7)),
            outlined(ellipse(2 * turn - 0.28j, 0.55, 0.08), cloth),
        ]
    return behind, front


def head(rng: Generator) -> Head:
    skin, turn = new_colour(rng), rng.uniform(-0.16, 0.16)
    behind, front = _hair(rng, turn)
    return Head(behind, _face(rng, skin, turn) + front, skin)
