"""One synthetic training example: a crop of a clean drawing, and a rough of it.

The drawing is shown in one of three ways. Finished ink must come out unchanged. Pencilled ink has the
same shapes in graphite. An over-drawn rough has several strokes for each line, and its ink follows
their weight. Numbers inside functions are the ranges of random draws, in pixels or darkness 0..1.
"""

from dataclasses import replace

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from studio.imaging.masks import disc
from trainer.distributions import log_uniform
from trainer.lines import backgrounds, media
from trainer.lines.clutter import Page
from trainer.lines.crops import Crop, crop_of, in_crop, ink_per_length, random_warp, taper
from trainer.lines.drawings import Drawing, Polylines
from trainer.lines.strokes import StrokeStyle, jittered, overdraw
from trainer.lines.targets import Example, centre_ridges, direction_moments, to_bytes

# Shares of the examples: finished, pencilled and over-drawn.
TRACED_SHARES, VECTOR_SHARES = (0.27, 0.33, 0.4), (0.2, 0.14, 0.66)
PLACES_TRIED = 1, 3  # for a crop, of which the busiest is taken: a bare line teaches little
PERSON_SHARE = 0.8  # of the crops of a drawing that has a person's own strokes
PEN_SHARE = 0.28  # of the over-drawn roughs; the others are pencil
TIDY_SHARE = 0.35  # of those have a stroke or two for each line, and look much like finished ink
BRUSH_SHARE = 0.15  # of the over-drawn roughs are loose strokes of a broad, black tablet brush
MARKER_SHARE = 0.07  # of the roughs of curves are far too broad to ink, and teach their breadth;
BRUSH_WEIGHT = 0.3  # both are reduced before they are redrawn, so their losses have this weight
UNTOUCHED_SHARE = 0.72  # of finished ink; the rest has pencil work or screentone, and is redrawn
SHADED_SHARE, PALE_SHARE, ONE_BIT_SHARE = 0.2, 0.3, 0.3
BLACK = 0.53  # darkness, before levelling, from which a filled area is solid black
PUPIL, PUPIL_TONE = 31, 0.48  # a spot narrower than this, in px, is filled from that levelled darkness
THINNEST = 1.25  # px; the ink for the faintest line of a rough
FINE_INK = 1.7  # px; finished ink this fine is too crowded to teach how to redraw,
FINE_INK_WEIGHT = 0.05  # so its losses on redrawn lines have this weight
FINISHED_WEIGHT = 0.2  # other finished ink is seldom redrawn, and its double lines look like a rough's


def synthesise(rng: np.random.Generator, drawing: Drawing, size: int) -> Example:
    """A `size` x `size` example from a random place, size and angle of the drawing."""
    by_person = bool(drawing.rough) and rng.random() < PERSON_SHARE
    shares = VECTOR_SHARES if drawing.ink is None else TRACED_SHARES
    kind = "overdrawn" if by_person else rng.choice(["finished", "pencilled", "overdrawn"], p=shares)
    width = log_uniform(rng, 1, 4) if rng.random() < 0.85 else log_uniform(rng, 4, 10)
    spread = log_uniform(rng, 0.4, 3.8) if kind == "overdrawn" and rng.random() < 0.88 else 0
    is_brush = kind == "overdrawn" and not by_person and rng.random() < BRUSH_SHARE
    if is_brush:
        width = log_uniform(rng, 2.5, 7)
        spread = width * rng.uniform(0.45, 1)
    is_marker = kind != "finished" and drawing.ink is None and not by_person and rng.random() < MARKER_SHARE
    if is_marker:
        width, spread = log_uniform(rng, 10, 26), spread / 2
    if by_person:
        zoom = rng.uniform(0.35, 1.15)
        spread, width = drawing.spread * zoom, min(width, 3.5 * zoom) if rng.random() < 0.4 else 2 * zoom
    elif drawing.ink is None:
        zoom = max(np.hypot(width, 3.2 * spread) * log_uniform(rng, 1.9, 8), 5) / min(drawing.gap, 40)
    else:
        zoom = log_uniform(rng, 0.8, 1.7) if kind == "finished" else log_uniform(rng, 1.3, 2.6) + spread / 2
        zoom *= min(3 / drawing.width, 1) ** 0.7
        width = drawing.width * zoom if kind != "overdrawn" else min(width, 1.5 * drawing.width * zoom)
    warps = [random_warp(rng, drawing, zoom, size) for _ in range(rng.choice(PLACES_TRIED))]
    warp = max(warps, key=lambda each: len(drawing.lines.warped(each).within(0, size).points))
    crop = crop_of(rng, drawing, warp, width, spread, size, is_plain=by_person or is_marker)
    is_pen = kind == "finished" or is_brush or (spread > 0 and rng.random() < PEN_SHARE + 0.2 * by_person)
    gain = 1 if rng.random() < (0.85 if is_pen else 0.15) else log_uniform(rng, 1, 3.5)
    if kind == "finished":
        rough = crop.ink = _as_saved(rng, crop.drawn(), width)
    elif is_marker and rng.random() < 0.6:
        rough = crop.drawn() * rng.uniform(0.4, 1)
    elif kind == "pencilled":
        rough = _pencilled(rng, crop, width)
        crop.widths, crop.ink = crop.widths.clip(THINNEST), None
    else:
        person = in_crop(drawing.strokes, warp, size) if by_person else None
        style = StrokeStyle.random(rng, spread)
        if is_brush:
            passes, length = rng.uniform(1.6, 4), log_uniform(rng, 50, 250)
            style = StrokeStyle(passes, spread, length, rng.uniform(0.25, 0.55), False, 0, swells=True)
        elif is_pen and rng.random() < TIDY_SHARE:
            style = replace(style, passes=rng.uniform(1.2, 1.9), unevenness=0, worried=0)
        rough = _overdrawn(rng, crop, style, person, width, is_pen)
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
    weight *= BRUSH_WEIGHT if is_brush or is_marker else 1
    breadth = float(np.hypot(max(width, 1), 3.2 * spread))
    return Example(planes, truth, direction_moments(crop.lines, size), breadth, is_finished, weight)


