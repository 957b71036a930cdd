"""The networks' inputs besides the pixels: long-range evidence that convolutions are slow to gather."""

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.matte.closed_form import closed_form
from studio.assistants.matte.push_pull import push_pull_fill

# Released weights were trained on exactly these features, so none of the values can change.
CHANNELS = 32
PIXELS, FOREGROUND, BACKGROUND = slice(0, 12), slice(12, 16), slice(16, 20)
SOLVER_STEPS = 30
REGULARISER = 0.01  # squared RGB distance under which two colours say little about alpha
BINS = 24  # of the colour histogram, along each channel
FAR_WEIGHT = 0.02  # of a pixel in that histogram, when it is far from the unknown region
RAREST = 1e-4  # share of the histogram under which a colour counts as absent


@torch.no_grad()
def input_features(image: Tensor, trimap: Tensor) -> Tensor:
    """Features (B, 32, H/2, W/2) for `image` (B, 3, H, W; 0..1) and `trimap` (B, 1, H, W; 0, 0.5 or 1).

    The first twenty are the pixels and the trimap, losslessly: each 2 x 2 block becomes four channels.
    """
    with torch.autocast(image.device.type, enabled=False):
        pixels, labels = F.pixel_unshuffle(image, 2), F.pixel_unshuffle(trimap, 2).contiguous()
        small = F.avg_pool2d(image, 2)
        is_fg, is_bg = (
            (labels.amin(1, keepdim=True) == 1).float(),
            (labels.amax(1, keepdim=True) == 0).float(),
        )
        unknown = is_fg + is_bg == 0
        fg, bg = push_pull_fill(small, is_fg), push_pull_fill(small, is_bg)
        prior = push_pull_fill(is_fg, is_fg + is_bg)
        initial = torch.where(unknown, project_alpha(small, fg, bg, prior, REGULARISER).clamp(0, 1), is_fg)
        solved = closed_form(small, initial, unknown, SOLVER_STEPS)
        likelihoods = colour_likelihoods(small, is_fg, is_bg)
        parts = pixels, labels == 1, labels == 0, small - fg, small - bg, prior, initial, solved, likelihoods
        return torch.cat([part.contiguous() for part in parts], 1)


def project_alpha(colour: Tensor, fg: Tensor, bg: Tensor, prior: Tensor, regulariser: float) -> Tensor:
    """Least-squares alpha of `colour` between `fg` and `bg` (RGB on axis 1); `prior` where they match."""
    span = fg - bg
    along = ((colour - bg) * span).sum(1, keepdim=True)
    return (along + regulariser * prior) / (span.square().sum(1, keepdim=True) + regulariser)


def colour_likelihoods(image: Tensor, is_fg: Tensor, is_bg: Tensor) -> Tensor:
    """(B, 3, H, W): the log likelihood of each colour in the foreground and background, and their ratio.

    `is_fg` and `is_bg` (B, 1, H, W; 0..1) weight the histograms. This finds holes that no background touches.
    """
    count, _, height, width = image.shape
    r, g, b = (image.sqrt() * (BINS - 1)).round().long().flatten(2).unbind(1)
    bins = ((r * BINS + g) * BINS + b)[:, None].expand(-1, 2, -1)
    near = F.avg_pool2d(F.avg_pool2d(1 - is_fg - is_bg, 8, ceil_mode=True), 3, 1, 1)
    weights = torch.cat([is_fg, is_bg], 1) * F.interpolate(near + FAR_WEIGHT, (height, width))
    density = image.new_zeros(count, 2, BINS**3).scatter_add_(2, bins, weights.flatten(2))
    density = (density / density.sum(2, keepdim=True).clamp_min(1e-6)).view(count, 2, BINS, BINS, BINS)
    levels = torch.arange(BINS, device=image.device)
    blur = torch.exp(-((levels[:, None] - levels) ** 2).float())
    for _ in range(3):
        density = (density @ blur).permute(0, 1, 4, 2, 3)
    logs = torch.log1p(density.flatten(2) / RAREST).gather(2, bins).view(count, 2, height, width) / 8
    return torch.cat([logs, torch.tanh(3 * (logs[:, :1] - logs[:, 1:]))], 1)
