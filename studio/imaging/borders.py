"""The borders between the parts of a label map, as the edges of a graph."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


@dataclass(frozen=True)
class Borders:
    """One item in each array for each two parts that touch."""

    first: np.ndarray  # the lower label
    second: np.ndarray
    length: np.ndarray  # pixels
    gap: np.ndarray  # the length that crosses bare paper, weighted by how unlikely a line is there
    barrier: np.ndarray  # the ink to be crossed where there is least

    def between(self, groups: np.ndarray) -> "Borders":
        """The borders that are left when each part has joined its group, each pair of groups once."""
        one, other = groups[self.first], groups[self.second]
        kept = np.flatnonzero(one != other)
        first, second = np.minimum(one, other)[kept], np.maximum(one, other)[kept]
        keys = first.astype(np.int64) * len(groups) + second
        order = np.argsort(keys)
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        kept = kept[order]
        return Borders(
            first[order[starts]],
            second[order[starts]],
            np.add.reduceat(self.length[kept], starts),
            np.add.reduceat(self.gap[kept], starts),
            np.minimum.reduceat(self.barrier[kept], starts),
        )


def border_pixels(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The flat indices of each two pixels, side by side or one over the other, whose labels differ."""
    width, flat = labels.shape[1], labels.ravel()
    across = np.flatnonzero(flat[:-1] != flat[1:])
    across = across[across % width != width - 1]
    down = np.flatnonzero(flat[:-width] != flat[width:])
    return np.concatenate([across, down]), np.concatenate([across + 1, down + width])


def joined(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each of `count` parts, its group when these pairs are joined. Groups are numbered from 0."""
    links = coo_array((np.ones(len(first), bool), (first, second)), (count, count))
    return connected_components(links, directed=False)[1]
