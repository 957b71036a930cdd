"""Random trimaps for a batch of mattes: 0, 0.5 or 1."""

import torch
from torch import Tensor
from torch.nn import functional as F

from trainer.matte.augment import bernoulli, smooth_noise, uniform

REACH = 20  # the widest margin that a trimap leaves around an edge, in pixels
EVEN, OPEN_PATCHES = 0.4, 0.17  # the shares of trimaps with an even band, and with wide patches left unknown


@torch.no_grad()
def varied_trimaps(alpha: Tensor) -> Tensor:
    """Trimaps as tools and people make them: even bands, wobbly ones, and wide patches left unknown."""
    slack = uniform(alpha, 0.004, 0.04)
    pure = torch.cat([alpha >= 1 - slack, alpha <= slack], 1)
    even = uniform(alpha, 2.5, 15)
    wobbly = uniform(alpha, 2, 14, 2) * torch.exp(smooth_noise(alpha, 7, 2) * uniform(alpha, 0.1, 0.6))
    margin = torch.where(bernoulli(alpha, EVEN), even, wobbly).clamp(1, REACH - 1)
    known = _squared_distance(pure) > margin**2
    # People skip the small gaps and islands inside a tangle.
    known_share = F.interpolate(
        F.avg_pool2d(F.avg_pool2d(known.float(), 8), 5, 1, 2, count_include_pad=False),
        alpha.shape[2:],
        mode="bilinear",
    )
    known &= known_share >= uniform(alpha, -0.3, 0.4, 2)
    known &= ~(bernoulli(alpha, OPEN_PATCHES, 2) & (smooth_noise(alpha, 5, 2) > uniform(alpha, -0.5, 1, 2)))
    return 0.5 + 0.5 * known[:, :1] - 0.5 * known[:, 1:]


@torch.no_grad()
def eroded_trimaps(alpha: Tensor) -> Tensor:
    """The paper's trimaps, by erosion of the pure regions: a kernel of 1 to 5 pixels, 1 to 20 times."""
    mixed = torch.cat([alpha < 0.998, alpha > 0.002], 1).float()
    for each in mixed:
        reach = (int(torch.randint(1, 6, ())) - 1) * int(torch.randint(1, 21, ())) // 2
        wide = F.max_pool2d(each, (1, 2 * reach + 1), 1, (0, reach))
        each.copy_(F.max_pool2d(wide, (2 * reach + 1, 1), 1, (reach, 0)))
    return 0.5 + 0.5 * (mixed[:, 1:] - mixed[:, :1])


def _squared_distance(inside: Tensor) -> Tensor:
    """From each pixel to the nearest one outside a mask; exact up to `REACH`."""
    distance = inside.contiguous().short() * REACH**2
    for _ in range(2):
        padded, length = F.pad(distance, (0, 0, REACH, REACH), value=REACH**2), distance.shape[2]
        for step in range(1, REACH):
            nearest = torch.minimum(
                padded.narrow(2, REACH - step, length), padded.narrow(2, REACH + step, length)
            )
            distance = torch.minimum(distance, nearest.add_(step**2))
        distance = distance.mT.contiguous()
    return distance
