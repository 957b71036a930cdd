"""Ordering a library's photos for a query.

One matrix product per kind of vector scores every photo roughly. The shortlist then gets all of `terms`.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.search.description import description_score, names_another_subject
from studio.assistants.search.fusion import similarity
from studio.assistants.search.models import DEFAULT_BALANCE
from studio.assistants.search.terms import (
    Gallery,
    Query,
    Terms,
    fitted,
    mark_terms,
    pose_similarity,
    semantic_terms,
    shape_terms,
)

SHORTLIST = 400  # photos
SHAPE_TERMS, MARK_TERMS = {"layout", "pose", "pose alone"}, {"like", "unlike"}  # the rest tell the subject
GUESS_WEIGHT = 0.6  # of the shape encoder's words, which stand in for "agreement" in the rough score
ROUGH_POSE_BELOW = 0.5  # the balance under which pose has a say in the shortlist
DRAWN_WEIGHT = 0.35  # of the drawn subject beside a named one: enough to choose among birds for "bird"
OWN_SUBJECTS = 0.1  # probability from which a finetuned model's own subjects are searched for
PINNED = 10.0  # more than any score: what puts a liked photo first and an unliked one last


class Ranking(NamedTuple):
    order: Tensor  # photo numbers, the best first
    scores: Tensor  # falling
    mirrored: Tensor  # whether each matches better flipped
    fits: bool  # whether any photo seems to show what was asked for


def rank(
    query: Query,
    gallery: Gallery,
    balance: float = DEFAULT_BALANCE,
    fusion: str = "concatenation",
    count: int | None = None,
) -> Ranking:
    """At least the best `count` photos; by default all. `balance` is 0 for shape, 1 for subject."""
    weights, query = fitted(), _with_named_subject(query, gallery)
    pins, total = _pins(query, gallery), len(gallery.shape_rows)
    rough, description = rough_terms(query, gallery, balance, fusion), None
    if query.pose is not None and query.text and (words := query.text.description) is not None:
        description = _cosines(gallery, words)
    scores, order = (_score(rough, description, weights, balance) + pins).topk(
        min(max(count or total, SHORTLIST), total)
    )
    best, mirrored = order[:SHORTLIST], torch.zeros(len(order), dtype=torch.bool)
    if query.pose is None:
        terms = {name: values[best] for name, values in rough.items()}
    else:
        terms, mirrored[:SHORTLIST] = shortlist_terms(query, gallery, best, fusion)
    reranked = (
        _score(terms, None if description is None else description[best], weights, balance) + pins[best]
    )
    reranked, new_order = reranked.sort(descending=True, stable=True)
    order[:SHORTLIST], mirrored[:SHORTLIST] = best[new_order], mirrored[new_order]
    scores = torch.cat([reranked, scores[SHORTLIST:] + (reranked[-1] - scores[len(best) - 1])])
    return Ranking(order, scores, mirrored, _fits(query, gallery, terms, weights))


def rough_terms(query: Query, gallery: Gallery, balance: float, fusion: str) -> Terms:
    """Of every photo. A kind of vector that has little say is not read: there may be 100,000."""
    seen, rows, terms = _seen(query, gallery), gallery.shape_rows, {}
    if query.semantic is not None:
        guessed = GUESS_WEIGHT * query.guess.probabilities @ query.guess.words if query.guess else 0
        terms["meaning"] = _cosines(gallery, query.semantic + guessed)
    if query.subject is not None and (share := _class_share(query, seen)).any():
        terms["class"] = share * similarity(query.subject[None], gallery.subject, fusion)[0, rows]
    if query.pose is not None and (balance < ROUGH_POSE_BELOW or not seen.any()):
        terms["pose alone"] = pose_similarity(query, gallery.pose, fusion)[0][rows]
    if seen.any():
        marks, rows = mark_terms(gallery.semantic, query, "semantic"), gallery.semantic_rows
    else:
        marks = mark_terms(gallery.subject[:, -1], query, "subject")
    return terms | {name: values[rows] for name, values in marks.items()}


def shortlist_terms(query: Query, gallery: Gallery, photos: Tensor, fusion: str) -> tuple[Terms, Tensor]:
    """Of N photos, by SigLIP where it has seen them, and which of them match better flipped."""
    seen, terms = _seen(query, gallery)[photos], Terms()
    mirrored, share = torch.zeros_like(seen), _class_share(query, seen)
    if share.any():
        found, mirrored = shape_terms(query, gallery, photos, fusion)
        terms = {name: values * (share if name == "class" else ~seen) for name, values in found.items()}
    if seen.any():
        found, mirrored[seen] = semantic_terms(query, gallery, photos[seen], fusion)
        for name, values in found.items():
            terms.setdefault(name, torch.zeros(len(photos)))[seen] = values
    if query.text and query.text.subject is not None:  # it would vote for the subject that was drawn
        terms.pop("neighbours' layout", None)
    return terms, mirrored


def subject_score(terms: Terms, weights: Mapping[str, float]) -> Tensor:
    return _weighted(terms, weights, terms.keys() - SHAPE_TERMS - MARK_TERMS)


def _score(terms: Terms, description: Tensor | None, weights: Mapping[str, float], balance: float) -> Tensor:
    """The weights are those of the default balance. Squared, the shape's share soon outweighs the subject."""
    subject, marks = subject_score(terms, weights), _weighted(terms, weights, MARK_TERMS)
    shape = ((1 - balance) / (1 - DEFAULT_BALANCE)) ** 2 * _weighted(terms, weights, SHAPE_TERMS)
    if "layout" not in terms and "pose alone" not in terms:
        balance = DEFAULT_BALANCE
    scores = balance / DEFAULT_BALANCE * subject + shape + marks
    return scores if description is None else scores + description_score(description, subject + marks)


