"""Clean line art to vectors, without the network."""

from dataclasses import replace

import cv2
import numpy as np
from PIL import Image

from studio.assistants.arrays import as_pixels
from studio.assistants.tracer import InkMaps, thick_areas, trace_maps, trace_shapes
from studio.document.ink import Ink
from studio.document.ink.model import pack
from studio.files.srgb import dpi_of, to_srgb8
from studio.files.svg import svg_text
from studio.imaging.line_art import FAINTEST_INK, darkness_of, on_paper
from studio.imaging.sizes import resize_channels, scaled_size
from studio.runtime.progress import Progress

FAINT = 56  # coverage, of 255, under which there is no line
SOLID = 200  # coverage that is full ink
VALLEY = 0.97  # a lighter pixel this far below its surroundings parts two lines
FINE = 0.3  # a drawing with this share of fine lines is enlarged by a whole factor,
LARGEST_ENLARGED = 8_000_000  # to no more pixels than this
BROAD, SMALLEST_REDUCED = 10, 400  # px; a drawing with hardly any finer line is halved, if it is larger
GRAIN_LEVELS, MOST_GRAIN = (75, 190), 0.1  # coverage of grey inside a mark, and its share in even ink
GRAIN_BLUR, GRAIN_GAIN = 1.0, 1.25  # px, and the factor that then makes such marks solid again
GREY = 32  # levels between channels; a line on paper with less colour than this is black
SAME_COLOUR = 48  # levels in any channel within which lines share one colour


def trace(lines: Image.Image | np.ndarray, outline: bool = False) -> str:
    """SVG text of clean line art: lines of any colour, on light paper or on a clear background.

    Lines become editable Bézier strokes and solid blacks become fills. With `outline`, all ink becomes
    filled shapes. An image that states its DPI keeps its print size.
    """
    dpi = None
    if isinstance(lines, Image.Image):
        lines = to_srgb8(lines)  # turning it upright may swap the two resolutions
        dpi = dpi_of(lines)
    pixels = as_pixels(lines)
    return svg_text(trace_line_art(pixels, outline=outline), (pixels.shape[1], pixels.shape[0]), dpi)


def trace_line_art(pixels: np.ndarray, progress: Progress | None = None, outline: bool = False) -> Ink:
    """The lines and solids of grey, RGB or RGBA pixels, in their colours; with `outline`, only shapes."""
    coverage = coverage_of(on_paper(pixels))
    if is_grainy(coverage) and not outline:
        coverage = cv2.convertScaleAbs(cv2.GaussianBlur(coverage, (0, 0), GRAIN_BLUR), alpha=GRAIN_GAIN)
    ink = trace_shapes(coverage > 127, coverage) if outline else trace_coverage(coverage, progress)
    return _coloured(ink, pixels, coverage) if ink and pixels.ndim == 3 else ink


def coverage_of(rgb: np.ndarray) -> np.ndarray:
    """H x W uint8 of a clean drawing on even paper, stretched so that paper is 0 and the darkest ink 255."""
    ink = darkness_of(rgb)
    counts = cv2.calcHist([ink], [0], None, [256], [0, 256]).ravel()
    paper, darkest = int(counts[:128].argmax()), int(np.flatnonzero(counts)[-1])
    if darkest - paper < FAINTEST_INK:
        return np.zeros_like(ink)
    return cv2.LUT(ink, np.interp(range(256), [paper, darkest], [0, 255]).round().astype(np.uint8))


