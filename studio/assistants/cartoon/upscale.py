"""Upscaling flat colour and ink so that borders and lines stay smooth and sharp at any size.

Each border is smoothed along its tangent (line integral convolution). It is then the zero crossing of a
smooth field, which, unlike the pixels, can be interpolated and thresholded again at the output's resolution.
"""

from collections.abc import Callable

import cv2
import numpy as np

from studio.runtime.progress import Progress
from studio.runtime.tiling import tiles

TILE = 512  # output pixels
MARGIN = 6  # source pixels around a tile: as far as interpolation and displacement reach
SECOND_PASS_ZOOM = 2.1  # from which smoothing twice is worth its time
COLOUR_TANGENT_SIGMA, INK_TANGENT_SIGMA = 2, 1.5  # source pixels, of the structure tensor
COLOUR_STEPS, SECOND_COLOUR_STEPS, INK_STEPS = (0.7, 1.4, 2.6), (0.7, 1.4, 2.4), (0.7, 1.4)  # source pixels
DETAIL_LEVELS = 18, 40  # of 255: between these, a change by smoothing comes to count as a lost detail
UNSHARP_GAIN = 1.5  # makes up for the blur of each interpolation
LINE_EDGE = 0.58  # a line ends where its coverage falls to this fraction of its peak
MIN_COVERAGE = 0.16  # of solid ink: where a line tapers out
INK_EDGE_SLOPE = 0.65  # coverage for each output pixel across a line's edge
INK_TONE_GAIN = 1.25  # on a line's blurred peak

# Samples a source-sized field at each pixel of an output tile, moved by H x W x 2 offsets if given.
Sampler = Callable[..., np.ndarray]


def upscale_colour(flat: np.ndarray, size: tuple[int, int], progress: Progress) -> np.ndarray:
    """H x W x 3 uint8 colour at `size` (width, height), by a shock filter (Osher and Rudin 1990)."""
    zoom, original = size[0] / flat.shape[1], flat.astype(np.float32)
    colour = _smooth_along(original, _edge_tangent(original, COLOUR_TANGENT_SIGMA), COLOUR_STEPS)
    if zoom > SECOND_PASS_ZOOM:
        colour = _warp(colour, _soft_clamp(12 * _shock_offsets(colour, 1.1), 0.4))
        colour = _smooth_along(colour, _edge_tangent(colour, COLOUR_TANGENT_SIGMA), SECOND_COLOUR_STEPS)
    change = cv2.GaussianBlur(_channel_mean(cv2.absdiff(colour, original)), (0, 0), 0.8)
    keep_original = ((change - DETAIL_LEVELS[0]) / (DETAIL_LEVELS[1] - DETAIL_LEVELS[0])).clip(0, 1)
    colour = cv2.blendLinear(original, colour, keep_original, 1 - keep_original)
    colour = clamped_unsharp(colour, cv2.GaussianBlur(colour, (5, 5), 0.9), UNSHARP_GAIN)
    offsets = 1.2 * zoom * _shock_offsets(colour, 0.6)

    def render_tile(sample: Sampler) -> np.ndarray:
        return sample(colour, _soft_clamp(sample(offsets), max(1 - 1 / zoom, 0.1)))

    return _render_tiled(render_tile, flat.shape, size, progress)


def upscale_ink(
    logits: np.ndarray, coverage: np.ndarray, size: tuple[int, int], progress: Progress
) -> np.ndarray:
    """uint8 coverage at `size`, as a distance field cut from H x W uint8 `logits`.

    `coverage` is a rising table from the 256 stored logits to 0..255.
    """
    zoom, field, solid = size[0] / logits.shape[1], logits.astype(np.float32), float(coverage[-1])
    for _ in range(2 if zoom > SECOND_PASS_ZOOM else 1):
        field = _smooth_along(field, _edge_tangent(field, INK_TANGENT_SIGMA), INK_STEPS, cv2.INTER_CUBIC)
    # One tone across a line, however faint: the ink's own soft edge would look like a smudge.
    strongest = cv2.dilate(cv2.LUT(cv2.convertScaleAbs(field), coverage), None)
    line_peak = cv2.GaussianBlur(strongest, (0, 0), 1.3)
    edge_levels = np.maximum(np.arange(256) * LINE_EDGE, MIN_COVERAGE * solid)
    inside = field - cv2.LUT(line_peak, np.searchsorted(coverage, edge_levels, "right").astype(np.float32))
    gradient = cv2.GaussianBlur(cv2.magnitude(*_gradients(inside)), (0, 0), 0.8)
    distance = inside / (gradient + 1) * (INK_EDGE_SLOPE * zoom)
    tone = (line_peak * np.float32(INK_TONE_GAIN)).clip(1.7 * MIN_COVERAGE * solid, solid)
    return _render_tiled(
        lambda sample: (sample(distance) + 0.5).clip(0, 1) * sample(tone), logits.shape, size, progress
    )


