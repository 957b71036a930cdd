"""Strokes that met may no longer do so once they are averaged, so lines are made to end on each other."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from studio.document.ink import Ink, Line
from studio.document.ink.curves import packed

AHEAD = 0.7  # the least cosine between a line and its extension
OVERSHOOT = 11  # samples; an averaged line that crosses another this near its end stops there
CROSSING = 0.7  # of its width: how near a sample lies to a line that it crosses
SLACK = 2.0  # a line is carried on by this many times the spread of the two
OWN_END = 3 * OVERSHOOT  # samples from an end beyond which it may meet its own line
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
            reach = int(2 * SLACK * spreads.max()) + 3 * OVERSHOOT
            asked = self._open.near(changed.grown(reach))
            around = self._open.near(self._open.take(asked).bounds.grown(reach))
            changes = zip(asked.tolist(), self._with_ends(asked, around, spreads), strict=True)
            result = result.replaced(
                {at: [Line(new)] for at, new in changes if not np.array_equal(new, result.items[at].paths[0])}
            )
        self._closed = result
        return result

    def _with_ends(self, asked: np.ndarray, around: np.ndarray, spreads: np.ndarray) -> list[np.ndarray]:
        """The samples of each line, carried on to one just ahead, or cut back to one that it overshoots."""
        if not len(asked):
            return []
        lines = self._open.lines
        samples, sizes = packed([lines[index].samples for index in around])
        tree, owners = cKDTree(samples[:, :2], balanced_tree=False), around.repeat(sizes)
        inward = np.stack([np.arange(OVERSHOOT), -1 - np.arange(OVERSHOOT)])
        tails = np.array([lines[index].samples.take(inward, 0, mode="wrap") for index in asked])
        ends, heading = tails[:, :, 0], (tails[:, :, 0] - tails[:, :, 1])[..., None, :2]
        own, last = asked[:, None, None], sizes.cumsum() - 1
        places = np.column_stack([last + 1 - sizes, last])[np.searchsorted(around, asked)]

        def is_other(near: np.ndarray) -> np.ndarray:
            """For samples near each end: whether they are of another line, or far along its own."""
            flat = near.reshape(len(asked), 2, -1)
            return ((owners[flat] != own) | (np.abs(flat - places[..., None]) > OWN_END)).reshape(near.shape)

        distance, near = tree.query(tails[..., :2], 3)
        near = near.clip(max=len(samples) - 1)
        crosses = is_other(near) & (distance < CROSSING * ends[..., None, 2:].clip(2))
        gaps = np.where(crosses, distance, np.inf).min(-1)
        # Only back to the outermost line that it meets, or a gap would open there.
        meetings = (np.diff(crosses.any(-1) * 1, prepend=0) > 0).cumsum(-1)
        gaps[meetings > 1] = np.inf
        # An end that runs along another line does not overshoot it.
        cuts = gaps.argmin(-1) * (spreads[asked, None] > 0) * (crosses.any(-1).sum(-1) < OVERSHOOT / 2)

        distance, near = tree.query(ends[..., :2], NEIGHBOURS)
        near = near.clip(max=len(samples) - 1)
        slack, step = spreads[own] + spreads[owners[near]], samples[near, :2] - ends[..., None, :2]
        is_ahead = (step * heading).sum(-1) > AHEAD * distance * np.linalg.norm(heading, axis=-1).clip(1e-6)
        meets = is_ahead & is_other(near) & (slack > 0) & (distance < SLACK * slack + ends[..., 2:])
        found = meets.any(-1) & np.isinf(gaps[..., :2].min(-1))
        cuts[found] = 0
        ends[found, :2] = samples[np.take_along_axis(near, meets.argmax(-1)[..., None], -1)[found][:, 0], :2]

        def with_ends(line: Line, tips: np.ndarray, head: int, tail: int) -> np.ndarray:
            result = np.vstack([tips[0], line.samples[1:-1], tips[1]])
            is_long = len(result) > 2 * (head + tail)
            return line.samples if line.closed else result[head : len(result) - tail] if is_long else result

        return [
            with_ends(lines[index], tips, *cut) for index, tips, cut in zip(asked, ends, cuts, strict=True)
        ]
