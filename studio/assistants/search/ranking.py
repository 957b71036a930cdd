"""Ordering a library's photos for a query.

One matrix product per kind of vector scores every photo. The best few hundred are then scored again, with
each photo's subject averaged over its look-alikes among them, and with its layout.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.search.fusion import likeness
from studio.assistants.search.layout import layout_likeness
from studio.assistants.search.models import DEFAULT_BALANCE
from studio.assistants.search.phrases import Phrase

SHORTLIST, NEIGHBOURS = 400, 20
GUESS_SHARE = 0.1  # of the shape encoder's subject, beside SigLIP's
GUESS_ALONE = 0.7  # its scale for a photo that SigLIP has not seen
POSE_SCALE, LAYOUT_SCALE = 0.25, 2.0
POSE_ALONE = 0.5  # its scale without a layout
NAME_SHARE = 0.8  # of a subject that is named in words, beside the drawn one
SHOWS_NAMED = 0.3  # the cosine from which photos count as showing that subject
TEXT_ANYWHERE, TEXT_ON_SUBJECT = 0.5, 0.3
FULL_FIT = 0.5  # of the way from the subject's average photo to the one that fits the words best
ON_SUBJECT = 0.6, 0.9  # the shares of the best subject score between which a photo comes to count as one
ON_SUBJECT_LEAD = 0.05  # keeps a dog that the words don't fit ahead of other subjects


@dataclass(frozen=True)
class Query:
    """With words alone, `text` is all there is; without SigLIP, only `pose` and `subject`."""

    pose: Tensor | None = None  # 3 x D
    subject: Tensor | None = None  # 3 x E
    meaning: Tensor | None = None
    views: Tensor | None = None
    text: Phrase | None = None


@dataclass(frozen=True)
class Gallery:
    """Vectors as the library holds them, and each photo's row in them."""

    pose: Tensor
    subject: Tensor
    shape_rows: Tensor
    meaning: Tensor  # row 0 is zeros, for the photos that have none yet
    meaning_rows: Tensor
    layouts: Callable[[Tensor], Tensor]  # of some rows of `meaning`


def rank(
    query: Query, gallery: Gallery, balance: float = DEFAULT_BALANCE, fusion: str = "concatenation"
) -> tuple[Tensor, Tensor]:
    """Photo numbers, the best first, and their falling scores. `balance` is 0 for shape, 1 for subject."""
    if query.pose is None or query.subject is None:
        scores, order = _cosines(gallery, query.text and query.text.whole).sort(descending=True, stable=True)
        return order, scores
    pose_scale = POSE_ALONE if query.meaning is None else POSE_SCALE
    pose = pose_scale * likeness(query.pose[None], gallery.pose, fusion)[0, gallery.shape_rows]
    guess = likeness(query.subject[None], gallery.subject, fusion)[0, gallery.shape_rows]
    if query.text and query.text.subject is not None and query.meaning is not None:
        query = replace(query, meaning=F.normalize(query.meaning + NAME_SHARE * query.text.subject, dim=0))
    seen = (gallery.meaning_rows > 0) & (query.meaning is not None)
    subject = _subject(_cosines(gallery, query.meaning), guess, seen)
    wanted = _description(query.text, gallery, subject)
    text = None if wanted is None else _cosines(gallery, wanted)
    scores = balance * subject + (1 - balance) * pose + _said(text, subject)
    scores, order = scores.sort(descending=True, stable=True)

    best = order[:SHORTLIST]
    guess, shape, meaning = guess[best], pose[best], torch.zeros(len(best))
    guess = _averaged(gallery.subject[gallery.shape_rows[best], -1].float(), guess)
    if query.meaning is not None and query.views is not None and seen[best].any():
        vectors = gallery.meaning[gallery.meaning_rows[best]].float()
        meaning = _averaged(vectors, vectors @ query.meaning)
        layout = layout_likeness(query.views, gallery.layouts(gallery.meaning_rows[best]))
        shape = shape + LAYOUT_SCALE * (layout - layout[seen[best]].mean()) * seen[best]
    subject = _subject(meaning, guess, seen[best])
    again = balance * subject + (1 - balance) * shape + _said(None if text is None else text[best], subject)
    again, places = again.sort(descending=True, stable=True)
    rest = scores[SHORTLIST:] + (again[-1] - scores[len(best) - 1])
    return torch.cat([best[places], order[SHORTLIST:]]), torch.cat([again, rest])


def _cosines(gallery: Gallery, vector: Tensor | None) -> Tensor:
    if vector is None:
        return torch.zeros(len(gallery.shape_rows))
    return (gallery.meaning @ vector.to(gallery.meaning.dtype)).float()[gallery.meaning_rows]


def _subject(meaning: Tensor, guess: Tensor, seen: Tensor) -> Tensor:
    return torch.where(seen, meaning + GUESS_SHARE * guess, GUESS_ALONE * guess)


def _description(phrase: Phrase | None, gallery: Gallery, subject: Tensor) -> Tensor | None:
    """The words without the name of what was found. It would sort dogs by dogginess, and drown the pose."""
    if phrase is None or phrase.subject is None:
        return phrase and phrase.whole
    best = subject.topk(min(NEIGHBOURS, len(subject)))
    found = _on_subject(best.values) @ gallery.meaning[gallery.meaning_rows[best.indices]].float()
    return phrase.rest if F.normalize(found, dim=0) @ phrase.subject > SHOWS_NAMED else phrase.whole


def _said(text: Tensor | None, subject: Tensor) -> Tensor | float:
    """Words mostly choose among photos of the subject, or a flower with "yellow" would find bananas.

    All that fit them well gain alike, so that the drawing's pose still orders those.
    """
    if text is None:
        return 0.0
    on_subject = _on_subject(subject)
    lead = text - on_subject @ text / on_subject.sum().clamp(min=1)
    fit = (lead / (FULL_FIT * (on_subject * lead).max().clamp(min=0.02))).clamp(0, 1)
    return TEXT_ANYWHERE * text + on_subject * (ON_SUBJECT_LEAD + TEXT_ON_SUBJECT * fit)


def _on_subject(subject: Tensor) -> Tensor:
    low, high = ON_SUBJECT
    return ((subject / subject.max().clamp(min=1e-3) - low) / (high - low)).clamp(0, 1)


def _averaged(vectors: Tensor, cosines: Tensor) -> Tensor:
    """The query's cosines as they would be had each unit vector twice been averaged with its neighbours.

    Weights fall steeply with likeness, so in a small library unrelated photos don't blend.
    """
    gram = vectors @ vectors.T
    nearness, neighbours = gram.topk(min(NEIGHBOURS, len(gram)))
    weights = torch.zeros_like(gram).scatter_(1, neighbours, nearness.relu() ** 4)
    weights = F.normalize(weights, p=1) @ F.normalize(weights, p=1)
    lengths = ((weights @ gram) * weights).sum(1).clamp(min=1e-6).sqrt()
    return weights @ cosines / lengths
