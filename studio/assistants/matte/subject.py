"""Choosing among SAM's masks: the photo's subject, or the thing under a click or in a box."""

import cv2
import numpy as np

from studio.assistants.matte.outline import SURE
from studio.assistants.matte.segment import Segmenter
from studio.imaging.masks import depth_of

SIDE = 256  # of SAM's masks
SMALLEST_PART = 0.12  # of the largest salient region
CRUMB = 0.06  # of the largest piece of a mask
MOST_PARTS = 4
EXTRA_POINTS = 6
LEAST_GAIN = 0.004  # of the salient area: what one more mask must add
LEVELS = np.linspace(0, -4, 9, dtype=np.float32)  # logits that may stand for the outline
LEAST_BACKGROUND = 0.2  # of the photo: what must stay clearly under such a level
CLEARER = 0.5  # another level must leave no more than this share of the doubt at zero


def find_subject(segmenter: Segmenter, saliency: np.ndarray) -> np.ndarray:
    """Logits of the union of SAM's masks that agrees best with a rough `saliency` map in 0..1."""
    chance = cv2.resize(saliency, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC).clip(0, 1)
    salient, worth = chance > 0.5, 2.4 * chance - 1
    _, labels, stats, _ = cv2.connectedComponentsWithStats(salient.view(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    candidates: list[tuple[np.ndarray, float]] = []
    for label in np.argsort(-areas)[:MOST_PARTS] + 1:
        x, y, width, height, area = stats[label]
        if area >= SMALLEST_PART * areas.max():
            box = np.array([x, y, x + width, y + height]) / SIDE
            points = _inner_points(labels == label, 5)
            for prompt in ({"box": box}, {"box": box, "points": points}, {"points": points[:3]}):
                candidates += zip(*segmenter.masks(**prompt), strict=True)

    least = LEAST_GAIN * salient.sum()
    logits = _best_union(candidates, worth, least)
    untried = salient.copy()
    for _ in range(EXTRA_POINTS):
        missed = untried & (logits <= 0)
        if depth_of(missed).max() < 3:
            break
        point = _inner_points(missed, 1)
        cv2.circle(untried.view(np.uint8), (point[0] * SIDE).astype(int), 12, 0, -1)
        candidates += zip(*segmenter.masks(point), strict=True)
        logits = _best_union(candidates, worth, least)
    if logits.max() <= 0:
        return logits
    # SAM can be undecided about a whole face; well inside the salient area, doubt means subject.
    core = cv2.erode(chance, np.ones((9, 9), np.uint8)) > 0.6
    return _knitted(segmenter, logits) + np.float32(2) * core


def _knitted(segmenter: Segmenter, logits: np.ndarray) -> np.ndarray:
    """A union of masks as one: without seams between its parts, or crumbs around it."""
    logits = _without_crumbs(cv2.morphologyEx(logits, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)))
    x, y, width, height = cv2.boundingRect((logits > 0).view(np.uint8))
    box = np.array([x, y, x + width, y + height]) / SIDE
    (surer,), _ = segmenter.masks(_inner_points(logits > 0, 8), box, draft=logits)
    return _without_crumbs(_levelled(surer))


def _levelled(logits: np.ndarray) -> np.ndarray:
    """With the outline moved out to a much clearer one, if zero cuts through the subject.

    SAM can outline pale clothing clearly, yet rate all of it a little under zero.
    """
    smooth = cv2.blur(logits, (2, 2))
    levels = LEVELS[min(np.quantile(smooth, LEAST_BACKGROUND) + 1, 0) <= LEVELS]
    doubtful = np.array([np.count_nonzero(np.abs(smooth - level) < 1) for level in levels])
    level = levels[np.argmax(doubtful <= 1.2 * doubtful.min())]
    if doubtful.min() > CLEARER * doubtful[0] or level >= -SURE:  # the trial matte settles lesser doubts
        return logits
    return np.where(smooth > level, smooth - level, logits)  # the background stays as sure as it was


def _without_crumbs(logits: np.ndarray) -> np.ndarray:
    inside = logits > 0
    _, labels = cv2.connectedComponents(cv2.dilate(inside.view(np.uint8), np.ones((5, 5), np.uint8)))
    areas = np.bincount(labels.ravel(), inside.ravel())
    return np.where((labels > 0) & (areas[labels] < CRUMB * areas.max()), np.float32(-8), logits)


def thing_at(segmenter: Segmenter, point: np.ndarray, changeable: np.ndarray) -> np.ndarray:
    """Logits of the thing at `point` (x and y in 0..1).

    SAM offers a whole, a part and a detail, and people mostly mean the whole. `changeable`, a mask of any
    size, is where the click can have an effect; a thing that takes nearly all of it loses to a smaller one.
    """
    masks, trust = segmenter.masks(point[None])
    changeable = cv2.resize(changeable.view(np.uint8), (SIDE, SIDE), interpolation=cv2.INTER_NEAREST) > 0
    areas = (masks > 0).sum((1, 2))
    swallowed = ((masks > 0) & changeable).sum((1, 2)) / max(changeable.sum(), 1)
    return _without_crumbs(masks[np.argmax(trust + 0.25 * areas / max(areas.max(), 1) - (swallowed > 0.8))])


def thing_in(segmenter: Segmenter, box: np.ndarray) -> np.ndarray:
    """Logits of the thing that fills `box` (left, top, right and bottom in 0..1)."""
    masks, trust = segmenter.masks(box=box)
    things = [_without_crumbs(_levelled(mask)) for mask in masks]
    # SAM often trusts a part most, such as the hair in a box around a whole person.
    spans = [np.prod(cv2.boundingRect((thing > 0).view(np.uint8))[2:]) for thing in things]
    filled = np.minimum(np.array(spans) / max(np.prod(box[2:] - box[:2]) * SIDE**2, 1), 1)
    return things[np.argmax(trust + 0.6 * filled)]


def _best_union(candidates: list[tuple[np.ndarray, float]], worth: np.ndarray, least: float) -> np.ndarray:
    logits = np.full((SIDE, SIDE), -20, np.float32)
    while candidates:
        left = worth * (logits <= 0)
        gains = [(left * (mask > 0)).sum() * (0.7 + 0.3 * trust) for mask, trust in candidates]
        if max(gains) <= least:
            break
        logits = np.maximum(logits, candidates[int(np.argmax(gains))][0])
    return logits


def _inner_points(mask: np.ndarray, count: int) -> np.ndarray:
    """Points (x and y in 0..1) deep inside a mask and far from one another."""
    inside = depth_of(np.pad(mask, 1))[1:-1, 1:-1]
    rows, columns = np.nonzero(inside >= 0.4 * inside.max())
    places = np.stack([columns, rows], 1)
    chosen = places[[inside[rows, columns].argmax()]]
    while len(chosen) < count:
        nearest = np.linalg.norm(places[:, None] - chosen, axis=2).min(1)
        chosen = np.vstack([chosen, places[nearest.argmax()]])
    return (chosen + 0.5) / SIDE
