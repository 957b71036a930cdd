"""One synthetic training example: a crop of a clean drawing, and a rough of it.

The drawing is shown in one of three ways. Finished ink must come out unchanged. Pencilled ink has the
same shapes in graphite. An over-drawn rough has several strokes for each line, and its ink follows
their weight. Numbers inside functions are the ranges of random draws, in pixels or darkness 0..1.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from studio.imaging.chains import ragged
from studio.imaging.masks import disc
from trainer.distributions import log_uniform
from trainer.lines import backgrounds, media
from trainer.lines.clutter import Page
from trainer.lines.drawings import Drawing, Polylines
from trainer.lines.strokes import StrokeStyle, dashed, hatching, jittered, overdraw
from trainer.lines.targets import Example, centre_ridges, to_bytes

MARGIN = 16  # px; strokes are made this far outside the crop, so that its edge is no special place
# Shares of the examples: finished, pencilled and over-drawn.
TRACED_SHARES, VECTOR_SHARES = (0.3, 0.28, 0.42), (0.17, 0.08, 0.75)
PERSON_SHARE = 0.8  # of the crops of a drawing that has a person's own strokes
PEN_SHARE = 0.28  # of the over-drawn roughs; the others are pencil
UNTOUCHED_SHARE = 0.72  # of finished ink; the rest has pencil work or screentone, and is redrawn
HATCHED_SHARE, DASHED_SHARE, SHADED_SHARE = 0.1, 0.12, 0.2
BLACK = 0.53  # darkness, before levelling, from which a filled area is solid black
PUPIL = 19  # px; a filled spot narrower than this is solid even in grey pencil
THINNEST = 1.25  # px; the ink for the faintest line of a rough
FINE_INK = 1.7  # px; finished ink this fine is too crowded to teach how to redraw,
FINE_INK_WEIGHT = 0.05  # so its losses on redrawn lines have this weight
FINISHED_WEIGHT = 0.2  # other finished ink is seldom redrawn, and its double lines look like a rough's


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


def synthesise(rng: np.random.Generator, drawing: Drawing, size: int) -> Example:
    """A `size` x `size` example from a random place, size and angle of the drawing."""
    by_person = bool(drawing.rough) and rng.random() < PERSON_SHARE
    shares = VECTOR_SHARES if drawing.ink is None else TRACED_SHARES
    kind = "overdrawn" if by_person else rng.choice(["finished", "pencilled", "overdrawn"], p=shares)
    width = log_uniform(rng, 1, 4) if rng.random() < 0.85 else log_uniform(rng, 4, 10)
    spread = log_uniform(rng, 0.4, 3.8) if kind == "overdrawn" and rng.random() < 0.88 else 0
    if by_person:
        zoom = rng.uniform(0.35, 1.15)
        spread, width = drawing.spread * zoom, min(width, 3.5 * zoom) if rng.random() < 0.4 else 2 * zoom
    elif drawing.ink is None:
        zoom = max(np.hypot(width, 3.2 * spread) * log_uniform(rng, 1.9, 8), 5) / min(drawing.gap, 40)
    else:
        zoom = log_uniform(rng, 0.8, 1.7) if kind == "finished" else log_uniform(rng, 1.3, 2.6) + spread / 2
        zoom *= min(3 / drawing.width, 1) ** 0.7
        width = drawing.width * zoom if kind != "overdrawn" else min(width, 1.5 * drawing.width * zoom)
    warp = _random_warp(rng, drawing, zoom, size)
    crop = _crop(rng, drawing, warp, width, size, is_plain=by_person)
    is_pen = kind == "finished" or (spread > 0 and rng.random() < PEN_SHARE + 0.2 * by_person)
    gain = 1 if rng.random() < (0.85 if is_pen else 0.15) else log_uniform(rng, 1, 3.5)
    if kind == "finished":
        rough = crop.ink = crop.drawn()
    elif kind == "pencilled":
        rough = _pencilled(rng, crop, width)
        crop.widths, crop.ink = crop.widths.clip(THINNEST), None
    else:
        person = _in_crop(drawing.strokes, warp, size) if by_person else None
        rough = _overdrawn(rng, crop, StrokeStyle.random(rng, spread), person, width, is_pen)
    centre = centre_ridges(crop.lines, size)
    if not is_pen:
        rough, crop = _with_pencil_fills(rng, rough, crop, centre, gain)
    page = Page(rng, rough, centre, gain)
    is_finished = kind == "finished" and rng.random() < UNTOUCHED_SHARE
    if is_finished:
        page.add_guides(width)
    else:
        page.add_rough_work(width, is_pen, at_least_some=kind == "finished")
    planes, visible = page.planes(is_pen)
    truth = to_bytes(centre * visible, crop.solid * visible, crop.drawn() * visible)
    is_fine = kind == "finished" and drawing.ink is not None and width < FINE_INK
    weight = FINE_INK_WEIGHT if is_fine else FINISHED_WEIGHT if is_finished else 1
    return Example(planes, truth, float(np.hypot(max(width, 1), 3.2 * spread)), is_finished, weight)


def _random_warp(rng: np.random.Generator, drawing: Drawing, zoom: float, size: int) -> np.ndarray:
    """A 2 x 3 matrix that brings some point of a line near the middle of the crop."""
    angle = rng.normal(0, 15) if rng.random() < 0.5 else rng.uniform(0, 360)
    linear = cv2.getRotationMatrix2D((0, 0), angle, zoom)[:, :2] * (rng.choice((-1, 1)), 1)
    linear = linear @ (np.eye(2) + rng.normal(0, 0.08, (2, 2)))
    focus = drawing.lines.points[rng.integers(len(drawing.lines.points))]
    return np.column_stack([linear, rng.uniform(0.25, 0.75, 2) * size - linear @ focus])


def _in_crop(lines: Polylines, warp: np.ndarray, size: int) -> Polylines:
    return lines.warped(warp).within(-MARGIN, size + MARGIN).resampled()


def _crop(
    rng: np.random.Generator, drawing: Drawing, warp: np.ndarray, width: float, size: int, is_plain: bool
) -> Crop:
    lines = _in_crop(drawing.lines, warp, size)
    black = drawing.filled(warp, (size, size)).astype("f4") / 255
    if drawing.ink is not None:
        shrink = 1 / np.linalg.norm(warp[0, :2])
        source = media.blur(drawing.ink, 0.35 * shrink) if shrink > 1.4 else drawing.ink
        ink = cv2.warpAffine(source, warp, (size, size), flags=cv2.INTER_CUBIC).astype("f4") / 255
        widths = _ink_per_length(ink * (1 - black), lines, 1.5 + width / 4) * width / (drawing.width / shrink)
        return Crop(lines, widths.clip(0.6 * width, 2.2 * width), black, ink)
    if not is_plain and rng.random() < DASHED_SHARE:
        lines = dashed(rng, lines, width)
    if not is_plain and rng.random() < HATCHED_SHARE:
        firm = hatching(rng, size, width + rng.uniform(2.5, 8), int(rng.integers(1, 4)))
        lines += firm.within(-MARGIN, size + MARGIN)
    _, count = lines.spans()
    line, place = ragged(count)
    variety = 0 if is_plain or rng.random() < 0.35 else rng.uniform(0.1, 0.45)
    swell = np.sin(place / rng.uniform(10, 40) + rng.uniform(0, 7, len(count))[line])
    widths = width * np.exp(variety * (rng.normal(0, 1, len(count))[line] + 0.7 * swell)).clip(0.4, 2.2)
    if variety:
        widths *= _taper(lines, size, width * rng.uniform(2, 8))
    return Crop(lines, widths.clip(0.7), black)


def _ink_per_length(ink: np.ndarray, lines: Polylines, sigma: float) -> np.ndarray:
    """For each point, the width of a black line that holds as much pigment as `ink` has there."""
    length = media.blur(media.splat(lines.points, 1.0, len(ink)), sigma)
    return media.sample(media.blur(ink, sigma) / length.clip(0.03), lines.points)


def _taper(lines: Polylines, size: int, length: float) -> np.ndarray:
    """For each point, its share of the full width, which falls towards an end that meets no other line."""
    first, count = lines.spans()
    line, place = ragged(count)
    ends = lines.points[np.stack([first, first + count - 1]).ravel()]
    alone = media.sample(media.blur(media.splat(lines.points, 1.0, size), 2), ends) < 0.14
    is_free = (alone & ((ends > 0) & (ends < size)).all(1)).reshape(2, -1)[:, line]
    distance = np.where(is_free, [place, count[line] - 1 - place], np.inf).min(0)
    return 0.35 + 0.65 * (distance / np.minimum(length, count / 3)[line]).clip(0, 1)


def _levelled(rng: np.random.Generator, rough: np.ndarray, lines: Polylines) -> np.ndarray:
    """With its firm lines about as dark as the levelling of a whole page leaves them."""
    firm = np.percentile(media.sample(rough, lines.points), 92) if len(lines.points) else 1
    return (rough * min(rng.triangular(0.4, 1, 1.15) / max(firm, 0.05), 4)).clip(0, 1)


def _pencilled(rng: np.random.Generator, crop: Crop, width: float) -> np.ndarray:
    """The ink's own shapes in graphite, under uneven pressure, with lighter tries beside them."""
    size = len(crop.solid)
    shapes = media.blur(crop.drawn() * (1 - cv2.erode(crop.solid, None)), rng.uniform(0.3, 1))
    pressure = np.exp(media.noise(rng, size, rng.uniform(5, 25)) * rng.uniform(0.1, 0.5))
    pigment = shapes * pressure * log_uniform(rng, 0.8, 3)
    if rng.random() < 0.6:
        style = replace(StrokeStyle.random(rng, log_uniform(rng, 0.5, 2.5)), passes=rng.uniform(1, 2))
        tries = overdraw(rng, crop.lines, style, np.ones(len(crop.widths)))
        pigment += media.deposit(tries.points, tries.pressure, min(width, 2), size) * rng.uniform(0.08, 0.4)
    return _levelled(rng, media.graphite(rng, pigment, width), crop.lines)


