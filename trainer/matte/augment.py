"""Random draws for augmentation: one for each picture of a batch, on its device."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional as F


def apply_randomly(images: Tensor, probability: float, change: Callable[[Tensor, Tensor], Tensor]) -> None:
    """In place, replace a random few pictures with `change(those pictures, their indices)`."""
    rows = (torch.rand(len(images)) < probability).nonzero()[:, 0].to(images.device)
    if len(rows):
        images[rows] = change(images[rows], rows)


def uniform(like: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    """(B, channels, 1, 1) values between `low` and `high`."""
    return like.new_empty(len(like), channels, 1, 1).uniform_(low, high)


def bernoulli(like: Tensor, probability: float, channels: int = 1) -> Tensor:
    """(B, channels, 1, 1) booleans, each true with `probability`."""
    return uniform(like, 0, 1, channels) < probability


def smooth_noise(like: Tensor, cells: int, channels: int = 1) -> Tensor:
    """(B, channels, H, W) noise of about unit deviation, with `cells` bumps along each side."""
    coarse = F.interpolate(
        like.new_empty(len(like), channels, cells, cells).normal_(), scale_factor=4, mode="bicubic"
    )
    return F.interpolate(coarse, like.shape[2:], mode="bilinear")
