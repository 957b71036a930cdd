"""Turns a loose stroke over a line of the rough into a line of ink that lies on it."""

from collections.abc import Callable

import cv2
import numpy as np
import shapely

from studio.document.geometry import Rect
from studio.document.ink import curves
from studio.document.ink.curves import SPACING, distances, ease
from studio.document.ink.joining import End, gaps_in, joined
from studio.document.ink.model import Color, Ink, Line
from studio.document.ink.picking import Paths, usual_width

OFFSETS = 31  # tried across the brush at each sample
SWERVE = 0.12  # cost of moving one offset sideways, where following the darkest line gains 1 a sample
STRAY = 0.25  # cost of a sample at the rim of the brush
FAINTEST = 12  # levels under the paper around it that count as a line
TIP = 0.5  # of its width that a free end tapers to
TAPER = 4  # widths over which it does


def snapped(points: np.ndarray, radius: float, rough: Callable[[Rect], np.ndarray]) -> np.ndarray:
    """The darkest smooth path within `radius` of N x 2 points, by dynamic programming (Viterbi).

    `rough` gives the H x W x 4 pixels of a rectangle, on white. Over bare paper the path stays as drawn.
    """
    path = curves.smoothed(curves.resampled(points), max(radius / 2, 2) / SPACING)
    rect = Rect.around_points(path).grown(int(radius) + 4)
    grey = cv2.GaussianBlur(rough(rect)[..., :3].min(2).astype(np.float32), (0, 0), max(radius / 12, 1))
    tangents = np.gradient(path, axis=0)
    normals = tangents[:, ::-1] * (1, -1) / (np.hypot(*tangents.T)[:, None] + 1e-9)
    across = np.linspace(-1, 1, OFFSETS)
    grid = path[:, None] + normals[:, None] * (radius * across)[:, None]
    levels = cv2.remap(grey, (grid - rect[:2] - 0.5).astype(np.float32), None, cv2.INTER_LINEAR)
    darkness = levels.max(1, keepdims=True) - levels
    gain = (darkness / max(np.median(darkness.max(1)), FAINTEST)).clip(0, 1.2) - STRAY * across**2
    swerves = SWERVE * np.subtract.outer(np.arange(OFFSETS), np.arange(OFFSETS)) ** 2
    best, came_from = gain[0], []
    for row in gain[1:]:
        options = best - swerves
        came_from.append(options.argmax(1))
        best = row + options.max(1)
    chosen = [int(best.argmax())]
    for previous in reversed(came_from):
        chosen.append(previous[chosen[-1]])
    return curves.smoothed(curves.resampled(grid[np.arange(len(path)), chosen[::-1]]), max(radius / 6, 2))


def with_path_inked(ink: Ink, path: np.ndarray, reach: float, color: Color) -> Ink:
    """With a line along N x 2 points, as heavy as those around it. Its ends close gaps of up to `reach`."""
    rect = Rect.around_points(path)
    # A stroke that begins or ends on ink is meant to go on from there, and not to double it.
    around = Paths.along(ink, path, reach)
    beside = shapely.dwithin(around.polylines[:, None], shapely.points(path), around.radii[:, None] + 1).any(
        0
    )
    if len(bare := np.flatnonzero(~beside)) < 2:
        return ink
    path = path[bare[0] : bare[-1] + 1]
    along = distances(path)
    width = usual_width(ink, rect.grown(int(4 * reach)))
    widths = width * (TIP + (1 - TIP) * ease(np.minimum(along, along[-1] - along) / (TAPER * width)))
    new, ink = len(ink), ink + Ink([Line(np.column_stack([path, widths]), color)])
    gaps = gaps_in(ink, reach, rect).items()
    return joined(
        ink, {end: to for end, to in gaps if end.item == new or (isinstance(to, End) and to.item == new)}
    )
