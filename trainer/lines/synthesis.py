"""One synthetic training example: a crop of a clean drawing, and a rough of it."""

from typing import NamedTuple

import cv2
import numpy as np

from studio.assistants.lines.order import TimedStroke, order_planes
from trainer.chance import log_uniform
from trainer.lines import media
from trainer.lines.drawings import Bundle, Drawing
from trainer.lines.hand import Hand, Strokes, construction, hatching, overdraw, retraced

MARGIN = 24  # strokes are made this far outside the crop, so that its edge is no special place
TIMED_SHARE, EDGE_SHARE, MARGIN_SHARE = 0.3, 0.25, 0.06


class Example(NamedTuple):
    planes: np.ndarray  # H x W x 4 uint8, as the network takes them
    truth: np.ndarray  # H x W x 2 uint8: centre lines, solid blacks
    breadth: float  # of the rough's lines, in pixels; 0 if unknown


def centre_profile(hairlines: np.ndarray) -> np.ndarray:
    """Lines of unit weight as ridges of height 1: the form in which the network gives them."""
    return (media.blur(hairlines, 0.65) * 2.0).clip(0, 1)


def to_bytes(*planes: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(
        cv2.merge([plane.clip(0, 1).astype("f4", copy=False) for plane in planes]), alpha=255
    )


def synthesise(rng: np.random.Generator, drawing: Drawing, size: int, timed: bool | None = None) -> Example:
    """A `timed` rough was drawn on the canvas: it has order and pressure, and no paper."""
    timed = rng.random() < TIMED_SHARE if timed is None else timed
    width = log_uniform(rng, 0.8, 4) if rng.random() < 0.85 else log_uniform(rng, 4, 11)
    by_person = bool(drawing.rough) and rng.random() < 0.75
    if by_person:
        zoom = rng.uniform(0.3, 1.15)
        spread, width = drawing.spread * zoom, min(width, 3.5 * zoom) if rng.random() < 0.4 else 2 * zoom
    else:
        spread = 0 if rng.random() < 0.22 else log_uniform(rng, 0.3, 4)
    breadth = float(np.hypot(max(width, 1), 3.2 * spread))
    if not by_person:
        zoom = max(breadth * log_uniform(rng, 2.2, 9), 6) / min(drawing.gap, 40)

    turn = rng.normal(0, 0.3) if rng.random() < 0.5 else rng.uniform(0, 7)
    warp = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]) * zoom
    warp = (np.eye(2) + rng.normal(0, 0.1, (2, 2))) @ warp * (rng.choice((-1, 1)), 1)
    focus = drawing.lines.points[rng.integers(len(drawing.lines.points))]
    shift = rng.uniform(0.25, 0.75, 2) * size - focus @ warp
    wave = rng.normal(0, 1 / 60, (2, 2)), rng.uniform(0, 7, 2), rng.uniform(0, 7)

    def moved(points: np.ndarray) -> np.ndarray:
        flat = points @ warp + shift
        return flat + np.sin((flat @ wave[0] + wave[1]).astype("f4")) * wave[2]

    def in_crop(bundle: Bundle) -> Bundle:
        return Bundle(moved(bundle.points), bundle.owner).within(-MARGIN, size + MARGIN).evenly()

    lines, hand = in_crop(drawing.lines), Hand.random(rng, spread)
    strokes = retraced(rng, in_crop(drawing.strokes), hand) if by_person else overdraw(rng, lines, hand)
    centre = centre_profile(media.splat(lines.points, 1.0, size))
    solid = np.zeros((size, size), np.uint8)
    if drawing.solids and rng.random() < 0.85:
        rings = [(moved(ring) * 16).round().astype(np.int32) for ring in drawing.solids]
        cv2.fillPoly(solid, rings, 255, cv2.LINE_AA, shift=4)
    black = solid.astype("f4") / 255
    if not drawing.solids and rng.random() < 0.12:
        black = _blackened_regions(rng, centre)

    is_margin = not timed and rng.random() < MARGIN_SHARE
    darkness, colour, everything = _render(rng, strokes, centre, black, width, timed)
    if is_margin:  # far from the drawing, ruling is the darkest thing in sight and still no line
        rules = media.ruling(rng, size) * rng.uniform(0.1, 0.6)
        darkness = media.photographed(rng, 1 - (1 - rules) * (1 - media.blemishes(rng, size)))
        colour, centre, black = rules * rng.uniform(0, 1.2) * rng.integers(2), centre * 0, black * 0
    if not timed and rng.random() < EDGE_SHARE:  # the sheet ends here, and the desk has been blanked
        sheet = (media.across(rng, size) > -size / 5).astype("f4")
        darkness, colour, centre, black = (plane * sheet for plane in (darkness, colour, centre, black))
    planes = np.zeros((size, size, 4), np.uint8)
    planes[..., :2] = to_bytes(darkness, colour)
    if timed:
        planes[..., 2:] = order_planes(planes.shape, _in_order(rng, everything))
    return Example(planes, to_bytes(centre, black), breadth)


def _blackened_regions(rng: np.random.Generator, centre: np.ndarray) -> np.ndarray:
    count, regions = cv2.connectedComponents((centre < 0.4).astype(np.uint8), connectivity=4)
    chosen = (rng.random(count) < 0.3) & (np.bincount(regions.ravel()) < centre.size / 4)
    chosen[0] = False
    return cv2.dilate(chosen[regions].astype("f4"), np.ones((3, 3), np.uint8))


