"""Sums over each piece of a page and each border between two, so that any grouping is quick to describe."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy import sparse

from studio.imaging.areas import LINE_LEVEL
from studio.imaging.borders import border_pixels
from studio.imaging.masks import distance_inside

GRID = 640  # px: the size at which a panel's pieces are measured
SPARSE = 3  # of that grid's rows and columns, and of border pixels, every third is sampled for means
LONGEST_PANEL = 2  # times its width; anything longer is a strip of panels
SURE_LOGIT = 8

# Columns of `Measurements.pieces`. RIM is the length along the page's edge.
AREA, INKED, RIM, CENTRE, EMBEDDED = 0, 1, 2, slice(3, 5), slice(5, None)
# Columns of `Measurements.borders`. BARE is the length without ink, NORMAL points from the first piece to the
# second, and MOMENT is its dot product with PLACE.
LENGTH, LOGIT, PROBABILITY, BARE, WEIGHT = range(5)
DIRECTION, PLACE, NORMAL, MOMENT = slice(5, 7), slice(7, 9), slice(9, 11), 11


class Measurements(NamedTuple):
    """Lengths are in panel sizes. A column is its quantity summed over the area, or along the border."""

    pieces: np.ndarray  # P x columns
    depths: np.ndarray  # P: the radius of the largest disc of paper
    ends: np.ndarray  # 2 x B pieces
    borders: np.ndarray  # B x columns


def panel_size(shape: tuple[int, ...]) -> float:
    """The side of a square as large as the picture, or as one panel of a strip."""
    short, long = sorted(shape[:2])
    return float(np.sqrt(short * min(long, LONGEST_PANEL * short)))


def measure(pieces: np.ndarray, ink: np.ndarray, planes: np.ndarray, maps: np.ndarray) -> Measurements:
    """Of an H x W map of pieces, its ink, and the border network's smaller input and output."""
    size, count = panel_size(ink.shape), int(pieces.max()) + 1
    step = max(round(size / GRID), 1)
    cell, grid = step / size, np.ascontiguousarray(pieces[step // 2 :: step, step // 2 :: step])
    cover = cv2.resize(ink, grid.shape[::-1], interpolation=cv2.INTER_AREA)
    depths = np.full(count, 0.5, np.float32)
    clearance = distance_inside(np.pad(cover < LINE_LEVEL / step, 1))[1:-1, 1:-1]
    np.maximum.at(depths, grid.ravel(), clearance.ravel())
    area = np.bincount(grid.ravel(), minlength=count).clip(1) * cell**2
    inked = np.bincount(grid.ravel(), cover.ravel(), count) / 255 * cell**2
    rim = np.bincount(np.concatenate([grid[0], grid[-1], grid[:, 0], grid[:, -1]]), minlength=count) * cell

    def at(plane: np.ndarray, points: np.ndarray) -> np.ndarray:
        x, y = (points * plane.shape[1::-1] // ink.shape[::-1]).T
        return plane[y, x]

    here, there = border_pixels(pieces)
    ends = np.stack([pieces.flat[here], pieces.flat[there]])
    points = np.column_stack(np.divmod(here, ink.shape[1])[::-1])
    logit = at(maps[..., 0], points).clip(-SURE_LOGIT, SURE_LOGIT)
    bare = np.maximum(ink.flat[here], ink.flat[there]) < LINE_LEVEL
    lines, place = at(_line_planes(planes[..., 0]), points), points / size
    normal = np.column_stack([there - here == 1, there - here != 1])
    borders = [np.ones(len(here)), logit, 1 / (1 + np.exp(-logit)), bare, lines, place, normal]
    borders.append((place * normal).sum(1))

    # Points on the borders, with next to no weight, stand in for the pieces that a coarse grid misses.
    coarse = grid[::SPARSE, ::SPARSE]
    inner = np.indices(coarse.shape).reshape(2, -1)[::-1].T * SPARSE * step + step // 2
    owners = np.concatenate([coarse.ravel(), *ends[:, ::SPARSE]])
    sampled = np.concatenate([inner, points[::SPARSE], points[::SPARSE]])
    weights = np.where(np.arange(len(owners)) < len(inner), 1, 1e-3)[:, None]
    totals = summed(owners, np.hstack([sampled / size, at(maps, sampled)[:, 1:]]) * weights, count)
    means = totals / summed(owners, weights, count).clip(1e-9)
    sums = np.column_stack([area, inked, rim, means * area[:, None]])
    return Measurements(sums, depths * cell, *by_pair(ends, np.column_stack(borders) / size))


def summed(groups: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """`count` x C: the sum of the rows in each group."""
    members = np.arange(len(groups) + 1)
    return sparse.csc_array((np.ones(len(groups)), groups, members), (count, len(groups))) @ rows


def by_pair(ends: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair in 2 x E `ends` once, with the sum of its rows."""
    keys, groups = np.unique(ends[0].astype(np.int64) << 32 | ends[1], return_inverse=True)
    return np.stack([keys >> 32, keys & 0xFFFFFFFF]), summed(groups, rows, len(keys))


def _line_planes(darkness: np.ndarray) -> np.ndarray:
    """h x w x 3: the weight of the line, and its direction as the cosine and sine of twice its angle."""
    plane = darkness.astype(np.float32) / 255
    dx, dy = cv2.Scharr(plane, -1, 1, 0), cv2.Scharr(plane, -1, 0, 1)
    tensor = cv2.blur(np.dstack([dx * dx + dy * dy, dx * dx - dy * dy, 2 * dx * dy]), (3, 3))
    return np.dstack([2 * cv2.blur(plane, (3, 3)), tensor[..., 1:] / (tensor[..., :1] + 1)])
