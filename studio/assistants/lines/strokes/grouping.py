"""Online correlation clustering of strokes. A new one can join groups near it, and never splits any."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from studio.assistants.lines.strokes.affinity import REACH, find_pairs, same_line_logits
from studio.assistants.lines.strokes.paths import PenPath

LOGIT_LIMITS = -2.0, 3.0  # so that no one pair outvotes the rest of a group
REDRAW_RATIO, REDRAW_BONUS = 1.3, 4.0  # a stroke this much firmer than an earlier one gains that in logit


class Groups:
    """`bias` is added to the logit of each pair of strokes; a higher one merges more."""

    def __init__(self, bias: float) -> None:
        self.bias = bias
        self.paths: list[PenPath] = []
        self.members: dict[int, list[int]] = {}  # of each group, in drawing order
        self._group_of: list[int] = []
        self._boxes = np.zeros((0, 4))
        self._affinity: dict[int, dict[int, float]] = defaultdict(dict)  # summed between two groups

    def extend(self, paths: Sequence[PenPath]) -> None:
        """Add strokes, in drawing order."""
        if not paths:
            return
        first = len(self.paths)
        later, earlier, scores = self._scored(paths)
        starts = np.searchsorted(later, range(first, len(self.paths) + 1))
        for number, start, stop in zip(range(first, len(self.paths)), starts, starts[1:], strict=False):
            self.members[number] = [number]
            self._group_of.append(number)
            for other, score in zip(earlier[start:stop].tolist(), scores[start:stop].tolist(), strict=True):
                self._add(number, self._group_of[other], score)
            own = self._affinity[number]
            while own and own[best := max(own, key=own.__getitem__)] > 0:
                self._merge(number, best)

    def _scored(self, paths: Sequence[PenPath]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Take in new strokes. Returns the later and the earlier stroke of their pairs, and a score."""
        boxes = np.array(
            [[f(part) for f in (np.min, np.max) for part in (p.points.real, p.points.imag)] for p in paths]
        )
        low, high = boxes[:, :2].min(0) - REACH, boxes[:, 2:].max(0) + REACH
        near = np.flatnonzero((self._boxes[:, :2] < high).all(1) & (self._boxes[:, 2:] > low).all(1))
        numbers = np.concatenate([near, len(self.paths) + np.arange(len(paths))])
        self.paths += paths
        self._boxes = np.concatenate([self._boxes, boxes])
        pairs = find_pairs([self.paths[number].points for number in numbers], len(near))
        firmness = np.array([self.paths[number].firmness for number in numbers])
        is_redraw = firmness[pairs.later] > REDRAW_RATIO * firmness[pairs.earlier]
        logits = same_line_logits(pairs.features) + self.bias + REDRAW_BONUS * is_redraw
        return (
            numbers[pairs.later],
            numbers[pairs.earlier],
            pairs.weights * logits.clip(*LOGIT_LIMITS),
        )

    def _add(self, a: int, b: int, score: float) -> None:
        self._affinity[a][b] = self._affinity[b][a] = self._affinity[a].get(b, 0) + score

    def _merge(self, into: int, group: int) -> None:
        for other, score in self._affinity.pop(group).items():
            del self._affinity[other][group]
            if other != into:
                self._add(into, other, score)
        for number in self.members[group]:
            self._group_of[number] = into
        self.members[into] = sorted(self.members[into] + self.members.pop(group))