def trace_coverage(
    coverage: np.ndarray, progress: Progress | None = None, faint: int = FAINT, enlargement: int = 2
) -> Ink:
    """Black ink for H x W uint8 coverage over `faint`. Fine lines are traced at up to that `enlargement`."""
    mask = (coverage > 127).view(np.uint8)
    edge = mask > cv2.erode(mask, None)
    length = max(int(edge.sum()), 1)

    def share_under(width: int) -> float:
        square = np.ones((width | 1,) * 2, np.uint8)  # an even one would shift the result
        wide = cv2.morphologyEx(mask, cv2.MORPH_OPEN, square)
        return int(np.count_nonzero(edge > wide)) / length

    room = min(int((LARGEST_ENLARGED / coverage.size) ** 0.5), enlargement)
    scale = room if room > 1 and share_under(3) > FINE else 1.0
    while (
        scale <= 1 and min(mask.shape) * scale > SMALLEST_REDUCED and share_under(round(BROAD / scale)) < 0.05
    ):
        scale /= 2
    size = scaled_size(coverage.shape, scale)
    ink = _traced(resize_channels(coverage, size), faint, scale > 1, progress)
    return resized(ink, size[::-1], coverage.shape)


def is_grainy(coverage: np.ndarray) -> bool:
    """Whether the marks of H x W uint8 coverage are grey inside, as pencil is and ink is not."""
    marks = (coverage > GRAIN_LEVELS[0]).view(np.uint8)
    grain = cv2.erode(marks, None) & (coverage < GRAIN_LEVELS[1])
    return cv2.countNonZero(grain) > MOST_GRAIN * cv2.countNonZero(marks)


def resized(ink: Ink, shape: tuple[int, ...], new_shape: tuple[int, ...]) -> Ink:
    """Ink of a picture of `shape`, for that picture at `new_shape`."""
    return ink.transformed(np.eye(2, 3) * np.divide(new_shape[1::-1], shape[1::-1])[:, None])


def _traced(coverage: np.ndarray, faint: int, is_fine: bool, progress: Progress | None) -> Ink:
    # Half of the line's own darkness, so that a hairline does not break where it pales.
    mask = (coverage > faint) & (coverage > cv2.dilate(coverage, None) // 2)
    solid = thick_areas(mask & (coverage > 127), coverage > SOLID)
    if is_fine:  # such lines blur into their neighbours; within a broad one, a valley is only grain
        mask &= (coverage > SOLID) | (
            coverage >= cv2.GaussianBlur(coverage, (7, 7), 1.5) * np.float32(VALLEY)
        )
    maps = InkMaps(coverage, mask, np.full_like(coverage, 255), coverage > faint, solid)
    return trace_maps(maps, 0, progress)


def _coloured(ink: Ink, pixels: np.ndarray, coverage: np.ndarray) -> Ink:
    """Each item in the mean colour under it. Items of nearly the same colour get exactly the same."""
    samples, sizes, items_of_paths = pack(ink.items)
    owners = items_of_paths.repeat(sizes)
    height, width = coverage.shape
    x = (samples[:, 0] + np.array([[0], [-1], [1], [0], [0]])).astype(int).clip(0, width - 1)
    y = (samples[:, 1] + np.array([[0], [0], [0], [-1], [1]])).astype(int).clip(0, height - 1)
    darkest = coverage[y, x].argmax(0), np.arange(len(samples))
    under, weight = pixels[y[darkest], x[darkest]], coverage[y, x].max(0) ** 4.0 + 1e-6
    totals = np.bincount(owners, weight)
    colours = np.stack([np.bincount(owners, weight * under[:, n]) / totals for n in range(3)], 1)
    if pixels.shape[2] == 3 or pixels[..., 3].min() == 255:
        # A thin or pale line is mixed with its paper, and its width has already taken that into account.
        cover = np.bincount(owners, weight * coverage[y, x].max(0)) / totals / 255
        colours = (255 - (255 - colours) / cover.clip(0.1)[:, None]).clip(0)
        colours[np.ptp(colours, axis=1) < GREY] = 0
    items, left = list(ink.items), np.argsort(-totals)
    while len(left):
        red, green, blue = colours[left[0]].round().astype(int).tolist()
        alike = np.abs(colours[left] - colours[left[0]]).max(1) < SAME_COLOUR
        for index in left[alike].tolist():
            items[index] = replace(items[index], color=(red, green, blue))
        left = left[~alike]
    return Ink(items, ink.boxes)
