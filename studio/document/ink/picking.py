"""Finds what lies under the pen, and where lines cross. A place on a path is its arc length."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from studio.document.geometry import Rect
from studio.document.ink.curves import at, distances, packed
from studio.document.ink.model import Ink, Line, Shape

TOUCHING = 0.75  # pixels of paper between two lines that still count as meeting
USUAL_WIDTH = 3.0  # pixels, where there is no line to match
LASSO_SHARE = 0.6  # of an item that a lasso must hold to select it

Point = Sequence[float] | np.ndarray


class Hit(NamedTuple):
    item: int  # index in the ink
    ring: int = 0  # which of its paths
    place: float = 0.0
    gap: float = 0.0  # pixels from the edge of its ink; negative inside it

    def samples(self, ink: Ink) -> np.ndarray:
        return ink.items[self.item].paths[self.ring]


def linestrings(paths: list[np.ndarray]) -> np.ndarray:
    """An array of Shapely's polylines."""
    if not paths:
        return np.empty(0, object)
    samples, sizes = packed([path if len(path) > 1 else path[[0, 0]] for path in paths])
    return shapely.linestrings(samples[:, :2], indices=np.repeat(np.arange(len(sizes)), sizes))


def locate(polylines: np.ndarray | shapely.Geometry, points: np.ndarray) -> np.ndarray:
    """The places nearest to N x 2 points. On a dot, which has no length, the place is 0."""
    with np.errstate(invalid="ignore"):
        return np.nan_to_num(shapely.line_locate_point(polylines, shapely.points(points[..., :2])))


class Paths:
    """The paths of some items, flat, as samples and as Shapely's polylines."""

    def __init__(self, ink: Ink, indices: np.ndarray) -> None:
        paths = [(index, ink.items[index].paths) for index in indices.tolist()]
        self.keys = [(index, ring) for index, own in paths for ring in range(len(own))]
        self.samples = [path for _, own in paths for path in own]
        self.polylines = linestrings(self.samples)
        self.radii = np.array([path[:, 2].max() / 2 for path in self.samples])  # at the widest

    @classmethod
    def along(cls, ink: Ink, points: np.ndarray, reach: float) -> "Paths":
        """Of the items that may come within `reach` of a polyline."""
        near = ink.near(Rect.around_points(points[:, :2]).grown(int(reach) + 1))
        if len(near) > 30:
            trail = linestrings([points])[0]
            shapely.prepare(trail)
            boxes = ink.boxes[near] + np.array([-1, -1, 1, 1]) * (reach + 1)
            near = near[shapely.intersects(trail, shapely.box(*boxes.T))]
        return cls(ink, near)


def hits(ink: Ink, points: Sequence[Point] | np.ndarray, reach: float) -> list[Hit]:
    """Each path whose ink comes within `reach` of a point or a polyline, the nearest first."""
    points = np.array(points, float)
    paths = Paths.along(ink, points, reach)
    probe = shapely.linestrings(points) if np.ptp(points, axis=0).any() else shapely.points(points[0])
    apart = shapely.distance(paths.polylines, probe)
    close = np.flatnonzero(apart - paths.radii <= reach)
    closest = shapely.get_coordinates(shapely.shortest_line(paths.polylines[close], probe))[::2]
    found = (
        Hit(*paths.keys[path], place, float(apart[path] - at(paths.samples[path], place)[2] / 2))
        for path, place in zip(close.tolist(), locate(paths.polylines[close], closest).tolist(), strict=True)
    )
    return sorted((hit for hit in found if hit.gap <= reach), key=lambda hit: hit.gap)


def line_hits(ink: Ink, points: Sequence[Point] | np.ndarray, reach: float) -> list[Hit]:
    """`hits` without the edges of shapes."""
    return [hit for hit in hits(ink, points, reach) if isinstance(ink.items[hit.item], Line)]


def covers(shape: Shape, point: Point) -> bool:
    """Whether a point is in a shape, by its winding number."""
    starts = np.concatenate(shape.rings) - point
    stops = np.concatenate([np.roll(ring, -1, 0) for ring in shape.rings]) - point
    rising = (stops[:, 1] > 0).astype(int) - (starts[:, 1] > 0)
    side = starts[:, 0] * stops[:, 1] - starts[:, 1] * stops[:, 0]
    winding = int(rising[rising * side > 0].sum())
    return bool(winding if shape.nonzero else winding % 2)


