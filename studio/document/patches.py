"""What a click, a drag or a lasso picks, for the bucket and the magic wand.

A patch is one colour of paper or paint within the areas of the line art, up to the middle of its lines.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from studio.document.compose import flatten
from studio.document.geometry import Rect
from studio.document.layers import Layer, PaintLayer
from studio.document.line_map import (
    SOFT_EDGE,
    WIDEST_DARK_LINE,
    LineMap,
    above_active,
    like,
    parted,
    remembered,
    shown_to,
)
from studio.document.model import Document
from studio.document.selection import Selection
from studio.document.tiles import Pixels
from studio.imaging.color import LUMA
from studio.imaging.masks import as_mask, connected_to, distance_inside

TOLERANCE = 38  # levels of 255
RIM = 2  # pixels around a patch in which its colour may be mixed with another
INK_CONTRAST = 0.8  # of the brightness around it: a line with less is not opaque
FAINT_LINE = 0.5  # of that brightness: a darker line is a border on any colour
ROUNDING = 2  # levels
MAX_COLORS = 32  # that one drag or lasso picks, the commonest first
PAINTERLY = 0.25  # of what lies beside lines: with more in other colours, most marks are texture
COLOR_SAMPLES = 4096


@dataclass(frozen=True, eq=False)
class Pick:
    points: np.ndarray  # N x 2: one for a click, and else the pen's path
    lasso: bool = False  # picks what the path encloses, and not what it crosses
    source: str = "all"  # see `shown_to`
    tolerance: int = TOLERANCE
    gap: int | None = None  # the widest that is closed, in pixels; None judges by the drawing


class Patch(NamedTuple):
    rect: Rect
    mask: Pixels  # 0 or 255, with its half of the lines
    bare: Pixels  # the part of `mask` that shows `color`
    rim: Pixels  # lines and soft edges, in `mask` or next to it
    color: np.ndarray  # RGBA, as seen on white
    seen: Pixels
    spot: Rect  # a pixel that was picked

    def share(self) -> Pixels:
        """Of each pixel, how much is the patch's colour, judging by the greatest contrast nearby."""
        if not self.rim.any():
            return self.bare
        red, green, blue, _ = cv2.split(cv2.absdiff(self.seen, tuple(self.color.tolist())))
        contrast = cv2.max(cv2.max(red, green), blue)
        greatest = cv2.dilate(contrast, SOFT_EDGE, iterations=RIM)
        thin = _shaded(self.seen, self.color, self.mask & ~self.bare) > 0  # the colour shows through
        greatest[thin] = greatest[thin].clip(min=round(INK_CONTRAST * self.color[:3].max()))
        return self.bare | self.rim & ~cv2.divide(contrast, greatest, scale=255)


def _shaded(seen: Pixels, color: np.ndarray, among: Pixels, darkest: float = 0) -> Pixels:
    """The pixels of a mask that are `color` in shade, as under thin ink, and at least `darkest` of it."""
    at, strongest = np.nonzero(among), color[:3].argmax()
    shades = seen[at][:, :3]
    light = shades[:, [strongest]] / max(color[strongest], 1)
    found = np.zeros_like(among)
    found[at] = as_mask(
        (np.abs(shades - light * color[:3]).max(axis=1) <= TOLERANCE) & (light[:, 0] >= darkest)
    )
    return found


def rim_of(mask: Pixels, alike: Pixels) -> Pixels:
    """The pixels in or next to `mask` that have another colour."""
    return cv2.dilate(mask, SOFT_EDGE, iterations=RIM) & ~alike


