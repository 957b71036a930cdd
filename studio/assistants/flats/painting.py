"""Turning regions and their colours into layers."""

import numpy as np

from studio.assistants.flats.palette import as_rgba
from studio.document import PaintLayer, Rect, Tiles
from studio.document.tiles import TILE, tile_keys, tile_rect

MOST_LAYERS = 200


class Painter:
    """It knows the regions in each tile, so that a new colour costs only the tiles that it is in."""

    def __init__(self, labels: np.ndarray) -> None:
        self._labels, self._rect = labels, Rect(0, 0, *labels.shape[::-1])
        self._keys = list(tile_keys(self._rect))
        counts = [np.bincount(self._labels_in(key).ravel()) for key in self._keys]
        found = list(map(np.flatnonzero, counts))
        self._regions, self._owners = (
            np.concatenate(found),
            np.repeat(np.arange(len(found)), list(map(len, found))),
        )
        self._sizes = np.concatenate([each[at] for each, at in zip(counts, found, strict=True)])

    def __len__(self) -> int:
        """The number of regions."""
        return int(self._regions.max()) + 1

    def tiles(self, colours: np.ndarray, before: tuple[np.ndarray, Tiles] | None = None) -> Tiles:
        """With a packed colour for each region. `before` is what other colours gave."""
        old, tiles = before or (0, Tiles())
        changed = {}
        for index in np.unique(self._owners[(colours != old)[self._regions]]).tolist():
            painted = colours.take(self._labels_in(key := self._keys[index]))
            if painted.shape != (TILE, TILE):
                painted = np.pad(painted, [(0, TILE - side) for side in painted.shape])
            changed[key] = as_rgba(painted)
        return tiles.with_tiles(changed)

    def layers(self, colours: np.ndarray, chosen: np.ndarray) -> tuple[PaintLayer, ...]:
        """One for each of the `chosen` colours, the largest lowest, under one for all the other colours."""
        found, which = np.unique(colours, return_inverse=True)
        found = found[np.argsort(-np.bincount(which[self._regions], self._sizes, len(found)), kind="stable")]
        found = found[np.isin(found, chosen) & (found != 0)][: MOST_LAYERS - 1]
        parts = {"#" + as_rgba(found)[at, :3].tobytes().hex(): colours == it for at, it in enumerate(found)}
        parts["Other colours"] = ~np.isin(colours, found)
        layers = (PaintLayer(name, self.tiles(colours * part)) for name, part in parts.items())
        return tuple(layer for layer in layers if layer.tiles)

    def _labels_in(self, key: tuple[int, int]) -> np.ndarray:
        return self._labels[(tile_rect(key) & self._rect).within(self._rect)]
