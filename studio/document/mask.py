"""A layer mask: how much of the layer shows at each pixel."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from studio.document.geometry import Rect
from studio.document.tiles import Pixels, Tiles


@dataclass(frozen=True)
class Mask:
    """Kept as black `Tiles`, so that brushes and transforms work on it as they do on a layer.

    Their alpha is the departure from `background`: how much is hidden where that is 255, and how much
    shows where it is 0.
    """

    tiles: Tiles = field(default_factory=Tiles)
    background: int = 255  # 255 or 0: what shows where there is no tile
    enabled: bool = True

    @classmethod
    def from_array(cls, shown: Pixels, x: int = 0, y: int = 0, background: int = 255) -> Mask:
        """From H x W levels whose corner is at x, y; 255 shows the layer."""
        rect = Rect(x, y, shown.shape[1], shown.shape[0])

        def put(pixels: Pixels, part: Rect) -> None:
            pixels[..., 3] = shown[part.within(rect)] ^ background

        return cls(Tiles().edited(rect, put), background)

    def read(self, rect: Rect) -> Pixels:
        """H x W levels; 255 shows the layer."""
        return self.tiles.read(rect)[..., 3] ^ np.uint8(self.background)
