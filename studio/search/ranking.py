"""Ordering a library's photos for a query.

One matrix product per kind of vector scores every photo. The best few hundred are then scored again, with
each photo's subject averaged over its look-alikes among them, and with its layout.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.search.fusion import likeness
from studio.search.layout import layout_likeness
from studio.search.models import DEFAULT_BALANCE

SHORTLIST, NEIGHBOURS = 400, 20
GUESS_SHARE = 0.1  # of the shape encoder's subject, beside SigLIP's
GUESS_ALONE = 0.7  # its scale for a photo that SigLIP has not seen
POSE_SCALE, LAYOUT_SCALE = 0.25, 2.0
POSE_ALONE = 0.5  # its scale without a layout
TEXT_ANYWHERE, TEXT_ON_SUBJECT = 0.5, 2.5


@dataclass(frozen=True)
class Query:
    """With words alone, `text` is all there is; without SigLIP, only `pose` and `subject`."""

    pose: Tensor | None = None  # 3 x D
    subject: Tensor | None = None  # 3 x E
    meaning: Tensor | None = None
    views: Tensor | None = None
    text: Tensor | None = None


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
    text = _cosines(gallery, query.text)
    if query.pose is None or query.subject is None:
        scores, order = text.sort(descending=True, stable=True)
        return order, scores
    pose_scale = POSE_ALONE if query.meaning is None else POSE_SCALE
    pose = pose_scale * likeness(query.pose[None], gallery.pose, fusion)[0, gallery.shape_rows]
    guess = likeness(query.subject[None], gallery.subject, fusion)[0, gallery.shape_rows]
    seen = (gallery.meaning_rows > 0) & (query.meaning is not None)
    subject = _subject(_cosines(gallery, query.meaning), guess, seen)
    # Words mostly choose among photos of the subject, or a flower with "yellow" would find bananas.
    on_subject = (2.5 * subject / subject.max().clamp(min=1e-3) - 1).clamp(0, 1)
    text = text * (TEXT_ANYWHERE + TEXT_ON_SUBJECT * on_subject)
    scores = balance * subject + (1 - balance) * pose + text
    scores, order = scores.sort(descending=True, stable=True)

    best = order[:SHORTLIST]
    guess, shape, meaning = guess[best], pose[best], torch.zeros(len(best))
    guess = _averaged(gallery.subject[gallery.shape_rows[best], -1].float(), guess)
    if query.meaning is not None and query.views is not None and seen[best].any():
        vectors = gallery.meaning[gallery.meaning_rows[best]].float()
        meaning = _averaged(vectors, vectors @ query.meaning)
        layout = layout_likeness(query.views, gallery.layouts(gallery.meaning_rows[best]))
        shape = shape + LAYOUT_SCALE * (layout - layout[seen[best]].mean()) * seen[best]
    again = balance * _subject(meaning, guess, seen[best]) + (1 - balance) * shape + text[best]
    again, places = again.sort(descending=True, stable=True)
    rest = scores[SHORTLIST:] + (again[-1] - scores[len(best) - 1])
    return torch.cat([best[places], order[SHORTLIST:]]), torch.cat([again, rest])


def _cosines(gallery: Gallery, vector: Tensor | None) -> Tensor:
    if vector is None:
        return torch.zeros(len(gallery.shape_rows))
    return (gallery.meaning @ vector.to(gallery.meaning.dtype)).float()[gallery.meaning_rows]


def _subject(meaning: Tensor, guess: Tensor, seen: Tensor) -> Tensor:
    return torch.where(seen, meaning + GUESS_SHARE * guess, GUESS_ALONE * guess)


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