def _in_order(rng: np.random.Generator, strokes: Strokes) -> list[TimedStroke]:
    first, count = strokes.spans()
    pressure = np.add.reduceat(strokes.pressure, first) / count * rng.uniform(0.45, 0.9)
    if rng.random() < 0.2:  # a mouse
        pressure[:] = 1
    layer = 1 + np.minimum(strokes.time * 3, 2).astype(int)
    return [
        TimedStroke(strokes.points[first[n] : first[n] + count[n] : 2], int(layer[n]), min(pressure[n], 1))
        for n in np.argsort(strokes.time)
    ]


def _render(
    rng: np.random.Generator,
    strokes: Strokes,
    centre: np.ndarray,
    black: np.ndarray,
    width: float,
    timed: bool,
) -> tuple[np.ndarray, np.ndarray, Strokes]:
    """Darkness and colourfulness of the page, and all the strokes on it."""
    size, is_pen = len(centre), rng.random() < 0.33
    is_bare = rng.random() < (0.65 if is_pen else 0.15)  # nothing on the page but the lines
    swell = rng.uniform(0.3, 1) * (rng.random() < 0.55)
    if is_pen:
        pigment = media.deposit(strokes, size, width, swell, rng.uniform(0, 1) * (rng.random() < 0.35))
        ink = np.maximum((pigment * rng.uniform(1.1, 1.2 + width / 3)).clip(0, 1), black)
    else:
        pigment = media.deposit(strokes, size, width, swell, rng.uniform(0.7, 1.5)) * log_uniform(
            rng, 0.4, 2.2
        )
        scribble = black * media.streaks(rng, size) * rng.uniform(1.3, 4) if black.any() else 0
        ink = media.graphite(rng, pigment + scribble, width)
    on_lines = ink[centre > 0.7]
    usual, darkest = np.percentile(on_lines, (50, 92)) if len(on_lines) else (0.5, 1.0)
    gain = min(rng.triangular(0.35, 1, 1.15) / max(darkest, 0.05), 4)  # as the page's own levelling would
    ink, usual = (ink * gain).clip(0, 1), min(usual * gain, 1)
    tint = rng.uniform(0.3, 1.3) if rng.random() < 0.18 else 0
    clear, colour = 1 - ink, ink * tint

    def lay(marks: np.ndarray, grey: tuple[float, float], coloured_share: float) -> None:
        """Add marks that are not lines. Grey ones must be lighter than lines; coloured ones need not be."""
        nonlocal clear, colour
        is_coloured = not tint and rng.random() < coloured_share
        marks = (marks * (rng.uniform(0.15, 0.65) if is_coloured else usual * rng.uniform(*grey))).clip(
            0, 0.8
        )
        colour = colour + clear * marks * (rng.uniform(0.5, 1.5) if is_coloured else tint)
        clear = clear * (1 - marks)

    def also(more: Strokes, grey: tuple[float, float]) -> None:
        nonlocal strokes
        marks = media.graphite(rng, media.deposit(more, size, max(width * rng.uniform(0.4, 1), 0.9)), width)
        lay(marks * 1.5, grey, 0.25)
        more.pressure *= rng.uniform(0.2, 0.55)
        strokes = strokes + more

    if not is_bare:
        if rng.random() < (0.7 if timed else 0.45):
            also(construction(rng, size), (0.15, 0.75) if timed else (0.06, 0.3))
        if rng.random() < 0.45:
            also(hatching(rng, size, max(width, 1.3) * rng.uniform(1.2, 3.5)), (0.08, 0.55))
        if rng.random() < 0.4:
            lay(media.washes(rng, centre) * media.streaks(rng, size), (0.1, 0.6), 0.4)
        if rng.random() < 0.3 and not timed:  # rubbed graphite, and the ghost of an erased attempt
            ghost = np.roll(ink, rng.integers(-14, 15, 2), (0, 1)) * media.noise(rng, size, 30).clip(0, 1)
            lay(media.blur(ink, rng.uniform(2, 5)) + media.blur(ghost, rng.uniform(0.7, 2)), (0.05, 0.3), 0)
        if rng.random() < 0.25 and not timed:
            lay(media.ruling(rng, size), (0.15, 0.7), 0.5)
        if rng.random() < 0.3:  # backgrounds are drawn more lightly, and are still wanted
            depth = 1 - media.noise(rng, size, 45).clip(0, 1) * rng.uniform(0.2, 0.65)
            clear, colour = 1 - (1 - clear) * depth, colour * depth
    if timed or (is_bare and is_pen and rng.random() < 0.7):
        return 1 - clear, colour, strokes
    darkness = media.photographed(rng, 1 - clear * (1 - media.blemishes(rng, size)))
    if rng.random() < 0.5:  # a camera smears colour and invents some
        cast = np.abs(media.noise(rng, size, 2.5)) * rng.uniform(0, 0.04) + darkness * rng.uniform(0, 0.2)
        colour = media.blur(colour, rng.uniform(0.4, 1.4)) + cast
    return darkness, colour, strokes