def picked(document: Document, pick: Pick, rect: Rect) -> Iterator[Patch]:
    """The patches within `rect`, one for each colour."""
    points = np.floor(pick.points).astype(np.int32)
    if not rect & Rect.around_points(np.concatenate([points, points + 1])):
        return
    shown, click = shown_to(document, pick.source), None
    ground = parted(shown, document.active)[1]
    if len(points) == 1:
        click = off_the_edge(ground, Rect.around_points(points + 0.5), rect, pick.tolerance)
    lines = _line_map(document.active, shown, ground, pick, rect, click)
    finder = _Finder(ground, above_active(shown, document.active), lines)
    if click:
        yield from finder.patches(finder.off_the_line(click.x, click.y))
        return
    around = Rect.around_points(points).grown(1) & rect
    path = np.zeros((around.height, around.width), np.uint8)
    cv2.polylines(path, [points - np.array(around[:2], np.int32)], pick.lasso, (255,))
    crossed = finder.on_open_ground(Selection(around, path), pick.lasso)
    if not pick.lasso:  # a drag that stays on the ink is a click
        yield from (
            finder.patches(crossed) if crossed else picked(document, replace(pick, points=points[:1]), rect)
        )
    elif inside := Selection.of_polygon(pick.points, rect):
        enclosed = as_mask(inside.read(around) > 127)
        for patch in finder.patches(crossed, with_slivers=False):
            enclosed &= ~Selection(patch.rect, patch.mask).read(around)
        limit = Selection(around, enclosed)
        yield from finder.patches(finder.on_open_ground(limit, True), limit=limit)


def off_the_edge(shown: Document, click: Rect, rect: Rect, tolerance: int) -> Rect:
    """A pixel of a soft edge has no colour of its own, so it stands for the side that it is most like."""
    for _ in range(RIM):
        near = click.grown(1) & rect
        grey = cv2.cvtColor(flatten(shown, near, on_white=True), cv2.COLOR_RGBA2GRAY)
        darkest, lightest, *places = cv2.minMaxLoc(grey)
        own = grey[click.within(near)].item()
        if lightest - darkest <= tolerance or own in (darkest, lightest):
            break
        column, row = places[lightest - own < own - darkest]
        click = Rect(near.x + column, near.y + row, 1, 1)
    return click


def _line_map(
    active: Layer, shown: Document, ground: Document, pick: Pick, rect: Rect, click: Rect | None
) -> LineMap:
    """A colour layer under ink has no lines. A layer's own stroke, or a black, is paint when clicked on."""
    blank = PaintLayer("", id=active.id, clipped=active.clipped)
    over, others = parted(shown.spliced(active.id, lambda it: [blank]), blank)
    is_paint = isinstance(active, PaintLayer) and (active.tiles.is_solid or not active.strokes)
    is_flat = is_paint and over is not None
    wanted = LineMap(over, others if is_flat else ground, rect, pick.tolerance, pick.gap)
    if not click:
        return remembered(wanted)
    color = flatten(ground, click, on_white=True)
    on_paint = replace(wanted, paint=tuple(color.ravel().tolist()))
    if not is_flat and not np.array_equal(color, flatten(others, click, on_white=True)):
        return remembered(on_paint)
    lines, spot = remembered(wanted), click.within(rect)
    return remembered(on_paint) if lines.blacks[spot].any() and not lines.ink[spot].any() else lines


