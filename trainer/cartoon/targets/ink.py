"""Ink by importance: firm on silhouettes and long edges, sparse in texture, and none in blur.

Lengths are in pixels, and contrasts on the log scale. A pair is the span of a `smoothstep`.
"""

import cv2
import numpy as np

from studio.assistants.cartoon import flow
from studio.assistants.cartoon.flow import at, blur, smoothstep
from studio.assistants.cartoon.light import luma
from studio.imaging.chains import Chains
from trainer.cartoon.targets import strokes
from trainer.cartoon.targets.filters import magnitude, steepness, vivid
from trainer.cartoon.targets.strokes import along

EDGE_FLOOR, VALLEY_FLOOR = 0.004, 0.003
IN_FOCUS = 1.25, 1.65  # an edge's steepness, over that after a blur
CLUTTER_WEIGHT = 6.0  # against contrast
STRAIGHT = 0.9, 0.99  # a chord over its arc
LONG, VERY_LONG, LONG_EDGE_BONUS = (8, 52), (30, 90), 0.025
# From importance to the width of a stroke.
COMIC_WIDTHS = (0.03, 0.05, 0.16, 0.45), (0, 1.35, 2.0, 2.9)
LINE_ART_WIDTHS = (0.007, 0.02, 0.12, 0.5), (0, 1.1, 1.5, 2.5)
SHORTEST_MARKS = 22, 14  # likewise
VALLEY_WIDTH = 1.6  # at most


def compose_ink(
    photo: np.ndarray, fine: np.ndarray, shapes: np.ndarray, emphasis: np.ndarray, outline: np.ndarray
) -> list[np.ndarray]:
    """H x W coverage for a comic, and for line art, which has more and finer lines.

    `emphasis` multiplies each line's importance. Edges get a line where `outline` is 1, however faint.
    """
    sharp, soft, clutter = steepness(blur(photo, 0.6)), steepness(blur(photo, 2.2)), _clutter(photo)
    colours, light = vivid(blur(shapes, 0.7), 1.6), blur(luma(fine), 0.8)
    found = []
    crease = np.zeros_like(light)
    if chains := strokes.valleys(light, VALLEY_FLOOR):
        points, normal = chains.points, 1j * chains.heading(2)
        low, high = np.sort(
            [at(light, points + side * normal) - at(light, points) for side in (2.5, -2.5)], 0
        )
        contrast = 1.15 * low.clip(0) * smoothstep(0.2, 0.45, along(chains, low / (high.clip(0) + 0.01), 6))
        importance = _importance(chains, contrast, clutter, emphasis)
        found.append((chains, importance, VALLEY_WIDTH))
        crease = blur(strokes.draw(light.shape, chains, 5.0 * (importance > COMIC_WIDTHS[0][1])), 1)
    if chains := strokes.edges(colours, EDGE_FLOOR):
        points, normal = chains.points, 1j * chains.heading(2)
        near, far = (
            magnitude((at(colours, points + reach * normal) - at(colours, points - reach * normal))[None])[0]
            for reach in (2, 5)
        )
        on_outline = at(outline, points)
        focus = smoothstep(*IN_FOCUS, along(chains, at(sharp, points) / (at(soft, points) + 3e-4), 5))
        contrast = np.minimum(near, 0.3 * near + far) * np.maximum(focus, on_outline)
        contrast += 0.2 * on_outline * smoothstep(0.02, 0.05, near) * smoothstep(*LONG, _lengths(chains))
        contrast *= 1 - smoothstep(0.1, 0.35, at(crease, points))
        found.append((chains, _importance(chains, contrast, clutter * (1 - outline), emphasis), np.inf))
    inks = [np.zeros_like(light), np.zeros_like(light)]
    for chains, importance, widest in found:
        for ink, curve in zip(inks, (COMIC_WIDTHS, LINE_ART_WIDTHS), strict=True):
            widths = np.interp(importance, *curve).clip(0, widest) * _taper(chains)
            np.maximum(ink, strokes.draw(light.shape, chains, widths), out=ink)
    return [_without_scratches(ink, span) for ink, span in zip(inks, SHORTEST_MARKS, strict=True)]


def _without_scratches(ink: np.ndarray, span: float) -> np.ndarray:
    """Without the marks that stand alone and are shorter than `span`."""
    _, marks, boxes, _ = cv2.connectedComponentsWithStats((ink > 0.3).view(np.uint8))
    is_long = np.r_[False, np.hypot(boxes[1:, 2], boxes[1:, 3]) > span]
    return ink * cv2.dilate(is_long[marks].view(np.uint8), None)


def _clutter(photo: np.ndarray) -> np.ndarray:
    """The steepness of fine detail that has no one direction: high in leaves, low by a clean edge."""
    dx, dy = flow.gradients(blur(luma(photo), 0.5))
    xx, xy, yy = (blur(each, 2.2) for each in (dx * dx, dx * dy, dy * dy))
    return blur(np.sqrt((xx + yy - np.hypot(xx - yy, 2 * xy)).clip(0) / 2), 2.5)


def _importance(
    chains: Chains, contrast: np.ndarray, clutter: np.ndarray, emphasis: np.ndarray
) -> np.ndarray:
    """A line counts by its contrast and length and, unless it is straight, by how calm one side is."""
    points, normal = chains.points, 1j * chains.heading(3)
    calmer = np.minimum(at(clutter, points + 8 * normal), at(clutter, points - 8 * normal))
    heading = chains.heading(1)
    straight = smoothstep(*STRAIGHT, np.abs(along(chains, heading**2, 6)))
    straight = np.minimum(1.5 * along(chains, straight, 10), 1)
    length = smoothstep(*LONG, _lengths(chains))
    penalty = CLUTTER_WEIGHT * along(chains, calmer, 12) * (1 - 0.8 * straight)
    contrast = along(chains, contrast, 11)
    contrast += LONG_EDGE_BONUS * smoothstep(0.02, 0.045, contrast) * smoothstep(*VERY_LONG, _lengths(chains))
    importance = contrast * (0.12 + 0.88 * length) * (1 + 0.3 * straight)
    return (importance - penalty) * along(chains, at(emphasis, points), 1.5)


def _lengths(chains: Chains) -> np.ndarray:
    return chains.sizes[chains.owner] / 2


def _taper(chains: Chains) -> np.ndarray:
    """A factor that falls toward a line's ends, where its chain turns back."""
    return 0.55 + 0.45 * np.abs(along(chains, chains.heading(1), 3))
