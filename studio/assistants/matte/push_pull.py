"""Push-pull interpolation: filling in an image from the pixels where it is known."""

import torch
from torch import Tensor
from torch.nn import functional as F


def push_pull_fill(values: Tensor, weight: Tensor) -> Tensor:
    """Fill `values` (B, C, H, W) where `weight` (B, 1, H, W; 0..1) is low from where it is high.

    Push-pull interpolation (Gortler et al. 1996), linear in the pixels. No weight anywhere gives zeros.
    """
    weighted = torch.cat([values * weight, weight], 1).contiguous(memory_format=torch.channels_last)
    return _push_pull(weighted)[:, :-1]


def _push_pull(weighted: Tensor) -> Tensor:
    height, width = weighted.shape[2:]
    if height == width == 1:
        return weighted / weighted[:, -1:].clamp_min(1e-12)
    coarse = F.avg_pool2d(weighted, 2, ceil_mode=True, divisor_override=1)
    coarse = _push_pull(coarse / coarse[:, -1:].clamp_min(1))
    around = F.interpolate(coarse, scale_factor=2, mode="bilinear")[:, :, :height, :width]
    return torch.addcmul(weighted, 1 - weighted[:, -1:], around)
