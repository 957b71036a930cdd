"""Enlarging a drawing so that its borders and lines are smooth and crisp at any size.

Each border is first ironed along its own direction. It is then the zero of a smooth field, and such a
field, unlike the pixels, can be interpolated and cut again as sharply as the output allows.
"""

from collections.abc import Callable

import cv2
import numpy as np

from studio.runtime.progress import Progress
from studio.runtime.tiling import tiles

TILE = 512
MARGIN = 6  # of the drawing's pixels around a tile: as far as interpolation and displacement reach
FAR = 2.1  # the enlargement from which a second pass is worth its time
DETAIL = 18, 40  # levels: a change this large is no longer ironing but the loss of a detail
LINE_EDGE = 0.58  # a line ends where its coverage falls to this share of its middle's
FAINTEST = 0.16  # of solid ink: where a line tapers out

# Gives one of the drawing's fields at each pixel of an output tile, moved by H x W x 2 offsets if given.
Sampler = Callable[..., np.ndarray]


def enlarged_colour(flat: np.ndarray, size: tuple[int, int], progress: Progress) -> np.ndarray:
    """H x W x 3 uint8 at `size`, as (width, height). A shock filter (Osher and Rudin 1990) makes borders."""
    zoom, original = size[0] / flat.shape[1], flat.astype(np.float32)
    colour = _ironed(original, _tangent(original, 2), (0.7, 1.4, 2.6))
    if zoom > FAR:
        colour = _moved(colour, _limited(12 * _off_borders(colour, 1.1), 0.4))
        colour = _ironed(colour, _tangent(colour, 2), (0.7, 1.4, 2.4))
    lost = cv2.GaussianBlur(_over_channels(cv2.absdiff(colour, original)), (0, 0), 0.8)
    kept = ((lost - DETAIL[0]) / (DETAIL[1] - DETAIL[0])).clip(0, 1)
    colour = cv2.blendLinear(original, colour, kept, 1 - kept)
    colour = steepened(colour, cv2.GaussianBlur(colour, (5, 5), 0.9), 1.5)  # each interpolation softens it
    away = 1.2 * zoom * _off_borders(colour, 0.6)

    def paint(sample: Sampler) -> np.ndarray:
        return sample(colour, _limited(sample(away), max(1 - 1 / zoom, 0.1)))

    return _painted(paint, flat.shape, size, progress)


def enlarged_ink(
    logits: np.ndarray, coverage: np.ndarray, size: tuple[int, int], progress: Progress
) -> np.ndarray:
    """Coverage at `size`, from uint8 `logits` and a rising table from those to coverage."""
    zoom, belief, solid = size[0] / logits.shape[1], logits.astype(np.float32), float(coverage[-1])
    for _ in range(2 if zoom > FAR else 1):
        belief = _ironed(belief, _tangent(belief, 1.5), (0.7, 1.4), cv2.INTER_CUBIC)
    # One tone across a line, however faint: the ink's own soft edge would look like a smudge.
    strongest = cv2.dilate(cv2.LUT(cv2.convertScaleAbs(belief), coverage), None)
    middle = cv2.GaussianBlur(strongest, (0, 0), 1.3)
    rims = np.maximum(np.arange(256) * LINE_EDGE, FAINTEST * solid)
    inside = belief - cv2.LUT(middle, np.searchsorted(coverage, rims, "right").astype(np.float32))
    slope = cv2.GaussianBlur(cv2.magnitude(*_slopes(inside)), (0, 0), 0.8)
    distance = inside / (slope + 1) * (0.65 * zoom)
    tone = (middle * np.float32(1.25)).clip(1.7 * FAINTEST * solid, solid)
    return _painted(
        lambda sample: (sample(distance) + 0.5).clip(0, 1) * sample(tone), logits.shape, size, progress
    )


def steepened(
    pixels: np.ndarray, softer: np.ndarray, gain: float, limits: np.ndarray | None = None
) -> np.ndarray:
    """Sharpened without halos: no pixel leaves the range of its neighbours, or of theirs in `limits`."""
    limits = pixels if limits is None else limits
    sharp = cv2.addWeighted(pixels, 1 + gain, softer, -gain, 0)
    return cv2.min(cv2.max(sharp, cv2.erode(limits, None)), cv2.dilate(limits, None))