def clamped_unsharp(
    pixels: np.ndarray, blurred: np.ndarray, gain: float, limits: np.ndarray | None = None
) -> np.ndarray:
    """An unsharp mask without halos: each pixel stays within its 3 x 3 range in `limits`, or in `pixels`."""
    limits = pixels if limits is None else limits
    sharp = cv2.addWeighted(pixels, 1 + gain, blurred, -gain, 0)
    return cv2.min(cv2.max(sharp, cv2.erode(limits, None)), cv2.dilate(limits, None))


def _render_tiled(
    render_tile: Callable[[Sampler], np.ndarray],
    shape: tuple[int, ...],
    size: tuple[int, int],
    progress: Progress,
) -> np.ndarray:
    """A uint8 picture of `size`, a tile at a time, from fields of `shape`."""
    result = np.empty((*size[::-1], *shape[2:]), np.uint8)
    for tile in tiles(result.shape, TILE, 0):
        progress.check()
        rows, columns = (
            (np.arange(span.start, span.stop) + 0.5) * source_side / result_side
            for span, source_side, result_side in zip(tile.core, shape, result.shape, strict=False)
        )
        result[tile.core] = cv2.convertScaleAbs(render_tile(_sampler(rows, columns)))
    return result


def _sampler(rows: np.ndarray, columns: np.ndarray) -> Sampler:
    top, left = (max(int(axis[0]) - MARGIN, 0) for axis in (rows, columns))
    window = np.s_[top : int(rows[-1]) + MARGIN, left : int(columns[-1]) + MARGIN]
    grid = _grid(2 * (rows - top) - 0.5, 2 * (columns - left) - 0.5)

    def sample(field: np.ndarray, offsets: np.ndarray | None = None) -> np.ndarray:
        # OpenCV's cubic alone ripples along a slope, which shows as a saw edge.
        fine = cv2.resize(field[window], None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
        at = grid if offsets is None else cv2.scaleAdd(offsets, 2, grid)
        return _remap(cv2.GaussianBlur(fine, (5, 5), 0.9), at)

    return sample


def _edge_tangent(values: np.ndarray, sigma: float) -> np.ndarray:
    """H x W x 2, from the structure tensor: along the nearest edge, and short at corners."""
    dx, dy = _gradients(values)
    xx, xy, yy = (cv2.GaussianBlur(_channel_mean(p), (0, 0), sigma) for p in (dx * dx, dx * dy, dy * dy))
    contrast, angle = cv2.cartToPolar(xx - yy, 2 * xy)
    x, y = cv2.polarToCart((contrast / (xx + yy + 0.02)) ** 2, angle / 2)
    return cv2.merge([-y, x])


def _smooth_along(
    values: np.ndarray, tangent: np.ndarray, steps: tuple[float, ...], method: int = cv2.INTER_LINEAR
) -> np.ndarray:
    grid = _grid(*map(np.arange, values.shape[:2]))
    for step in steps:
        ahead, behind = (_remap(values, cv2.scaleAdd(tangent, side, grid), method) for side in (step, -step))
        values = cv2.addWeighted(ahead, 0.5, behind, 0.5, 0)
    return values


def _shock_offsets(colour: np.ndarray, sigma: float) -> np.ndarray:
    """H x W x 2 vectors that point away from the nearest border, and are zero on it."""
    smooth = cv2.GaussianBlur(colour, (0, 0), sigma)
    dx, dy = _gradients(smooth)
    energy = _channel_mean(dx * dx + dy * dy)
    (ex, ey), laplacian = _gradients(energy), cv2.Laplacian(smooth, -1, ksize=3, scale=-1 / 4)
    # Two measures of a border's side: energy alone closes a highlight, the Laplacian alone widens a streak.
    scale = 0.5 / (cv2.GaussianBlur(energy, (5, 5), 1) + 0.05)
    return cv2.merge(
        [(_channel_mean(gradient * laplacian) - fall / 2) * scale for gradient, fall in ((dx, ex), (dy, ey))]
    )


def _soft_clamp(offsets: np.ndarray, limit: float) -> np.ndarray:
    x, y = cv2.split(offsets)
    scale = limit / np.sqrt(1 + x * x + y * y)
    return cv2.merge([x * scale, y * scale])


def _warp(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    return _remap(values, offsets + _grid(*map(np.arange, values.shape[:2])))


def _grid(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return cv2.merge(np.meshgrid(columns.astype(np.float32), rows.astype(np.float32)))


def _remap(values: np.ndarray, grid: np.ndarray, method: int = cv2.INTER_LINEAR) -> np.ndarray:
    return cv2.remap(values, grid, None, method, borderMode=cv2.BORDER_REPLICATE)


def _gradients(values: np.ndarray) -> list[np.ndarray]:
    return [cv2.Scharr(values, -1, *order, scale=1 / 32) for order in ((1, 0), (0, 1))]


def _channel_mean(values: np.ndarray) -> np.ndarray:
    return cv2.transform(values, np.full((1, 3), 1 / 3)) if values.ndim == 3 else values
