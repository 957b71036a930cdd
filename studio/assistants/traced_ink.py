"""Keeps the copy of applied ink that its source holds from outliving what is erased there."""

from dataclasses import replace

import numpy as np

from studio.document import Attachment, Rect, Tiles, tile_rect
from studio.document.ink.arrays import from_arrays, to_arrays
from studio.document.ink.model import pack

LIGHTER = 32  # levels by which a pixel pales when it is erased or whited out


def without_erased(traced: Attachment, old: Tiles, new: Tiles) -> Attachment:
    """Of each item whose source has paled from `old` to `new`, only the ends, by which it is still known."""
    paled = {
        key: _darkness(old, tile_rect(key)) - _darkness(new, tile_rect(key)) > LIGHTER
        for key in old.differing(new) & old.grid.keys()
    }
    mask = Tiles(
        {key: np.broadcast_to(it[..., None], (*it.shape, 4)) for key, it in paled.items() if it.any()}
    )
    if not mask:
        return traced
    ink = from_arrays(traced.arrays)
    samples, sizes, owners = pack(ink.items)
    erased = mask.alpha_at(samples[:, :2] @ traced.matrix[:, :2].T + traced.matrix[:, 2]) > 0
    items = {index: ink.items[index] for index in np.unique(owners.repeat(sizes)[erased]).tolist()}
    stubs = {index: [item.with_paths([item.paths[0][[0, -1]]])] for index, item in items.items()}
    return replace(traced, arrays=to_arrays(ink.replaced(stubs))) if stubs else traced


def _darkness(tiles: Tiles, rect: Rect) -> np.ndarray:
    pixels = tiles.read(rect)
    return (255 - pixels[..., :3].min(2)) * (pixels[..., 3] / np.float32(255))
