"""The subject's own colour where it is see-through, so that no old background shows on a new one."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.matte.planes import as_planes
from studio.assistants.matte.spread import spread
from studio.imaging.regions import bounding_region
from studio.imaging.sizes import half_size, plain_resize
from studio.runtime.progress import Progress
from studio.runtime.tiling import tile_around, tiles

TILE, HALO = 1536, 64


def cut(picture: np.ndarray, alpha: np.ndarray, progress: Progress | None = None) -> np.ndarray:
    """Straight-alpha RGBA from `picture` (H x W x 3 or 4) and `alpha` (H x W), all uint8.

    Opaque pixels keep their colour exactly. Clear ones become black, so no background hides in the file.
    """
    result = picture.copy() if picture.shape[2] == 4 else cv2.cvtColor(picture, cv2.COLOR_RGB2RGBA)
    result[..., 3] = alpha
    soft = cv2.inRange(alpha, 1, 254)
    for tile in (progress or Progress()).over(tiles(alpha.shape, TILE, 0)):
        if region := bounding_region(soft, within=tile.core):
            core, outer, inner = tile_around(region, alpha.shape, HALO)
            rows, columns = np.nonzero(soft[core])
            colours = _unmix(picture[outer], alpha[outer], rows + inner[0].start, columns + inner[1].start)
            result[core][rows, columns, :3] = colours
    np.copyto(result.view(np.uint32)[..., 0], 0, where=alpha == 0)
    return result


def _unmix(picture: np.ndarray, alpha: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Foreground colours (N x 3) at the given pixels: smooth guesses at half size, corrected at full size."""
    height, width = alpha.shape
    colour, share = (as_planes(plain_resize(each, half_size(alpha.shape))) for each in (picture, alpha))
    fore, behind = spread(colour, share**24), spread(colour, (1 - share) ** 24)
    fore = spread(_correct(colour, share, fore, behind), share**3)

    points = torch.from_numpy(
        np.stack([(2 * columns + 1) / width - 1, (2 * rows + 1) / height - 1], 1)
    ).float()
    fore, behind = (
        F.grid_sample(plane, points[None, None], padding_mode="border", align_corners=False)[0, :, 0]
        for plane in (fore, behind)
    )
    colour, share = (
        torch.from_numpy(picture[rows, columns, :3].T) / 255,
        torch.from_numpy(alpha[rows, columns]) / 255,
    )
    return _correct(colour, share, fore, behind).mul(255).round().byte().T.numpy()


def _correct(colour: Tensor, alpha: Tensor, fore: Tensor, behind: Tensor) -> Tensor:
    """The foreground after the smallest change to both colours that makes them composite to `colour`."""
    misfit = colour - torch.lerp(behind, fore, alpha)
    return torch.addcmul(fore, misfit, alpha / (alpha.square() + (1 - alpha).square())).clamp(0, 1)
