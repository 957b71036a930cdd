"""Clothed figures, in the units of their head."""

import numpy as np
from numpy.random import Generator

from trainer.flats.synthetic.heads import Head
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
    tube,
    within,
)

SHOULDER, WAIST, HIP = 0.95, 2.3, 2.9  # heights


def _limb(rng: Generator, spine: np.ndarray, widths: tuple[float, ...], colour: int, creases: int) -> Part:
    """Bare if it has no `creases`. Its root may be left open."""
    left, right = (rumpled(rng, side, 0.05 * bool(creases)) for side in tube(spine, *widths))
    root = bezier(right[0], spine[0] - (spine[3] - spine[0]) * 0.7, left[0])
    ring = np.concatenate([left, right[::-1], root])
    lines = [left, polyline(left[-1], right[-1]), right, root][: rng.integers(3, 6)]
    return Part(ring, colour, lines, folds(rng, ring, creases))


def _hand(rng: Generator, skin: int) -> list[Part]:
    """Pointing right from its wrist."""
    parts = [outlined(palm := ellipse(0.17, 0.24, 0.16), skin, folds(rng, palm, 1))]
    spread, curl = rng.uniform(0, 0.25), rng.normal(0, 0.7)
    for finger in (-1.5, -0.5, 0.5, 1.5, 3):
        root = 0.3 + 0.075j * finger if finger < 3 else 0.1 + 0.1j
        reach = rng.uniform(0.12, 0.17) * np.exp(1j * spread * finger)
        spine = bezier(root, root + reach, root + reach * (1 + np.exp(1j * (curl + rng.normal(0, 0.2)))))
        parts.append(_limb(rng, spine, (0.045, 0.043, 0.04, 0.025), skin, 0))
    return parts


def _arm(rng: Generator, broad: float, skin: int, cloth: int, sleeve: int, creases: int) -> list[Part]:
    """On the right. The sleeve covers `sleeve` of its points."""
    shoulder = broad - 0.17 + 1j * (SHOULDER + 0.14)
    upper = 1.2j * np.exp(-1j * rng.exponential(0.22) - 0.05j)
    lower = (
        0.9
        * upper
        * np.exp(1j * rng.choice((rng.normal(0.2, 0.3), rng.uniform(1, 2.8), -rng.uniform(1, 2.4))))
    )
    elbow = shoulder + upper
    spine = np.concatenate(
        [
            polyline(shoulder, elbow - 0.2 * upper),
            bezier(elbow - 0.2 * upper, elbow, elbow + 0.2 * lower)[4:-4:4],
            polyline(elbow + 0.2 * lower, elbow + lower),
        ]
    )
    parts = moved(_hand(rng, skin), spine[-1], lower / abs(lower))
    if sleeve < len(spine):
        parts.append(_limb(rng, spine, (0.19, 0.17, 0.15, 0.1), skin, 0))
    if sleeve:
        baggy = rng.uniform(0.21, 0.3)
        parts.append(_limb(rng, spine[:sleeve], (0.22, baggy, baggy, baggy * 0.75), cloth, creases))
        if rng.random() < 0.5:
            cuff = polyline(*spine[:sleeve][-2:])
            parts.append(outlined(_limb(rng, cuff, (baggy * 0.8,) * 2, 0, 0).cover, _trim(rng, cloth)))  # type: ignore[arg-type]
    return parts


def _trim(rng: Generator, cloth: int) -> int:
    """The colour of a collar, cuff or pocket."""
    return cloth if rng.random() < 0.75 else new_colour(rng)


def _legs(rng: Generator, hip: float, skin: int, creases: int) -> list[Part]:
    cloth, shoe, is_skirt = new_colour(rng), new_colour(rng), rng.random() < 0.35
    parts = []
    for k in (-1, 1):
        top = k * hip / 2 + 1j * (HIP - 0.2)
        spine = bezier(top, top + 1.7j + jitter(rng, 0.35), top + 3.3j + k * 0.1 + jitter(rng, 0.3))
        foot = ellipse(spine[-1] + k * 0.12 + 0.1j, 0.33, 0.18)
        parts.append(outlined(foot, shoe, folds(rng, foot, 3, 0.7)))
        widths = (hip * 0.55, 0.27, 0.22, 0.12 if is_skirt else 0.2)
        parts.append(_limb(rng, spine, widths, skin if is_skirt else cloth, 0 if is_skirt else creases))
    flare, hem = (rng.uniform(1.1, 1.8), rng.uniform(3.5, 5)) if is_skirt else (1.05, HIP + 0.2)
    edge = rumpled(rng, bezier(hip * flare + 1j * hem, 1j * (hem + 0.3), -hip * flare + 1j * hem), 0.12)
    ring = np.concatenate([polyline(-hip * 0.85 + 1j * WAIST, hip * 0.85 + 1j * WAIST, edge[0]), edge])
    if not is_skirt:
        return [*parts, Part(ring, cloth, details=folds(rng, ring, creases, 0.5))]
    pleats = [
        polyline(end, end.real * 0.55 + 1j * rng.uniform(1.5, HIP + 0.5)) for end in rng.choice(edge, 9)
    ]
    return [*parts, outlined(ring, cloth, within(ring, pleats))]


