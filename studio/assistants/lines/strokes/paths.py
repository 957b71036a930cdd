"""Recorded strokes as evenly sampled paths, each with the width and firmness of its mark."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from studio.assistants.tracer.skeleton import xy
from studio.document import Stroke
from studio.document.brush import nib_width
from studio.document.ink.curves import refined, resampled
from studio.document.strokes import PRESSURE
from studio.imaging.chains import as_complex, dot, unit

SPACING = 2.0  # units between the points of a path
USUAL_BRUSH = 6.0  # px; a unit is one pixel up to this brush size, and grows with a broader one
FIRST_STROKES = 15  # whose brush sets the unit, so that later ones cannot change it
FIRM = 0.55  # the firmness of a deliberate stroke
SHORTEST_PART = 6  # points; a shorter piece of a stroke is a crumb
DARK_COLOUR = 0.75  # darkness from which a brush's colour counts as black
RETRACE_DISTANCE, RETRACE_POINTS = 5.0, 14  # units, and points: a stroke so near itself for so long goes back
SMALLEST_RETRACED = 40  # units across; a smaller stroke that goes round and round fills a spot
MOST_PASSES = 5  # in one stroke; with more it is a scribble, which is inked as drawn


@dataclass(frozen=True, eq=False)
class PenPath:
    points: np.ndarray  # complex, in units
    widths: np.ndarray  # px of black ink that hold as much as the mark does at each point
    firmness: float  # 0..1, from pressure, opacity and colour
    start: float  # seconds
    end: float

    @cached_property
    def key(self) -> tuple[int, float]:
        """Equal for equal paths."""
        return hash((self.points.tobytes(), self.widths.tobytes())), self.firmness

    def part(self, start: int, stop: int) -> "PenPath":
        return replace(self, points=self.points[start:stop], widths=self.widths[start:stop])


def unit_of(strokes: Sequence[Stroke]) -> float:
    """The pixels in a unit of distance between strokes."""
    sizes = [stroke.brush.size for stroke in strokes[:FIRST_STROKES]] or [1]
    return max(float(np.median(sizes)) / USUAL_BRUSH, 1)


def path_of(stroke: Stroke, pixels: float) -> PenPath:
    """`pixels` is the size of a unit."""
    brush, samples = stroke.brush, stroke.samples[:, : PRESSURE + 1]
    samples = resampled(refined(samples, np.array([len(samples)]))[0], SPACING * pixels)
    pressure = samples[:, PRESSURE]
    shade = 1 - (max(brush.color) + min(brush.color)) / 510
    firmness = brush.opacity * min(shade / DARK_COLOUR, 1)
    if brush.kind == "ink":
        widths = nib_width(pressure)
    else:
        widths, firmness = (0.45 + 0.55 * pressure) * pressure**0.7, firmness * float(np.median(pressure))
    return PenPath(
        as_complex(samples[:, :2] / pixels), widths * brush.size, firmness, stroke.start, stroke.end
    )


def runs_of(kept: np.ndarray) -> list[list[int]]:
    """The start and stop of each run of true values."""
    return np.flatnonzero(np.diff(kept, prepend=False, append=False)).reshape(-1, 2).tolist()


def passes_of(path: PenPath) -> list[PenPath]:
    """A stroke that goes to and fro, or round and round, cut into its passes."""
    if np.ptp(xy(path.points), axis=0).max() < SMALLEST_RETRACED:
        return [path]
    passes: list[PenPath] = []
    rest = path
    while len(rest.points) > 2 * RETRACE_POINTS:
        first, second = cKDTree(xy(rest.points)).query_pairs(RETRACE_DISTANCE, output_type="ndarray").T
        heading = unit(np.gradient(rest.points))
        along = dot(heading[first], heading[second])
        retraced = (second - first > RETRACE_POINTS) & (np.abs(along) > 0.95)
        if len(np.unique(second[retraced])) < RETRACE_POINTS:
            break
        at = np.flatnonzero(retraced)[second[retraced].argmin()]
        cut = second[at] if along[at] > 0 else (first[at] + second[at]) // 2
        if cut < RETRACE_POINTS or len(passes) == MOST_PASSES - 1:
            return [path]
        passes.append(rest.part(0, cut + 1))
        rest = rest.part(cut, len(rest.points))
    return [*passes, rest]