def _levelled(rng: np.random.Generator, rough: np.ndarray, lines: Polylines) -> np.ndarray:
    """With its firm lines about as dark as the levelling of a whole page leaves them."""
    firm = np.percentile(media.sample(rough, lines.points), 92) if len(lines.points) else 1
    return (rough * min(rng.triangular(0.4, 1, 1.15) / max(firm, 0.05), 4)).clip(0, 1)


def _as_saved(rng: np.random.Generator, ink: np.ndarray, width: float) -> np.ndarray:
    """Finished ink is often 1-bit, or has its backgrounds and hatching in grey."""
    if rng.random() < ONE_BIT_SHARE and width > FINE_INK:
        return (ink > rng.uniform(0.3, 0.55)).astype("f4")
    paler = (media.noise(rng, len(ink), 40) * 4 + 1).clip(0, 1) * (rng.random() < PALE_SHARE)
    return ink * (1 - paler * rng.uniform(0.3, 0.85))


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
    room = (spacing / (7 * style.spread + 1e-3)).clip(0.7 if style.swells else 0.15, 1)
    strokes = overdraw(rng, lines, style, room) if person is None else jittered(rng, person, style)
    nearby = media.blur(media.splat(lines.points, crop.widths, size), 2) + 1e-4 * width
    widths = media.sample(nearby / (media.blur(hairlines, 2) + 1e-4), strokes.points)
    swell = rng.uniform(0.6, 1.1) if style.swells else rng.uniform(0.2, 0.8) * (rng.random() < 0.55)
    widths = widths * strokes.pressure.clip(0.2, 1.5) ** swell
    if style.swells or (is_pen and rng.random() < 0.7):
        rough = media.pen(strokes, widths, size)
        rough = rough.round() if rng.random() < ONE_BIT_SHARE / 2 and width > FINE_INK else rough
    elif is_pen:
        rough = media.deposit(strokes.points, strokes.pressure ** rng.uniform(0, 1), widths, size)
        rough = (rough * rng.uniform(1.1, 1.2 + width / 3)).clip(0, 1)
    else:
        pigment = media.deposit(strokes.points, strokes.pressure ** rng.uniform(0.7, 1.5), widths, size)
        rough = _levelled(rng, media.graphite(rng, pigment * log_uniform(rng, 0.4, 2.2), width), lines)
    # The ink is as heavy as one stroke of the rough, and a little heavier where many strokes agree.
    held = ink_per_length(rough, lines, 3).clip(0.1) * (1 + width / 25)
    inside = ((lines.points > 0) & (lines.points < size)).all(1)
    weight = np.where(inside, held**0.3 * np.minimum(held, crop.widths) ** 0.7, crop.widths)
    if len(weight):
        weight = gaussian_filter1d(weight, 4)
    if not is_pen:  # an inker's line is finer than a blunt pencil's
        weight = np.minimum(weight, 2 * (weight / 2) ** 0.75)
    crop.widths, crop.ink = weight.clip(THINNEST), None
    if style.passes or not is_pen:
        crop.widths = crop.widths * taper(lines, size, 4 + 3 * width)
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
    pigment = log_uniform(rng, 0.6, 4)
    grain = backgrounds.streaks(rng, size)
    smeared = media.blur(areas, rng.uniform(0.3, 1.1))  # a glint is seldom left quite white
    rough = 1 - (1 - rough) * (1 - media.graphite(rng, smeared * grain * pigment, rng.uniform(1, 3)))
    tone = 1 - np.exp(-pigment)
    solid = areas
    if tone / gain < BLACK or tone < 0.7:
        wide = cv2.morphologyEx(crop.solid, cv2.MORPH_OPEN, disc(PUPIL)) > 0.5
        count, regions = cv2.connectedComponents((crop.solid > 0).view(np.uint8))
        solid = crop.solid * (np.bincount(regions[wide], minlength=count) == 0)[regions] * (tone > PUPIL_TONE)
    return rough, Crop(crop.lines, crop.widths, solid.astype("f4"))