def _overdrawn(
    rng: np.random.Generator,
    crop: Crop,
    style: StrokeStyle,
    person: Polylines | None,
    width: float,
    is_pen: bool,
) -> np.ndarray:
    """A rough of the crop's lines, from a `person`'s strokes if given. Sets the crop's widths to match it."""
    size, lines = len(crop.solid), crop.lines
    hairlines = media.splat(lines.points, 1.0, size)
    spacing = 1 / media.sample(media.blur(hairlines, 6), lines.points).clip(0.02)
    room = (spacing / (7 * style.spread + 1e-3)).clip(0.15, 1)
    strokes = overdraw(rng, lines, style, room) if person is None else jittered(rng, person, style)
    nearby = media.blur(media.splat(lines.points, crop.widths, size), 2) + 1e-4 * width
    widths = media.sample(nearby / (media.blur(hairlines, 2) + 1e-4), strokes.points)
    widths = widths * strokes.pressure.clip(0.2, 1.5) ** (rng.uniform(0.2, 0.8) * (rng.random() < 0.55))
    if is_pen and rng.random() < 0.7:
        rough = media.pen(strokes, widths, size)
    elif is_pen:
        rough = media.deposit(strokes.points, strokes.pressure ** rng.uniform(0, 1), widths, size)
        rough = (rough * rng.uniform(1.1, 1.2 + width / 3)).clip(0, 1)
    else:
        pigment = media.deposit(strokes.points, strokes.pressure ** rng.uniform(0.7, 1.5), widths, size)
        rough = _levelled(rng, media.graphite(rng, pigment * log_uniform(rng, 0.4, 2.2), width), lines)
    # The ink is as heavy as one stroke of the rough, and a little heavier where many strokes agree.
    held = _ink_per_length(rough, lines, 3).clip(0.1) * (1 + width / 25)
    inside = ((lines.points > 0) & (lines.points < size)).all(1)
    weight = np.where(inside, held**0.3 * np.minimum(held, crop.widths) ** 0.7, crop.widths)
    if len(weight):
        weight = gaussian_filter1d(weight, 4)
    if not is_pen:  # an inker's line is finer than a blunt pencil's
        weight = np.minimum(weight, 2 * (weight / 2) ** 0.75)
    crop.widths, crop.ink = weight.clip(THINNEST), None
    if style.passes or not is_pen:
        crop.widths = crop.widths * _taper(lines, size, 4 + 3 * width)
    return np.maximum(rough, crop.solid) if is_pen else rough


