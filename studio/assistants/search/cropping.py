"""Cropping photos to their main subjects, as a sketch is framed. Batched, on any device."""

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.search.sketch import MARGIN

BOX_DEVIATIONS = 1.9  # half a subject's box, in standard deviations of its mask


def mask_box(mask: Tensor) -> Tensor:
    """N x 4 boxes in 0..1 (left, top, right, bottom) around N x 1 x H x W probabilities."""
    mass = mask[:, 0].square() + 1e-4
    marginals = torch.stack([mass.sum(1), mass.sum(2)], 1) / mass.sum((1, 2))[:, None, None]
    positions = (torch.arange(marginals.shape[2], device=mask.device) + 0.5) / marginals.shape[2]
    centre = (marginals * positions).sum(2)
    half_size = BOX_DEVIATIONS * ((marginals * (positions - centre[..., None]).square()).sum(2) + 1e-3).sqrt()
    return torch.cat([centre - half_size, centre + half_size], 1).clamp(0, 1)


def crop(pictures: Tensor, boxes: Tensor, aspect: Tensor, side: int) -> Tensor:
    """N x (C + 1) x side x side: the square around each of N x 4 boxes, with a sketch's margin.

    The N x C x S x S pictures get back their `aspect`, width over height. The added channel is 1 inside them.
    """
    stretch = torch.stack([aspect, torch.ones_like(aspect)], 1)
    half_size = ((boxes[:, 2:] - boxes[:, :2]) * stretch).amax(1, keepdim=True) / stretch / (1 - 2 * MARGIN)
    steps = (torch.arange(side, device=pictures.device) + 0.5) * 2 / side - 1
    xs, ys = ((boxes[:, :2] + boxes[:, 2:] - 1)[..., None] + half_size[..., None] * steps).unbind(1)
    grid = torch.stack(torch.broadcast_tensors(xs[:, None], ys[..., None]), 3)
    # Clamped here because MPS has no border padding.
    edge = 1 - 1 / pictures.shape[-1]
    inside = (grid.abs() < 1).all(3)[:, None]
    return torch.cat([F.grid_sample(pictures, grid.clamp(-edge, edge), align_corners=False), inside], 1)
