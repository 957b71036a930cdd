"""Draws ink with exact area coverage, as FreeType draws glyphs, for many items at once.

Each polygon edge is cut at the pixel grid into cells that hold its signed height and area. Sorted by
item, row and column, their running sum is the coverage. Time goes with the length of the lines and
not with the size of the page. A pixel does not depend on the rectangle it is drawn in.
"""

from collections.abc import Iterator
from itertools import groupby, pairwise

import numpy as np

from studio.document.geometry import Rect
from studio.document.ink.curves import packed
from studio.document.ink.model import Ink, Line, Shape
from studio.document.ink.outline import outlines

BLOCK = 512  # pixels a side drawn at a time
BATCH = 3000  # samples drawn at a time, to stay in the processor's cache
_ROUNDING = 0.5001  # not 0.5, so that float error cannot tip an edge that halves a pixel


def coverage(ink: Ink, rect: Rect, scale: float = 1.0) -> np.ndarray:
    """H x W uint8, in which 255 is solid ink: `rect` of the ink enlarged by `scale`."""
    result = np.zeros((rect.height, rect.width), np.uint8)
    for block, part in _blocks(ink, rect, scale):
        result[block.within(rect)] = _alpha(part, block)
    return result


def render(ink: Ink, rect: Rect, scale: float = 1.0) -> np.ndarray:
    """Like `coverage`, as H x W x 4 RGBA with straight alpha."""
    result = np.zeros((rect.height, rect.width, 4), np.uint8)
    for block, part in _blocks(ink, rect, scale):
        target = result[block.within(rect)]
        if len({item.color for item in part.items}) > 1:
            target[:] = _mixed(part, block)
        else:
            target.view("<u4")[:] = int.from_bytes(bytes(part.items[0].color), "little")
            target[..., 3] = _alpha(part, block)
    return result


def _blocks(ink: Ink, rect: Rect, scale: float) -> Iterator[tuple[Rect, Ink]]:
    if scale != 1:
        source = Rect.around(rect.x / scale, rect.y / scale, rect.right / scale, rect.bottom / scale)
        ink = ink.take(ink.near(source.grown(1))).scaled(scale)
    for y in range(rect.y, rect.bottom, BLOCK):
        for x in range(rect.x, rect.right, BLOCK):
            block = Rect(x, y, BLOCK, BLOCK) & rect
            if part := ink.take(ink.near(block)):
                yield block, part


def _alpha(ink: Ink, rect: Rect) -> np.ndarray:
    """Where items overlap the strongest counts, so a line that was cut in two looks as it did."""
    alpha = np.zeros((rect.height, rect.width + 2), np.uint8)
    for pixel, level, _ in _fragments(ink, rect):
        np.maximum.at(alpha.reshape(-1), pixel, level)
    return alpha[:, 1:-1]


def _mixed(ink: Ink, rect: Rect) -> np.ndarray:
    """RGBA of items of several colours, each over the last. A pixel of one colour is as in `_alpha`."""
    size = rect.height * (rect.width + 2)
    paint, clear = np.zeros((size, 4), np.float32), np.ones(size, np.float32)  # `paint` is premultiplied
    strongest, last, is_mixed = np.zeros(size, np.uint8), np.full(size, -1, np.int32), np.zeros(size, bool)
    for color, run in groupby(range(len(ink)), lambda index: ink.items[index].color):
        name, solid = int.from_bytes(bytes(color)), np.array([*color, 255], np.float32)
        for pixel, level, _ in _fragments(ink.take(list(run)), rect):
            pixel, level = pixel[level > 0], level[level > 0]
            np.maximum.at(strongest, pixel, level)
            np.multiply.at(clear, pixel, 1 - level / np.float32(255))
            paint[pixel] = solid + (paint[pixel] - solid) * clear[pixel, None]
            is_mixed[pixel] |= (last[pixel] != name) & (last[pixel] >= 0)
            clear[pixel], last[pixel] = 1, name
    inked, pixels = np.flatnonzero(strongest), np.zeros((size, 4), np.uint8)
    paint = paint[inked]
    pixels[inked, :3] = paint[:, :3] * (255 / paint[:, 3:]) + 0.5
    pixels[inked, 3] = np.where(is_mixed[inked], paint[:, 3] + 0.5, strongest[inked])
    return pixels.reshape(rect.height, -1, 4)[:, 1:-1]


