"""Where a picture's parts lie: a grid of SigLIP patch features, matched at several sizes and places."""

from functools import cache

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.search.siglip import GRID

CELLS, DEPTH = GRID // 2, 128
INT8_UNIT = 300  # a unit vector's values stay under 127 / 300
# Sizes that a drawn subject may have in a photo, each with the shifts of its middle, in half-widths.
PLACINGS = {
    0.45: (-0.4, -0.2, 0, 0.2, 0.4),
    0.6: (-0.25, 0, 0.25),
    0.8: (-0.2, 0, 0.2),
    1.05: (-0.12, 0, 0.12),
}


def distinct(cells: Tensor) -> Tensor:
    """N x H x W x D unit vectors, less half of what all cells share: that is subject, not pose."""
    return F.normalize(cells - 0.5 * cells.mean((1, 2), keepdim=True), dim=3)


def photo_layout(patches: Tensor, aspect: Tensor) -> Tensor:
    """N x 7 x 7 x D int8 of a stretched photo's centred patches, back in its true proportions."""
    cells = distinct(F.avg_pool2d(patches.permute(0, 3, 1, 2), 2).permute(0, 2, 3, 1))
    squeeze = torch.diag_embed(torch.stack([1 / aspect, aspect], 1).clamp(1, 2))
    grid = F.affine_grid(F.pad(squeeze, (0, 1)), [len(cells), 1, CELLS, CELLS], align_corners=False)
    cells = F.grid_sample(cells.permute(0, 3, 1, 2), grid, align_corners=False).permute(0, 2, 3, 1)
    return (cells * INT8_UNIT).round().clamp(-127, 127).to(torch.int8)


def sketch_views(patches: Tensor, ink: Tensor) -> Tensor:
    """V x 7 x 7 x D: a sketch's 14 x 14 centred patches in every placing. Blank paper hardly counts."""
    nearby = F.avg_pool2d(F.adaptive_avg_pool2d(ink[None], GRID), 3, 1, 1)[0]
    weighted = distinct(patches[None])[0] * ((8 * nearby).clamp(max=1) + 0.1)[..., None]
    return (_placings() @ weighted.flatten(0, 1)).unflatten(1, (CELLS, CELLS))


def layout_likeness(views: Tensor, photos: Tensor) -> Tensor:
    """Each photo's best view, less part of its average: a photo that suits every placing suits none."""
    cosines = F.normalize(views.flatten(1).float()) @ F.normalize(photos.flatten(1).float()).T
    return cosines.amax(0) - 0.5 * cosines.mean(0)


@cache
def _placings() -> Tensor:
    """V x 49 x 196: how much of each patch falls in each cell."""
    moves = [
        [[1 / size, 0, -across / size], [0, 1 / size, -down / size]]
        for size, shifts in PLACINGS.items()
        for across in shifts
        for down in shifts
    ]
    grid = F.affine_grid(torch.tensor(moves), [len(moves), 1, GRID, GRID], align_corners=False)
    patches = torch.eye(GRID**2).view(1, -1, GRID, GRID).expand(len(moves), -1, -1, -1)
    return F.avg_pool2d(F.grid_sample(patches, grid, align_corners=False), 2).flatten(2).mT.contiguous()
