"""Paints a stroke as its samples arrive.

A stroke is a chain of tapered capsules. Each pixel keeps the most cover that any capsule gave it
and is inked once, over the layer as it was at pen-down, so overlaps leave no beads.
"""

import cmath
import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from studio.document.blend import inked, scaled
from studio.document.geometry import Rect
from studio.document.selection import Selection
from studio.document.strokes import Brush, Stroke
from studio.document.tiles import TILE, Key, Pixels, Tiles, tile_keys, tile_rect

_THINNEST = 0.6  # radius; a thinner line is drawn this wide and paler, so it never breaks up
_CORNER = math.radians(65)  # a sharper turn between samples is meant, and is not rounded
_TOLERANCE = 0.12  # pixels that a chord may stray from the curve
_WIDE = 20  # radius
_LONGEST = 96  # longer capsules are cut, which keeps their bounding boxes small


class _Nib(NamedTuple):
    at: complex
    radius: float
    darkness: float


@cache
def _tooth() -> NDArray[np.float32]:
    """One tile of paper grain, 0 to 1. RandomState's stream is the same in every numpy."""
    noise = np.random.RandomState(7).rand(TILE, TILE)
    soft = 2 * noise + np.roll(noise, 1, 0) + np.roll(noise, 1, 1)
    return (soft.argsort(axis=None).argsort().reshape(TILE, TILE) / TILE**2).astype(np.float32)


def nib_width(pressure: Any) -> Any:
    """The ink brush's width as a share of its size, for a number or an array."""
    return 0.08 + 0.92 * pressure


def _nib(brush: Brush, sample: Sequence[float]) -> _Nib:
    x, y, pressure, tilt_x, tilt_y, _ = sample
    if brush.kind == "pencil":
        lean = max(math.hypot(tilt_x, tilt_y) - 40, 0) / 20  # the side of the lead shades
        width, darkness = (0.45 + 0.55 * pressure) * (1 + lean), pressure**0.7 / (1 + lean / 2)
    elif brush.kind == "ink":
        width, darkness = nib_width(pressure), min(0.5 + 4 * pressure, 1)
    else:
        width, darkness = 0.5 + 0.5 * pressure, min(0.3 + 3 * pressure, 1)
    if brush.hardness < 0.5:
        width, darkness = 1, pressure
    radius = brush.size * width / 2
    return _Nib(complex(x, y), max(radius, _THINNEST), darkness * min(radius / _THINNEST, 1))


