"""A photo's soft edge map, and its three layers by k-means on edge strength. Batched, on any device."""

import torch
from torch import Tensor
from torch.nn import functional as F

MIN_STRENGTH = 0.06  # as a fraction of a photo's strong edges; anything weaker is no edge
MIN_NORMALISER = 0.12  # so that a blank photo's noise is not raised to edges
STRENGTH_GAMMA = 0.35
MAX_PEAK_RATIO, THINNING_POWER = 1.3, 3  # soft non-maximum suppression: a gradient over its local mean
BACKGROUND_WEIGHT, SUBJECT_WEIGHT, OUTLINE_WEIGHT = 0.3, 0.7, 0.7  # added up, by where an edge lies
HISTOGRAM_BINS, KMEANS_ROUNDS = 64, 8
INITIAL_CENTRES = 0.8, 0.45, 0.15


def blur(values: Tensor) -> Tensor:
    """A 3 x 3 binomial filter."""
    values = F.pad(values, (1, 1, 1, 1), mode="replicate")
    values = values[..., :-2] + 2 * values[..., 1:-1] + values[..., 2:]
    return (values[..., :-2, :] + 2 * values[..., 1:-1, :] + values[..., 2:, :]) / 16


def gradient_magnitude(values: Tensor) -> Tensor:
    """N x 1 x H x W, by central differences over all channels of N x C x H x W values."""
    padded = F.pad(values, (1, 1, 1, 1), mode="replicate")
    dx = padded[..., 1:-1, 2:] - padded[..., 1:-1, :-2]
    dy = padded[..., 2:, 1:-1] - padded[..., :-2, 1:-1]
    return (dx.square() + dy.square()).sum(1, keepdim=True).sqrt()


def soft_edges(rgb: Tensor, subject: Tensor | None = None) -> Tensor:
    """Edge strength in 0..1, N x 1 x H x W, of N x 3 x H x W pictures in 0..1.

    An edge is strong where it shows at three scales, which texture does not. `subject`, a coarse
    probability map, favours the subject's edges and above all its outline.
    """
    size = rgb.shape[2:]
    red, green, blue = rgb.unbind(1)
    colours = torch.stack([(red + green + blue) / 3, red - green, (red + green) / 2 - blue], 1)
    half = F.avg_pool2d(colours, 2)
    coarse = gradient_magnitude(blur(half)) + F.interpolate(
        gradient_magnitude(blur(F.avg_pool2d(half, 2))), half.shape[2:], mode="bilinear"
    )
    fine = gradient_magnitude(blur(colours))
    thinning = (fine / (blur(blur(fine)) + 1e-3)).clamp(max=MAX_PEAK_RATIO) ** THINNING_POWER
    strength = (fine * F.interpolate(coarse, size, mode="bilinear")) ** STRENGTH_GAMMA * thinning
    if subject is not None:
        dilated = F.max_pool2d(subject, 3, 1, 1)
        weight = BACKGROUND_WEIGHT + SUBJECT_WEIGHT * dilated + OUTLINE_WEIGHT * (dilated - subject).relu()
        strength = strength * F.interpolate(weight, size, mode="bilinear")
    flat = strength.flatten(1)
    strong = flat.topk(flat.shape[1] // 100, sorted=False).values.mean(1).clamp(min=MIN_NORMALISER)
    return (strength / strong[:, None, None, None]).clamp(max=1)


def edge_layers(edges: Tensor) -> Tensor:
    """N x 1 x H x W edges as N x 3 x H x W: the strongest k-means cluster, the two strongest, and all."""
    levels = (torch.arange(HISTOGRAM_BINS, device=edges.device) + 0.5) / HISTOGRAM_BINS
    bin_index = (edges.flatten(1) * HISTOGRAM_BINS).long().clamp(max=HISTOGRAM_BINS - 1)
    counts = torch.zeros(len(edges), HISTOGRAM_BINS, device=edges.device).scatter_add_(
        1, bin_index, torch.ones_like(bin_index).float()
    )
    counts = counts * (levels > MIN_STRENGTH)
    centres = levels.new_tensor(INITIAL_CENTRES).expand(len(edges), 3)
    for _ in range(KMEANS_ROUNDS):
        nearest = (levels[:, None] - centres[:, None]).abs().argmin(2, keepdim=True)
        members = (nearest == torch.arange(3, device=edges.device)) * counts[..., None]
        centres = (levels @ members + 1e-3 * centres) / (members.sum(1) + 1e-3)
    thresholds = F.pad((centres[:, :-1] + centres[:, 1:]) / 2, (0, 1), value=MIN_STRENGTH)
    return edges * (edges > thresholds[..., None, None])
