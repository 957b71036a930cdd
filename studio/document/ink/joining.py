"""Joins the ends of lines, and finds the gaps that are worth closing."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import shapely

from studio.document.geometry import Rect
from studio.document.ink.curves import (
    SPACING,
    direction,
    distances,
    ease,
    resampled,
    smoothed,
    stretch,
    subdivided,
)
from studio.document.ink.model import Ink, Item, Line
from studio.document.ink.picking import TOUCHING, Paths, Point, linestrings, locate

SIGHT = 6.0  # pixels from an end over which its direction is taken
FACING = 0.35  # the least cosine between an end's direction and the way to the end that it joins
TAPER = 10  # line widths from an end over which a taper is undone when it is joined
CORNER_COSINE = 0.55  # ends that turn by more than this meet in a point, and not on a curve


class End(NamedTuple):
    item: int
    side: int  # 0 or -1

    def inward(self, ink: Ink) -> np.ndarray:
        """The line's samples, starting at this end."""
        samples = ink.items[self.item].paths[0]
        return samples[::-1] if self.side else samples

    @property
    def other(self) -> "End":
        return End(self.item, -1 - self.side)


Gaps = Mapping[End, End | np.ndarray]  # to another end, or to a point x, y


def _is_open(item: Item) -> bool:
    return isinstance(item, Line) and not item.closed


def end_at(ink: Ink, point: Point, reach: float, other_than: End | None = None) -> End | None:
    """The nearest end of a line within `reach`."""
    near = ink.near(Rect.around_points(np.array([point])).grown(int(reach) + 1)).tolist()
    ends = [End(index, side) for index in near if _is_open(ink.items[index]) for side in (0, -1)]
    if not (ends := [end for end in ends if end != other_than]):
        return None
    tips = np.array([end.inward(ink)[0] for end in ends])
    gaps = np.hypot(*(tips[:, :2] - point).T) - tips[:, 2] / 2
    return ends[gaps.argmin()] if gaps.min() <= reach else None


