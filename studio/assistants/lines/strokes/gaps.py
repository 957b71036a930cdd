"""Strokes that met may no longer do so once they are averaged, so their lines' ends are carried on."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from studio.document.ink import Ink, Line
from studio.document.ink.curves import packed

AHEAD = 0.8  # the least cosine between a line and its extension
NEIGHBOURS = 32  # samples, around an end, among which it looks for another line


class Fitted(NamedTuple):
    line: Line
    spread: float  # px by which its strokes lie to either side


class GapCloser:
    """Remembers its last result, and looks again only at ends near lines that came or went."""

    def __init__(self) -> None:
        self._open, self._closed = Ink(), Ink()

    def closed(self, fitted: list[Fitted]) -> Ink:
        """The lines, in order. Those that did not change are the same objects as last time."""
        old, lines = self._open, [each.line for each in fitted]
        added = Ink(set(lines).difference(old.items))
        places = {line: index for index, line in enumerate(old.items + added.items)}
        order = [places[line] for line in lines]
        self._open, result = (old + added).take(order), (self._closed + added).take(order)
        changed = added.bounds | old.take(old.missing_from(self._open)).bounds
        spreads = np.array([each.spread for each in fitted])
        if changed and spreads.any():
            reach = int(2 * spreads.max()) + 1
            asked = self._open.near(changed.grown(reach))
            ends = self._ends(asked, self._open.near(self._open.take(asked).bounds.grown(reach)), spreads)
            result = result.replaced(
                {
                    index: [Line(np.vstack([first, lines[index].samples[1:-1], last]))]
                    for index, (first, last) in zip(asked.tolist(), ends, strict=True)
                    if not np.array_equal([first, last], result.items[index].paths[0][[0, -1]])
                }
            )
        self._closed = result
        return result

    def _ends(self, asked: np.ndarray, around: np.ndarray, spreads: np.ndarray) -> np.ndarray:
        """N x 2 x 3: the first and last sample of each line, moved to a line ahead that its strokes touch."""
        if not len(asked):
            return np.zeros((0, 2, 3))
        lines = self._open.lines
        samples, sizes = packed([lines[index].samples for index in around])
        tips = np.array([lines[index].samples[[0, -1, 1, -2]] for index in asked])
        ends, heading = tips[:, :2], (tips[:, :2] - tips[:, 2:])[..., None, :2]
        distance, near = cKDTree(samples[:, :2], balanced_tree=False).query(ends[..., :2], NEIGHBOURS)
        near = near.clip(max=len(samples) - 1)
        other, own = around.repeat(sizes)[near], asked[:, None, None]
        slack = spreads[own] + spreads[other]
        is_ahead = ((samples[near, :2] - ends[..., None, :2]) * heading).sum(
            -1
        ) > AHEAD * distance * np.linalg.norm(heading, axis=-1).clip(1e-6)
        meets = is_ahead & (other != own) & (slack > 0) & (distance < slack + ends[..., 2:])
        found = meets.any(-1) & (ends[:, 0] != ends[:, 1]).any(-1)[:, None]
        target = np.take_along_axis(near, meets.argmax(-1)[..., None], -1)[..., 0]
        ends[found, :2] = samples[target[found], :2]
        return ends
