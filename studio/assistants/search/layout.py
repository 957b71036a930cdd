"""Where a picture's parts lie: a grid of SigLIP patch features, matched at several sizes and places."""

from functools import cache

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.search.siglip import GRID
from studio.runtime.device import fast_dtype

CELLS, DEPTH = GRID // 2, 128  # cells on a side, and values in each
SHARED_WEIGHT = 0.5  # of the mean over cells, or over placements, that is taken away
INK_GAIN, BLANK_WEIGHT = 8, 0.1  # a patch counts fully from an eighth of ink nearby, and bare paper this much
INT8_SCALE = 300  # a unit vector's values stay under 127 / 300
# Sizes that a drawn subject may have in a photo, each with the shifts of its middle, in half-widths.
PLACEMENTS = {
    0.45: (-0.4, -0.2, 0, 0.2, 0.4),
    0.6: (-0.25, 0, 0.25),
    0.8: (-0.2, 0, 0.2),
    1.05: (-0.12, 0, 0.12),
}


def centre_cells(cells: Tensor) -> Tensor:
    """N x H x W x D unit vectors, less part of the picture's mean, which tells subject and not pose."""
    return F.normalize(cells - SHARED_WEIGHT * cells.mean((1, 2), keepdim=True), dim=3)


def photo_layout(patches: Tensor, aspect: Tensor) -> Tensor:
    """N x 7 x 7 x D int8 of a stretched photo's centred patches, back in its true proportions."""
    cells = centre_cells(F.avg_pool2d(patches.permute(0, 3, 1, 2), 2).permute(0, 2, 3, 1))
    squeeze = torch.diag_embed(torch.stack([1 / aspect, aspect], 1).clamp(1, 2))
    grid = F.affine_grid(F.pad(squeeze, (0, 1)), [len(cells), 1, CELLS, CELLS], align_corners=False)
    cells = F.grid_sample(cells.permute(0, 3, 1, 2), grid, align_corners=False).permute(0, 2, 3, 1)
    return (cells * INT8_SCALE).round().clamp(-127, 127).to(torch.int8)


def sketch_cells(patches: Tensor, ink: Tensor) -> Tensor:
    """A sketch's 14 x 14 x D centred patches, weighted by its H x W ink."""
    nearby = F.avg_pool2d(F.adaptive_avg_pool2d(ink[None], GRID), 3, 1, 1)[0]
    return centre_cells(patches[None])[0] * ((INK_GAIN * nearby).clamp(max=1) + BLANK_WEIGHT)[..., None]


def placed(cells: Tensor) -> Tensor:
    """V x 7 x 7 x D: a sketch's cells at every placement."""
    return (_placement_matrices() @ cells.flatten(0, 1)).unflatten(1, (CELLS, CELLS))


def layout_similarity(placements: Tensor, photos: Tensor) -> Tensor:
    """S x N scores of N photo layouts and S sketches: the best cosine with a sketch's V placements, less
    part of the mean.
    """
    dtype = fast_dtype(photos.device)
    sketches, photos = F.normalize(placements.flatten(2).float(), dim=2), photos.flatten(1)
    products = F.linear(sketches.to(dtype), photos.to(dtype)).float()
    cosines = products / photos.float().norm(dim=1).clamp(min=1)
    return cosines.amax(1) - SHARED_WEIGHT * cosines.mean(1)


@cache
def _placement_matrices() -> Tensor:
    """V x 49 x 196: how much of each patch falls in each cell."""
    transforms = [
        [[1 / size, 0, -dx / size], [0, 1 / size, -dy / size]]
        for size, shifts in PLACEMENTS.items()
        for dx in shifts
        for dy in shifts
    ]
    grid = F.affine_grid(torch.tensor(transforms), [len(transforms), 1, GRID, GRID], align_corners=False)
    patches = torch.eye(GRID**2).view(1, -1, GRID, GRID).expand(len(transforms), -1, -1, -1)
    return F.avg_pool2d(F.grid_sample(patches, grid, align_corners=False), 2).flatten(2).mT.contiguous()