def gaps_in(
    ink: Ink, size: float, rect: Rect | None = None, only: End | None = None
) -> dict[End, End | np.ndarray]:
    """Gaps of up to `size` pixels of paper, from the free ends in `rect` or anywhere, or from `only` one.

    An end joins the end that it faces best, or else runs on to the line ahead of it.
    """
    if only:
        rect = Rect.around_points(only.inward(ink)[:1, :2])
    paths = Paths(ink, ink.near(rect.grown(int(size) + 1)) if rect else np.arange(len(ink)))
    owners = np.repeat([path for path, (index, _) in enumerate(paths.keys) if _is_open(ink.items[index])], 2)
    if not len(owners):
        return {}
    tips = np.concatenate([paths.samples[path][[0, -1]] for path in owners[::2]]).astype(float)
    ends = [End(paths.keys[path][0], -(number % 2)) for number, path in enumerate(owners)]
    polylines, points, radii = paths.polylines, shapely.points(tips[:, :2]), tips[:, 2] / 2
    behind = shapely.line_interpolate_point(polylines[owners], np.resize([SIGHT, -SIGHT], len(owners)))
    ahead = tips[:, :2] - shapely.get_coordinates(behind)
    ahead /= np.hypot(*ahead.T)[:, None] + 1e-9
    tree, free = shapely.STRtree(polylines), ahead.any(1)
    if rect:
        free &= shapely.intersects(shapely.box(rect.x, rect.y, rect.right, rect.bottom).buffer(size), points)
    end, path = tree.query(np.where(free, points, None), "dwithin", radii + paths.radii.max())
    usual = np.array([samples[len(samples) // 2, 2] / 2 for samples in paths.samples])
    resting = shapely.distance(points[end], polylines[path]) < radii[end] + usual[path] - TOUCHING
    free[end[resting & (path != owners[end])]] = False

    candidates = np.where(free, points, None)
    a, b = shapely.STRtree(candidates).query(candidates, "dwithin", size + 2 * radii)
    chords = tips[b, :2] - tips[a, :2]
    apart = np.hypot(*chords.T) + 1e-9
    facing = np.stack([(ahead[a] * chords).sum(1), -(ahead[b] * chords).sum(1)]) / apart
    # Unasked, no line is stretched by more than half: a lash or a dash is short on purpose.
    longest = np.full(len(ends), np.inf) if only else shapely.length(polylines[owners]) / 2
    sound = (a != b) & (facing.min(0) > FACING) & (apart < np.minimum(longest[a], longest[b]))
    sound &= (owners[a] != owners[b]) | (shapely.length(polylines[owners[a]]) > 3 * apart)
    if only:
        sound &= a == ends.index(only)
        free &= np.isin(np.arange(len(ends)), [ends.index(only), *b[sound]])
    gaps: dict[End, End | np.ndarray] = {}
    for pair in np.flatnonzero(sound)[np.argsort((apart * (3 - facing.sum(0)))[sound])].tolist():
        first, second = ends[a[pair]], ends[b[pair]]
        if free[a[pair]] and free[b[pair]] and ink.items[first.item].color == ink.items[second.item].color:
            gaps[first], free[a[pair]], free[b[pair]] = second, False, False

    left = np.flatnonzero(free)
    reach = np.stack([np.full(len(left), 0.1), np.minimum(size + radii + usual.mean(), longest)[left]], 1)
    rays = shapely.linestrings(tips[left, None, :2] + ahead[left, None] * reach[..., None])
    ray, path = tree.query(rays, "intersects")
    met, which = shapely.get_coordinates(shapely.intersection(rays[ray], polylines[path]), return_index=True)
    end = left[ray[which]]
    for number in np.argsort(-np.hypot(*(met - tips[end, :2]).T)).tolist():  # the nearest last, so it stays
        gaps[ends[end[number]]] = met[number]
    return gaps


def _blunted(samples: np.ndarray) -> np.ndarray:
    """Without the taper at its last end."""
    along = distances(samples)
    first = np.searchsorted(along, max(along[-1] / 2, along[-1] - TAPER * samples[:, 2].max()))
    result = np.array(samples, float)
    result[first:, 2] = np.maximum.accumulate(samples[first:, 2])
    return result


def _bridge(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Samples from the end of one polyline to the start of another, both included."""
    start, stop = before[-1], after[0]
    leaving, arriving = direction(before, distances(before)[-1], SIGHT), direction(after, 0, SIGHT)
    chord = (stop - start)[:2]
    apart = float(np.hypot(*chord))
    if leaving @ arriving < CORNER_COSINE:
        steps = np.linalg.lstsq(np.column_stack([leaving, arriving]), chord)[0]
        corner = start[:2] + steps[0] * leaving
        is_near = steps.min() >= 0 and steps.max() < apart + min(apart, SIGHT)
        if is_near and np.allclose(corner + steps[1] * arriving, stop[:2]):
            return subdivided(np.array([start, [*corner, (start[2] + stop[2]) / 2], stop]))
        if min(leaving @ chord, arriving @ chord) < -FACING * apart:  # a curve would have to loop
            return subdivided(np.array([start, stop]))
    t = np.linspace(0, 1, round(apart / SPACING) + 2)[:, None]
    result = start + (stop - start) * ease(t)  # with the next line, a cubic Hermite curve
    result[:, :2] += apart * t * (1 - t) * ((1 - t) * leaving - t * arriving)
    return result


def _spliced(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """One polyline through both. Ends that pass or sidestep each other are first cut back."""
    before, after = _blunted(before), _blunted(after[::-1])[::-1]
    lengths = distances(before)[-1], distances(after)[-1]
    leaving, chord = direction(before, lengths[0], SIGHT), (after[0] - before[-1])[:2]
    if leaving @ direction(after, 0, SIGHT) >= CORNER_COSINE:
        sideways = abs(leaving[0] * chord[1] - leaving[1] * chord[0])
        back = min(max(4 * sideways + SPACING - leaving @ chord, 0) / 2, min(lengths) / 3)
        before, after = stretch(before, 0, lengths[0] - back), stretch(after, back, lengths[1])
    return np.vstack([before[:-1], _bridge(before, after), after[1:]])


def joined(ink: Ink, gaps: Gaps) -> Ink:
    """With these gaps closed. Lines that are joined become one, in the style of one of them."""
    links = {a: b for a, b in gaps.items() if isinstance(b, End)}
    links |= {b: a for a, b in links.items()}

    def inward(end: End) -> np.ndarray:
        samples = end.inward(ink)
        for tip in end, end.other:
            if isinstance(point := gaps.get(tip), np.ndarray):
                samples = np.vstack(
                    [subdivided(np.array([[*point, samples[0, 2]], samples[0]])), samples[1:]]
                )
            samples = samples[::-1]
        return samples

    changes: dict[int, list[Line]] = {}
    ends = [*gaps, *links]
    for first in [end.other for end in ends if end.other not in links] + ends:  # open chains, then loops
        if first.item in changes:
            continue
        samples, end = inward(first), links.get(first.other)
        while end and end != first:
            samples, changes[end.item] = _spliced(samples, inward(end)), []
            end = links.get(end.other)
        if end:
            length = distances(samples)[-1]
            samples = _spliced(stretch(samples, length / 2, length), stretch(samples, 0, length / 2))
        item = ink.items[first.item]
        changes[first.item] = [Line(samples, item.color, item.opacity)]
    return ink.replaced(changes)


def joined_along(ink: Ink, end: End, to: End | np.ndarray, points: np.ndarray, slack: float) -> Ink:
    """With a gap closed along a stroke of N x 2 points, or smoothly if that is straight within `slack`."""
    start, stop = end.inward(ink)[0], to.inward(ink)[0] if isinstance(to, End) else np.append(to, 0)
    path = smoothed(resampled(points), max(slack / SPACING, 1))
    first, last = locate(linestrings([path])[0], np.array([start, stop])) + (slack, -slack)
    if last - first < slack:
        return joined(ink, {end: to})
    path = stretch(path, first, last)
    if shapely.distance(shapely.points(path), shapely.LineString([start[:2], stop[:2]])).max() < slack:
        return joined(ink, {end: to})
    width = _blunted(end.inward(ink)[::-1])[-1, 2]
    bridge = Line(np.column_stack([path, np.full(len(path), width)]))
    return joined(ink + Ink([bridge]), {end: End(len(ink), 0), End(len(ink), -1): to})


def gap_path(ink: Ink, end: End, to: End | np.ndarray) -> np.ndarray:
    """Samples across a gap, to show before it is closed."""
    before = end.inward(ink)[::-1]
    if isinstance(to, End):
        return _bridge(before, to.inward(ink))
    return np.array([before[-1], [*to, before[-1, 2]]])
