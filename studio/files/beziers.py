"""Ink as Bézier curves, for SVG and PDF."""

from collections.abc import Iterator

import numpy as np

from studio.document.ink import Ink, Item, Line, Shape
from studio.document.ink.curves import CORNER, packed, refined, unpacked
from studio.document.ink.outline import outlines
from studio.document.ink.picking import usual_width
from studio.imaging.bezier import fit_beziers
from studio.imaging.chains import Chains, as_complex, ragged

FIT_TOLERANCE = 0.03  # of the usual line's width: how far a Bézier may stray from the samples,
FIT_LIMITS = 0.04, 0.2  # within these pixels
FIT_SPACING = 0.75  # pixels between the points that are fitted
LONG_CHORD, PIN = 8.0, 1.0  # pixels: a straight edge, and how far from its ends it is held
MOST_STEPS = 16  # of those, on one long chord


def fitted_items(ink: Ink, outline: bool) -> Iterator[tuple[Item, list[np.ndarray]]]:
    """Each item with its curves: a shape's rings, and a line's centre or, with `outline`, its edge."""
    tolerance = float(np.clip(FIT_TOLERANCE * usual_width(ink, ink.bounds), *FIT_LIMITS))
    rings = iter(_fitted([path for shape in ink.shapes for path in shape.paths], tolerance))
    lines = iter(_fitted(_outlines(ink.lines) if outline else [it.samples for it in ink.lines], tolerance))
    for item in ink.items:
        yield item, [next(rings) for _ in item.rings] if isinstance(item, Shape) else [next(lines)]


def _outlines(lines: list[Line]) -> list[np.ndarray]:
    if not lines:
        return []
    x, y, sizes = outlines(*packed([line.samples for line in lines]))
    return [np.concatenate([ring, ring[:1]]) for ring in unpacked(np.stack([x, y], 1), sizes)]


def _pinned(samples: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With a sample near each end of a long chord, so that it stays as straight as the canvas shows it."""
    chords, last = np.diff(samples, axis=0, append=samples[-1:]), sizes.cumsum() - 1
    lengths = np.hypot(chords[:, 0], chords[:, 1])
    lengths[last] = 0
    counts = np.where(lengths > LONG_CHORD, 3, 1)
    step, part = ragged(counts)
    near = PIN / lengths.clip(LONG_CHORD)[step]
    along = np.choose(part, [0, near, 1 - near])
    return samples[step] + chords[step] * along[:, None], np.add.reduceat(counts, last - sizes + 1)


def _fitted(paths: list[np.ndarray], tolerance: float) -> list[np.ndarray]:
    """Béziers for each polyline, as `fit_beziers` gives them."""
    if not paths:
        return []
    samples, sizes = refined(*_pinned(*packed([it if len(it) > 1 else it[[0, 0]] for it in paths])))
    points, last = as_complex(samples[:, :2]), sizes.cumsum() - 1
    chords = np.diff(points, append=0)
    chords[last] = 0
    counts = np.rint(np.abs(chords) / FIT_SPACING).astype(int).clip(1, MOST_STEPS)
    step, part = ragged(counts)
    corners = (np.abs(np.angle(chords * np.roll(chords, 1).conj())) > CORNER)[step] & (part == 0)
    points = points[step] + chords[step] * (part / counts[step])
    chains = Chains(points, np.add.reduceat(counts, last - sizes + 1), np.zeros(len(sizes), bool))
    return fit_beziers(chains, corners, tolerance)
