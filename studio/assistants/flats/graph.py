"""Regions as a graph, with the measurements from which the grouper works."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from scipy import sparse

from studio.imaging.areas import LINE_LEVEL
from studio.imaging.borders import border_pixels
from studio.imaging.masks import distance_inside

GRID = 640  # px: the size at which a panel's regions are measured
LONGEST_PANEL = 2  # times its width; anything longer is a strip of panels
NODE_FEATURES, EDGE_FEATURES = 8, 13
SURE_LOGIT = 8


def panel_size(shape: tuple[int, ...]) -> float:
    """The side of a square as large as the picture, or as one panel of a strip."""
    short, long = sorted(shape[:2])
    return float(np.sqrt(short * min(long, LONGEST_PANEL * short)))


class Graph(NamedTuple):
    """Each border is two edges, one each way. Lengths are in panel sizes."""

    nodes: np.ndarray  # N x NODE_FEATURES; the first two are the logarithms of area and depth
    places: np.ndarray  # N x 2
    embeddings: np.ndarray  # N x D
    ends: np.ndarray  # 2 x E: from and to
    edges: np.ndarray  # E x EDGE_FEATURES; the first three are from the border network, the fourth log length


@dataclass(frozen=True, eq=False)
class Measurements:
    """Sums over each piece and each border between two, so that any grouping is quick to describe."""

    pieces: np.ndarray  # P x (area, inked area, length along the page's edge, x, y, the embedding)
    depths: np.ndarray  # P: the radius of the largest disc of paper
    ends: np.ndarray  # 2 x B
    borders: (
        np.ndarray
    )  # B x (length, border logit, border probability, bare length, line weight, direction x 2)

    def graph(self, node_of: np.ndarray) -> Graph:
        """With each piece in the node that `node_of` gives."""
        count = int(node_of.max()) + 1
        sums = _summed(node_of, self.pieces, count)
        area, means = sums[:, 0], sums / sums[:, :1]
        depth = np.zeros(count)
        np.maximum.at(depth, node_of, self.depths)
        ends = node_of[self.ends]
        apart = ends[0] != ends[1]
        ends, borders = _by_pair(
            np.hstack([ends[:, apart], ends[::-1, apart]]), np.tile(self.borders[apart], (2, 1))
        )
        start, end = ends
        around = _summed(start, borders, count)
        perimeter = around[:, 0] + sums[:, 2] + 1 / GRID
        direction = around[:, 5:] / perimeter[:, None]
        nodes = [
            np.log(area),
            np.log(depth),
            np.log(perimeter),
            np.log(area / depth**2),
            np.log(perimeter**2 / area),
        ]
        nodes += [means[:, 1], (sums[:, 2] / perimeter) ** 0.5, np.hypot(*direction.T)]
        length, along = borders[:, 0], borders / borders[:, :1]
        embeddings = means[:, 5:]
        edges = [
            along[:, 1],
            along[:, 2],
            np.linalg.norm(embeddings[start] - embeddings[end], axis=1),
            np.log(length),
        ]
        edges += [
            length / perimeter[start],
            length / perimeter[end],
            along[:, 3],
            along[:, 4],
            np.hypot(*along[:, 5:].T),
        ]
        edges += [(direction[start] * direction[end]).sum(1), (direction[start] * along[:, 5:]).sum(1)]
        edges += [np.log(area[end] / area[start]), np.log(depth[end] / depth[start])]
        floats = (np.stack(nodes, 1), means[:, 3:5], embeddings, np.stack(edges, 1))
        described, places, embeddings, between = (each.astype(np.float32) for each in floats)
        return Graph(described, places, embeddings, ends, between)


def measure(pieces: np.ndarray, ink: np.ndarray, planes: np.ndarray, maps: np.ndarray) -> Measurements:
    """Of an H x W map of pieces, its ink, and the border network's smaller input and output."""
    size, count = panel_size(ink.shape), int(pieces.max()) + 1
    step = max(round(size / GRID), 1)
    grid = np.ascontiguousarray(pieces[step // 2 :: step, step // 2 :: step])
    cover = cv2.resize(ink, grid.shape[::-1], interpolation=cv2.INTER_AREA)
    clearance = distance_inside(np.pad(cover < LINE_LEVEL / step, 1))[1:-1, 1:-1]
    depths = np.full(count, 0.5, np.float32)
    np.maximum.at(depths, grid.ravel(), clearance.ravel())

    cell = step / size
    rim = np.concatenate([grid[0], grid[-1], grid[:, 0], grid[:, -1]])
    area = np.bincount(grid.ravel(), minlength=count) * cell**2
    inked = np.bincount(grid.ravel(), cover.ravel(), count) / 255 * cell**2
    here, there = border_pixels(pieces)
    ends = np.stack([pieces.flat[here], pieces.flat[there]])
    down, across = np.divmod(here, ink.shape[1])

    def at(plane: np.ndarray, y: np.ndarray, x: np.ndarray) -> np.ndarray:
        return plane[y * plane.shape[0] // ink.shape[0], x * plane.shape[1] // ink.shape[1]]

    # Points on the borders stand in for the pieces that a coarse grid misses.
    y, x = (np.ravel(each) * 3 * step + step // 2 for each in np.indices(grid[::3, ::3].shape))
    owners = np.concatenate([pieces[y, x], *ends[:, ::3]])
    weights = np.concatenate([np.ones(len(y)), np.full(len(owners) - len(y), 1e-3)])
    y, x = np.concatenate([y, *[down[::3]] * 2]), np.concatenate([x, *[across[::3]] * 2])
    samples = np.column_stack([np.ones(len(y)), x / size, y / size, at(maps, y, x)[:, 1:]])
    totals = _summed(owners, samples * weights[:, None], count)
    area = np.maximum(area, cell**2)
    means = totals[:, 1:] / totals[:, :1].clip(1e-9)
    sums = np.column_stack([area, inked, np.bincount(rim, minlength=count) * cell, means * area[:, None]])

    logit = at(maps[..., 0], down, across).clip(-SURE_LOGIT, SURE_LOGIT)
    bare = np.maximum(ink.flat[here], ink.flat[there]) < LINE_LEVEL
    borders = [
        np.ones(len(here)),
        logit,
        1 / (1 + np.exp(-logit)),
        bare,
        at(_line_planes(planes[..., 0]), down, across),
    ]
    return Measurements(sums, depths * cell, *_by_pair(ends, np.column_stack(borders) / size))


def _line_planes(darkness: np.ndarray) -> np.ndarray:
    """h x w x 3: the weight of the line, and its direction as the cosine and sine of twice its angle."""
    plane = darkness.astype(np.float32) / 255
    dx, dy = cv2.Scharr(plane, -1, 1, 0), cv2.Scharr(plane, -1, 0, 1)
    tensor = cv2.blur(np.dstack([dx * dx + dy * dy, dx * dx - dy * dy, 2 * dx * dy]), (3, 3))
    return np.dstack([2 * cv2.blur(plane, (3, 3)), tensor[..., 1:] / (tensor[..., :1] + 1)])


def _summed(groups: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """`count` x C: the sum of the rows in each group."""
    members = np.arange(len(groups) + 1)
    return sparse.csc_array((np.ones(len(groups)), groups, members), (count, len(groups))) @ rows


def _by_pair(ends: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair in 2 x E `ends` once, with the sum of its rows."""
    keys, groups = np.unique(ends[0].astype(np.int64) << 32 | ends[1], return_inverse=True)
    return np.stack([keys >> 32, keys & 0xFFFFFFFF]), _summed(groups, rows, len(keys))