def _painted(
    paint: Callable[[Sampler], np.ndarray], shape: tuple[int, ...], size: tuple[int, int], progress: Progress
) -> np.ndarray:
    """A uint8 picture of `size`, a tile at a time, from fields of `shape`."""
    result = np.empty((*size[::-1], *shape[2:]), np.uint8)
    for tile in tiles(result.shape, TILE, 0):
        progress.check()
        rows, columns = (
            (np.arange(span.start, span.stop) + 0.5) * ours / theirs
            for span, ours, theirs in zip(tile.core, shape, result.shape, strict=False)
        )
        result[tile.core] = cv2.convertScaleAbs(paint(_sampler(rows, columns)))
    return result


def _sampler(rows: np.ndarray, columns: np.ndarray) -> Sampler:
    top, left = (max(int(axis[0]) - MARGIN, 0) for axis in (rows, columns))
    window = np.s_[top : int(rows[-1]) + MARGIN, left : int(columns[-1]) + MARGIN]
    places = _grid(2 * (rows - top) - 0.5, 2 * (columns - left) - 0.5)

    def sample(field: np.ndarray, offsets: np.ndarray | None = None) -> np.ndarray:
        # OpenCV's cubic alone ripples along a slope, which shows as a saw edge.
        fine = cv2.resize(field[window], None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
        at = places if offsets is None else cv2.scaleAdd(offsets, 2, places)
        return _read(cv2.GaussianBlur(fine, (5, 5), 0.9), at)

    return sample


def _tangent(values: np.ndarray, sigma: float) -> np.ndarray:
    """H x W x 2: along the nearest border, and short at corners, which have no one direction."""
    dx, dy = _slopes(values)
    xx, xy, yy = (cv2.GaussianBlur(_over_channels(p), (0, 0), sigma) for p in (dx * dx, dx * dy, dy * dy))
    contrast, angle = cv2.cartToPolar(xx - yy, 2 * xy)
    x, y = cv2.polarToCart((contrast / (xx + yy + 0.02)) ** 2, angle / 2)
    return cv2.merge([-y, x])


def _ironed(
    values: np.ndarray, tangent: np.ndarray, steps: tuple[float, ...], method: int = cv2.INTER_LINEAR
) -> np.ndarray:
    places = _grid(*map(np.arange, values.shape[:2]))
    for step in steps:
        ahead, behind = (_read(values, cv2.scaleAdd(tangent, side, places), method) for side in (step, -step))
        values = cv2.addWeighted(ahead, 0.5, behind, 0.5, 0)
    return values


def _off_borders(colour: np.ndarray, sigma: float) -> np.ndarray:
    """H x W x 2: points away from the nearest border, and is zero on it."""
    smooth = cv2.GaussianBlur(colour, (0, 0), sigma)
    dx, dy = _slopes(smooth)
    energy = _over_channels(dx * dx + dy * dy)
    (ex, ey), bend = _slopes(energy), cv2.Laplacian(smooth, -1, ksize=3, scale=-1 / 4)
    # Two measures of a border's side: the energy's fall alone closes a glint, the bend alone widens a streak.
    scale = 0.5 / (cv2.GaussianBlur(energy, (5, 5), 1) + 0.05)
    return cv2.merge(
        [(_over_channels(slope * bend) - fall / 2) * scale for slope, fall in ((dx, ex), (dy, ey))]
    )


def _limited(offsets: np.ndarray, reach: float) -> np.ndarray:
    x, y = cv2.split(offsets)
    scale = reach / np.sqrt(1 + x * x + y * y)
    return cv2.merge([x * scale, y * scale])


def _moved(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    return _read(values, offsets + _grid(*map(np.arange, values.shape[:2])))


def _grid(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return cv2.merge(np.meshgrid(columns.astype(np.float32), rows.astype(np.float32)))


def _read(values: np.ndarray, places: np.ndarray, method: int = cv2.INTER_LINEAR) -> np.ndarray:
    return cv2.remap(values, places, None, method, borderMode=cv2.BORDER_REPLICATE)


def _slopes(values: np.ndarray) -> list[np.ndarray]:
    return [cv2.Scharr(values, -1, *order, scale=1 / 32) for order in ((1, 0), (0, 1))]


def _over_channels(values: np.ndarray) -> np.ndarray:
    return cv2.transform(values, np.full((1, 3), 1 / 3)) if values.ndim == 3 else values
