"""Pulls a stretch of a line, or redraws it. Lines and blacks on that stretch stay attached."""

from functools import cached_property

import numpy as np
import shapely

from studio.document.ink import curves
from studio.document.ink.attached import Attached
from studio.document.ink.curves import SPACING, at, direction, distances, ease, spline, stretch, subdivided
from studio.document.ink.joining import End, joined
from studio.document.ink.model import Ink, Item, Line
from studio.document.ink.picking import TOUCHING, Hit, hits, line_hits, linestrings, locate

BLEND = 0.25  # of a redrawn stretch, at most, over which it eases out of the old line
PARALLEL = 0.75  # the least cosine between lines that run the same way


def with_path(item: Item, ring: int, samples: np.ndarray) -> Item:
    return item.with_paths([samples if number == ring else path for number, path in enumerate(item.paths)])


class Pull:
    """A drag of the place `hit`, which fades out over `radius` pixels along its path."""

    def __init__(self, ink: Ink, hit: Hit, radius: float) -> None:
        self._ink, self._hit, self._radius = ink, hit, radius
        self.samples = samples = subdivided(hit.samples(ink))
        self._along = along = distances(samples)
        self._away = away = np.abs(along - hit.place)
        self._closed = bool(along[-1]) and np.array_equal(samples[0, :2], samples[-1, :2])
        if self._closed:
            np.minimum(away, along[-1] - away, out=away)
        self.moves = away < radius  # for each sample

    def to(self, dx: float, dy: float) -> Ink:
        ink, hit = self._ink, self._hit
        moved = self.samples + self._weights[:, None] * (dx, dy, 0)
        changes = self._attached.following(moved)
        return ink.replaced(changes | {hit.item: [with_path(ink.items[hit.item], hit.ring, spline(moved))]})

    @cached_property
    def _attached(self) -> Attached:
        return Attached(self._ink, self._hit.item, self.samples)

    @cached_property
    def _weights(self) -> np.ndarray:
        """An end that rests on another line stays there, unless it is the end that is held."""
        away, place, reach = self._away, self._hit.place, np.full(len(self.samples), float(self._radius))
        for side, half in () if self._closed else ((0, self._along < place), (-1, self._along > place)):
            x, y, width = self.samples[side]
            is_held = away[side] <= 3 * width + 4
            if self.moves[side] and not is_held and len(hits(self._ink, [(x, y)], width / 2 + TOUCHING)) > 1:
                reach[half] = away[side]
        return ease(1 - away / reach)


def redrawn(ink: Ink, points: np.ndarray, reach: float) -> Ink:
    """With N x 2 points in place of the stretch that they were drawn along, at that stretch's widths.

    They start or end within `reach` of a line. They may run on past its end, or over to the next line.
    """
    path = curves.smoothed(curves.resampled(points), max(reach / 4, 2) / SPACING)
    if distances(path)[-1] < 2 * SPACING:
        return ink
    starts, stops = (hits(ink, [end], reach) for end in path[[0, -1]])
    if not starts and not stops:
        return ink
    probes = shapely.points(curves.resampled(path, distances(path)[-1] / 12))

    def misfit(hit: Hit) -> float:
        return float(shapely.distance(linestrings([hit.samples(ink)])[0], probes).mean())

    hit = min(starts + stops, key=misfit)
    if hit[:2] not in [start[:2] for start in starts]:
        path, stops = path[::-1], starts
    if hit[:2] not in [stop[:2] for stop in stops]:
        ink, hit = _joined_ahead(ink, hit, path, reach)
    item, samples = ink.items[hit.item], _oriented(hit.samples(ink), path)
    length, own = distances(samples)[-1], distances(path)[-1]
    start, stop = locate(linestrings([samples])[0], path[[0, -1]]).tolist()
    back_on_line = np.hypot(*(at(samples, stop)[:2] - path[-1])) < 2 * reach and stop > start
    # A stroke that ends in the open is the line's new end, unless much of the line would be lost.
    open_end = (
        isinstance(item, Line)
        and not item.closed
        and (stop > length - SPACING or (not back_on_line and length - start < 2 * own))
    )
    stop = length if open_end else stop if stop > start + SPACING else min(start + own, length)
    t = np.linspace(0, 1, len(path))
    old = at(samples, start + t * (stop - start))
    blend = min(BLEND, 2 * reach / own)
    new = np.column_stack([path, old[:, 2]])
    for end, nearness in ((0, 1 - t / blend), (-1, 1 - (1 - t) / blend))[: 1 if open_end else 2]:
        # Eases from the old line, shifted to meet it, so that there is neither a step nor a kink.
        weight = ease(nearness)[:, None]
        new += weight * (old[end] - new[end]) * (1, 1, 0)
        if stop - start > own / 2:
            new += weight * (old - new)
    if open_end and (met := [it for it in line_hits(ink, [path[-1]], reach) if it.item != hit.item]):
        shift = at(met[0].samples(ink), met[0].place) - new[-1]  # it ends on the line that it nearly reached
        new += ease(1 - (1 - t) / blend)[:, None] * shift * (1, 1, 0)
    head = stretch(samples, 0, start)[:-1] if start else old[:0]
    tail = stretch(samples, stop, length)[1:] if stop < length else old[:0]
    before, after = np.vstack([head, old, tail]), np.vstack([head, new, tail])
    changes = Attached(ink, hit.item, before).following(after)
    return ink.replaced(changes | {hit.item: [with_path(item, hit.ring, after)]})


def _oriented(samples: np.ndarray, path: np.ndarray) -> np.ndarray:
    """The samples, running the same way as `path`. If closed, they start on the far side from it."""
    polyline, length = linestrings([samples])[0], distances(samples)[-1]
    if length and np.array_equal(samples[0, :2], samples[-1, :2]):
        far = (float(locate(polyline, path[len(path) // 2])) + length / 2) % length
        samples = np.vstack([stretch(samples, far, length), stretch(samples, 0, far)[1:]])
        polyline = linestrings([samples])[0]
    start, middle = locate(polyline, path[[0, len(path) // 2]]).tolist()
    onward = (
        middle - start
        if abs(middle - start) > SPACING
        else direction(samples, start) @ direction(path, 0, 10)
    )
    return samples if onward >= 0 else samples[::-1]


def _joined_ahead(ink: Ink, hit: Hit, path: np.ndarray, reach: float) -> tuple[Ink, Hit]:
    """If `path` ends along another line, the ink with the two lines joined under it, and the joined line."""
    item, length = ink.items[hit.item], distances(path)[-1]
    if not isinstance(item, Line) or item.closed:
        return ink, hit
    for other in line_hits(ink, [path[-1]], reach):
        line = ink.items[other.item]
        alike = direction(line.paths[0], other.place) @ direction(path, length, 10)
        if abs(alike) > PARALLEL and isinstance(line, Line) and not line.closed:
            forward = np.array_equal(_oriented(item.samples, path)[0], item.samples[0])
            ends = End(hit.item, -1 if forward else 0), End(other.item, 0 if alike > 0 else -1)
            tips = shapely.points([end.inward(ink)[0, :2] for end in ends])
            if shapely.distance(tips, shapely.linestrings(path)).max() < max(length / 3, reach):
                result = joined(ink, {ends[0]: ends[1]})
                return result, Hit(int(result.missing_from(ink)[0]))
    return ink, hit
