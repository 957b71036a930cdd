"""Random values for each picture of a batch, on its device."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional as F


def sometimes(planes: Tensor, probability: float, change: Callable[[Tensor, Tensor], Tensor]) -> None:
    """In place, replace a random few pictures with `change(those pictures, their indices)`."""
    rows = (torch.rand(len(planes)) < probability).nonzero()[:, 0].to(planes.device)
    if len(rows):
        planes[rows] = change(planes[rows], rows)


def between(like: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    return like.new_empty(len(like), channels, 1, 1).uniform_(low, high)


def chance(like: Tensor, probability: float, channels: int = 1) -> Tensor:
    return between(like, 0, 1, channels) < probability


def noise(like: Tensor, cells: int, channels: int = 1) -> Tensor:
    """Smooth noise of about unit deviation."""
    coarse = F.interpolate(
        like.new_empty(len(like), channels, cells, cells).normal_(), scale_factor=4, mode="bicubic"
    )
    return F.interpolate(coarse, like.shape[2:], mode="bilinear")
