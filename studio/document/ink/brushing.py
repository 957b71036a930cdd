"""Edits that are brushed onto lines: thicker, thinner and smoother."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from studio.document.ink import curves
from studio.document.ink.curves import SPACING, direction, ease, subdivided
from studio.document.ink.model import Ink, Item
from studio.document.ink.picking import Hit, Point, hits
from studio.document.ink.reshaping import PARALLEL, with_path

Effect = Callable[[np.ndarray], np.ndarray]  # N x 3 samples to as many, at full strength
THINNEST = 0.3  # pixels
SOFT_RIM = 0.6  # of the brush's radius, over which its effect fades


def widening(factor: float) -> Effect:
    def effect(samples: np.ndarray) -> np.ndarray:
        widths = samples[:, 2]
        return np.column_stack([samples[:, :2], np.maximum(widths * factor, np.minimum(widths, THINNEST))])

    return effect


def smoothing(pixels: float) -> Effect:
    """Evens out wobbles shorter than about six times `pixels`."""
    return lambda samples: curves.smoothed(samples, pixels / SPACING)


def applied(ink: Ink, effect: Effect) -> Ink:
    """With an effect on the whole of every item."""
    return Ink(item.with_paths([effect(subdivided(path)) for path in item.paths]) for item in ink.items)


class _Brushed(NamedTuple):
    samples: np.ndarray
    change: np.ndarray  # at full strength
    weights: np.ndarray  # so far


class Brushing:
    """One stroke of a soft round brush. Going over a place twice does no more than once.

    If the pen `landed` on a line, only that line changes, and those that the pen goes on to follow.
    Otherwise all that passes under the brush does.
    """

    def __init__(self, ink: Ink, effect: Effect, radius: float, landed: Hit | None) -> None:
        self.ink = self._original = ink
        self._effect, self._radius = effect, radius
        self._follows = landed is not None
        self._paths: dict[tuple[int, int], _Brushed] = {}
        if landed:
            self._take(landed)

    def move(self, start: Point, stop: Point) -> Ink:
        """The ink, once the brush has gone on from one point to the next."""
        step = np.subtract(stop, start)
        if not self._follows:
            keys = [self._take(hit) for hit in hits(self._original, [start, stop], self._radius)]
        else:
            self._follow(stop, step)
            keys = list(self._paths)
        changed: dict[int, Item] = {}
        for index, ring in keys:
            samples, change, weights = self._paths[index, ring]
            reached = ease((1 - _gaps(samples, start, step) / self._radius) / SOFT_RIM)
            if change[reached > weights].any():
                np.maximum(weights, reached, out=weights)
                item = changed.get(index, self.ink.items[index])
                changed[index] = with_path(item, ring, samples + weights[:, None] * change)
        self.ink = self.ink.replaced({index: [item] for index, item in changed.items()})
        return self.ink

    def _take(self, hit: Hit) -> tuple[int, int]:
        if hit[:2] not in self._paths:
            samples = subdivided(hit.samples(self._original))
            self._paths[hit[:2]] = _Brushed(samples, self._effect(samples) - samples, np.zeros(len(samples)))
        return hit[:2]

    def _follow(self, point: Point, step: np.ndarray) -> None:
        """Takes hold of a line that the pen runs along, once it has left those that it holds."""
        if min(_gaps(it.samples, point, 0 * step).min() for it in self._paths.values()) > self._radius / 2:
            for hit in hits(self._original, [point], self._radius / 2):
                if abs(direction(hit.samples(self._original), hit.place) @ step) > PARALLEL * np.hypot(*step):
                    self._take(hit)
                    return


def _gaps(samples: np.ndarray, start: Point, step: np.ndarray) -> np.ndarray:
    """From the edge of the ink at each sample to a straight step of the pen."""
    offsets = samples[:, :2] - start
    offsets -= (offsets @ step / (step @ step + 1e-9)).clip(0, 1)[:, None] * step
    return np.hypot(*offsets.T) - samples[:, 2] / 2
