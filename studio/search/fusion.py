"""The three ways in which Yu et al. make one vector of a picture's three layer features."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.errors import InkdeskError

FUSIONS = ("mean", "weighted", "concatenation")
LAYER_WEIGHTS = (0.4101, 0.4582, 0.5298)  # each layer's own mAP in the paper
PCA_WIDTH, PCA_SAMPLE = 128, 4000


def fusion_for(name: str, photos: Tensor) -> Callable[[Tensor], Tensor]:
    """A function from N x 3 x D to N unit vectors. The weighted fusion takes its PCA from `photos`."""
    if name == "concatenation":
        return lambda layers: F.normalize(layers.flatten(1).float())
    if name == "mean":
        return lambda layers: F.normalize(layers.float().mean(1))
    if name != "weighted":
        raise InkdeskError(f"No fusion named {name!r}; choose from {', '.join(FUSIONS)}")

    def weighted(layers: Tensor) -> Tensor:
        return F.normalize(torch.tensor(LAYER_WEIGHTS) @ layers.float())

    sample = weighted(photos[:: len(photos) // PCA_SAMPLE + 1])
    axes = torch.linalg.eigh(sample.T @ sample).eigenvectors[:, -PCA_WIDTH:]
    return lambda layers: F.normalize(weighted(layers) @ axes)
