"""The lines that the bucket and the magic wand see in a drawing, and the areas between them."""

import weakref
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from studio.document.compose import flatten
from studio.document.geometry import Rect
from studio.document.ink.layer import InkLayer
from studio.document.layers import Layer
from studio.document.model import Document
from studio.document.paper import paper
from studio.document.tiles import TILE, Pixels, Tiles, tile_rect
from studio.errors import InkdeskError
from studio.imaging.areas import LINE_LEVEL, Areas, ink_of, split_areas
from studio.imaging.line_art import on_paper

WIDEST_LINE = 13  # pixels; a wider mark is paint
WIDEST_DARK_LINE = 41
DARK = 96  # no channel of dark ink is brighter
SOFT_EDGE = np.ones((3, 3), np.uint8)
SAMPLE_TILES = 4  # along each side of the mosaic by which a layer is judged
PAINT_SHARE = 0.3  # of a layer's marks: with more that are wide and not dark, it holds colour or shading

_verdicts: dict[int, tuple[bool, bool]] = {}  # by the id of some tiles, while they live


def _mosaic(tiles: Tiles) -> Pixels:
    """Some tiles from all over, those at the edge moved in so that a scan shows only its own paper."""
    bounds, keys = tiles.bounds, list(tiles.grid)
    width, height = min(TILE, bounds.width), min(TILE, bounds.height)
    corners = np.array(
        [tile_rect(keys[len(keys) * n // SAMPLE_TILES**2])[:2] for n in range(SAMPLE_TILES**2)]
    )
    corners = corners.clip(bounds[:2], (bounds.right - width, bounds.bottom - height))
    parts = [tiles.read(Rect(x, y, width, height)) for x, y in corners.tolist()]
    return np.vstack([np.hstack(parts[row::SAMPLE_TILES]) for row in range(SAMPLE_TILES)])


def _is_line_art(layer: Layer) -> bool:
    """Whether it holds lines and blacks and little else, on a ground that colour shows through."""
    tiles = layer.tiles
    if id(tiles) not in _verdicts:
        mosaic = _mosaic(tiles)
        marks = cv2.inRange(ink_of(mosaic), LINE_LEVEL, 255)
        pale = marks & ~cv2.inRange(on_paper(mosaic), (0, 0, 0), (DARK, DARK, DARK))
        wide = cv2.morphologyEx(pale, cv2.MORPH_OPEN, np.ones((WIDEST_LINE, WIDEST_LINE), np.uint8))
        is_lines = cv2.countNonZero(wide) < PAINT_SHARE * cv2.countNonZero(marks)
        _verdicts[id(tiles)] = is_lines, not mosaic[..., 3].all()
        weakref.finalize(tiles, _verdicts.pop, id(tiles), None)
    is_lines, is_clear = _verdicts[id(tiles)]
    return is_lines and (is_clear or layer.blend in ("multiply", "darken"))


def shown_to(document: Document, source: str) -> Document:
    """The drawing with only the active "layer", the "ink", or "all" that is not clipped or a reference."""
    active = document.active
    if source == "layer":
        return replace(document, layers=(replace(active, visible=True, clipped=False, opacity=1.0),))
    document = document.hiding(lambda it: it is not active and (it.clipped or it.reference))
    if source == "all":
        return document
    drawn = [it for it in document.walk(visible_only=True) if it.tiles and it is not paper(document)]
    if not drawn:
        raise InkdeskError("There is no ink to go by. Show a layer of lines, or choose All Visible.")
    topmost = max(reversed(drawn), key=lambda it: (_is_line_art(it), it.id != active.id))
    ink = {it.id for it in drawn if isinstance(it, InkLayer)} or {topmost.id}
    return document.hiding(lambda it: not it.children and it.id not in ink)


def above_active(document: Document, active: Layer) -> Document:
    """The drawing with only the layers that lie over `active`."""
    order = [layer.id for layer in document.walk()]
    under = set(order[: order.index(active.id) + 1])
    return document.hiding(lambda it: it.id in under)


def parted(document: Document, active: Layer) -> tuple[Document | None, Document]:
    """The line art that lies over `active`, if there is any, and the drawing without it."""
    above = above_active(document, active).walk(visible_only=True)
    lines = {it.id for it in above if it.tiles and _is_line_art(it)}
    over = document.hiding(lambda it: not it.children and it.id not in lines) if lines else None
    return over, document.hiding(lambda it: it.id in lines)


def like(pixels: Pixels, color: np.ndarray, tolerance: int) -> Pixels:
    """A mask, 0 or 255, of the pixels that are within `tolerance` of a colour in every channel."""
    return cv2.inRange(pixels, color - float(tolerance), color + float(tolerance))


@dataclass(frozen=True, eq=False)
class LineMap:
    """The lines in `rect`, and their areas. Each is found when it is first asked for."""

    over: Document | None  # line art that a fill goes under, which is read as Flats reads it
    layers: Document  # the rest, where lines have to be told from paint
    rect: Rect
    tolerance: int
    gap: int | None
    paint: tuple[int, ...] | None = None  # a colour that is never a line

    @cached_property
    def _found(self) -> tuple[Pixels, Pixels]:
        ink, dark = self._among_paint()
        if self.over:
            ink = cv2.max(ink, ink_of(flatten(self.over, self.rect)))
        return cv2.threshold(ink, max(self.tolerance, LINE_LEVEL - 1), 0, cv2.THRESH_TOZERO)[1], dark

    def _among_paint(self) -> tuple[Pixels, Pixels]:
        """The lines and the blacks of `layers`."""
        pixels = flatten(self.layers, self.rect, on_white=True)
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGBA2GRAY)
        if grey.min() == grey.max():
            return np.zeros_like(grey), np.zeros_like(grey)
        dark = cv2.inRange(pixels, (0, 0, 0, 0), (DARK, DARK, DARK, 255))
        ink, wide = (
            cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((side, side), np.uint8))
            for side in (WIDEST_LINE, WIDEST_DARK_LINE)
        )
        cv2.copyTo(wide, cv2.dilate(dark, SOFT_EDGE), ink)
        if self.paint:
            paint = like(pixels, np.array(self.paint), self.tolerance)
            ink &= ~cv2.dilate(paint & (dark | cv2.compare(ink, LINE_LEVEL, cv2.CMP_GE)), SOFT_EDGE)
            dark &= ~paint
        return ink, dark

    @property
    def ink(self) -> Pixels:
        """H x W: by how much each line is darker than the paper or paint beside it, and 0 elsewhere."""
        return self._found[0]

    @property
    def blacks(self) -> Pixels:
        """A mask of all dark ink in `layers`, however wide."""
        return self._found[1]

    @cached_property
    def areas(self) -> Areas:
        return split_areas(self.ink | self.blacks, gap=self.gap)


_latest: list[LineMap] = []


def remembered(wanted: LineMap) -> LineMap:
    """The latest map if it is made from the same, so that only the first of many fills splits the ink."""

    def recipe(it: LineMap) -> tuple[object, ...]:
        return it.rect, it.tolerance, it.gap, it.paint, it.layers, it.over

    found = next((it for it in _latest if recipe(it) == recipe(wanted)), wanted)
    _latest[:] = [found]
    return found


def forget() -> None:
    """Frees the latest map."""
    _latest.clear()
