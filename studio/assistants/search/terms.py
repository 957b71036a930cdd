"""A query, a library's photos, and the terms that a photo's score is the weighted sum of."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.search.fusion import similarity
from studio.assistants.search.layout import layout_similarity
from studio.assistants.search.phrases import TextQuery
from studio.assistants.search.vocabulary import LOGIT_SCALE
from studio.paths import WEIGHTS

WEIGHTS_FILE = WEIGHTS / "search-ranking.json"
NEIGHBOURS, FEW_NEIGHBOURS = 20, 5
# The power on similarity, steep so that in a small library unrelated photos don't blend, and the rounds.
SEMANTIC_AVERAGING, CLASS_AVERAGING = (3, 3), (4, 2)
AGREEMENT_FLOOR = 0.01  # probability: the shape encoder can't rule out a subject that it never learnt
MIRROR_MARGIN = 0.01  # in layout similarity: by how much a photo must match better flipped
MIRROR_MARGIN_ALONE = 0.05  # the same in pose similarity
UNLIKE_POWER = 3  # on similarity: an unliked photo takes down its close look-alikes only

Terms = dict[str, Tensor]


class Guess(NamedTuple):
    """What the shape encoder takes a sketch for, among those of its subjects that are in the vocabulary."""

    probabilities: Tensor  # S; what they lack of 1 falls on the subjects of a finetuned model
    words: Tensor  # S x 320


class Mark(NamedTuple):
    """A liked or unliked photo."""

    subject: Tensor  # E
    semantic: Tensor | None
    shape_row: int = 0  # in the gallery, if it is one of the library's


@dataclass(frozen=True)
class Query:
    """Without a picture there are only `text` and the marks; without SigLIP, `pose`, `subject` and marks."""

    pose: Tensor | None = None  # 3 x D
    subject: Tensor | None = None  # 3 x E
    semantic: Tensor | None = None  # 320
    layouts: Tensor | None = None  # V x 7 x 7 x 128
    text: TextQuery | None = None
    guess: Guess | None = None
    clarity: float = 0.0  # a sketch's cosine with its nearest word: a clearer one should find a closer photo
    mirror: bool = False  # whether `layouts` are matched flipped too
    mirrored_pose: Tensor | None = None  # the same for `pose`, where there are no layouts
    liked: tuple[Mark, ...] = ()
    unliked: tuple[Mark, ...] = ()


@dataclass(frozen=True)
class Gallery:
    """Vectors as the library holds them, and each photo's row in them."""

    pose: Tensor
    subject: Tensor
    shape_rows: Tensor
    semantic: Tensor  # row 0 is zeros, for the photos that have none yet
    semantic_rows: Tensor
    layouts: Callable[[Tensor], Tensor]  # of some rows of `semantic`


@cache
def fitted() -> dict[str, float]:
    """Each term's weight, and the least scores that count as a fit. `trainer.search.fit` finds them."""
    return json.loads(WEIGHTS_FILE.read_bytes())


def semantic_terms(query: Query, gallery: Gallery, photos: Tensor, fusion: str) -> tuple[Terms, Tensor]:
    """The terms of N photos that SigLIP has seen, and which of them match better flipped."""
    assert query.semantic is not None
    rows = gallery.semantic_rows[photos]
    vectors = gallery.semantic[rows].float()
    averaging = _neighbour_weights(vectors, *SEMANTIC_AVERAGING)
    averaged = F.normalize(averaging @ vectors)
    terms, mirrored = {"meaning": averaged @ query.semantic}, torch.zeros(len(photos), dtype=torch.bool)
    if query.guess:
        named = (LOGIT_SCALE * averaged @ query.guess.words.T).softmax(1)
        terms["agreement"] = (named @ query.guess.probabilities / AGREEMENT_FLOOR).log1p()
    if query.pose is not None and query.layouts is not None:
        sides = torch.stack([query.layouts, query.layouts.flip(-2)]) if query.mirror else query.layouts[None]
        layout, mirrored = _better_side(layout_similarity(sides, gallery.layouts(rows)), MIRROR_MARGIN)
        layout = layout - layout.mean()
        # Over many look-alikes the layout tells the subject. Over a few, it tells only their poses.
        trust = 1 / (1 + FEW_NEIGHBOURS * averaging.square().sum(1)) ** 2
        terms |= {"layout": layout, "neighbours' layout": trust * (averaging @ layout)}
        terms["pose"] = similarity(query.pose[None], gallery.pose[gallery.shape_rows[photos]], fusion)[0]
    return terms | mark_terms((vectors + averaged) / 2, query, "semantic"), mirrored


def shape_terms(query: Query, gallery: Gallery, photos: Tensor, fusion: str) -> tuple[Terms, Tensor]:
    """The same by the shape encoder alone."""
    rows = gallery.shape_rows[photos]
    vectors, mirrored = gallery.subject[rows, -1].float(), torch.zeros(len(photos), dtype=torch.bool)
    terms = mark_terms(vectors, query, "subject")
    if query.subject is not None:
        averaging = _neighbour_weights(vectors, *CLASS_AVERAGING)
        cosines = similarity(query.subject[None], gallery.subject[rows], fusion)[0]
        terms["class"] = averaging @ cosines / (averaging @ vectors).norm(dim=1).clamp(min=1e-3)
        terms["pose alone"], mirrored = pose_similarity(query, gallery.pose[rows], fusion)
    return terms, mirrored


def pose_similarity(query: Query, poses: Tensor, fusion: str) -> tuple[Tensor, Tensor]:
    """N scores of N x 3 x D pose features, and which of them match better flipped."""
    sides = torch.stack([side for side in (query.pose, query.mirrored_pose) if side is not None])
    return _better_side(similarity(sides, poses, fusion), MIRROR_MARGIN_ALONE)


def mark_terms(vectors: Tensor, query: Query, kind: Literal["semantic", "subject"]) -> Terms:
    """How like the liked photos N x D vectors are, and how much more like an unliked one than those."""

    def similarities(marks: tuple[Mark, ...]) -> Tensor | None:
        known = [vector for mark in marks if (vector := getattr(mark, kind)) is not None]
        return F.linear(torch.stack(known).to(vectors.dtype), vectors).float() if known else None

    likes, unlikes = similarities(query.liked), similarities(query.unliked)
    terms = {} if likes is None else {"like": likes.mean(0)}
    if unlikes is not None:
        nearest_liked = 0 if likes is None else likes.amax(0).relu() ** UNLIKE_POWER
        terms["unlike"] = (unlikes.amax(0).relu() ** UNLIKE_POWER - nearest_liked).relu()
    return terms


def _better_side(scores: Tensor, margin: float) -> tuple[Tensor, Tensor]:
    """Of one row of scores, or two with the mirrored ones second."""
    mirrored = scores[-1] - margin > scores[0]
    return torch.where(mirrored, scores[-1] - margin, scores[0]), mirrored


def _neighbour_weights(vectors: Tensor, power: int, rounds: int) -> Tensor:
    """N x N weights that average each of N x D unit vectors with its nearest: database-side augmentation."""
    gram = vectors @ vectors.T
    similarities, neighbours = gram.topk(min(NEIGHBOURS, len(gram)), sorted=False)
    weights = torch.zeros_like(gram).scatter_(1, neighbours, similarities.relu() ** power)
    return torch.linalg.matrix_power(F.normalize(weights, p=1), rounds)
