"""Foreground estimation: the subject's own colour in soft pixels, without the old background's."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.matte.push_pull import push_pull_fill
from studio.assistants.matte.tensors import as_tensor
from studio.imaging.regions import bounding_region
from studio.imaging.sizes import half_size, resize_channels
from studio.runtime.progress import Progress
from studio.runtime.tiling import tile_around, tiles

TILE, HALO = 1536, 64  # pixels
# A pixel's weight in each colour estimate is its alpha to this power: nearly pure ones first.
FIRST_POWER, SECOND_POWER = 24, 3


def estimate_foreground(
    picture: np.ndarray, alpha: np.ndarray, progress: Progress | None = None
) -> np.ndarray:
    """Straight-alpha RGBA from `picture` (H x W x 3 or 4) and `alpha` (H x W), all uint8.

    Only the soft pixels change colour. Colours are interpolated by push-pull, then fitted to the picture.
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
    return result


def _unmix(picture: np.ndarray, alpha: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Foreground colours (N x 3) at the given pixels: smooth guesses at half size, corrected at full size."""
    height, width = alpha.shape
    colour, opacity = (as_tensor(resize_channels(each, half_size(alpha.shape))) for each in (picture, alpha))
    fg, bg = (
        push_pull_fill(colour, opacity**FIRST_POWER),
        push_pull_fill(colour, (1 - opacity) ** FIRST_POWER),
    )
    fg = push_pull_fill(_fit_compositing(colour, opacity, fg, bg), opacity**SECOND_POWER)

    points = torch.from_numpy(
        np.stack([(2 * columns + 1) / width - 1, (2 * rows + 1) / height - 1], 1)
    ).float()
    fg, bg = (
        F.grid_sample(plane, points[None, None], padding_mode="border", align_corners=False)[0, :, 0]
        for plane in (fg, bg)
    )
    colour, opacity = (
        torch.from_numpy(picture[rows, columns, :3].T) / 255,
        torch.from_numpy(alpha[rows, columns]) / 255,
    )
    return _fit_compositing(colour, opacity, fg, bg).mul(255).round().byte().T.numpy()


def _fit_compositing(colour: Tensor, alpha: Tensor, fg: Tensor, bg: Tensor) -> Tensor:
    """The foreground after the smallest change to both colours that makes them composite to `colour`."""
    residual = colour - torch.lerp(bg, fg, alpha)
    return torch.addcmul(fg, residual, alpha / (alpha.square() + (1 - alpha).square())).clamp(0, 1)
