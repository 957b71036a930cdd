"""Roughs whose intended lines are known."""

import cv2
import numpy as np

from trainer.lines import metrics

SIDE = 384


def outline(seed=0, side=SIDE):
    """A closed, rounded shape: N x 2."""
    rng, angle = np.random.default_rng(seed), np.linspace(0, 2 * np.pi, 240)
    radius = 0.33 + sum(rng.uniform(0, 0.035) * np.sin(k * angle + rng.uniform(0, 7)) for k in (2, 3, 4))
    return side * (0.5 + radius[:, None] * np.stack([np.cos(angle), np.sin(angle)], 1))


def passes(seed=0, side=SIDE):
    """Short strokes that go about three times over the outline, each a little off it."""
    rng, loop = np.random.default_rng(seed), np.tile(outline(seed, side)[:-1], (2, 1))
    return [
        loop[start : start + 45] + np.linspace(*rng.normal(0, 1.5 * side / SIDE, (2, 2)), 45)
        for start in range(0, 239, 14)
    ]


def drawn(curves, side=SIDE, grey=0, width=2):
    page = np.full((side, side), 255, np.uint8)
    cv2.polylines(
        page, [(curve * 16).astype(np.int32) for curve in curves], False, grey, width, cv2.LINE_AA, 4
    )
    return page


def rough(seed=0, side=SIDE):
    return drawn(passes(seed, side), side, grey=70, width=max(side // SIDE, 1))


def clean(seed=0, side=SIDE):
    return drawn([outline(seed, side)], side, width=1)


def agreement(ink, other):
    """matched_f1 of two RGBA results, or of one and a grey drawing."""
    masks = [each[..., 3] > 127 if each.ndim == 3 else each < 128 for each in map(np.asarray, (ink, other))]
    return metrics.f1([metrics.matched(*masks)])


PUPILS = (155, 170), (225, 170)


def eyes(greys, radius, paleness=0):
    """A rough face with two grainy pupils, drawn in a pencil that is paler by that share."""
    page, grain = rough().astype(float), np.random.default_rng(0).normal(0, 10, rough().shape)
    for centre, grey in zip(PUPILS, greys, strict=True):
        pupil = cv2.circle(np.zeros(page.shape, np.uint8), centre, radius, 255, -1, cv2.LINE_AA) / 255
        page += pupil * (grey + grain - page)
    return (250 - (255 - page) * (1 - paleness)).clip(0, 255).astype(np.uint8)
