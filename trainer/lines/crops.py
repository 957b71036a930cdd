"""The ink that is wanted in a synthetic example: a random piece of a clean drawing, with its widths.

Numbers inside functions are the ranges of random draws, in pixels.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import cKDTree

from studio.assistants.tracer.skeleton import xy
from studio.imaging.chains import ragged
from trainer.distributions import log_uniform
from trainer.lines import media
from trainer.lines.drawings import Curves, Drawing, Polylines
from trainer.lines.figures import ellipse
from trainer.lines.strokes import borders, dashed, hatching, tufted

MARGIN = 16  # px; strokes are made this far outside the crop, so that its edge is no special place
HATCHED_SHARE, DASHED_SHARE, BORDER_SHARE = 0.1, 0.12, 0.2  # of the crops of curves
PUPILS_SHARE, BROWS_SHARE, TUFTED_SHARE = 0.16, 0.16, 0.15


@dataclass
class Crop:
    """The ink that is wanted."""

    lines: Polylines  # a point for each pixel of length; outlines of solids too
    widths: np.ndarray  # px, for each point
    solid: np.ndarray  # 0..1
    ink: np.ndarray | None = None  # 0..1; None stands for the lines and solids as a pen draws them

    def drawn(self) -> np.ndarray:
        if self.ink is not None:
            return self.ink
        # An outline adds nothing to its solid.
        widths = np.where(
            media.sample(cv2.dilate(self.solid, None), self.lines.points) > 0.5, 0.6, self.widths
        )
        return np.maximum(media.pen(self.lines, widths, len(self.solid)), self.solid)


def random_warp(rng: np.random.Generator, drawing: Drawing, zoom: float, size: int) -> np.ndarray:
    """A 2 x 3 matrix that brings some point of a line near the middle of the crop."""
    angle = rng.normal(0, 15) if rng.random() < 0.5 else rng.uniform(0, 360)
    linear = cv2.getRotationMatrix2D((0, 0), angle, zoom)[:, :2] * (rng.choice((-1, 1)), 1)
    linear = linear @ (np.eye(2) + rng.normal(0, 0.08, (2, 2)))
    focus = drawing.lines.points[rng.integers(len(drawing.lines.points))]
    return np.column_stack([linear, rng.uniform(0.25, 0.75, 2) * size - linear @ focus])


def in_crop(lines: Polylines, warp: np.ndarray, size: int) -> Polylines:
    return lines.warped(warp).within(-MARGIN, size + MARGIN).resampled()


def crop_of(
    rng: np.random.Generator,
    drawing: Drawing,
    warp: np.ndarray,
    width: float,
    spread: float,
    size: int,
    is_plain: bool,
) -> Crop:
    """For a rough whose strokes stray by `spread`. One that `is_plain` has only the drawing's own lines."""
    lines = in_crop(drawing.lines, warp, size)
    black = drawing.filled(warp, (size, size)).astype("f4") / 255
    if drawing.ink is not None:
        shrink = 1 / np.linalg.norm(warp[0, :2])
        source = media.blur(drawing.ink, 0.35 * shrink) if shrink > 1.4 else drawing.ink
        ink = cv2.warpAffine(source, warp, (size, size), flags=cv2.INTER_CUBIC).astype("f4") / 255
        widths = ink_per_length(ink * (1 - black), lines, 1.5 + width / 4) * width / (drawing.width / shrink)
        return Crop(lines, widths.clip(0.6 * width, 2.2 * width), black, ink)
    if not is_plain and rng.random() < BORDER_SHARE:  # alone, it must not be taken for ruling or a fold
        frame = borders(rng, size).within(-MARGIN, size + MARGIN)
        lines = lines + frame if black.any() or rng.random() < 0.3 else frame
    if not is_plain and not black.any() and rng.random() < TUFTED_SHARE:
        lines = tufted(rng, lines, float(np.hypot(width, 2 * spread)))
    if not is_plain and rng.random() < DASHED_SHARE:
        lines = dashed(rng, lines, width)
    if not is_plain and rng.random() < HATCHED_SHARE:
        firm = hatching(rng, size, width + rng.uniform(2.5, 8), int(rng.integers(1, 4)))
        lines += firm.within(-MARGIN, size + MARGIN)
    if not is_plain and rng.random() < PUPILS_SHARE:
        lines, black = _with_pupils(rng, lines, black, width)
    if not is_plain and rng.random() < BROWS_SHARE:
        lines, black = _with_brows(rng, lines, black, float(np.hypot(width, 2 * spread)))
    _, count = lines.spans()
    line, place = ragged(count)
    variety = 0 if is_plain or rng.random() < 0.35 else rng.uniform(0.1, 0.45)
    swell = np.sin(place / rng.uniform(10, 40) + rng.uniform(0, 7, len(count))[line])
    widths = width * np.exp(variety * (rng.normal(0, 1, len(count))[line] + 0.7 * swell)).clip(0.4, 2.2)
    if variety:
        widths *= taper(lines, size, width * rng.uniform(2, 8))
    return Crop(lines, widths.clip(0.7), black)


