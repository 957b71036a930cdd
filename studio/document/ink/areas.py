"""Edits by area: cutting ink along a selection or an eraser, and filling or emptying a black."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import shapely

from studio.document.geometry import Rect
from studio.document.ink.curves import at, distances, subdivided
from studio.document.ink.erasing import only, spans_where, without
from studio.document.ink.model import Color, Ink, Item, Line, Shape
from studio.document.ink.picking import Paths, covers, linestrings, usual_width
from studio.document.selection import Selection

Area: TypeAlias = shapely.Geometry
STAIR = 0.75  # pixels by which the edge of a mask is straightened


def area_of(shape: Shape) -> Area:
    """The polygons that a shape covers."""
    edges = shapely.get_parts(shapely.union_all(linestrings(list(shape.paths))))
    faces = shapely.get_parts(shapely.polygonize(edges))
    inner = shapely.get_coordinates(shapely.point_on_surface(faces))
    return shapely.union_all([face for face, point in zip(faces, inner, strict=True) if covers(shape, point)])


def shapes_of(area: Area, color: Color, opacity: float = 1.0) -> list[Shape]:
    """A shape for each polygon of an area."""
    polygons = [part for part in shapely.get_parts(area) if part.area > 0.05]
    rings = ([shapely.get_coordinates(ring) for ring in shapely.get_rings(polygon)] for polygon in polygons)
    return [Shape(tuple(subdivided(ring)[:-1] for ring in own), color, opacity) for own in rings]


def selected_area(selection: Selection) -> Area:
    rect = selection.rect
    if selection.is_rectangle:
        return shapely.box(rect.x, rect.y, rect.right, rect.bottom)
    import cv2  # slow to load, and the window starts without it

    # Traced through the corners of the pixels, each of which counts if it has a selected pixel beside it.
    corners = cv2.dilate(np.pad(selection.mask > 127, (0, 1)).view(np.uint8), np.ones((2, 2), np.uint8))
    contours = cv2.findContours(corners, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    rings = tuple(contour[:, 0] + rect[:2] for contour in contours)
    return area_of(Shape(rings)).simplify(STAIR) if rings else shapely.Polygon()


def cut(ink: Ink, area: Area, inside: bool, clear_of_ends: bool = False) -> Ink:
    """Only the ink inside an area, or only that outside it. Lines are cut where their middle leaves it,
    or, with `clear_of_ends`, far enough out that their round ends stay outside."""
    if area.is_empty:
        return Ink() if inside else ink
    near = ink.near(Rect.around(*area.bounds))
    shapely.prepare(area)
    paths = Paths(ink, near)
    first = [path for path, (_, ring) in enumerate(paths.keys) if ring == 0]
    touched = shapely.intersects(area, paths.polylines[first]).tolist()
    held = shapely.contains(area, paths.polylines[first]).tolist()

    def part(item: Item, is_touched: bool, is_held: bool) -> Sequence[Item]:
        if isinstance(item, Shape):
            whole = area_of(item)
            if area.intersects(whole) and not area.contains(whole):
                return shapes_of(whole & area if inside else whole - area, item.color, item.opacity)
            is_held = area.intersects(whole)
        elif is_touched and not is_held:
            spans = spans_where(item, lambda samples: shapely.contains_xy(area, samples[:, :2]))
            if clear_of_ends and spans:
                radii = at(item.samples, np.array(spans))[..., 2] / 2
                spans = (spans + radii * (-1, 1)).tolist()
            return only(item, spans) if inside else without(item, spans)
        return [item] if is_held == inside else []

    parts = {i: part(ink.items[i], *flags) for i, *flags in zip(near.tolist(), touched, held, strict=True)}
    if inside:
        return Ink(item for own in parts.values() for item in own)
    return ink.replaced({index: own for index, own in parts.items() if list(own) != [ink.items[index]]})


def rubbed_out(ink: Ink, points: np.ndarray, diameter: float, selection: Area | None = None) -> Ink:
    """Without what a round eraser covers along N x 2 points."""
    area = shapely.MultiPoint(points).convex_hull if len(points) < 3 else shapely.LineString(points)
    area = area.buffer(diameter / 2)
    return cut(ink, area if selection is None else area & selection, inside=False, clear_of_ends=True)


def filled(ink: Ink, where: Selection, color: Color) -> Ink:
    """With an area filled: under the lines, and over any shapes that are there."""
    near = ink.near(where.rect).tolist()
    above = max((index + 1 for index in near if isinstance(ink.items[index], Shape)), default=0)
    order = np.arange(len(ink))
    return ink.take(order[:above]) + Ink(shapes_of(selected_area(where), color)) + ink.take(order[above:])


def grown(shape: Shape, share: float, most: float) -> list[Shape]:
    """With its edge moved out, or in, by a share of its half width, or of `most` pixels if that is less."""
    area = area_of(shape)
    half_width = 2 * area.area / (area.length or 1)
    return shapes_of(area.buffer(share * min(half_width, most)), shape.color, shape.opacity)


def emptied(ink: Ink, index: int) -> Ink:
    """With an outline in place of a shape, wherever no line runs along its edge already."""
    shape = ink.items[index]
    assert isinstance(shape, Shape)
    rect = ink.take([index]).bounds.grown(2)
    around, width = ink.take(ink.near(rect)).lines, usual_width(ink, rect)
    reaches = [line.samples[:, 2].max() / 2 + width / 2 + STAIR for line in around]
    inked = shapely.union_all(shapely.buffer(linestrings([line.samples for line in around]), reaches))
    outline = []
    for ring in shapely.get_rings(shapely.get_parts(area_of(shape).buffer(-width / 2))):
        points = subdivided(shapely.get_coordinates(ring))
        line = Line(np.column_stack([points, np.full(len(points), width)]), shape.color, shape.opacity)
        spans = spans_where(line, lambda samples: shapely.contains_xy(inked, samples[:, :2]))
        # A line that only crosses the edge leaves it whole; elsewhere the outline reaches the line it joins.
        end = distances(points)[-1] - STAIR
        along = [(a + width * (a > 0), b - width * (b < end)) for a, b in spans if b - a > 5 * width]
        outline += without(line, along)
    return ink.replaced({index: outline})
