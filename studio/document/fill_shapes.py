"""What the bucket does on an ink layer."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from studio.document.arrange import editable
from studio.document.fill import bucket_filled, filled
from studio.document.geometry import Rect
from studio.document.ink import areas
from studio.document.ink.layer import InkLayer
from studio.document.ink.model import BLACK, Color
from studio.document.layers import PaintLayer
from studio.document.line_map import shown_to
from studio.document.model import Document
from studio.document.patches import Pick
from studio.document.selection import Selection
from studio.document.tiles import Tiles

FIRST_WINDOW = 160  # pixels around a click in which an enclosed area is looked for first
GAP = 4  # pixels of a gap that a black does not run out through


def _covered(document: Document, fill: Callable[[Document], Document]) -> Selection | None:
    """What a fill would cover on a new layer under the active one."""
    tiles = fill(document.with_added(PaintLayer(""), below=True)).active.tiles
    return Selection.of_mask(tiles.read(tiles.bounds)[..., 3], *tiles.bounds[:2])


def bucket_shape(document: Document, pick: Pick, color: Color) -> Document:
    """The bucket on an ink layer: the area becomes a shape under its lines."""
    layer = editable(document)
    assert isinstance(layer, InkLayer)
    area = _covered(
        shown_to(document, "layer") if pick.source == "layer" else document,
        partial(filled, pick=replace(pick, source="all") if pick.source == "layer" else pick, color=BLACK),
    )
    return document.with_layer(layer.id, ink=areas.filled(layer.ink, area, color)) if area else document


def enclosed_area(tiles: Tiles, page: Rect, x: int, y: int) -> Selection | None:
    """The paper around x, y, up to the middle of its lines. None if it reaches three sides of the page."""
    reach = FIRST_WINDOW
    while True:
        window = Rect(x, y, 1, 1).grown(reach) & page
        if not window:
            return None
        lines = tiles.read(window) & np.array([0, 0, 0, 255], np.uint8)
        fill = partial(bucket_filled, x=x - window.x, y=y - window.y, color=BLACK, tolerance=127, gap=GAP)
        area = _covered(Document.from_array("", lines), fill)
        if area is None:
            return None
        rect = area.rect.moved(window.x, window.y)
        if rect.grown(1) & page == rect.grown(1) & window:
            sides = rect.x == page.x, rect.y == page.y, rect.right == page.right, rect.bottom == page.bottom
            return replace(area, rect=rect) if sum(sides) < 3 else None
        reach *= 3