def _with_pupils(
    rng: np.random.Generator, lines: Polylines, black: np.ndarray, width: float
) -> tuple[Polylines, np.ndarray]:
    """With some filled spots of about one size, a few with a glint or in an eye, and some empty rings."""
    radius = max(log_uniform(rng, 2.5, 13), width)
    for centre in rng.uniform(0, len(black), (rng.integers(1, 5), 2)):
        across, down = radius * rng.uniform(0.7, (1.25, 1.7))
        rings = [ellipse(centre, across, down)]
        is_filled, has_glint, in_eye = rng.random(3) < (0.8, 0.6 * (radius > 4), 0.4)
        if has_glint:
            glint = max(radius * rng.uniform(0.2, 0.35), 1.5)
            rings.append(ellipse(centre + rng.uniform(-0.35, 0.35, 2) * (across, down), glint, glint))
        room = 2.3 if in_eye else 1.1
        lines = lines.only(np.hypot(*((lines.points - centre) / (across, down)).T) > room)
        eye = [ellipse(centre + rng.normal(0, radius / 3, 2), 2 * across, 2 * down)] * int(in_eye)
        lines += Polylines.of(rings + eye).resampled()
        if is_filled:
            black = _filled(black, rings)
    return lines, black


def _with_brows(
    rng: np.random.Generator, lines: Polylines, black: np.ndarray, width: float
) -> tuple[Polylines, np.ndarray]:
    """With some filled crescents, much thicker than lines of `width`: brows, lashes and locks of hair."""
    thickness = max(log_uniform(rng, 5, 13), width * rng.uniform(1.6, 2.5))
    along = np.linspace(0, 1, 24)
    for centre in rng.uniform(0, len(black), (rng.integers(1, 4), 2)) @ (1, 1j):
        length, bend = thickness * rng.uniform(3.5, 9), rng.uniform(0.3, 2.4)
        normal = np.exp(1j * (rng.uniform(0, 7) + bend * along))
        spine = centre + (normal - normal.mean()) * length / bend
        swell = np.sin(np.pi * along ** log_uniform(rng, 0.4, 2)).clip(0) ** rng.uniform(0.35, 1)
        side = normal * swell * max(thickness * rng.uniform(0.85, 1.15) - width, 2) / 2
        ring = xy(np.r_[spine + side, (spine - side)[::-1]])
        lines = lines.only(cKDTree(xy(spine)).query(lines.points)[0] > thickness)
        lines += Polylines.of([ring]).resampled()
        black = _filled(black, [ring])
    return lines, black


def _filled(black: np.ndarray, rings: Curves) -> np.ndarray:
    spot = Drawing("spot", rings, rings, gap=1).filled(np.eye(2, 3), black.shape)
    return np.maximum(black, spot.astype("f4") / 255)


def ink_per_length(ink: np.ndarray, lines: Polylines, sigma: float) -> np.ndarray:
    """For each point, the width of a black line that holds as much pigment as `ink` has there."""
    length = media.blur(media.splat(lines.points, 1.0, len(ink)), sigma)
    return media.sample(media.blur(ink, sigma) / length.clip(0.03), lines.points)


def taper(lines: Polylines, size: int, length: float) -> np.ndarray:
    """For each point, its share of the full width, which falls towards an end that meets no other line."""
    first, count = lines.spans()
    line, place = ragged(count)
    ends = lines.points[np.stack([first, first + count - 1]).ravel()]
    alone = media.sample(media.blur(media.splat(lines.points, 1.0, size), 2), ends) < 0.14
    is_free = (alone & ((ends > 0) & (ends < size)).all(1)).reshape(2, -1)[:, line]
    distance = np.where(is_free, [place, count[line] - 1 - place], np.inf).min(0)
    return 0.35 + 0.65 * (distance / np.minimum(length, count / 3)[line]).clip(0, 1)
