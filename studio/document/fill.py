"""The bucket: paints what was picked, under or behind the lines, and leaves them as they are."""

import cv2
import numpy as np

from studio.document.arrange import editable, paintable
from studio.document.blend import Color, over, painted_through, scaled
from studio.document.compose import flatten
from studio.document.geometry import Rect
from studio.document.layers import Layer
from studio.document.line_map import above_active, shown_to
from studio.document.mask_edits import enabled_mask
from studio.document.model import Document
from studio.document.patches import TOLERANCE, Patch, Pick, picked
from studio.document.selection import Selection
from studio.document.tiles import Pixels, Tiles
from studio.imaging.masks import as_mask, connected_to

_HIDING = 16  # levels darker or more opaque than over the patch, from which a layer above hides the fill


def bucket_filled(
    document: Document, x: int, y: int, color: Color, tolerance: int = TOLERANCE, gap: int = 6
) -> Document:
    """`filled`, for one click, closing only gaps of up to `gap` pixels."""
    return filled(document, Pick(np.array([[x, y]]), tolerance=tolerance, gap=gap), color)


def filled(document: Document, pick: Pick, color: Color) -> Document:
    """Fills on the active layer. On a mask it hides the area, or shows it again if it is hidden."""
    mask = document.active_mask and enabled_mask(document)
    layer, selection = editable(document) if mask else paintable(document), document.selection
    patches = list(picked(document, pick, document.selected_rect))
    if not patches:
        return document
    if mask:
        x, y = np.floor(pick.points.mean(axis=0) if pick.lasso else pick.points[0]).astype(int).tolist()
        hidden = mask.read(Rect(x, y, 1, 1)).item() < 128
        for patch in patches:
            cover = patch.bare | patch.rim if hidden else patch.bare
            area = Selection(patch.rect, scaled(cover, selection.read(patch.rect)) if selection else cover)
            mask = mask.painted(area, shows=hidden)
        return document.with_layer(layer.id, mask=mask)
    above = above_active(shown_to(document, "all"), layer)
    for patch in patches:
        tiles = _painted(document.active, patch, color, pick, above, selection)
        document = document.with_layer(layer.id, tiles=tiles)
    return document


def _soft_edges(layer: Layer, patch: Patch, tolerance: int) -> np.ndarray | None:
    """If the patch is all the layer's own paint, a mask of where that fades out."""
    pixels = layer.tiles.read(patch.rect)
    least, most, _, (x, y) = cv2.minMaxLoc(cv2.extractChannel(pixels, 3), patch.bare)
    if not least:
        return None
    own = pixels[y, x, :3].astype(float)
    same = cv2.inRange(pixels, (*own - tolerance, 1), (*own + tolerance, 254))
    return connected_to(same, patch.rim | patch.bare) & (~patch.bare if most < 255 else 255)


def _painted(
    layer: Layer, patch: Patch, color: Color, pick: Pick, above: Document, selection: Selection | None
) -> Tiles:
    rect, spot, share = patch.rect, patch.spot, patch.share()
    on_paint = pick.source != "ink" and layer.tiles.read(spot).any()
    soft = _soft_edges(layer, patch, pick.tolerance) if on_paint else None
    over_spot = flatten(above, spot)[0, 0].astype(int)
    shift = np.array(color) - patch.color[:3]

    def paint(pixels: Pixels, part: Rect) -> None:
        inside, limit = part.within(rect), selection.read(part) if selection else 255
        cover, rim = patch.bare[inside], patch.rim[inside]
        if soft is not None and soft[inside].any():
            pixels[:] = painted_through(pixels, scaled(soft[inside], limit), color, alpha_lock=True)
            cover, rim = cover & ~soft[inside], rim & ~soft[inside]
        if rim.any():
            top, alpha = flatten(above, part).astype(np.int16), pixels[..., 3]
            rim = rim & as_mask(top[..., 3] >= over_spot[3] - _HIDING)  # a fill under a black stays under it
            darker = (top[..., 3] > 0) & (top[..., :3] < over_spot[:3] - _HIDING).any(axis=2)
            hidden = rim & as_mask(darker | (top[..., 3] > over_spot[3] + _HIDING))
            rim, mixed = rim & ~hidden, scaled(share[inside] & ~hidden, limit)
            # In opaque paint the old colour's share is swapped. Where there is none, a line lies below.
            swapped = (rim > 0) & (alpha == 255)
            pixels[swapped, :3] = (
                (pixels[swapped, :3] + mixed[swapped, None] / 255 * shift).round().clip(0, 255)
            )
            cover = cover | hidden | rim & share[inside] & as_mask(alpha == 0)
            if not layer.alpha_lock:
                behind = scaled(rim & as_mask(alpha > 0), limit)
                pixels[:] = over(painted_through(np.zeros_like(pixels), behind, color), pixels)
        if cover.min() == np.min(limit) == 255 and not layer.alpha_lock:
            pixels.view("<u4")[:] = int.from_bytes(bytes((*color, 255)), "little")
        elif cover.any():
            pixels[:] = painted_through(pixels, scaled(cover, limit), color, layer.alpha_lock)

    return layer.tiles.edited(rect, paint)
