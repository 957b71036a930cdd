"""A picture of a drawing, which has no stroke order, as a `Sketch` with an estimated one."""

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes
from skimage.filters import apply_hysteresis_threshold
from skimage.morphology import skeletonize

from studio.assistants.search.sketch import MARGIN, SIDE, Sketch
from studio.imaging.masks import disc
from studio.imaging.sizes import scaled_size

WORK_SIDE = 1024
TRACE_SIDE = 320
FAINTEST = 16  # grey levels between ink and paper
SPECK = 0.004  # of all the ink; smaller marks don't widen the frame
INK_LEVEL = 0.3
MOST_ZOOM = 1.15


def shrink(pixels: np.ndarray, side: int) -> np.ndarray:
    """At most `side` pixels on the long side."""
    return _scaled(pixels, side) if max(pixels.shape[:2]) > side else pixels


def is_drawing(pixels: np.ndarray) -> bool:
    """Whether an H x W x 3 picture is mostly bare, even paper with lines on it, as no photo is."""
    grey = _dark_on_light(shrink(pixels, 512))
    paper = _paper(grey, 15)
    lightest = np.percentile(paper, 90)
    solid = paper < 0.7 * lightest
    lines = ((paper - grey >= FAINTEST) & ~solid).mean()
    blotted = (solid | (cv2.morphologyEx(paper, cv2.MORPH_GRADIENT, disc(5)) > 10)).mean()
    # On pure white, which is a scan or a digital drawing, much more shading is believable.
    most_lines, most_blotted = (0.65, 0.3) if lightest > 250 else (0.2, 0.12)
    return bool(lines < most_lines and blotted < min(most_blotted, 2 * lines + 0.002))


def trace(pixels: np.ndarray) -> Sketch | None:
    """The lines of an H x W x 3 picture, long outer contours first. None if it is blank."""
    grey = _dark_on_light(shrink(pixels, WORK_SIDE))
    darkness = 1 - grey / np.maximum(_paper(grey, max(grey.shape) // 8), 1)
    if darkness.max() * 255 < FAINTEST:
        return None
    darkest, grain = np.percentile(darkness[darkness > darkness.max() / 3], 90), np.median(darkness) * 1.5
    ink = _cropped(np.clip((darkness - grain) / max(darkest - grain, 0.01), 0, 1))
    lines = _lines(_scaled(ink, min(TRACE_SIDE, round(1.4 * max(ink.shape)))))
    skeleton = skeletonize(_framed(lines.astype(np.float32)) > 0.5).astype(np.uint8)
    around = cv2.boxFilter(skeleton, -1, (3, 3), normalize=False)
    # The contour of a branch, cut off at its junctions, runs along it and back.
    contours, links = cv2.findContours(skeleton & (around < 4), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    if not contours:
        return None
    paths = [path[:, 0] for path, link in zip(contours, links[0], strict=True) if link[3] < 0]
    outer = 0.15 + np.exp(-_depth_inside(skeleton) / 6)
    paths.sort(key=lambda path: -outer[path[:, 1], path[:, 0]].sum())
    strokes = [cv2.approxPolyDP(path, 0.8, True)[:, 0].astype(float) for path in paths]
    return Sketch([np.vstack([each, each[:1]]) for each in strokes], _squared(ink))


def _squared(ink: np.ndarray) -> np.ndarray:
    """A small drawing keeps wide margins, since its lines would blur if it filled the square."""
    ink = _scaled(ink, round(min(SIDE * (1 - 2 * MARGIN), MOST_ZOOM * max(ink.shape))))
    gaps = [((SIDE - length) // 2, (SIDE - length + 1) // 2) for length in ink.shape]
    return np.pad((255 * ink).astype(np.uint8), gaps)


def _lines(ink: np.ndarray) -> np.ndarray:
    """Pencil shading stays out, and a solid area gives its outline."""
    smooth = cv2.GaussianBlur(ink, (0, 0), 1)
    broad = cv2.morphologyEx(smooth, cv2.MORPH_OPEN, disc(13))
    ridges = np.maximum(smooth - broad, broad - cv2.erode(broad, disc(5)))
    strong = np.percentile(ridges[ridges >= ridges.max() / 5], 90)
    return apply_hysteresis_threshold(ridges, 0.4 * strong, 0.65 * strong)


def _dark_on_light(pixels: np.ndarray) -> np.ndarray:
    """Grey values in which coloured pencil is dark, and so is chalk on a blackboard."""
    grey = pixels.min(2).astype(np.float32)
    low, middle, high = np.percentile(grey, [0.1, 50, 99.9])
    return (
        255 - pixels.max(2).astype(np.float32)
        if middle < 128 and high - middle > 2 * (middle - low)
        else grey
    )


def _paper(grey: np.ndarray, widest_line: int) -> np.ndarray:
    return cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((widest_line | 1,) * 2, np.uint8))


def _cropped(ink: np.ndarray) -> np.ndarray:
    """The drawing without its margins and far-off dust."""
    marks = (ink > INK_LEVEL).astype(np.uint8)
    count, groups = cv2.connectedComponents(cv2.dilate(marks, disc(7)))
    amounts = np.bincount(groups[marks > 0], minlength=count)
    kept = (amounts >= min(SPECK * amounts.sum(), amounts.max()))[groups] & (marks > 0)
    left, top, width, height = cv2.boundingRect(kept.astype(np.uint8))
    ink = ink[top : top + height, left : left + width]
    if (step := max(ink.shape) // TRACE_SIDE) > 1:  # or hairlines would fade away
        ink = cv2.dilate(ink, np.ones((step, step), np.uint8))
    return np.pad(ink, 3)


def _framed(ink: np.ndarray) -> np.ndarray:
    return np.pad(_scaled(ink, TRACE_SIDE), 12)


def _depth_inside(lines: np.ndarray) -> np.ndarray:
    """Each pixel's distance from the outside of the drawing, small gaps in its outline closed."""
    body = binary_fill_holes(cv2.dilate(lines, disc(17))).astype(np.uint8)
    return np.maximum(cv2.distanceTransform(body, cv2.DIST_L2, 3) - 9, 0)


def _scaled(pixels: np.ndarray, side: int) -> np.ndarray:
    factor = side / max(pixels.shape[:2])
    how = cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR
    return cv2.resize(pixels, scaled_size(pixels.shape, factor), interpolation=how)
