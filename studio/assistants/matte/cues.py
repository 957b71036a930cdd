"""What the network is told besides the pixels: long-range evidence that convolutions are slow to gather."""

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.matte.closed_form import closed_form
from studio.assistants.matte.spread import spread

CHANNELS = 32
SOLVER_STEPS = 30
BINS = 24
PIXELS, FOREGROUND, BACKGROUND = slice(0, 12), slice(12, 16), slice(16, 20)


@torch.no_grad()
def gather_cues(image: Tensor, trimap: Tensor) -> Tensor:
    """Planes (B, 32, H/2, W/2) for `image` (B, 3, H, W; 0..1) and `trimap` (B, 1, H, W; 0, 0.5 or 1).

    The first twenty are the pixels and the trimap, losslessly: each 2 x 2 block becomes four channels.
    """
    with torch.autocast(image.device.type, enabled=False):
        pixels, marks = F.pixel_unshuffle(image, 2), F.pixel_unshuffle(trimap, 2).contiguous()
        small = F.avg_pool2d(image, 2)
        front, back = (marks.amin(1, keepdim=True) == 1).float(), (marks.amax(1, keepdim=True) == 0).float()
        unknown = front + back == 0
        fore, behind, nearness = spread(small, front), spread(small, back), spread(front, front + back)
        guess = torch.where(unknown, project(small, fore, behind, nearness, 0.01).clamp(0, 1), front)
        solved = closed_form(small, guess, unknown, SOLVER_STEPS)
        likelihoods = _colour_likelihoods(small, front, back)
        planes = [
            pixels,
            marks == 1,
            marks == 0,
            small - fore,
            small - behind,
            nearness,
            guess,
            solved,
            likelihoods,
        ]
        return torch.cat([plane.contiguous() for plane in planes], 1)


def project(colour: Tensor, fore: Tensor, behind: Tensor, prior: Tensor, doubt: float) -> Tensor:
    """Least-squares alpha of `colour` between two colours (axis 1), or `prior` where they coincide."""
    span = fore - behind
    along = ((colour - behind) * span).sum(1, keepdim=True)
    return (along + doubt * prior) / (span.square().sum(1, keepdim=True) + doubt)


def _colour_likelihoods(image: Tensor, front: Tensor, back: Tensor) -> Tensor:
    """How common each pixel's colour is in the known foreground and background, and the odds between them.

    This finds holes that no known background touches. Pixels near the unknown region count most.
    """
    count, _, height, width = image.shape
    r, g, b = (image.sqrt() * (BINS - 1)).round().long().flatten(2).unbind(1)
    bins = ((r * BINS + g) * BINS + b)[:, None].expand(-1, 2, -1)
    near = F.avg_pool2d(F.avg_pool2d(1 - front - back, 8, ceil_mode=True), 3, 1, 1)
    weights = torch.cat([front, back], 1) * F.interpolate(near + 0.02, (height, width))
    density = image.new_zeros(count, 2, BINS**3).scatter_add_(2, bins, weights.flatten(2))
    density = (density / density.sum(2, keepdim=True).clamp_min(1e-6)).view(count, 2, BINS, BINS, BINS)
    levels = torch.arange(BINS, device=image.device)
    blur = torch.exp(-((levels[:, None] - levels) ** 2).float())
    for _ in range(3):
        density = (density @ blur).permute(0, 1, 4, 2, 3)
    logs = torch.log1p(density.flatten(2) * 1e4).gather(2, bins).view(count, 2, height, width) / 8
    return torch.cat([logs, torch.tanh(3 * (logs[:, :1] - logs[:, 1:]))], 1)
