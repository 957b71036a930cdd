"""Covering a trimap's unknown pixels with a few rectangles, so that the network skips the rest."""

import numpy as np

from studio.imaging.regions import bounding_region
from studio.runtime.tiling import Region, Tile, tile_around

CELL = 16  # pixels: tiles are laid out on this grid
HALO = 16  # pixels of context around each tile
LARGEST = 900_000  # pixels in a tile: bounds the memory, and the wait when a job is cancelled
OVERHEAD = 50_000  # one more run of the network costs as much as this many pixels
SPLITS = 8  # places tried along each side


def tiles_covering(unknown: np.ndarray) -> list[Tile]:
    """Tiles whose cores do not overlap and hold every true pixel of `unknown`."""
    height, width = unknown.shape
    rows = np.pad(unknown, ((0, -height % CELL), (0, 0))).reshape(-1, CELL, width).any(1)
    cells = np.logical_or.reduceat(rows, np.arange(0, width, CELL), 1)
    whole = bounding_region(cells)
    return [
        tile_around(
            (
                slice(r.start * CELL, min(r.stop * CELL, height)),
                slice(c.start * CELL, min(c.stop * CELL, width)),
            ),
            unknown.shape,
            HALO,
        )
        for r, c in (_split(cells, whole) if whole else [])
    ]


def _split(cells: np.ndarray, region: Region) -> list[Region]:
    """Split `region` of the boolean `cells` in two for as long as that saves work, or it is too large."""
    if _cost([region]) < 3 * OVERHEAD:
        return [region]
    too_large = _cost([region]) > LARGEST
    halves = min(_possible_splits(cells, region, 2 if too_large else SPLITS), key=_cost)
    # A ring gains nothing from its first split, only from the later ones.
    parts = [part for half in halves for part in _split(cells, half)]
    return parts if too_large or _cost(parts) < _cost([region]) else [region]


def _possible_splits(cells: np.ndarray, region: Region, count: int) -> list[list[Region]]:
    options = []
    for axis, span in enumerate(region):
        for at in np.unique(np.linspace(span.start, span.stop, count + 1, dtype=int))[1:-1].tolist():
            sides = slice(span.start, at), slice(at, span.stop)
            halves = (
                bounding_region(cells, (region[0], side) if axis else (side, region[1])) for side in sides
            )
            options.append([half for half in halves if half])
    return options


def _cost(regions: list[Region]) -> int:
    sides = [[(span.stop - span.start) * CELL + 2 * HALO for span in region] for region in regions]
    return sum(height * width + OVERHEAD for height, width in sides)
