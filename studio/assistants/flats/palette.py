"""A pale colour of its own for each region. A colour is RGBA packed in a little-endian uint32."""

from functools import cache

import cv2
import numpy as np
from scipy import sparse

from studio.imaging.areas import Areas

COLOURS = 1 << 16  # past this many regions, they repeat
STEPS = np.array([0.618034, 0.754878, 0.569840])  # of hue, saturation and value: irrational, so evenly spread
SATURATION, VALUE = (0.14, 0.5), (0.8, 1.0)
CHOICES = 8  # unused colours, of which a region takes the least like its neighbours'
GRID = 512  # px: the size at which regions are compared with earlier colours


@cache
def _palette() -> np.ndarray:
    hue, saturation, value = (np.arange(COLOURS)[:, None] * STEPS + (0.58, 0, 0.9)).T % 1
    hsv = np.dstack([360 * hue, np.interp(saturation, (0, 1), SATURATION), np.interp(value, (0, 1), VALUE)])
    rgb = cv2.convertScaleAbs(cv2.cvtColor(hsv.astype(np.float32), cv2.COLOR_HSV2RGB), alpha=255)
    colours = cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA).view("<u4").ravel()
    return colours[np.sort(np.unique(colours, return_index=True)[1])]


def as_rgba(colours: np.ndarray) -> np.ndarray:
    """With a last axis of 4 uint8."""
    return colours[..., None].view(np.uint8)


def sampled(plane: np.ndarray) -> np.ndarray:
    step = max(round(plane.size**0.5 / GRID), 1)
    return plane[::step, ::step]


def distinct_colours(areas: Areas, earlier: np.ndarray | None = None) -> np.ndarray:
    """A colour for each area. It keeps its commonest in the `sampled` picture `earlier`, unless that is 0."""
    sizes = np.bincount(areas.area_of, areas.sizes)
    colours = (
        np.zeros(len(sizes), "<u4") if earlier is None else _inherited(sampled(areas.labels), earlier, sizes)
    )
    borders = areas.borders.between(areas.area_of)
    ends = np.append(borders.first, borders.second), np.append(borders.second, borders.first)
    touching = sparse.csr_array((np.ones(len(ends[0])), ends), (len(sizes),) * 2)
    unused = np.resize(_palette()[np.isin(_palette(), colours, invert=True)], len(sizes) + CHOICES)
    own, spare = as_rgba(colours), as_rgba(unused)
    order = np.argsort(-sizes, kind="stable")
    for taken, area in enumerate(order[colours[order] == 0].tolist()):
        around = own[touching.indices[touching.indptr[area] : touching.indptr[area + 1]]].astype(np.int16)
        contrast = np.abs(spare[taken : taken + CHOICES, None] - around).sum(2).min(1, initial=255)
        best = taken + contrast.argmax()
        colours[area], unused[best] = unused[best], unused[taken]
    return colours


def is_automatic(colours: np.ndarray) -> np.ndarray:
    known = _sorted_palette()
    return known[np.searchsorted(known[:-1], colours)] == colours


@cache
def _sorted_palette() -> np.ndarray:
    return np.sort(_palette())


def commonest(labels: np.ndarray, values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each of `count` labels, its commonest value and that one's share of it; 0 and 0 if it is absent."""
    keys, sizes = np.unique(labels.astype(np.int64) << 32 | values, return_counts=True)
    order = np.argsort(-sizes, kind="stable")
    present, first = np.unique(keys[order] >> 32, return_index=True)
    found, most = np.zeros(count, "<u4"), np.zeros(count)
    found[present], most[present] = keys[order[first]] & 0xFFFFFFFF, sizes[order[first]]
    return found, most / np.bincount(labels.ravel(), minlength=count).clip(1)


def _inherited(labels: np.ndarray, earlier: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Of the areas that had one automatic colour, only the one with most of it keeps that."""
    found, share = commonest(labels, earlier, len(sizes))
    order, kept = np.argsort(-share * sizes, kind="stable"), ~is_automatic(found)
    kept[order[np.unique(found[order], return_index=True)[1]]] = True
    return found * kept