def _top(
    rng: Generator, broad: float, hip: float, neck: float, cloth: int, creases: int
) -> tuple[Part, np.ndarray]:
    """A shirt or a coat, and the line of its right side from the neck to the hem."""
    hem = rng.uniform(WAIST + 0.1, HIP + 0.3)
    slope = bezier(neck + 0.62j, neck + 0.1 + 0.8j, broad - 0.15 + 0.85j, broad - 0.1 + 1j * (SHOULDER + 0.1))
    flank = bezier(
        slope[-1], broad * 0.85 + 1.6j, hip * rng.uniform(0.6, 1.1) + 1j * WAIST, hip * 1.05 + 1j * hem
    )
    right, left = (np.concatenate([slope, rumpled(rng, flank, 0.05)]) for _ in range(2))
    dip = bezier(-neck + 0.62j, 1j * rng.uniform(0.8, 1.5), neck + 0.62j)
    bottom = rumpled(rng, bezier(right[-1], 1j * (hem + 0.2), -left[-1].conj()), 0.05)
    ring = np.concatenate([right, bottom, -left[::-1].conj(), dip])
    seams = [dip + 0.08j + 0.25 * dip.real, bottom - 0.14j]
    seams += [bezier(x + 0.7j, x + 1.8j + jitter(rng, 0.06), x + 3.4j) for x in (-0.06, 0.06)]
    seams = [seam for seam in seams if rng.random() < 0.4]
    if rng.random() < 0.07:  # stripes or checks
        seams += [
            bezier(-1 + 1j * y, 1j * y + 0.15j, 1 + 1j * y) for y in np.arange(1, 3.2, rng.uniform(0.15, 0.4))
        ]
    return outlined(ring, cloth, folds(rng, ring, creases + 1, 0.12) + within(ring, seams)), right


def _jacket(rng: Generator, side: np.ndarray, cloth: int, creases: int) -> list[Part]:
    """Its right half, open down the front."""
    side = side + 0.04 - 0.02j
    opening = rng.uniform(-0.03, 0.35)
    front = bezier(opening + 1j * (side[-1].imag + 0.2), opening + 1.7j + jitter(rng, 0.08), side[0])
    ring = np.concatenate([side, front])
    lapel = np.concatenate(
        [front[12:], polyline(side[0], side[8], side[0] + 0.12 + 0.45j, side[0] + 0.25 + 0.5j, front[12])]
    )
    parts = [
        outlined(
            ring, cloth, folds(rng, ring, creases, 0.2) + within(ring, [front + 0.07][: rng.integers(2)])
        )
    ]
    extras = (
        outlined(lapel, cloth),
        outlined(box(opening + 0.25 + 1j * rng.uniform(1.5, 2.3), 0.13, 0.1), cloth),
    )
    return parts + [extra for extra in extras if rng.random() < 0.6]


def figure(rng: Generator, head: Head) -> list[Part]:
    broad, neck = rng.uniform(0.68, 1.1), rng.uniform(0.14, 0.23)
    hip, creases = broad * rng.uniform(0.62, 0.8), int(rng.integers(1, 7))
    cloth = new_colour(rng)
    throat = polyline(-neck + 0.1j, -neck + 0.7j, -0.4 + 1.4j, 0.4 + 1.4j, neck + 0.7j, neck + 0.1j)
    top, side = _top(rng, broad, hip, neck, cloth, creases)
    body = [
        *_legs(rng, hip, head.skin, creases),
        outlined(throat, head.skin, folds(rng, throat, 2, 0.1)),
        top,
    ]
    if rng.random() < 0.15:
        body.append(
            outlined(
                polyline(
                    0.9j, 0.07 + 0.95j, 0.04 + 1.1j, 0.12 + 2j, 2.15j, -0.12 + 2j, -0.04 + 1.1j, -0.07 + 0.95j
                ),
                new_colour(rng),
                [polyline(-0.04 + 1.1j, 0.04 + 1.1j)],
            )
        )
    if rng.random() < 0.45:
        collar = polyline(
            neck + 0.5j, neck + 0.14 + 0.7j, neck + 0.08 + 1.05j + jitter(rng, 0.05), 0.88j, neck + 0.5j
        )
        half = [outlined(collar, _trim(rng, cloth))]
        body += half + moved(half, mirror=True)
    sleeve = int(rng.choice((0, 7, 14, 99), p=(0.05, 0.2, 0.1, 0.65)))
    if rng.random() < 0.45:
        cloth, sleeve = new_colour(rng), 99
        body += _jacket(rng, side, cloth, creases) + moved(_jacket(rng, side, cloth, creases), mirror=True)
    if rng.random() < 0.15:
        hood = rumpled(rng, ellipse(0.62j, broad * 0.7, 0.36), 0.06)
        body.insert(0, outlined(hood, cloth, folds(rng, hood, 5, 0.6)))
    if rng.random() < 0.15:
        strap = bezier(broad * 0.6 + 0.8j, broad * 0.5 + 1.6j, rng.choice((-1, 1)) * hip + 2.4j)
        body.append(_limb(rng, strap, (0.06, 0.06), new_colour(rng), 0))
    for mirror in (False, True):
        arm = moved(_arm(rng, broad, head.skin, cloth, sleeve, creases), mirror=mirror)
        body = body + arm if rng.random() < 0.65 else arm + body
    nod = np.exp(1j * rng.normal(0, 0.15))
    return moved(head.behind, turn=nod) + moved(body, rng.normal(0, 0.05)) + moved(head.front, turn=nod)