class StrokePainter:
    """`tiles` shows the stroke so far; `finish` gives the tiles to keep."""

    def __init__(
        self,
        base: Tiles,
        brush: Brush,
        limit: Rect,
        selection: Selection | None = None,
        alpha_lock: bool = False,
    ) -> None:
        self.brush = brush
        self.base = base
        self.dirty = Rect()
        self._limit = limit & selection.rect if selection else limit
        self._selection = selection
        self._alpha_lock = alpha_lock
        self._grid = dict(base.grid)
        self.tiles = Tiles(self._grid)
        self._cover: dict[Key, Pixels] = {}
        self._samples: list[Sequence[float]] = []
        self._nib: _Nib | None = None
        self._target: _Nib | None = None
        self._chord = self._heading = 0j

    def add(self, sample: Sequence[float]) -> Rect:
        """Paints on to one more row of `Stroke.samples`; returns what that touched."""
        self._samples.append(sample)
        self._target = nib = _nib(self.brush, sample)
        # A wide brush costs much and shows nothing of a small step, so it waits for a longer one.
        if (last := self._nib) and abs(nib.darkness - last.darkness) < 0.1:
            step = abs(nib.at - last.at) + abs(nib.radius - last.radius)
            if step < (nib.radius - _WIDE) / 6:
                return Rect()
        return self.catch_up()

    def catch_up(self) -> Rect:
        """Paints all the way to the last sample."""
        nib = self._target
        if nib is None or nib is self._nib:
            return Rect()
        start = self._nib or nib
        touched: dict[Key, Rect] = {}
        for end in self._curve(start, nib):
            self._capsule(start, end, touched)
            start = end
        self._nib = nib
        dirty = Rect()
        for key, part in touched.items():
            self._ink(key, part)
            dirty |= part
        self.dirty |= dirty
        return dirty

    def finish(self) -> tuple[Tiles, Stroke]:
        self.catch_up()
        tiles = self.base.with_tiles({key: self._grid[key] for key in self._cover})
        return tiles, Stroke(self.brush, np.array(self._samples))

    def _curve(self, start: _Nib, end: _Nib) -> Iterator[_Nib]:
        """Steps along a Hermite curve that needs no later sample, so the ink never lags the pen.

        It leaves in the direction in which the last one arrived, and arrives along the circle
        through the last three samples.
        """
        chord = end.at - start.at
        length = abs(chord)
        if length < 1e-6:
            yield end
            return
        leave = arrive = chord
        if self._chord and abs(turn := cmath.phase(chord / self._chord)) < _CORNER:
            leave = self._heading * length
            arrive = chord * cmath.rect(1, turn * length / (length + abs(self._chord)))
        self._chord, self._heading = chord, arrive / length
        bulge = (abs(leave - chord) + abs(arrive - chord)) / 7
        tolerance = _TOLERANCE * max(1, end.radius / 8)
        steps = math.ceil(max(math.sqrt(bulge / tolerance), length / (_LONGEST + end.radius)))
        for step in range(1, steps + 1):
            t = step / steps
            bend = t * (1 - t) * ((1 - t) * (leave - chord) - t * (arrive - chord))
            yield _Nib(
                start.at + t * chord + bend,
                start.radius + t * (end.radius - start.radius),
                start.darkness + t * (end.darkness - start.darkness),
            )

    def _capsule(self, start: _Nib, end: _Nib, touched: dict[Key, Rect]) -> None:
        a, b = start.at, end.at
        reach = max(start.radius, end.radius) + 0.5
        rect = self._limit & Rect.around(
            min(a.real, b.real) - reach,
            min(a.imag, b.imag) - reach,
            max(a.real, b.real) + reach,
            max(a.imag, b.imag) + reach,
        )
        if not rect:
            return
        x = np.arange(rect.width, dtype=np.float32) + float(rect.x + 0.5 - a.real)
        y = np.arange(rect.height, dtype=np.float32)[:, None] + float(rect.y + 0.5 - a.imag)
        length = abs(b - a)
        way = (b - a) / length if length > 1e-6 else 1 + 0j
        along, across = x * way.real + y * way.imag, y * way.real - x * way.imag
        nearest = np.minimum(np.maximum(along, 0), length)
        t = nearest / length if length > 1e-6 else 1.0
        radius = start.radius + t * (end.radius - start.radius)
        along -= nearest
        cover = radius + 0.5 - np.sqrt(along * along + across * across)
        if self.brush.hardness < 1:
            cover = np.clip(cover / (1 + radius * (1 - self.brush.hardness)), 0, 1)
            cover *= cover * (3 - 2 * cover)
        else:
            cover = np.minimum(np.maximum(cover, 0), 1)
        cover *= 255 * start.darkness + t * (255 * (end.darkness - start.darkness))
        levels = (cover + 0.5).astype(np.uint8)
        for key in tile_keys(rect):
            whole = tile_rect(key)
            part = whole & rect
            if key not in self._cover:
                self._cover[key] = np.zeros((TILE, TILE), np.uint8)
                self._grid[key] = self.base.read(whole)
            kept = self._cover[key][part.within(whole)]
            np.maximum(kept, levels[part.within(rect)], out=kept)
            touched[key] = touched.get(key, part) | part

    def _ink(self, key: Key, part: Rect) -> None:
        inside = part.within(tile_rect(key))
        cover = self._cover[key][inside]
        if self.brush.kind == "pencil":
            # Light pressure reaches only the peaks of the paper; more of it fills the valleys.
            grain = 1 - _tooth()[inside] * (0.8 - cover * np.float32(0.5 / 255))
            cover = (cover * grain).astype(np.uint8)
        if self.brush.opacity < 1:
            cover = scaled(cover, round(self.brush.opacity * 255))
        if self._selection:
            cover = scaled(cover, self._selection.read(part))
        color = None if self.brush.kind == "eraser" else self.brush.color
        self._grid[key][inside] = inked(self.base.read(part), cover, color, self._alpha_lock)


def paint_stroke(
    base: Tiles,
    stroke: Stroke,
    limit: Rect,
    selection: Selection | None = None,
    alpha_lock: bool = False,
) -> Tiles:
    """The same pixels as when the stroke was drawn."""
    painter = StrokePainter(base, stroke.brush, limit, selection, alpha_lock)
    for sample in stroke.samples.tolist():
        painter.add(sample)
    return painter.finish()[0]
