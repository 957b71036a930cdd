"""A layer mask: how much of the layer shows at each pixel."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from studio.document.blend import masked
from studio.document.geometry import Rect
from studio.document.selection import Selection
from studio.document.tiles import Pixels, Tiles, tile_keys, tile_rect

BLACK = (0, 0, 0)


@dataclass(frozen=True)
class Mask:
    """Kept as black `Tiles`, so that brushes and transforms work on it as they do on a layer.

    Their alpha is the departure from `background`: how much is hidden where that is 255, and how much
    shows where it is 0.
    """

    tiles: Tiles = field(default_factory=Tiles)
    background: int = 255  # 255 or 0: what shows where there is no tile
    enabled: bool = True

    def painted(self, area: Selection, shows: bool) -> Mask:
        """With the layer shown or hidden in an area, whose soft edge is kept."""
        color = None if shows == bool(self.background) else BLACK
        return replace(self, tiles=area.painted_on(self.tiles, color))

    def read(self, rect: Rect) -> Pixels:
        """H x W levels; 255 shows the layer."""
        levels = np.full((rect.height, rect.width), self.background, np.uint8)
        for key in tile_keys(rect):
            if (tile := self.tiles.grid.get(key)) is not None:
                part = tile_rect(key) & rect
                levels[part.within(rect)] ^= tile[part.within(tile_rect(key))][..., 3]
        return levels

    def applied_to(self, pixels: Pixels, rect: Rect) -> Pixels:
        """H x W x 4 pixels that cover `rect`, as they show through the mask. They may be the same array."""
        untouched = self.background and not any(key in self.tiles.grid for key in tile_keys(rect))
        return pixels if untouched else masked(pixels, self.read(rect))
