"""Loading and feeding the two downloaded models."""

from functools import cache
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from studio.assistants.matte.models import DINO, SAM
from studio.assistants.matte.planes import as_planes
from studio.runtime.blocks import as_imagenet
from studio.runtime.hub import HubModel


def load_sam(device: torch.device) -> Any:
    return _load(SAM, "Sam2Model", device, "sdpa")


def load_dino(device: torch.device) -> Any:
    return _load(DINO, "Dinov2Model", device, "eager")  # only that gives its attention


@cache
def _load(model: HubModel, kind: str, device: torch.device, attention: str) -> Any:
    """A downloaded model as the transformers class named `kind`."""
    import transformers

    transformers.logging.set_verbosity_error()  # SAM's checkpoint also holds its video layers
    transformers.logging.disable_progress_bar()
    network = getattr(transformers, kind).from_pretrained(model.fetch(), attn_implementation=attention)
    return network.to(device).requires_grad_(False)


def normalised(picture: np.ndarray, size: tuple[int, int], device: torch.device) -> Tensor:
    """RGB pixels stretched to `size` (width, height), as ImageNet models expect them."""
    return as_imagenet(
        as_planes(np.array(Image.fromarray(picture).resize(size, Image.Resampling.BILINEAR)), device)
    )
