"""Drawing a stack of parts as line art, with an inker's gaps, and as flats."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from studio.imaging.masks import disc
from trainer.distributions import log_uniform
from trainer.flats.pairs import Pair, borders
from trainer.flats.synthetic.parts import SOLID, Part, normals

OVERSAMPLING = 2
SUBPIXEL_BITS = 3
SNAP = 0.004  # of the page: this near a line, a colour that strays across it is put back


@dataclass(frozen=True)
class Pen:
    """Lengths are in oversampled pixels."""

    width: float
    detail: float  # the width of folds and strands, as a share of `width`
    taper: float
    looseness: float  # the probability that a line stops short or is broken
    gap: float

    @classmethod
    def random(cls, rng: Generator, side: int) -> "Pen":
        width, detail = side * log_uniform(rng, 0.0011, 0.0035), min(rng.uniform(0.55, 1.2), 1)
        return cls(width, detail, rng.uniform(0, 0.8), log_uniform(rng, 0.02, 0.35), side * 0.005)


def _fill(canvas: np.ndarray, ring: np.ndarray, value: int) -> None:
    points = np.ascontiguousarray(ring * (1 << SUBPIXEL_BITS)).view(float).reshape(-1, 2)
    cv2.fillPoly(canvas, [points.astype(np.int32)], value, cv2.LINE_8, SUBPIXEL_BITS)


def _pieces(rng: Generator, pen: Pen, length: float) -> list[tuple[float, float]]:
    """The stretches of a line that the pen draws."""
    start, end, middle = rng.exponential(pen.gap, 3) * (rng.random(3) < pen.looseness * np.array([1, 1, 0.5]))
    at = rng.uniform(0, length)
    spans = [(start, at), (at + middle, length - end)] if middle else [(start, length - end)]
    return [span for span in spans if span[1] > span[0]]


def _draw(
    rng: Generator, pen: Pen, line: np.ndarray, width: float, ink: np.ndarray, whole: np.ndarray
) -> None:
    along = np.append(0, np.abs(np.diff(line)).cumsum())
    swell = 1 - pen.taper * np.abs(np.linspace(-1, 1, len(line))) ** 3
    side = normals(line) * swell * max(width * rng.uniform(0.8, 1.25) - 1, 0.5) / 2
    _fill(whole, np.concatenate([line + side, (line - side)[::-1]]), 255)
    for start, end in _pieces(rng, pen, along[-1]):
        places = along.clip(start, end)
        left, right = (np.interp(places, along, edge) for edge in (line + side, line - side))
        _fill(ink, np.concatenate([left, right[::-1]]), 255)


def _snapped(colours: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """A colour that is in a closed region only along its lines gives way to the region's commonest."""
    count, regions = cv2.connectedComponents((whole < 64).view(np.uint8), connectivity=4)
    far = cv2.dilate(whole, np.ones((2 * round(SNAP * max(whole.shape)) + 1,) * 2, np.uint8)) == 0
    kinds = int(colours.max()) + 1
    keys = regions * kinds + colours
    votes, deep = (
        np.bincount(each, minlength=count * kinds).reshape(count, -1) for each in (keys.ravel(), keys[far])
    )
    table = np.where(deep > 0, np.arange(kinds), votes.argmax(1)[:, None])
    table[0] = np.arange(kinds)
    return table.astype(np.uint16).take(keys)


def ink(rng: Generator, parts: list[Part], shape: tuple[int, int], ground: int, scale: float) -> Pair:
    """The parts, back to front and enlarged by `scale`, on a page of the colour `ground`."""
    large = (shape[0] * OVERSAMPLING, shape[1] * OVERSAMPLING)
    pen, scale = Pen.random(rng, max(large)), scale * OVERSAMPLING
    drawn, whole, colours = np.zeros(large, np.uint8), np.zeros(large, np.uint8), np.zeros(large, np.uint16)
    palette = {ground: 0}
    for part in parts:
        if part.cover is not None:
            ring = part.cover * scale
            if rng.random() < pen.looseness / 2:  # the lines behind stop short of it
                _fill(drawn, ring + complex(*rng.normal(0, pen.gap, 2)) / 2, 0)
            for canvas in (drawn, whole):
                _fill(canvas, ring, 255 * (part.colour == SOLID))
            if part.colour != SOLID:
                _fill(colours, ring, palette.setdefault(part.colour, len(palette)))
        for lines, width in ((part.lines, pen.width), (part.details, pen.width * pen.detail)):
            for line in lines:
                _draw(rng, pen, line * scale, width, drawn, whole)
    if rng.random() < 0.92:  # else borders stay bare where a line was left open
        bare = borders(colours) & (cv2.dilate(whole, np.ones((9, 9), np.uint8)) == 0)
        reach = borders(colours) & (cv2.dilate(bare.view(np.uint8), np.ones((11, 11), np.uint8)) > 0)
        closing = cv2.dilate(reach.view(np.uint8), disc(max(round(pen.width * 0.8), 2))) * 255
        drawn, whole = drawn | closing, whole | closing
    drawn, whole = (cv2.resize(each, shape[::-1], interpolation=cv2.INTER_AREA) for each in (drawn, whole))
    return Pair(drawn, _snapped(colours[::OVERSAMPLING, ::OVERSAMPLING], whole))