def shape_at(ink: Ink, point: Point) -> int | None:
    """The index of the top shape that covers a point."""
    near = ink.near(Rect.around_points(np.array([point])))[::-1].tolist()
    return next((i for i in near if isinstance(item := ink.items[i], Shape) and covers(item, point)), None)


def item_at(ink: Ink, point: Point, reach: float) -> Hit | None:
    """The line under a point, or else the shape, or else the nearest item within `reach`."""
    found = hits(ink, [point], reach)
    if not (found and found[0].gap < 0) and (shape := shape_at(ink, point)) is not None:
        return Hit(shape)
    return found[0] if found else None


def usual_width(ink: Ink, rect: Rect) -> float:
    """The median width of the lines around a rectangle, or else of any."""
    lines = ink.take(ink.near(rect)).lines or ink.lines
    return (
        float(np.median(np.concatenate([it.samples[:, 2] for it in lines[:200]]))) if lines else USUAL_WIDTH
    )


def lassoed(ink: Ink, points: np.ndarray) -> np.ndarray:
    """Indices of the items that lie mostly inside a polygon of N x 2 points."""
    near = ink.near(Rect.around_points(points))
    if len(points) < 3 or not len(near):
        return near[:0]
    area = shapely.make_valid(shapely.Polygon(points), method="structure", keep_collapsed=False)
    probes = [path[:: len(path) // 16 + 1] for path in (ink.items[i].paths[0] for i in near.tolist())]
    samples, sizes = packed(probes)
    inside = shapely.contains_xy(area, samples[:, 0], samples[:, 1]).astype(int)
    return near[np.add.reduceat(inside, sizes.cumsum() - sizes) >= LASSO_SHARE * sizes]


def resting_ends(ink: Ink, samples: np.ndarray, paths: Paths, own: int) -> list[tuple[int, int, float]]:
    """The ends of other lines that touch a path: each one's item, 0 or -1, and the place on the path."""
    others = [i for i, _ in paths.keys if i != own and isinstance(it := ink.items[i], Line) and not it.closed]
    if not others:
        return []
    ends = np.concatenate([ink.items[index].paths[0][[0, -1]] for index in others])
    places = locate(linestrings([samples])[0], ends)
    nearest = at(samples, places)
    gaps = np.hypot(*(nearest - ends)[:, :2].T) - (nearest[:, 2] + ends[:, 2]) / 2
    return [
        (others[end // 2], -(end % 2), float(places[end]))
        for end in np.flatnonzero(gaps <= TOUCHING).tolist()
    ]


def crossings(ink: Ink, index: int) -> list[tuple[float, float]]:
    """Where a line is crossed or met, by others or by itself: each place, with the other's width there."""
    samples = ink.items[index].paths[0]
    own, paths = linestrings([samples])[0], Paths.along(ink, samples, samples[:, 2].max() / 2 + TOUCHING)
    shapely.prepare(own)
    found = [
        (place, float(ink.items[i].paths[0][end, 2]))
        for i, end, place in resting_ends(ink, samples, paths, index)
    ]
    for path in np.flatnonzero(shapely.intersects(own, paths.polylines)).tolist():
        if paths.keys[path][0] != index:
            points = shapely.get_coordinates(shapely.intersection(own, paths.polylines[path]))
            widths = at(paths.samples[path], locate(paths.polylines[path], points))[:, 2]
            found += zip(locate(own, points).tolist(), widths.tolist(), strict=True)
    if not own.is_simple:
        along, chords = (
            distances(samples),
            shapely.linestrings(np.stack([samples[:-1, :2], samples[1:, :2]], 1)),
        )
        first, second = shapely.STRtree(chords).query(chords, "intersects")
        first, second = (
            side[np.abs(along[first] - along[second]) > 3 * np.diff(along).max()] for side in (first, second)
        )
        points = shapely.get_coordinates(shapely.shortest_line(chords[first], chords[second]))[::2]
        found += zip(
            (along[first] + locate(chords[first], points)).tolist(), samples[first, 2].tolist(), strict=True
        )
    return sorted(found)
