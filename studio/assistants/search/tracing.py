"""A picture of a drawing, which has no stroke order, as a `Sketch` with an estimated one."""

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes
from skimage.filters import apply_hysteresis_threshold
from skimage.morphology import skeletonize

from studio.assistants.search.sketch import MARGIN, SIDE, Sketch
from studio.imaging.masks import disc
from studio.imaging.sizes import scaled_size

WORK_SIDE, CLASSIFY_SIDE, TRACE_SIDE = 1024, 512, 320  # pixels on the long side
MIN_CONTRAST = 16  # grey levels between ink and paper
SOLID_LEVEL = 0.7  # of the paper's lightness, under which a broad area is a fill
UNEVEN_LEVELS, WHITE_LEVEL = 10, 250  # grey levels: a step in the paper, and pure white paper
# The largest fractions of lines and of uneven paper in a sketch. On pure white, more shading is believable.
LIMITS_ON_WHITE, LIMITS_ON_PAPER = (0.65, 0.3), (0.2, 0.12)
NOISE_GAIN = 1.5  # times the median darkness, which is the paper's grain
INK_LEVEL = 0.3  # of full ink
MIN_COMPONENT = 0.004  # of all the ink; smaller marks don't widen the frame
HYSTERESIS = 0.4, 0.65  # of the strong ridges' height
OUTLINE_DEPTH, INNER_WEIGHT = 6, 0.15  # pixels over which a line's weight falls inwards, and its floor
SIMPLIFY_PIXELS = 0.8
MAX_ZOOM = 1.15  # on a small drawing, whose lines would blur if it filled the square


def limit_size(pixels: np.ndarray, side: int) -> np.ndarray:
    """At most `side` pixels on the long side."""
    return _resize_long_side(pixels, side) if max(pixels.shape[:2]) > side else pixels


def is_sketch(pixels: np.ndarray) -> bool:
    """Whether an H x W x 3 picture is mostly bare, even paper with lines on it, as no photo is."""
    grey = _dark_on_light(limit_size(pixels, CLASSIFY_SIDE))
    paper = _paper_level(grey, 15)
    lightest = np.percentile(paper, 90)
    solid = paper < SOLID_LEVEL * lightest
    lines = ((paper - grey >= MIN_CONTRAST) & ~solid).mean()
    uneven = (solid | (cv2.morphologyEx(paper, cv2.MORPH_GRADIENT, disc(5)) > UNEVEN_LEVELS)).mean()
    max_lines, max_uneven = LIMITS_ON_WHITE if lightest > WHITE_LEVEL else LIMITS_ON_PAPER
    return bool(lines < max_lines and uneven < min(max_uneven, 2 * lines + 0.002))


