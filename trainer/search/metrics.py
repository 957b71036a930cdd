"""Retrieval metrics over a queries x photos table of scores."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.search.features import Features
from studio.assistants.search.fusion import FUSIONS, similarity
from trainer.search.data import LabelledPhoto, LabelledSketch

POSE_WEIGHT = 0.3  # beside the subject, in a layer's whole feature


def same_subject(queries: Sequence[str], photos: Sequence[str]) -> Tensor:
    return torch.from_numpy(np.array(queries)[:, None] == np.array(photos))


def mean_average_precision(scores: Tensor, relevant: Tensor) -> float:
    """Over the whole ranking, for the queries that have a relevant photo."""
    hits = relevant.gather(1, scores.argsort(dim=1, descending=True, stable=True))[relevant.any(1)].float()
    precision = hits.cumsum(1) / torch.arange(1, hits.shape[1] + 1)
    return float(((precision * hits).sum(1) / hits.sum(1)).mean()) if len(hits) else 0.0


def instance_accuracy(scores: Tensor, relevant: Tensor, drawn: Tensor) -> float:
    """How often the very photo that was drawn comes first among those of its subject."""
    return float((scores.masked_fill(~relevant, -torch.inf).argmax(1) == drawn).float().mean())


def shape_scores(
    sketches: Features, photos: Features, fusion: str = "concatenation", layers: slice = slice(3)
) -> Tensor:
    """Sketches x photos cosines of fused layer features, without the library's re-ranking."""
    drawn, seen = (
        torch.cat([POSE_WEIGHT * each.pose, each.subject], 2)[:, layers] for each in (sketches, photos)
    )
    return similarity(drawn, F.normalize(seen, dim=2), fusion)


def retrieval_report(
    queries: list[LabelledSketch],
    gallery: list[LabelledPhoto],
    sketches: Features,
    photos: Features,
    tables: bool,
) -> dict[str, float]:
    """mAP; with `tables` also the paper's tables 2 and 3: each layer alone, and each fusion."""
    relevant = same_subject([each.subject for each in queries], [each.subject for each in gallery])
    scores = {"mAP": shape_scores(sketches, photos)}
    if tables:
        scores |= {
            f"mAP_layer_{n + 1}": shape_scores(sketches, photos, layers=slice(n, n + 1)) for n in range(3)
        }
        scores |= {f"mAP_{fusion}": shape_scores(sketches, photos, fusion) for fusion in FUSIONS}
    return {name: mean_average_precision(table, relevant) for name, table in scores.items()}