def _with_pencil_fills(
    rng: np.random.Generator, rough: np.ndarray, crop: Crop, centre: np.ndarray, gain: float
) -> tuple[np.ndarray, Crop]:
    """Scribble over the solids and some other areas. Only what is then really black stays solid."""
    size, areas = len(rough), crop.solid
    if rng.random() < SHADED_SHARE:
        count, regions = cv2.connectedComponents((centre < 0.4).astype(np.uint8), connectivity=4)
        chosen = (rng.random(count) < 0.4) & (np.bincount(regions.ravel()) < centre.size / 4)
        chosen[0] = False
        areas = np.maximum(areas, cv2.dilate(chosen[regions].astype("f4"), None))
    if not areas.any():
        return rough, crop
    pigment = log_uniform(rng, 0.5, 4)
    rough = 1 - (1 - rough) * (1 - media.graphite(rng, areas * backgrounds.streaks(rng, size) * pigment, 2))
    tone = 1 - np.exp(-pigment)
    solid = areas
    if tone / gain < BLACK or tone < 0.7:
        wide = cv2.morphologyEx(crop.solid, cv2.MORPH_OPEN, disc(PUPIL)) > 0.5
        count, regions = cv2.connectedComponents((crop.solid > 0).view(np.uint8))
        solid = crop.solid * (np.bincount(regions[wide], minlength=count) == 0)[regions] * (tone > 0.7)
    return rough, Crop(crop.lines, crop.widths, solid.astype("f4"))
