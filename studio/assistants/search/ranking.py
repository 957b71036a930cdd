"""Ordering a library's photos for a query.

One matrix product per kind of vector scores every photo. The shortlist is then re-ranked, with database-side
augmentation (each vector averaged with its nearest neighbours) and with each photo's layout.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.search.fusion import similarity
from studio.assistants.search.layout import layout_similarity
from studio.assistants.search.models import DEFAULT_BALANCE
from studio.assistants.search.phrases import TextQuery

SHORTLIST, NEIGHBOURS = 400, 20  # photos
NEIGHBOUR_POWER = 4  # on similarity; steep, so that in a small library unrelated photos don't blend
CLASS_WEIGHT = 0.1  # of the shape encoder's subject score, added to SigLIP's
CLASS_WEIGHT_ALONE = 0.7  # the same, for a photo that SigLIP has not seen
POSE_WEIGHT, LAYOUT_WEIGHT = 0.25, 2.0
POSE_WEIGHT_ALONE = 0.5  # without a layout
NAME_WEIGHT = 0.8  # of a subject that is named in words, beside the drawn one
NAME_MATCH_COSINE = 0.3  # the cosine from which photos count as showing that subject
TEXT_WEIGHT, TEXT_WEIGHT_ON_SUBJECT = 0.5, 0.3
FULL_FIT = 0.5  # of the way from the subject's average photo to the one that fits the words best
ON_SUBJECT_RAMP = 0.6, 0.9  # of the best subject score: where a photo comes to count as the subject
MIN_TEXT_MARGIN = 0.02  # cosine, so that words which fit no photo choose none
ON_SUBJECT_BONUS = 0.05  # keeps a dog that the words don't fit ahead of other subjects


@dataclass(frozen=True)
class Query:
    """With words alone, `text` is all there is; without SigLIP, only `pose` and `subject`."""

    pose: Tensor | None = None  # 3 x D
    subject: Tensor | None = None  # 3 x E
    semantic: Tensor | None = None  # 768
    layouts: Tensor | None = None  # V x 7 x 7 x 128
    text: TextQuery | None = None


@dataclass(frozen=True)
class Gallery:
    """Vectors as the library holds them, and each photo's row in them."""

    pose: Tensor
    subject: Tensor
    shape_rows: Tensor
    semantic: Tensor  # row 0 is zeros, for the photos that have none yet
    semantic_rows: Tensor
    layouts: Callable[[Tensor], Tensor]  # of some rows of `semantic`


def rank(
    query: Query, gallery: Gallery, balance: float = DEFAULT_BALANCE, fusion: str = "concatenation"
) -> tuple[Tensor, Tensor]:
    """Photo numbers, the best first, and their falling scores. `balance` is 0 for shape, 1 for subject."""
    if query.pose is None or query.subject is None:
        scores, order = _cosines(gallery, query.text and query.text.whole).sort(descending=True, stable=True)
        return order, scores
    pose_weight = POSE_WEIGHT_ALONE if query.semantic is None else POSE_WEIGHT
    pose = pose_weight * similarity(query.pose[None], gallery.pose, fusion)[0, gallery.shape_rows]
    class_score = similarity(query.subject[None], gallery.subject, fusion)[0, gallery.shape_rows]
    if query.text and query.text.subject is not None and query.semantic is not None:
        query = replace(query, semantic=F.normalize(query.semantic + NAME_WEIGHT * query.text.subject, dim=0))
    has_semantic = (gallery.semantic_rows > 0) & (query.semantic is not None)
    subject = _subject_score(_cosines(gallery, query.semantic), class_score, has_semantic)
    description = _description(query.text, gallery, subject)
    text = None if description is None else _cosines(gallery, description)
    scores = balance * subject + (1 - balance) * pose + _text_score(text, subject)
    scores, order = scores.sort(descending=True, stable=True)

    best = order[:SHORTLIST]
    class_score, shape, semantic = class_score[best], pose[best], torch.zeros(len(best))
    class_score = _neighbour_averaged(gallery.subject[gallery.shape_rows[best], -1].float(), class_score)
    if query.semantic is not None and query.layouts is not None and has_semantic[best].any():
        vectors = gallery.semantic[gallery.semantic_rows[best]].float()
        semantic = _neighbour_averaged(vectors, vectors @ query.semantic)
        layout = layout_similarity(query.layouts, gallery.layouts(gallery.semantic_rows[best]))
        shape = shape + LAYOUT_WEIGHT * (layout - layout[has_semantic[best]].mean()) * has_semantic[best]
    subject = _subject_score(semantic, class_score, has_semantic[best])
    reranked = (
        balance * subject + (1 - balance) * shape + _text_score(None if text is None else text[best], subject)
    )
    reranked, new_order = reranked.sort(descending=True, stable=True)
    rest = scores[SHORTLIST:] + (reranked[-1] - scores[len(best) - 1])
    return torch.cat([best[new_order], order[SHORTLIST:]]), torch.cat([reranked, rest])


