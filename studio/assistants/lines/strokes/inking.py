"""Groups of strokes as ink lines. A group that has not changed keeps its very lines."""

from collections.abc import Sequence

import cv2
import numpy as np

from studio.assistants.lines.strokes.fitting import fit_curve
from studio.assistants.lines.strokes.gaps import Fitted, GapCloser
from studio.assistants.lines.strokes.grouping import Groups
from studio.assistants.lines.strokes.paths import FIRM, SHORTEST_PART, SPACING, PenPath, runs_of
from studio.assistants.lines.style import SEALING
from studio.assistants.tracer.skeleton import xy
from studio.document.ink import Ink, Line

BIASES = -2.5, 1.5  # on the logit of grouping, at strength 0 and 1
FAINTEST = 0.2, 0.9  # of a firm stroke's firmness: what is inked at strength 0 and 1
FIRM_LENGTH = 150  # units; a light hand's firm stroke is the firmest that it has kept up for so long
GUIDE = 0.65  # of what is inked: a fainter stroke is construction, however often it is repeated
FIRMNESS_POWER = 6  # how much more the firmer stroke of a group weighs
# Seconds after which the firmest stroke replaces the others, by that weight.
REDRAW_PAUSE, REDRAW_WEIGHT = 2.0, 100
STRAY = 28.0  # units from its group's curve beyond which a stroke has become a line of its own
# One with less than this share of the greatest weight must stray that far.
REPLACED, REPLACED_STRAY = 0.2, 36.0
MOST_STRAYS = 0.9  # of a group; with more, it has no curve
# A group this broad for its size, with marks that cover that much of it, fills an area and is inked as drawn.
SCRIBBLE, DENSE = 0.1, 0.9


class StrokeInk:
    """Black ink for paths whose unit is `pixels`. Its `ink` does not depend on how they were batched."""

    def __init__(self, strength: float, pixels: float, previous: "StrokeInk | None" = None) -> None:
        """Lines of a `previous` one are reused where its groups are the same."""
        self.strength, self.pixels = strength, pixels
        self._groups = Groups(float(np.interp(strength, (0, 1), BIASES)))
        self._fitted: dict[object, list[Fitted]] = previous._fitted if previous else {}
        self._gaps: GapCloser = previous._gaps if previous else GapCloser()
        self._paths: list[PenPath] = []
        self._faintest = 0.0
        self.ink = Ink()

    def extend(self, paths: Sequence[PenPath]) -> None:
        """Add strokes, in drawing order."""
        self._paths += paths
        faintest = _firm_level(self._paths) * float(np.interp(self.strength, (0, 1), FAINTEST))
        if faintest != self._faintest:
            self._faintest, self._groups, paths = faintest, Groups(self._groups.bias), self._paths
        self._groups.extend([path for path in paths if path.firmness >= GUIDE * faintest])
        everything = self._groups.paths
        known, self._fitted = self._fitted, {}
        for members in self._groups.members.values():
            group = [everything[number] for number in members]
            # Only a group with a faint stroke depends on what counts as faint.
            limit = faintest if min(path.firmness for path in group) < faintest else 0
            key = (self.pixels, limit, *(path.key for path in group))
            self._fitted[key] = known[key] if key in known else self._lines(group, limit)
        self.ink = self._gaps.closed([each for lines in self._fitted.values() for each in lines])

    def _lines(self, group: list[PenPath], faintest: float) -> list[Fitted]:
        def as_drawn(paths: Sequence[PenPath]) -> list[Fitted]:
            return [self._line(path.points, path.widths, 0) for path in paths if path.firmness >= faintest]

        if len(group) == 1:
            return as_drawn(group)
        firmness = np.array([path.firmness for path in group])
        weights = (firmness.clip(0.01) / max(firmness.max(), 0.01)) ** FIRMNESS_POWER
        if firmness[-1] > max(FIRM, *firmness[:-1]) and group[-1].start - group[-2].end > REDRAW_PAUSE:
            weights[-1] *= REDRAW_WEIGHT
        sizes = [len(path.points) for path in group]
        values = np.column_stack([np.concatenate([path.widths for path in group]), firmness.repeat(sizes)])
        curve, distances = fit_curve([path.points for path in group], weights, values)
        spread = float(np.percentile(distances, 90))
        breadth = float(np.percentile(distances[distances <= max(STRAY, distances.min())], 90))
        if (
            spread > SCRIBBLE * np.ptp(xy(curve.points), axis=0).max()
            and len(group) > 3
            and _is_dense(group, self.pixels)
        ):
            return as_drawn(group)
        widths, level = curve.values.T
        # Several light passes make a line, as one firm one does.
        is_wanted = level * curve.counts.clip(1) ** 0.5 >= faintest
        lines = [
            self._line(curve.points[start:stop], widths[start:stop], breadth)
            for start, stop in runs_of(is_wanted)
            if stop - start >= min(SHORTEST_PART, len(widths))
        ]
        strays = [
            path.part(start, stop)
            for path, away, own in zip(
                group, np.split(distances, np.cumsum(sizes)[:-1]), weights, strict=True
            )
            for start, stop in runs_of(away > STRAY / 3)
            if stop - start >= SHORTEST_PART
            and away[start:stop].max() > (STRAY if own >= REPLACED * weights.max() else REPLACED_STRAY)
        ]
        if sum(len(path.points) for path in strays) > MOST_STRAYS * sum(sizes):
            return as_drawn(group)
        # A group can branch; what its curve missed is grouped afresh.
        branches = Groups(self._groups.bias)
        branches.extend(strays)
        for members in branches.members.values():
            lines += self._lines([strays[number] for number in members], faintest)
        return lines

    def _line(self, points: np.ndarray, widths: np.ndarray, spread: float) -> Fitted:
        return Fitted(
            Line(np.column_stack([xy(points * self.pixels), widths.clip(SEALING)])), spread * self.pixels
        )


def _is_dense(group: list[PenPath], pixels: float) -> bool:
    hull = cv2.convexHull(xy(np.concatenate([path.points for path in group])).astype(np.float32))
    return sum(path.widths.sum() for path in group) * SPACING / pixels > DENSE * cv2.contourArea(hull)


def _firm_level(paths: Sequence[PenPath]) -> float:
    """FIRM, unless the drawing has hardly any stroke that firm."""
    length = 0.0
    for path in sorted(paths, key=lambda path: -path.firmness):
        if (length := length + SPACING * len(path.points)) > FIRM_LENGTH:
            return min(path.firmness, FIRM)
    return 0.0
