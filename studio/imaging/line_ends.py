"""Where lines end, and how they would go on: the strokes that close the gaps in line art."""

import cv2
import numpy as np
from scipy.spatial import cKDTree

from studio.imaging.chains import Chains, as_complex, dot, unit

END_SPANS = (2.5, 7.0)  # line widths of outline, on each side of a point, that tell an end from a side
MIN_SPAN = 6  # pixels
END_SHARPNESS = 0.7  # the most that the outline's two sides may spread: 0 is a needle, 1 a straight edge
BALL_ROUNDS = 8
PARTNERS = 12  # other ends that an end looks at
FACING = 0.6  # cosine: how directly two ends must point at each other
RAY_STEPS = 48
WAY_COSTS = 3, 2, 1  # how much wider a gap counts if closed to the nearest ink, straight on, or end to end
LOOSE_COSTS = 8, 5, 1  # the same from a short mark that touches nothing, such as an eyebrow
LOOSE_OUTLINE = 8  # usual gaps: the longest outline of such a mark
LENGTH_POWER = 0.5  # and by its length over the usual
COST_STEPS = 8  # levels in a cost of 1


def closing_strokes(
    lines: np.ndarray, clearance: np.ndarray, width: float, usual: float, reach: float
) -> np.ndarray:
    """H x W uint8: strokes from each line end, drawn in their costs, and 0 elsewhere.

    `lines` is a uint8 mask, `clearance` the distance to it, and `width` its lines' width. `usual` and
    `reach` are the usual and the longest gap.
    """
    strokes = np.zeros(lines.shape, np.uint8)
    contours = cv2.findContours(lines, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    contours = [contour for contour in contours if len(contour) > 3 * max(MIN_SPAN, END_SPANS[0] * width)]
    if not (contours and reach):
        return strokes
    sizes = np.array([len(contour) for contour in contours])
    outline = Chains(as_complex(np.concatenate(contours)[:, 0]), sizes, np.ones(len(sizes), bool))
    at, headings = _line_ends(outline, width)
    tips = outline.points[at]
    if not len(tips):
        return strokes
    ways = (
        _nearest_ahead(tips, headings, outline.points[::2], reach),
        _straight_ahead(tips, headings, clearance, reach),
        _facing_ends(tips, headings, reach),
    )
    segments = np.stack([np.tile(tips, len(ways)), np.concatenate(ways)], axis=1)
    lengths = np.abs(segments[:, 1] - segments[:, 0])
    found = lengths <= reach
    is_loose = np.array(
        [len(it) < LOOSE_OUTLINE * usual and cv2.contourArea(it, True) <= 0 for it in contours]
    )
    costs = np.where(is_loose[outline.owner[at], None], LOOSE_COSTS, WAY_COSTS).T.ravel()
    costs = costs[found] * (lengths[found] / usual) ** LENGTH_POWER
    costs, corners = (
        np.rint(costs * COST_STEPS).clip(1, 255),
        np.rint(_as_xy(segments[found])).astype(np.int32),
    )
    for cost in np.unique(costs)[::-1]:
        cv2.polylines(strokes, corners[costs == cost], False, (cost,))
    return strokes


def _as_xy(points: np.ndarray) -> np.ndarray:
    return np.stack([points.real, points.imag], axis=-1)


def _line_ends(outline: Chains, width: float) -> tuple[np.ndarray, np.ndarray]:
    """Where the outline doubles back, at the tips of lines and sharp corners: indices and headings."""
    points, tips, headings = outline.points, [], []
    taken = np.zeros(len(points), bool)
    for widths in END_SPANS:
        span = max(MIN_SPAN, round(widths * width))
        before, after = points[outline.ahead(-span)] - points, points[outline.ahead(span)] - points
        spread = np.abs(before - after) / (np.abs(before) + np.abs(after) + 1e-6)
        at = np.flatnonzero((spread < END_SHARPNESS) & (outline.sizes[outline.owner] > 3 * span))
        window = outline.beside(at[:, None], np.arange(-span, span + 1, max(1, span // 4)))
        # OpenCV walks with the ink on one side, so the turn's sign tells a tip from a notch.
        turning = (np.conj(points[window[:, :-1]] - points[at, None]) * np.diff(points[window])).imag.sum(1)
        at = at[(turning <= 0) & (spread[at] <= spread[window].min(axis=1))]
        window = outline.beside(at[:, None], np.arange(-span, span + 1))
        sharpest = window[np.arange(len(at)), spread[window].argmin(axis=1)] == at
        new = sharpest & ~taken[window].any(axis=1)
        at, window = at[new], window[new]
        heading = -unit(before[at] + after[at])
        tip = window[np.arange(len(at)), dot(points[window], heading[:, None]).argmax(axis=1)]
        taken[tip] = True
        tips.append(tip)
        headings.append(heading)
    return np.concatenate(tips), np.concatenate(headings)


def _nearest_ahead(tips: np.ndarray, headings: np.ndarray, ink: np.ndarray, reach: float) -> np.ndarray:
    """The ink that a ball first meets as it swells in front of each tip; NaN where there is none."""
    tree = cKDTree(_as_xy(ink), balanced_tree=False, compact_nodes=False)
    starts, radii = tips + headings / 2, np.full(len(tips), reach / 2)
    targets, active = np.full(len(tips), np.nan, complex), np.arange(len(tips))
    for _ in range(BALL_ROUNDS):
        distances, nearest = tree.query(_as_xy(starts[active] + radii[active] * headings[active]))
        inside = distances < radii[active] - 1e-3
        active = active[inside]
        targets[active] = ink[nearest[inside]]
        chords = targets[active] - starts[active]
        radii[active] = np.abs(chords) ** 2 / (2 * dot(chords, headings[active]))
    return targets


def _straight_ahead(
    tips: np.ndarray, headings: np.ndarray, clearance: np.ndarray, reach: float
) -> np.ndarray:
    """Where each line, carried straight on, meets ink or the picture's edge; NaN where it doesn't."""
    height, width = clearance.shape
    targets, active = np.full(len(tips), np.nan, complex), np.arange(len(tips))
    travelled = np.full(len(tips), 2.0)
    for _ in range(RAY_STEPS):
        at = tips[active] + travelled[active] * headings[active]
        x, y = np.rint(at.real).astype(int), np.rint(at.imag).astype(int)
        room = clearance[y.clip(0, height - 1), x.clip(0, width - 1)]
        room = np.minimum(room, np.min([x + 1, y + 1, width - x, height - y], axis=0))
        arrived = room <= 1
        targets[active[arrived]] = at[arrived]
        travelled[active] += np.maximum(room - 1, 1)
        active = active[~arrived & (travelled[active] <= reach)]
    return targets


def _facing_ends(tips: np.ndarray, headings: np.ndarray, reach: float) -> np.ndarray:
    """For each tip, the other side of a break in its line: the end that best points back at it, or NaN."""
    places = _as_xy(tips)
    distances, others = cKDTree(places).query(places, PARTNERS, distance_upper_bound=reach)
    others = others.clip(max=len(tips) - 1)
    towards = unit(tips[others] - tips[:, None])
    facing = np.minimum(dot(towards, headings[:, None]), -dot(towards, headings[others]))
    costs = np.where((facing > FACING) & (distances > 0), distances / facing.clip(FACING) ** 4, np.inf)
    best = np.arange(len(tips)), costs.argmin(axis=1)
    return np.where(np.isfinite(costs[best]), tips[others[best]], np.nan)
