"""Changes the colours of the active layer or group, or of its selected part."""

from dataclasses import replace
from itertools import takewhile

import cv2
import numpy as np

from studio.document.arrange import editable
from studio.document.blend import faded, masked, with_alpha
from studio.document.compose import flatten, own_pixels
from studio.document.geometry import Rect
from studio.document.ink.layer import InkLayer
from studio.document.ink.model import Ink, Line
from studio.document.layers import Layer, PaintLayer, walk
from studio.document.model import Document
from studio.document.paper import paper
from studio.document.selection import Selection
from studio.document.tiles import Pixels, Tiles, tile_keys, tile_rect
from studio.document.transform import each_layer
from studio.errors import InkdeskError
from studio.imaging.color import Adjustment, light_match

SAMPLES = 100_000  # pixels from which colours are judged
SURROUNDINGS = 0.5  # of a cut-out's longer side: how far around it the scene's light is read


def adjusted(document: Document, adjust: Adjustment) -> Document:
    """Alpha stays as it is, and so do locked layers in a group."""
    selection = document.selection

    def change(layer: Layer) -> Layer:
        if isinstance(layer, PaintLayer):
            return replace(layer, tiles=_adjusted_tiles(layer.tiles, adjust, selection))
        if isinstance(layer, InkLayer) and selection:
            inside, outside = (layer.cut(selection, side).ink for side in (True, False))
            items = (outside + _adjusted_ink(inside, adjust)).items
            fills_under_lines = Ink(sorted(items, key=lambda it: isinstance(it, Line)))
            return replace(layer, ink=fills_under_lines) if inside else layer
        return replace(layer, ink=_adjusted_ink(layer.ink, adjust)) if isinstance(layer, InkLayer) else layer

    changed = each_layer(editable(document), change)
    return document.spliced(changed.id, lambda _: [changed])


def _adjusted_tiles(tiles: Tiles, adjust: Adjustment, selection: Selection | None) -> Tiles:
    changed, done = {}, dict[int, Pixels]()  # tiles of one colour are one array, which is adjusted once
    for key in tiles.grid.keys() & tile_keys(selection.rect) if selection else tiles.grid:
        tile = tiles.grid[key]
        if id(tile) not in done:
            done[id(tile)] = cv2.cvtColor(adjust(cv2.cvtColor(tile, cv2.COLOR_RGBA2RGB)), cv2.COLOR_RGB2RGBA)
            done[id(tile)][..., 3] = tile[..., 3]
        changed[key] = done[id(tile)]
        if selection and (amount := selection.read(tile_rect(key))).min() < 255:
            mixed = faded(with_alpha(tile, 255), with_alpha(changed[key], 255), amount)
            changed[key] = with_alpha(mixed, tile[..., 3])
    return tiles.with_tiles(changed)


def _adjusted_ink(ink: Ink, adjust: Adjustment) -> Ink:
    if not ink:
        return ink
    colors = adjust(np.array([[item.color for item in ink.items]], np.uint8))[0].tolist()
    pairs = zip(ink.items, map(tuple, colors), strict=True)
    return Ink((it if it.color == new else replace(it, color=new) for it, new in pairs), ink.boxes)


def _samples(pixels: Pixels) -> Pixels:
    """N x 3 of the more opaque pixels."""
    step = max(1, int(np.sqrt(pixels[..., 3].size / SAMPLES)))
    some = pixels[::step, ::step]
    return some[some[..., 3] > some[..., 3].max(initial=0) // 2][:, :3]


def _subject(document: Document) -> tuple[Rect, Pixels]:
    layer, selection = document.active, document.selection
    rect = layer.bounds & document.selected_rect
    pixels = own_pixels(layer, rect)
    return rect, _samples(masked(pixels, selection.read(rect)) if selection and rect else pixels)


def histogram(document: Document) -> np.ndarray:
    """256 counts of the channels' levels in what `adjusted` would change."""
    return np.bincount(_subject(document)[1].ravel(), minlength=256)


def matched(document: Document) -> Document:
    """With the active layer lit like the layers under it, as they look around it."""
    layer = editable(document)
    rect, subject = _subject(document)
    if not len(subject):
        raise InkdeskError(f"“{layer.name}” has nothing here to match.")
    first = next(walk([layer]))
    under = {it.id for it in takewhile(lambda it: it is not first, document.walk())}
    below = document.hiding(lambda it: it.reference or not (it.children or it.id in under))
    around = rect.grown(round(SURROUNDINGS * max(rect[2:]))) & document.rect
    sheet = paper(below)
    backdrop = flatten(below.hiding(lambda it: it is sheet), around)
    if not backdrop[..., 3].any():
        raise InkdeskError(f"There is no picture under “{layer.name}” to match it to.")
    scene = flatten(below, around, on_white=True)
    scene[..., 3] = backdrop[..., 3]
    return adjusted(document, light_match(subject, _samples(scene)))