def _fragments(ink: Ink, rect: Rect) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Batches of (pixel, uint8 level, item). Pixels index `rect` with a spare column on each side."""
    strength = np.array([255 * item.opacity for item in ink.items])
    area = rect.height * (rect.width + 2)
    for x, y, sizes, owners, even_odd in _polygons(ink, rect):
        keys, heights, areas = _cells(x, y, sizes, owners * area, rect)
        if not len(keys):
            continue
        bits = len(keys).bit_length()
        order = np.sort(keys << bits | np.arange(len(keys)))  # several times as fast as argsort
        keys, order = order >> bits, order & (1 << bits) - 1
        ends = np.append(np.flatnonzero(keys[1:] != keys[:-1]), len(keys) - 1)
        keys, after = keys[ends], heights[order].cumsum()[ends]
        winding = np.abs([after - np.diff(areas[order].cumsum()[ends], prepend=0), after])
        cover = np.abs(winding - 2 * np.rint(winding / 2)) if even_odd else np.minimum(winding, 1)
        item = keys // area
        pixel = keys - item * area
        on_edge, beyond = (cover * strength[item] + _ROUNDING).astype(np.uint8)
        yield pixel, on_edge, item
        runs = np.flatnonzero(beyond[:-1])  # the pixels between one cell and the next
        lengths = keys[runs + 1] - keys[runs] - 1
        yield _counted(pixel[runs] + 1, lengths), beyond[runs].repeat(lengths), item[runs].repeat(lengths)


def _polygons(ink: Ink, rect: Rect) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, bool]]:
    """Batches of packed polygons: x, y, their sizes, their items, and whether they fill by even-odd."""
    lines = {index: item.samples for index, item in enumerate(ink.items) if isinstance(item, Line)}
    for index, item in enumerate(ink.items):
        if isinstance(item, Shape):
            points, sizes = packed(list(item.rings))
            yield points[:, 0], points[:, 1], sizes, np.full(len(sizes), index), not item.nonzero
    if not lines:
        return
    samples, sizes, owners = _visible(*packed(list(lines.values())), rect)
    offsets, items = np.append(0, sizes.cumsum()), np.fromiter(lines, int)[owners]
    cuts = np.searchsorted(items, items[np.searchsorted(offsets, range(0, len(samples), BATCH), "right") - 1])
    for start, stop in pairwise(np.unique([*cuts, len(sizes)]).tolist()):
        yield *outlines(samples[offsets[start] : offsets[stop]], sizes[start:stop]), items[start:stop], False


def _visible(samples: np.ndarray, sizes: np.ndarray, rect: Rect) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The stretches of packed lines that reach `rect`: their samples, their sizes, and the line of each."""
    x, y, reach = samples[:, 0], samples[:, 1], samples[:, 2] / 2 + 1
    sides = x < rect.x - reach, x > rect.right + reach, y < rect.y - reach, y > rect.bottom + reach
    outside = sum(side.view(np.uint8) << bit for bit, side in enumerate(sides))  # Cohen-Sutherland codes
    last = sizes.cumsum() - 1
    onward = (outside & np.roll(outside, -1)) == 0
    onward[last] = False
    arrived = np.roll(onward, 1)
    kept = np.flatnonzero(onward | arrived | (outside == 0))
    starts = np.flatnonzero(~arrived[kept])
    return samples[kept], np.diff(starts, append=len(kept)), np.searchsorted(last, kept[starts])


def _cells(
    x: np.ndarray, y: np.ndarray, sizes: np.ndarray, bases: np.ndarray, rect: Rect
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each piece of an edge within one pixel: its polygon's base plus its pixel, its signed height,
    and the area between it and the pixel's left side."""
    x, y = x.astype(np.float64) - (rect.x - 1), y.astype(np.float64) - rect.y
    following, last = np.arange(1, len(x) + 1), sizes.cumsum() - 1
    following[last] -= sizes
    inside = y.clip(0, rect.height)
    edges = np.flatnonzero(inside != inside[following])
    following = following[edges]
    x0, y0, rise = x[edges], y[edges], y[following] - y[edges]
    slope = (x[following] - x0) / rise
    top, bottom = np.minimum(inside[edges], inside[following]), np.maximum(inside[edges], inside[following])

    first_row = top.astype(int)
    rows = np.ceil(bottom).astype(int) - first_row
    row = _counted(first_row, rows)
    level = row.astype(np.float64)
    top, bottom = np.maximum(top.repeat(rows), level), np.minimum(bottom.repeat(rows), level + 1)
    origin, slope = (x0 - y0 * slope).repeat(rows), slope.repeat(rows)
    upper, lower = origin + top * slope, origin + bottom * slope
    left, right = np.minimum(upper, lower), np.maximum(upper, lower)
    height = np.copysign(bottom - top, rise.repeat(rows))
    row_keys = bases.repeat(sizes)[edges].repeat(rows) + row * (rect.width + 2)

    # Most pieces of a row lie in one pixel. The others are cut again, and their first part stays in place.
    column = left.clip(0, rect.width + 1).astype(int)
    more = right.clip(0, rect.width + 1).astype(int) - column
    wide = np.flatnonzero(more)
    more, steepness, end = more[wide], height[wide] / (right - left)[wide], right[wide]
    right[wide] = second = column[wide] + 1
    height[wide] = steepness * (second - left[wide])
    later = _counted(second, more)
    spans = np.ones(len(later))
    spans[more.cumsum() - 1] = end - (second + more - 1)
    heights = spans * steepness.repeat(more)
    return (
        np.concatenate([row_keys + column, row_keys[wide].repeat(more) + later]),
        np.concatenate([height, heights]),
        np.concatenate([height * ((left + right) / 2 - column), heights * spans / 2]),
    )


def _counted(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """For each start, that many whole numbers from it, end to end."""
    return (starts - counts.cumsum() + counts).repeat(counts) + np.arange(counts.sum())
