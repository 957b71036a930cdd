"""Cropping photos to their main subjects, as a sketch is framed. Batched, on any device."""

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.search.sketch import MARGIN

BOX_DEVIATIONS = 1.9  # half a subject's box, in standard deviations of its mask


def box_around(mask: Tensor) -> Tensor:
    """N x 4 boxes in 0..1 (left, top, right, bottom) around N x 1 x H x W probabilities."""
    mass = mask[:, 0].square() + 1e-4
    shares = torch.stack([mass.sum(1), mass.sum(2)], 1) / mass.sum((1, 2))[:, None, None]
    places = (torch.arange(shares.shape[2], device=mask.device) + 0.5) / shares.shape[2]
    centre = (shares * places).sum(2)
    reach = BOX_DEVIATIONS * ((shares * (places - centre[..., None]).square()).sum(2) + 1e-3).sqrt()
    return torch.cat([centre - reach, centre + reach], 1).clamp(0, 1)


def crop(pictures: Tensor, boxes: Tensor, aspect: Tensor, side: int) -> Tensor:
    """The square around each box, with a sketch's margin and the photo's true proportions.

    A channel is added, which is 1 where the square lies within the picture.
    """
    stretch = torch.stack([aspect, torch.ones_like(aspect)], 1)
    reach = ((boxes[:, 2:] - boxes[:, :2]) * stretch).amax(1, keepdim=True) / stretch / (1 - 2 * MARGIN)
    steps = (torch.arange(side, device=pictures.device) + 0.5) * 2 / side - 1
    across, down = ((boxes[:, :2] + boxes[:, 2:] - 1)[..., None] + reach[..., None] * steps).unbind(1)
    grid = torch.stack(torch.broadcast_tensors(across[:, None], down[..., None]), 3)
    # Clamped here because MPS has no border padding.
    edge = 1 - 1 / pictures.shape[-1]
    inside = (grid.abs() < 1).all(3)[:, None]
    return torch.cat([F.grid_sample(pictures, grid.clamp(-edge, edge), align_corners=False), inside], 1)
