"""How near drawn photos are to art. The paper's FID uses Inception; these use DINOv2's features."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from studio.commands.options import terminal_progress
from studio.matting.models import DINO
from trainer.vgg import DEVIATION, MEAN


class Embedder:
    def __init__(self, device: torch.device) -> None:
        from transformers import Dinov2Model
        from transformers.utils import logging

        logging.disable_progress_bar()
        self._model = Dinov2Model.from_pretrained(DINO.fetch(terminal_progress())).to(device).eval()

    @torch.no_grad()
    def __call__(self, pictures: list[np.ndarray]) -> Tensor:
        """A unit vector for each RGB picture."""
        vectors = []
        for picture in pictures:
            small = cv2.resize(picture, (224, 224), interpolation=cv2.INTER_AREA)
            values = torch.from_numpy((small / 255 - MEAN) / DEVIATION).float().permute(2, 0, 1)
            vectors.append(self._model(values[None].to(self._model.device)).pooler_output.cpu())
        return functional.normalize(torch.cat(vectors))


def centre_distance(a: Tensor, b: Tensor) -> float:
    """One minus the cosine between two sets' mean vectors. Steady even on a handful of pictures."""
    return float(1 - functional.cosine_similarity(a.mean(0), b.mean(0), dim=0))


def frechet_distance(a: Tensor, b: Tensor) -> float:
    """Between Gaussians fitted to two sets of vectors; exact with fewer vectors than dimensions, too."""
    x, y = ((each - each.mean(0)) / max(len(each) - 1, 1) ** 0.5 for each in (a, b))
    spread = x.square().sum() + y.square().sum() - 2 * torch.linalg.matrix_norm(x @ y.T, "nuc")
    return float((a.mean(0) - b.mean(0)).square().sum() + spread)
