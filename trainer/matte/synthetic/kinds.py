"""A painter for each kind of foreground."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from trainer.distributions import log_uniform
from trainer.matte.synthetic.paint import Tones, paint_cover, paint_lines, paint_polygon, paint_strands
from trainer.matte.synthetic.shapes import (
    SIDE,
    bundle,
    noise,
    random_body,
    scatter_roots,
    value_at,
    walk,
)


def fur(canvas: np.ndarray, rng: Generator) -> None:
    body = random_body(rng)
    paint_cover(canvas, body, rng, softness=rng.choice([0, 2, 5, 8]))
    length, tone = log_uniform(rng, 12, 150), Tones(rng)
    lean, scatter, per_tuft = rng.normal(0, 0.7), log_uniform(rng, 0.08, 0.8), int(log_uniform(rng, 1, 16))
    swirl, growth = noise(rng, 10, 128), noise(rng, 5, 128) * rng.uniform(0, 0.8)
    for coat, strands in enumerate(
        [log_uniform(rng, 2500, 9000), log_uniform(rng, 600, 5000), log_uniform(rng, 30, 900)]
    ):
        roots, outward = scatter_roots(
            body, rng, int(strands / per_tuft) + 1, depth=length * (1.5, 0.8, 0.4)[coat]
        )
        heading = outward + lean + 0.5 * value_at(swirl, roots) + rng.normal(0, scatter, len(roots))
        lengths = (
            length * (0.7, 1, 1.5)[coat] * np.exp(value_at(growth, roots) + rng.normal(0, 0.3, len(roots)))
        )
        tufts = walk(roots, heading, lengths.clip(max=300), 6, scatter * 0.5, rng)
        paint_strands(
            canvas,
            bundle(tufts, per_tuft, length * 0.1 + 1, rng.uniform(0.1, 1.3), rng),
            tone,
            rng,
            rng.uniform(0.3, 1),
        )


def hair(canvas: np.ndarray, rng: Generator) -> None:
    body = random_body(rng)
    paint_cover(canvas, body, rng, softness=rng.choice([1, 4, 8, 14]))
    length, tone, curl = log_uniform(rng, 140, 700), Tones(rng), log_uniform(rng, 0.02, 0.35)
    lean, fall = rng.uniform(0.6, 2), rng.uniform(0, 2 * np.pi)
    for locks, per_lock, depth in [
        (rng.integers(60, 160), 22, 120),
        (rng.integers(15, 70), int(rng.integers(8, 40)), 40),
        (rng.integers(40, 450), 1, 30),
    ]:
        roots, outward = scatter_roots(body, rng, locks, depth)
        lean *= 0.85  # the outer coats stand off more
        heading = outward + lean * np.sign(np.sin(fall - outward)) + rng.normal(0, 0.2, locks)
        guides = walk(
            roots, heading, length * rng.uniform(0.3, 1, locks), 20, curl * (1.5 if per_lock == 1 else 1), rng
        )
        strands = bundle(guides, per_lock, log_uniform(rng, 4, 22), rng.uniform(0.3, 2), rng)
        paint_strands(
            canvas, strands, tone, rng, rng.uniform(0.25, 1) if per_lock == 1 else rng.uniform(0.55, 1)
        )


def foliage(canvas: np.ndarray, rng: Generator) -> None:
    body, tone = random_body(rng), Tones(rng, rng.uniform(0.2, 0.6))
    length, slimness = log_uniform(rng, 45, 300), log_uniform(rng, 0.04, 0.4)
    if rng.random() < 0.4:
        paint_cover(canvas, cv2.erode(body, np.ones((61, 61))), rng, tone=rng.uniform(0.2, 1))
    count = int(np.clip(rng.uniform(1, 4) * cv2.countNonZero(body) / (length**2 * slimness), 12, 900))
    roots, outward = scatter_roots(body, rng, count, depth=600)
    ribs = walk(
        roots,
        outward + rng.normal(0, rng.uniform(0.2, 1.5), count),
        length * rng.uniform(0.5, 1.2, count),
        12,
        0.07,
        rng,
    )
    profile = np.sin(np.pi * np.linspace(0, 1, 13) ** rng.uniform(0.6, 1.6)).clip(0) ** rng.uniform(0.5, 1.2)
    across = (
        np.gradient(ribs, axis=1)[..., ::-1]
        * (1, -1)
        * 12
        * slimness
        * profile[:, None]
        * rng.uniform(0.3, 1, (count, 1, 1))
    )
    stems, darkest = rng.random() < 0.5, rng.uniform(0.25, 1)
    for number, (rib, width) in enumerate(zip(ribs, across, strict=True)):
        colour = tone(darkest + (1 - darkest) * number / count)
        if stems and number % 3 == 0:
            paint_lines(
                canvas, np.array([[rib[0], rib[0] - (rib[6] - rib[0]) * 2]]), colour, rng.integers(2, 7)
            )
        paint_polygon(canvas, np.concatenate([rib + width, (rib - width)[::-1]]), colour)
        fold = (*(np.array(colour[:3]) * rng.uniform(0.7, 1.2)), 255)
        paint_polygon(canvas, np.concatenate([rib + width, rib[::-1]]), fold)


def threads(canvas: np.ndarray, rng: Generator) -> None:
    """Fringes, cords, twigs and wires."""
    body, tone = random_body(rng), Tones(rng, tint=rng.uniform(0, 0.7))
    paint_cover(canvas, body, rng)
    width, fall = log_uniform(rng, 3, 22), rng.uniform(0, 2 * np.pi)
    count = int(log_uniform(rng, 300, 2600) / width)
    roots, outward = scatter_roots(body, rng, count, depth=300)
    heading = (outward if rng.random() < 0.4 else fall) + rng.normal(0, log_uniform(rng, 0.05, 0.6), count)
    for cord in walk(roots, heading, rng.uniform(150, 650, count), 14, log_uniform(rng, 0.02, 0.2), rng):
        colour, thickness = tone(), width * rng.uniform(0.7, 1.3)
        paint_lines(
            canvas, cord[None], (*(np.array(colour[:3]) * rng.uniform(0.5, 0.9)), 255), round(thickness)
        )
        paint_lines(canvas, cord[None] + thickness / 10, colour, round(thickness / 2))


def net(canvas: np.ndarray, rng: Generator) -> None:
    body, tone = random_body(rng), Tones(rng)
    pitch, angle = log_uniform(rng, 9, 60), rng.uniform(0, np.pi)
    width = max(round(pitch * rng.uniform(0.08, 0.35)), 1)
    along, offset = np.meshgrid(np.linspace(-800, 800, 24), np.arange(-800, 800, pitch))
    for _ in range(rng.integers(1, 3)):
        warp = noise(rng, 4, 128) * rng.uniform(0, 30)
        for turn in (angle, angle + rng.uniform(0.8, 1.6)):
            x, y = along * np.cos(turn) - offset * np.sin(turn), along * np.sin(turn) + offset * np.cos(turn)
            wires = np.stack([x, y], -1) + SIDE / 2
            paint_lines(canvas, wires + value_at(warp, wires)[..., None], tone(), width)
        angle += rng.normal(0, 0.15)
    canvas[body == 0] = 0
    _frame(canvas, body, tone, rng)


def veil(canvas: np.ndarray, rng: Generator) -> None:
    """Glass and thin cloth: folds of partial cover."""
    body, tone = random_body(rng), Tones(rng)
    folds = np.sin(noise(rng, 4, 256) * rng.uniform(1, 7)) * rng.uniform(0.2, 1.2) + noise(rng, 7, 256) * 0.6
    cover = cv2.resize(1 - np.exp(-np.exp(folds + rng.uniform(-1.5, 0.5))), (SIDE, SIDE))
    paint_cover(canvas, (body * cover).astype(np.uint8), rng, tone=1.4)
    _frame(canvas, body, tone, rng)


def solid(canvas: np.ndarray, rng: Generator) -> None:
    for _ in range(rng.integers(1, 3)):
        paint_cover(canvas, random_body(rng), rng, tone=rng.uniform(0.7, 1.2))
    if rng.random() < 0.4:
        _rods(canvas, Tones(rng), rng)


def _frame(canvas: np.ndarray, body: np.ndarray, tone: Tones, rng: Generator) -> None:
    outlines = cv2.findContours(body, cv2.RETR_LIST, cv2.CHAIN_APPROX_TC89_L1)[0]
    cv2.polylines(canvas, outlines, True, tone(), int(log_uniform(rng, 2, 36)))
    _rods(canvas, Tones(rng, 0.5, 0.3), rng)


def _rods(canvas: np.ndarray, tone: Tones, rng: Generator) -> None:
    for ends in rng.uniform(0, SIDE, (rng.integers(1, 5), 1, 2, 2)):
        paint_lines(canvas, ends, tone(), int(log_uniform(rng, 6, 70)))


KINDS: dict[str, Callable[[np.ndarray, Generator], None]] = {
    painter.__name__: painter for painter in (fur, hair, foliage, threads, net, veil, solid)
}
