"""Working through a large picture in overlapping tiles."""

from collections.abc import Callable
from typing import NamedTuple

from studio.errors import is_out_of_memory
from studio.runtime.progress import Progress

Region = tuple[slice, slice]  # rows, columns
SMALLEST_TILE = 128


class Tile(NamedTuple):
    """`result[tile.core] = f(picture[tile.outer])[tile.inner]` has no seams if the halo covers f's reach."""

    core: Region
    outer: Region
    inner: Region


def tile_around(core: Region, shape: tuple[int, ...], halo: int) -> Tile:
    """The tile that computes `core` of a picture of `shape`."""

    def widen(span: slice, length: int) -> tuple[slice, slice]:
        start = max(span.start - halo, 0)
        return slice(start, min(span.stop + halo, length)), slice(span.start - start, span.stop - start)

    outer, inner = zip(widen(core[0], shape[0]), widen(core[1], shape[1]), strict=True)
    return Tile(core, outer, inner)


def tiles(shape: tuple[int, ...], size: int, halo: int) -> list[Tile]:
    """Cover a picture. Keep `size` and `halo` multiples of the network's stride."""
    rows, columns = ([slice(at, min(at + size, n)) for at in range(0, n, size)] for n in shape[:2])
    return [tile_around((row, column), shape, halo) for row in rows for column in columns]


def run_tiled(
    work: Callable[[Tile], None],
    shape: tuple[int, ...],
    size: int,
    halo: int,
    progress: Progress | None = None,
) -> None:
    """Call `work` on each tile. If the GPU runs out of memory, start again with tiles of half the size."""
    try:
        for tile in (progress or Progress()).over(tiles(shape, size, halo)):
            work(tile)
        return
    except RuntimeError as error:
        if not is_out_of_memory(error) or size <= SMALLEST_TILE:
            raise
    run_tiled(work, shape, size // 2, halo, progress)