class _Finder:
    def __init__(self, ground: Document, above: Document, lines: LineMap) -> None:
        self._ground, self._above, self._lines, self._rect = ground, above, lines, lines.rect

    def off_the_line(self, x: int, y: int) -> Selection | None:
        """The pixel x, y or, if that is on a line, the nearest that is clear of it on the same side."""
        near = Rect(x, y, 1, 1).grown(WIDEST_DARK_LINE) & self._rect
        ink, pieces = (it[near.within(self._rect)] for it in (self._lines.ink, self._lines.areas.pieces))
        piece = pieces[y - near.y, x - near.x]
        if self._lines.areas.is_solid[piece]:
            return Selection.of_rect(Rect(x, y, 1, 1))
        for blocked in (cv2.dilate(ink, SOFT_EDGE), ink):
            rows, columns = np.nonzero((pieces == piece) & (blocked == 0))
            if len(rows):
                best = np.hypot(columns + near.x - x, rows + near.y - y).argmin()
                return Selection.of_rect(Rect(near.x + int(columns[best]), near.y + int(rows[best]), 1, 1))
        return None

    def on_open_ground(self, marked: Selection, with_solids: bool) -> Selection | None:
        """The marked pixels that are not ink, nor at an edge between colours. Solids lie over the layer."""
        part, seen = marked.rect.within(self._rect), flatten(self._ground, marked.rect, on_white=True)
        steps = cv2.morphologyEx(seen, cv2.MORPH_GRADIENT, SOFT_EDGE)
        lines, is_open = self._lines, self._lines.ink[part] == 0
        if with_solids and lines.over:
            is_open |= lines.areas.is_solid[lines.areas.pieces[part]]
        even = like(steps, np.zeros(4), lines.tolerance) & as_mask(is_open)
        return Selection.of_mask(marked.mask & even & ~lines.blacks[part], *marked.rect[:2])

    def patches(
        self, seeds: Selection | None, with_slivers: bool = True, limit: Selection | None = None
    ) -> Iterator[Patch]:
        if seeds is None:
            return
        seen, left = flatten(self._ground, seeds.rect, on_white=True), seeds.mask.copy()
        for _ in range(MAX_COLORS):
            packed = seen.view("<u4")[..., 0][left > 0]
            if not len(packed):
                return
            colors, counts = np.unique(packed[:: 1 + len(packed) // COLOR_SAMPLES], return_counts=True)
            color = colors[[counts.argmax()]].view(np.uint8).astype(int)
            own = left & like(seen, color, self._lines.tolerance)
            patch = self._patch(Selection(seeds.rect, own), color, with_slivers, limit)
            left &= ~(own | Selection(patch.rect, patch.mask).read(seeds.rect))
            yield patch

    def _areas_at(self, seeds: Selection, with_slivers: bool) -> Selection:
        """A seed in an area's body takes all of that area, and one in a sliver takes only the sliver."""
        areas = self._lines.areas
        seeded = np.zeros(len(areas.sizes), bool)
        seeded[areas.pieces[seeds.rect.within(self._rect)][seeds.mask > 0]] = True
        chosen = np.isin(areas.cell_of, areas.cell_of[seeded])
        if with_slivers:
            chosen |= np.isin(areas.area_of, areas.area_of[seeded & ~areas.is_sliver])
        found = Selection.of_mask(as_mask(chosen)[areas.pieces], *self._rect[:2])
        assert found
        return found

    def _patch(
        self, seeds: Selection, color: np.ndarray, with_slivers: bool, limit: Selection | None
    ) -> Patch:
        areas = self._areas_at(seeds, with_slivers)
        rect = areas.rect.grown(RIM) & self._rect
        inside = areas.read(rect) & limit.read(rect) if limit else areas.read(rect)
        seen, ink = flatten(self._ground, rect, on_white=True), self._lines.ink[rect.within(self._rect)]
        alike, mask = like(seen, color, self._lines.tolerance), inside
        if (unlike := inside & ~alike & as_mask(ink == 0)).any():  # paint divides the areas
            between = cv2.morphologyEx(alike, cv2.MORPH_CLOSE, SOFT_EDGE, iterations=RIM)
            tolerated = (self._lines.tolerance + ROUNDING) / max(float(color[:3] @ LUMA), 1)
            faint = _shaded(seen, color, unlike & between, max(1 - tolerated, FAINT_LINE))
            unlike &= ~faint
            lines = inside & as_mask(cv2.dilate(ink, SOFT_EDGE) > 0)
            clear, beside = inside & ~lines, lines & as_mask(ink == 0)
            if cv2.countNonZero(beside & unlike) > PAINTERLY * cv2.countNonZero(beside):
                lines &= between | as_mask(flatten(self._above, rect)[..., 3] > 0)
            mine = inside & alike | faint
            if lines.any():  # each goes with the nearer colour
                lines &= as_mask(distance_inside(~(mine & clear)) <= distance_inside(~(unlike & clear)))
            mask = connected_to(mine | lines, seeds.read(rect))
        x, y = cv2.minMaxLoc(self._lines.ink[seeds.rect.within(self._rect)], seeds.mask)[2]
        spot = Rect(seeds.rect.x + x, seeds.rect.y + y, 1, 1)
        return Patch(rect, mask, mask & alike, rim_of(mask, alike) & areas.read(rect), color, seen, spot)