def _weighted(terms: Terms, weights: Mapping[str, float], names: set[str]) -> Tensor:
    chosen = (weights[name] * values for name, values in terms.items() if name in names)
    return sum(chosen, torch.zeros_like(next(iter(terms.values()))))


def _with_named_subject(query: Query, gallery: Gallery) -> Query:
    """Typed words win: a subject that they name takes the place of the drawn one, which keeps the pose."""
    if not (text := query.text):
        return query
    if query.semantic is None:
        return replace(query, semantic=text.whole)
    if text.may_name and names_another_subject(
        _cosines(gallery, text.whole), _cosines(gallery, query.semantic)
    ):
        text = text._replace(subject=text.whole)
    if text.subject is None:
        return query
    named = F.normalize(text.subject + DRAWN_WEIGHT * query.semantic, dim=0)
    return replace(query, semantic=named, text=text, guess=None)


def _fits(query: Query, gallery: Gallery, terms: Terms, weights: Mapping[str, float]) -> bool:
    """The shape encoder's scores don't tell. A liked photo fits the drawing, but maybe not the words."""
    if "meaning" not in terms:
        return True
    if (text := query.text) and (query.pose is None or text.subject is not None):
        asked = text.whole if text.subject is None else text.subject
        # The mean that photos are centred by is largely of people, so their cosines tell too little.
        return text.of_people or float(_cosines(gallery, asked).max()) >= weights["fit to words"]
    return (
        bool(query.liked)
        or float(subject_score(terms, weights).max()) >= weights["fit to a sketch"] * query.clarity
    )


def _seen(query: Query, gallery: Gallery) -> Tensor:
    """The photos that are compared by SigLIP."""
    by_likes_alone = query.pose is None and any(mark.semantic is not None for mark in query.liked)
    uses_siglip = query.semantic is not None or by_likes_alone
    return (gallery.semantic_rows > 0) & uses_siglip


def _class_share(query: Query, seen: Tensor) -> Tensor:
    """The shape encoder's say in each photo's subject: all without SigLIP, else for a user's own subjects."""
    own = 1 - float(query.guess.probabilities.sum()) if query.guess else 0
    return torch.where(seen, own * (own > OWN_SUBJECTS), 1.0)


def _cosines(gallery: Gallery, vector: Tensor) -> Tensor:
    return (gallery.semantic @ vector.to(gallery.semantic.dtype)).float()[gallery.semantic_rows]


def _pins(query: Query, gallery: Gallery) -> Tensor:
    pins = torch.zeros(len(gallery.pose))
    pins[[mark.shape_row for mark in query.liked]] = PINNED
    pins[[mark.shape_row for mark in query.unliked]] = -PINNED
    return pins[gallery.shape_rows]
