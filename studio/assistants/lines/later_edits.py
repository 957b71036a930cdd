"""Turns what the user did to applied ink into corrections, so that it outlasts reopening."""

import numpy as np
from scipy.spatial import KDTree

from studio.assistants.lines.corrections import recorded
from studio.assistants.results import Applied
from studio.document import Document, InkLayer
from studio.document.ink import Ink, Item
from studio.document.ink.arrays import from_arrays

SAME = 0.03  # pixels by which transforms there and back may move a sample


def with_later_edits(document: Document, applied: Applied) -> Document:
    """For a drawing in which `applied` has just been reopened."""
    layer, traced = applied.layer, applied.traced(document)
    if not (traced and isinstance(layer, InkLayer)):
        return document
    first = from_arrays(traced.arrays)
    since = np.vstack([applied.apart(document), (0, 0, 1)]) @ np.vstack([traced.matrix, (0, 0, 1)])
    now = layer.ink.transformed(np.linalg.inv(since)[:2], smooth=False)
    pairs = _unedited(first, now)
    if len(pairs) == len(first) == len(now):
        return document
    old = first.transformed(traced.matrix, smooth=False)
    new = old.take(list(pairs)) + now.without(pairs.values()).transformed(traced.matrix, smooth=False)
    color, width = tuple(applied.parameters["colour"]), applied.parameters["width"]
    return recorded(document, applied.source.layer_ids, old, new, color, width)


def _unedited(first: Ink, now: Ink) -> dict[int, int]:
    """For each item of `first` that is still as it was, its index in `now`."""
    if not (first and now):
        return {}
    ends = ([item.paths[0][[0, -1]].ravel() for item in ink.items] for ink in (first, now))
    candidates = KDTree(next(ends)).query_ball_tree(KDTree(next(ends)), SAME)
    return {
        index: other
        for index, others in enumerate(candidates)
        for other in others
        if _is_same(first.items[index], now.items[other])
    }


def _is_same(first: Item, now: Item) -> bool:
    """Enlarging adds samples, but keeps those that there were."""
    a, b = np.concatenate(first.paths), np.concatenate(now.paths)
    apart = np.abs(a - b).max() if a.shape == b.shape else KDTree(b).query(a)[0].max()
    return first.color == now.color and apart < SAME
