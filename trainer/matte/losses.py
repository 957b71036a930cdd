"""Losses over the unknown pixels."""

import torch
from torch import Tensor
from torch.nn import functional as F

EPSILON = 1e-6


def alpha_loss(raw: Tensor, truth: Tensor, weight: Tensor) -> Tensor:
    """The paper's `sqrt(d^2 + eps^2)`. Overshoot costs nothing where the clamped value is right."""
    clamped = raw + (raw.clamp(0, 1) - raw).detach()
    difference = torch.where((raw.clamp(0, 1) - truth).abs() < 1e-3, 0, clamped - truth)
    return (torch.sqrt(difference.square() + EPSILON**2) * weight).sum()


def detail_loss(raw: Tensor, truth: Tensor, weight: Tensor) -> Tensor:
    """L1 loss on the error's gradient at two scales, which keeps strands sharp."""
    error = (raw.clamp(0, 1) - truth) * (weight > 0)
    total = raw.new_zeros(())
    for _ in range(2):
        total = (
            total
            + (error.diff(dim=2).abs() * weight[:, :, 1:]).sum()
            + (error.diff(dim=3).abs() * weight[..., 1:]).sum()
        )
        error, weight = F.avg_pool2d(error, 2), F.avg_pool2d(weight, 2) * 2
    return total


def pixel_weights(trimap: Tensor) -> Tensor:
    """Weights (B, 1, H, W) that add up to 1 over the unknown pixels, lower in pictures that have many."""
    unknown = (trimap == 0.5).float()
    counts = unknown.sum((1, 2, 3), keepdim=True)
    weight = unknown / (counts + counts.mean() + 1)
    return weight / weight.sum().clamp_min(1e-6)