def _cosines(gallery: Gallery, vector: Tensor | None) -> Tensor:
    if vector is None:
        return torch.zeros(len(gallery.shape_rows))
    return (gallery.semantic @ vector.to(gallery.semantic.dtype)).float()[gallery.semantic_rows]


def _subject_score(semantic: Tensor, class_score: Tensor, has_semantic: Tensor) -> Tensor:
    return torch.where(has_semantic, semantic + CLASS_WEIGHT * class_score, CLASS_WEIGHT_ALONE * class_score)


def _description(phrase: TextQuery | None, gallery: Gallery, subject: Tensor) -> Tensor | None:
    """The text vector to score by: without the subject's name if the best photos show that subject.

    The name would order them by how typical they are, and drown the pose.
    """
    if phrase is None or phrase.subject is None:
        return phrase and phrase.whole
    best = subject.topk(min(NEIGHBOURS, len(subject)))
    found = _on_subject(best.values) @ gallery.semantic[gallery.semantic_rows[best.indices]].float()
    return phrase.rest if F.normalize(found, dim=0) @ phrase.subject > NAME_MATCH_COSINE else phrase.whole


def _text_score(text: Tensor | None, subject: Tensor) -> Tensor | float:
    """N bonuses from N text cosines, mostly for photos of the subject, or "yellow" would turn a flower
    into bananas. It saturates, so that the pose still orders the photos that fit well.
    """
    if text is None:
        return 0.0
    on_subject = _on_subject(subject)
    margin = text - on_subject @ text / on_subject.sum().clamp(min=1)
    fit = (margin / (FULL_FIT * (on_subject * margin).max().clamp(min=MIN_TEXT_MARGIN))).clamp(0, 1)
    return TEXT_WEIGHT * text + on_subject * (ON_SUBJECT_BONUS + TEXT_WEIGHT_ON_SUBJECT * fit)


def _on_subject(subject: Tensor) -> Tensor:
    """N weights in 0..1: how far each photo counts as showing the subject."""
    low, high = ON_SUBJECT_RAMP
    return ((subject / subject.max().clamp(min=1e-3) - low) / (high - low)).clamp(0, 1)


def _neighbour_averaged(vectors: Tensor, cosines: Tensor) -> Tensor:
    """The query's N `cosines` as they would be had each of N x D unit vectors twice been averaged
    with its nearest neighbours.
    """
    gram = vectors @ vectors.T
    similarities, neighbours = gram.topk(min(NEIGHBOURS, len(gram)))
    weights = torch.zeros_like(gram).scatter_(1, neighbours, similarities.relu() ** NEIGHBOUR_POWER)
    weights = F.normalize(weights, p=1) @ F.normalize(weights, p=1)
    lengths = ((weights @ gram) * weights).sum(1).clamp(min=1e-6).sqrt()
    return weights @ cosines / lengths
