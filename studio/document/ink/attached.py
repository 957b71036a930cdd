"""What is attached to a line, and so must follow when it is reshaped: the ends of other lines, and blacks."""

import numpy as np

from studio.document.ink.curves import at, distances, ease, spline, subdivided
from studio.document.ink.model import Ink, Item, Shape
from studio.document.ink.picking import TOUCHING, Paths, linestrings, locate, resting_ends

FOLLOW = 4  # an attached line bends over this many times the distance that its end moves,
SHORTEST_BEND = 10  # plus this many pixels
BEAD = 8  # line widths: a black that is no larger moves whole
EDGE = 3  # pixels beyond a line's ink over which the edge of a larger black lets go of it


class Attached:
    """For a path of the item `index`, as N x 3 samples."""

    def __init__(self, ink: Ink, index: int, samples: np.ndarray) -> None:
        self._ink, self._samples = ink, samples
        width, polyline = float(samples[:, 2].max()), linestrings([samples])[0]
        around = Paths.along(ink, samples, BEAD * width + TOUCHING)
        self._ends = {(item, side): place for item, side, place in resting_ends(ink, samples, around, index)}
        self._shapes: dict[int, list[tuple[np.ndarray, np.ndarray, np.ndarray]]] = {}  # ring, places, weights
        for item in {item for item, _ in around.keys if item != index and isinstance(ink.items[item], Shape)}:
            rings = [subdivided(ring) for ring in ink.items[item].paths]
            places = [locate(polyline, ring) for ring in rings]
            nearest = [at(samples, own) for own in places]
            gaps = [np.hypot(*(a - b)[:, :2].T) - b[:, 2] / 2 for a, b in zip(rings, nearest, strict=True)]
            if min(map(np.min, gaps)) > TOUCHING:
                continue
            weights = [ease(1 - (gap - TOUCHING) / EDGE) for gap in gaps]
            if is_bead := np.ptp(rings[0][:, :2], axis=0).max() <= BEAD * width:
                middle = float(locate(polyline, rings[0].mean(0)))
                places, weights = ([np.full(len(ring), value) for ring in rings] for value in (middle, 1.0))
            self._shapes[item] = list(zip(rings, places, weights, strict=True))
            for other, side, _ in (
                resting_ends(ink, rings[0] + (0, 0, width), around, index) if is_bead else ()
            ):
                self._ends.setdefault((other, side), float(locate(polyline, ink.items[other].paths[0][side])))

    def following(self, moved: np.ndarray) -> dict[int, list[Item]]:
        """The items that change when the samples have moved to `moved`, by index."""
        field = np.column_stack([self._samples[:, :2], (moved - self._samples)[:, :2], np.zeros(len(moved))])
        paths: dict[int, list[np.ndarray]] = {}
        for (item, side), shift in zip(
            self._ends, at(field, np.array([*self._ends.values()]))[:, 2:], strict=True
        ):
            if (size := np.hypot(*shift[:2])) > 0.1:
                [samples] = paths.setdefault(item, [subdivided(self._ink.items[item].paths[0])])
                along = distances(samples)
                reach = min(FOLLOW * size + SHORTEST_BEND, along[-1]) + 1e-6
                samples += shift * (1 - np.abs(along - along[side]) / reach).clip(0)[:, None] ** 2
        for item, rings in self._shapes.items():
            shifts = [at(field, places)[:, 2:] * weights[:, None] for _, places, weights in rings]
            if max(np.abs(shift).max() for shift in shifts) > 0.1:
                paths[item] = [spline(ring + shift) for (ring, *_), shift in zip(rings, shifts, strict=True)]
        return {item: [self._ink.items[item].with_paths(own)] for item, own in paths.items()}