def trace(pixels: np.ndarray) -> Sketch | None:
    """The skeleton of an H x W x 3 uint8 picture as strokes, long outer contours first. None if blank."""
    grey = _dark_on_light(limit_size(pixels, WORK_SIDE))
    darkness = 1 - grey / np.maximum(_paper_level(grey, max(grey.shape) // 8), 1)
    if darkness.max() * 255 < MIN_CONTRAST:
        return None
    darkest = np.percentile(darkness[darkness > darkness.max() / 3], 90)
    noise = np.median(darkness) * NOISE_GAIN
    ink = _crop_to_ink(np.clip((darkness - noise) / max(darkest - noise, 0.01), 0, 1))
    lines = _line_mask(_resize_long_side(ink, min(TRACE_SIDE, round(1.4 * max(ink.shape)))))
    skeleton = skeletonize(_to_trace_size(lines.astype(np.float32)) > 0.5).astype(np.uint8)
    neighbours = cv2.boxFilter(skeleton, -1, (3, 3), normalize=False)
    # The contour of a branch, cut off at its junctions, runs along it and back.
    contours, hierarchy = cv2.findContours(skeleton & (neighbours < 4), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    if not contours:
        return None
    paths = [path[:, 0] for path, link in zip(contours, hierarchy[0], strict=True) if link[3] < 0]
    outline_weight = INNER_WEIGHT + np.exp(-_depth_inside(skeleton) / OUTLINE_DEPTH)
    paths.sort(key=lambda path: -outline_weight[path[:, 1], path[:, 0]].sum())
    strokes = [cv2.approxPolyDP(path, SIMPLIFY_PIXELS, True)[:, 0].astype(float) for path in paths]
    return Sketch([np.vstack([each, each[:1]]) for each in strokes], _pad_to_square(ink))


def _pad_to_square(ink: np.ndarray) -> np.ndarray:
    """H x W ink in 0..1, centred in 224 x 224 uint8."""
    ink = _resize_long_side(ink, round(min(SIDE * (1 - 2 * MARGIN), MAX_ZOOM * max(ink.shape))))
    gaps = [((SIDE - length) // 2, (SIDE - length + 1) // 2) for length in ink.shape]
    return np.pad((255 * ink).astype(np.uint8), gaps)


def _line_mask(ink: np.ndarray) -> np.ndarray:
    """H x W bool, by a top-hat and hysteresis. Shading stays out, and a solid area gives its outline."""
    smooth = cv2.GaussianBlur(ink, (0, 0), 1)
    broad = cv2.morphologyEx(smooth, cv2.MORPH_OPEN, disc(13))
    ridges = np.maximum(smooth - broad, broad - cv2.erode(broad, disc(5)))
    strong = np.percentile(ridges[ridges >= ridges.max() / 5], 90)
    return apply_hysteresis_threshold(ridges, *(level * strong for level in HYSTERESIS))


def _dark_on_light(pixels: np.ndarray) -> np.ndarray:
    """Grey values in which coloured pencil is dark, and so is chalk on a blackboard."""
    grey = pixels.min(2).astype(np.float32)
    low, middle, high = np.percentile(grey, [0.1, 50, 99.9])
    return (
        255 - pixels.max(2).astype(np.float32)
        if middle < 128 and high - middle > 2 * (middle - low)
        else grey
    )


def _paper_level(grey: np.ndarray, widest_line: int) -> np.ndarray:
    """H x W grey values with the lines removed, by a morphological closing."""
    return cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((widest_line | 1,) * 2, np.uint8))


def _crop_to_ink(ink: np.ndarray) -> np.ndarray:
    """The drawing without its margins and far-off dust."""
    marks = (ink > INK_LEVEL).astype(np.uint8)
    count, groups = cv2.connectedComponents(cv2.dilate(marks, disc(7)))
    amounts = np.bincount(groups[marks > 0], minlength=count)
    kept = (amounts >= min(MIN_COMPONENT * amounts.sum(), amounts.max()))[groups] & (marks > 0)
    left, top, width, height = cv2.boundingRect(kept.astype(np.uint8))
    ink = ink[top : top + height, left : left + width]
    if (step := max(ink.shape) // TRACE_SIDE) > 1:  # or hairlines would fade away
        ink = cv2.dilate(ink, np.ones((step, step), np.uint8))
    return np.pad(ink, 3)


def _to_trace_size(ink: np.ndarray) -> np.ndarray:
    return np.pad(_resize_long_side(ink, TRACE_SIDE), 12)


def _depth_inside(lines: np.ndarray) -> np.ndarray:
    """Each pixel's distance from the outside of the drawing, small gaps in its outline closed."""
    body = binary_fill_holes(cv2.dilate(lines, disc(17))).astype(np.uint8)
    return np.maximum(cv2.distanceTransform(body, cv2.DIST_L2, 3) - 9, 0)


def _resize_long_side(pixels: np.ndarray, side: int) -> np.ndarray:
    factor = side / max(pixels.shape[:2])
    interpolation = cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR
    return cv2.resize(pixels, scaled_size(pixels.shape, factor), interpolation=interpolation)
