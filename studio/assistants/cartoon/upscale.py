"""Upscaling flat colour and ink so that borders and lines stay smooth and sharp at any size.

Each border is smoothed along its tangent (line integral convolution). It is then the zero crossing of a
smooth field, which, unlike the pixels, can be interpolated and thresholded again at the output's resolution.
"""

from collections.abc import Callable

import cv2
import numpy as np

from studio.assistants.cartoon.flow import (
    channel_mean,
    edge_tangent,
    gradients,
    pixel_grid,
    remap,
    shock_offsets,
    smooth_along,
    soft_clamp,
    warp,
)
from studio.runtime.progress import Progress
from studio.runtime.tiling import tiles

TILE = 512  # output pixels
MARGIN = 6  # source pixels around a tile: as far as interpolation and displacement reach
SECOND_PASS_ZOOM = 2.1  # from which smoothing twice is worth its time
COLOUR_TANGENT_SIGMA, INK_TANGENT_SIGMA = 2, 2.6  # source pixels, of the structure tensor
COLOUR_STEPS, SECOND_COLOUR_STEPS, INK_STEPS = (0.7, 1.4, 2.6), (0.7, 1.4, 2.4), (1, 2, 3.2)  # source pixels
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
    colour = smooth_along(original, edge_tangent(original, COLOUR_TANGENT_SIGMA), COLOUR_STEPS)
    if zoom > SECOND_PASS_ZOOM:
        colour = warp(colour, soft_clamp(12 * shock_offsets(colour, 1.1), 0.4))
        colour = smooth_along(colour, edge_tangent(colour, COLOUR_TANGENT_SIGMA), SECOND_COLOUR_STEPS)
    change = cv2.GaussianBlur(channel_mean(cv2.absdiff(colour, original)), (0, 0), 0.8)
    keep_original = ((change - DETAIL_LEVELS[0]) / (DETAIL_LEVELS[1] - DETAIL_LEVELS[0])).clip(0, 1)
    colour = cv2.blendLinear(original, colour, keep_original, 1 - keep_original)
    colour = clamped_unsharp(colour, cv2.GaussianBlur(colour, (5, 5), 0.9), UNSHARP_GAIN)
    offsets = 1.2 * zoom * shock_offsets(colour, 0.6)

    def render_tile(sample: Sampler) -> np.ndarray:
        return sample(colour, soft_clamp(sample(offsets), max(1 - 1 / zoom, 0.1)))

    return _render_tiled(render_tile, flat.shape, size, progress)


def upscale_ink(
    logits: np.ndarray, coverage: np.ndarray, size: tuple[int, int], progress: Progress
) -> np.ndarray:
    """uint8 coverage at `size`, as a distance field cut from H x W uint8 `logits`.

    `coverage` is a rising table from the 256 stored logits to 0..255.
    """
    zoom, field, solid = size[0] / logits.shape[1], logits.astype(np.float32), float(coverage[-1])
    for _ in range(2 if zoom > SECOND_PASS_ZOOM else 1):
        field = smooth_along(field, edge_tangent(field, INK_TANGENT_SIGMA), INK_STEPS, cv2.INTER_CUBIC)
    # One tone across a line, however faint: the ink's own soft edge would look like a smudge.
    strongest = cv2.dilate(cv2.LUT(cv2.convertScaleAbs(field), coverage), None)
    line_peak = cv2.GaussianBlur(strongest, (0, 0), 1.3)
    edge_levels = np.maximum(np.arange(256) * LINE_EDGE, MIN_COVERAGE * solid)
    inside = field - cv2.LUT(line_peak, np.searchsorted(coverage, edge_levels, "right").astype(np.float32))
    gradient = cv2.GaussianBlur(cv2.magnitude(*gradients(inside)), (0, 0), 0.8)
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
    grid = pixel_grid(2 * (rows - top) - 0.5, 2 * (columns - left) - 0.5)

    def sample(field: np.ndarray, offsets: np.ndarray | None = None) -> np.ndarray:
        # OpenCV's cubic alone ripples along a slope, which shows as a saw edge.
        fine = cv2.resize(field[window], None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
        at = grid if offsets is None else cv2.scaleAdd(offsets, 2, grid)
        return remap(cv2.GaussianBlur(fine, (5, 5), 0.9), at)

    return sample
