"""Edits that are brushed onto lines: thicker, thinner and smoother."""

from collections.abc import Callable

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


class Brushing:
    """One stroke of a soft round brush. Going over a place twice does no more than once.

    If the pen `landed` on a line, only that line changes, and those that the pen goes on to follow.
    Otherwise all that passes under the brush does.
    """

    def __init__(self, ink: Ink, effect: Effect, radius: float, landed: Hit | None) -> None:
        self.ink = self._original = ink
        self._effect, self._radius = effect, radius
        self._held = {landed[:2]} if landed else None
        self._paths: dict[tuple[int, int], tuple[np.ndarray, np.ndarray, np.ndarray]] = {}

    def move(self, start: Point, stop: Point) -> Ink:
        step = np.subtract(stop, start)
        found = hits(self._original, [start, stop], self._radius)
        if self._held is not None:
            self._follow(stop, step)
            found = [hit for hit in found if hit[:2] in self._held]
        changed: dict[int, Item] = {}
        for hit in found:
            if hit[:2] not in self._paths:
                samples = subdivided(hit.samples(self._original))
                self._paths[hit[:2]] = samples, self._effect(samples) - samples, np.zeros(len(samples))
            samples, change, weights = self._paths[hit[:2]]
            offsets = samples[:, :2] - start
            offsets -= (offsets @ step / (step @ step + 1e-9)).clip(0, 1)[:, None] * step
            gaps = np.hypot(*offsets.T) - samples[:, 2] / 2
            np.maximum(weights, ease((1 - gaps / self._radius) / SOFT_RIM), out=weights)
            if change.any():
                item = changed.get(hit.item, self.ink.items[hit.item])
                changed[hit.item] = with_path(item, hit.ring, samples + weights[:, None] * change)
        self.ink = self.ink.replaced({index: [item] for index, item in changed.items()})
        return self.ink

    def _follow(self, point: Point, step: np.ndarray) -> None:
        """Takes hold of a line that the pen runs along, once it has left those that it holds."""
        assert self._held is not None
        near = hits(self._original, [point], self._radius / 2)
        if step.any() and not any(hit[:2] in self._held for hit in near):
            for hit in near:
                if abs(direction(hit.samples(self._original), hit.place) @ step) > PARALLEL * np.hypot(*step):
                    self._held.add(hit[:2])
                    return
