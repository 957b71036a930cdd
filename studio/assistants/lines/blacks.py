"""Deciding which shapes are solid black. The network wavers inside a scribble, so each gets one answer."""

import cv2
import numpy as np

from studio.document import Rect
from studio.imaging.masks import disc

DARK = 125
# Mean chances, out of 255, at which a shape is filled: one that is plainly thick, and any other.
THICK_ENOUGH, SURE = 36, 110
SMALLEST, LARGEST_DOT = 6, 140  # pixels
DISC = disc(5)


def solid_blacks(chance: np.ndarray, line_chance: np.ndarray, darkness: np.ndarray) -> np.ndarray | None:
    """A soft uint8 mask, if there are any."""
    tone = cv2.GaussianBlur(darkness, (5, 5), 0.8)
    dark = (tone > DARK).view(np.uint8)
    mask = _dots(dark, tone, cv2.dilate(cv2.max(chance, line_chance), None))
    if chance.max() > SURE:
        chance = cv2.GaussianBlur(chance, (5, 5), 1)
        thick = cv2.morphologyEx(dark, cv2.MORPH_OPEN, DISC) & cv2.dilate(
            (chance > 20).view(np.uint8), DISC, iterations=4
        )
        mask |= cv2.dilate(_likely(thick, chance, THICK_ENOUGH), None) & dark
        mask |= _likely(((chance > 70) & (tone > 60)).view(np.uint8), chance, SURE)
        mask = _all_or_nothing(mask, line_chance, tone)
        # No pale sliver is left between a fill and its outline.
        joined = cv2.morphologyEx(mask | (line_chance > 80).view(np.uint8), cv2.MORPH_CLOSE, DISC)
        mask |= joined & dark & cv2.dilate(mask, DISC, iterations=2)
    return cv2.GaussianBlur(mask * 255, (7, 7), 1.1) if mask.any() else None


def _likely(shapes: np.ndarray, chance: np.ndarray, least: float) -> np.ndarray:
    count, labels = cv2.connectedComponents(shapes)
    at = shapes > 0
    inside = labels[at]
    areas = np.bincount(inside, minlength=count)
    chosen = np.zeros_like(shapes)
    chosen[at] = ((np.bincount(inside, chance[at], count) > least * areas) & (areas >= SMALLEST))[inside]
    return chosen


def _all_or_nothing(mask: np.ndarray, line_chance: np.ndarray, tone: np.ndarray) -> np.ndarray:
    """An outlined area that is shaded all over is filled whole or left empty, never mottled."""
    if not mask.any():
        return mask
    lines = cv2.dilate((line_chance > 80).view(np.uint8), None)
    count, labels = cv2.connectedComponents(1 - lines, connectivity=4)
    areas = np.bincount(labels.ravel(), minlength=count).clip(1)
    shaded, filled = (np.bincount(labels[part], minlength=count) / areas for part in (tone > 45, mask > 0))
    voting = (shaded > 0.85) & (areas > LARGEST_DOT) & (filled > 0)
    voting[0] = False
    if not voting.any():
        return mask
    black, white = (
        cv2.dilate(part.view(np.uint8)[labels], DISC) for part in (voting & (filled > 0.5), voting)
    )
    return np.where(
        cv2.dilate(white, DISC), cv2.morphologyEx(black, cv2.MORPH_CLOSE, DISC, iterations=2), mask
    )


def _dots(dark: np.ndarray, tone: np.ndarray, noticed: np.ndarray) -> np.ndarray:
    """Firm, round marks that stand alone: eyes, freckles, full stops. They are too short to be lines."""
    _, labels, boxes, centres = cv2.connectedComponentsWithStats(dark)
    _, _, width, height, area = boxes.T
    is_round = (area >= SMALLEST) & (area <= LARGEST_DOT) & (area > 0.5 * np.maximum(width, height) ** 2)
    dots = np.zeros_like(dark)
    for label in np.flatnonzero(is_round[1:]) + 1:
        x, y = centres[label].round().astype(int)
        box = Rect(*boxes[label, :4])
        around = tone[(box.grown(3) & Rect(0, 0, *dark.shape[::-1])).slices]
        rim = np.concatenate([around[0], around[-1], around[:, 0], around[:, -1]])
        if noticed[y, x] > 25 and np.percentile(rim, 88) < 40:  # else a darker spot of shading or of a line
            dots[box.slices] |= labels[box.slices] == label
    return dots
