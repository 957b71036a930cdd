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

from studio.document.blend import painted_through, scaled
from studio.document.geometry import Rect
from studio.document.selection import Selection
from studio.document.strokes import AIRBRUSH_HARDNESS, Brush, Stroke
from studio.document.tiles import TILE, Key, Pixels, Tiles, tile_keys, tile_rect

_MIN_RADIUS = 0.6  # radius in pixels; a thinner line is drawn this wide and paler, so it never breaks up
_CORNER_ANGLE = math.radians(65)  # a sharper turn between samples is meant, and is not rounded
_TOLERANCE = 0.12  # pixels that a chord may stray from the curve
_WIDE_RADIUS = 20  # radius in pixels from which a brush skips short steps
_MAX_CAPSULE_LENGTH = 96  # pixels; longer capsules are cut, which keeps their bounding boxes small
_SHADING_TILT = 40  # degrees past which the side of a pencil's lead shades; 20 more double its width
_GRAIN_LIGHT, _GRAIN_FULL = 0.8, 0.3  # how much of a pencil the paper's valleys miss, at no and full cover


class _Dab(NamedTuple):
    at: complex
    radius: float
    darkness: float


@cache
def _paper_grain() -> NDArray[np.float32]:
    """One tile of paper grain, 0 to 1. RandomState's stream is the same in every numpy."""
    noise = np.random.RandomState(7).rand(TILE, TILE)
    soft = 2 * noise + np.roll(noise, 1, 0) + np.roll(noise, 1, 1)
    return (soft.argsort(axis=None).argsort().reshape(TILE, TILE) / TILE**2).astype(np.float32)


def nib_width(pressure: Any) -> Any:
    """The ink brush's width as a share of its size, for a number or an array."""
    return 0.08 + 0.92 * pressure


def eraser_width(pressure: float) -> float:
    return 0.5 + 0.5 * pressure


def _dab(brush: Brush, sample: Sequence[float]) -> _Dab:
    """Each kind of brush's response to one row of `Stroke.samples`."""
    x, y, pressure, tilt_x, tilt_y, _ = sample
    if brush.hardness < AIRBRUSH_HARDNESS:
        width, darkness = 1.0, pressure
    elif brush.kind == "pencil":
        lean = max(math.hypot(tilt_x, tilt_y) - _SHADING_TILT, 0) / 20
        width, darkness = (0.45 + 0.55 * pressure) * (1 + lean), pressure**0.7 / (1 + lean / 2)
    elif brush.kind == "ink":
        width, darkness = nib_width(pressure), min(0.5 + 4 * pressure, 1)
    else:
        width, darkness = eraser_width(pressure), min(0.3 + 3 * pressure, 1)
    radius = brush.size * width / 2
    return _Dab(complex(x, y), max(radius, _MIN_RADIUS), darkness * min(radius / _MIN_RADIUS, 1))


class StrokePainter:
    """`tiles` shows the stroke so far."""

    def __init__(
        self,
        base: Tiles,
        brush: Brush,
        limit: Rect,
        selection: Selection | None = None,
        alpha_lock: bool = False,
        inverted: bool = False,
    ) -> None:
        """`inverted` makes brushes erase and the eraser paint, for a mask whose tiles hide."""
        self._color = None if (brush.kind == "eraser") != inverted else brush.color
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
        self._dab: _Dab | None = None
        self._target: _Dab | None = None
        self._chord = self._heading = 0j

    def add(self, sample: Sequence[float]) -> Rect:
        """Paints on to one more row of `Stroke.samples`; returns what that touched."""
        self._samples.append(sample)
        self._target = dab = _dab(self.brush, sample)
        # A wide brush costs much and shows nothing of a small step, so it waits for a longer one.
        if (last := self._dab) and abs(dab.darkness - last.darkness) < 0.1:
            step = abs(dab.at - last.at) + abs(dab.radius - last.radius)
            if step < (dab.radius - _WIDE_RADIUS) / 6:
                return Rect()
        return self.catch_up()

    def catch_up(self) -> Rect:
        """Paints all the way to the last sample."""
        dab = self._target
        if dab is None or dab is self._dab:
            return Rect()
        start = self._dab or dab
        touched: dict[Key, Rect] = {}
        for end in self._curve(start, dab):
            self._capsule(start, end, touched)
            start = end
        self._dab = dab
        dirty = Rect()
        for key, part in touched.items():
            self._ink(key, part)
            dirty |= part
        self.dirty |= dirty
        return dirty

    @property
    def stroke(self) -> Stroke:
        return Stroke(self.brush, np.array(self._samples))

    def finish(self, base: Tiles | None = None) -> Tiles:
        """The tiles to keep: the stroke over the tiles it began on or, if those have changed, over `base`."""
        self.catch_up()
        if base is not None and base is not self.base:
            self.base, self._grid = base, {key: base.read(tile_rect(key)) for key in self._cover}
            for key in self._cover:
                self._ink(key, tile_rect(key))
        return self.base.with_tiles({key: self._grid[key] for key in self._cover})

    def _curve(self, start: _Dab, end: _Dab) -> Iterator[_Dab]:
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
        if self._chord and abs(turn := cmath.phase(chord / self._chord)) < _CORNER_ANGLE:
            leave = self._heading * length
            arrive = chord * cmath.rect(1, turn * length / (length + abs(self._chord)))
        self._chord, self._heading = chord, arrive / length
        bulge = (abs(leave - chord) + abs(arrive - chord)) / 7
        tolerance = _TOLERANCE * max(1, end.radius / 8)
        steps = math.ceil(max(math.sqrt(bulge / tolerance), length / (_MAX_CAPSULE_LENGTH + end.radius)))
        for step in range(1, steps + 1):
            t = step / steps
            bend = t * (1 - t) * ((1 - t) * (leave - chord) - t * (arrive - chord))
            yield _Dab(
                start.at + t * chord + bend,
                start.radius + t * (end.radius - start.radius),
                start.darkness + t * (end.darkness - start.darkness),
            )

    def _capsule(self, start: _Dab, end: _Dab, touched: dict[Key, Rect]) -> None:
        """Raises the cover to that of a tapered capsule, by each pixel's distance from its axis."""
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
        """Paints part of one tile afresh: the layer at pen-down, with the colour through the cover."""
        inside = part.within(tile_rect(key))
        cover = self._cover[key][inside]
        if self.brush.kind == "pencil":
            # Light pressure reaches only the peaks of the paper; more of it fills the valleys.
            grain = 1 - _paper_grain()[inside] * (
                _GRAIN_LIGHT - cover * np.float32((_GRAIN_LIGHT - _GRAIN_FULL) / 255)
            )
            cover = (cover * grain).astype(np.uint8)
        if self.brush.opacity < 1:
            cover = scaled(cover, round(self.brush.opacity * 255))
        if self._selection:
            cover = scaled(cover, self._selection.read(part))
        self._grid[key][inside] = painted_through(self.base.read(part), cover, self._color, self._alpha_lock)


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
    return painter.finish()
