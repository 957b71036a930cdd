"""How near drawn photos are to art. The paper's FID uses Inception; these use DINOv2's features."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from studio.assistants.matte.models import DINO
from studio.assistants.terminal import terminal_progress
from studio.runtime.blocks import imagenet_normalise


class Embedder:
    """No `nn.Module`, so that DINOv2 stays out of checkpoints."""

    def __init__(self, device: torch.device) -> None:
        from transformers import Dinov2Model

        self._model = Dinov2Model.from_pretrained(DINO.fetch(terminal_progress()))
        self._model.to(device).requires_grad_(False)

    def __call__(self, pictures: Tensor, side: int) -> Tensor:
        """A unit vector for each of N x 3 x H x W pictures in 0..1, seen at `side` pixels."""
        small = functional.interpolate(
            pictures.to(self._model.device), (side, side), mode="bilinear", antialias=True
        )

        return functional.normalize(self._model(imagenet_normalise(small)).pooler_output.float())

    def whole(self, pictures: Iterable[np.ndarray]) -> Tensor:
        """The vectors of H x W x 3 uint8 pictures."""
        return torch.cat([self(torch.tensor(each)[None].permute(0, 3, 1, 2) / 255, 224) for each in pictures])


def centre_distance(a: Tensor, b: Tensor) -> float:
    """One minus the cosine between two sets' mean vectors. Steady even on a handful of pictures."""
    return float(1 - functional.cosine_similarity(a.mean(0), b.mean(0), dim=0))


def frechet_distance(a: Tensor, b: Tensor) -> float:
    """Between Gaussians fitted to two sets of vectors; exact with fewer vectors than dimensions, too."""
    a, b = a.cpu(), b.cpu()  # MPS has no SVD
    x, y = ((each - each.mean(0)) / max(len(each) - 1, 1) ** 0.5 for each in (a, b))
    spread = x.square().sum() + y.square().sum() - 2 * torch.linalg.matrix_norm(x @ y.T, "nuc")
    return float((a.mean(0) - b.mean(0)).square().sum() + spread)
