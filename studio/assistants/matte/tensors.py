"""From pixel arrays to the tensors that matting works on."""

import numpy as np
import torch
from torch import Tensor


def as_tensor(pixels: np.ndarray, device: torch.device | None = None) -> Tensor:
    """uint8 H x W, or H x W x 3 or 4, as 1 x 1 or 3 x H x W in 0..1. Alpha is left out."""
    return torch.from_numpy(np.atleast_3d(pixels)).to(device)[None, ..., :3].permute(0, 3, 1, 2) / 255
