"""The three ways in which Yu et al. make one vector of a picture's three layer features."""

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.errors import InkdeskError

FUSIONS = ("mean", "weighted", "concatenation")
LAYER_WEIGHTS = (0.4101, 0.4582, 0.5298)  # each layer's own mAP in the paper
PCA_WIDTH, PCA_SAMPLE = 128, 4000


def similarity(queries: Tensor, photos: Tensor, fusion: str = "concatenation") -> Tensor:
    """Q x N cosines between Q x 3 x D layer features and those of N photos, each of which has unit length."""
    if fusion == "concatenation":  # the photos are not copied, since there may be 100,000
        flat = F.normalize(queries.flatten(1).float()).to(photos.dtype)
        return F.linear(flat, photos.flatten(1)).float() / photos.shape[1] ** 0.5
    if fusion not in FUSIONS:
        raise InkdeskError(f"No fusion named {fusion!r}; choose from {', '.join(FUSIONS)}")
    weights = torch.tensor(LAYER_WEIGHTS) if fusion == "weighted" else torch.ones(3)
    fused_queries, fused_photos = (
        torch.cat([F.normalize(weights @ part.float()) for part in each.split(PCA_SAMPLE)])
        for each in (queries, photos)
    )
    if fusion == "weighted":
        sample = fused_photos[:: len(fused_photos) // PCA_SAMPLE + 1]
        axes = torch.linalg.eigh(sample.T @ sample).eigenvectors[:, -PCA_WIDTH:]
        fused_queries, fused_photos = F.normalize(fused_queries @ axes), F.normalize(fused_photos @ axes)
    return fused_queries @ fused_photos.T
