"""A photo's soft edge map, and its three layers by k-means on edge strength. Batched, on any device."""

import torch
from torch import Tensor
from torch.nn import functional as F

FAINTEST = 0.06  # of a photo's strong edges; anything weaker is no edge
KMEANS_ROUNDS = 8


def blur(values: Tensor) -> Tensor:
    """A 3 x 3 binomial filter."""
    values = F.pad(values, (1, 1, 1, 1), mode="replicate")
    values = values[..., :-2] + 2 * values[..., 1:-1] + values[..., 2:]
    return (values[..., :-2, :] + 2 * values[..., 1:-1, :] + values[..., 2:, :]) / 16


def slope(values: Tensor) -> Tensor:
    """The gradient's length over all channels: N x 1 x H x W."""
    padded = F.pad(values, (1, 1, 1, 1), mode="replicate")
    across = padded[..., 1:-1, 2:] - padded[..., 1:-1, :-2]
    down = padded[..., 2:, 1:-1] - padded[..., :-2, 1:-1]
    return (across.square() + down.square()).sum(1, keepdim=True).sqrt()


def soft_edges(rgb: Tensor, subject: Tensor | None = None) -> Tensor:
    """Edge strength in 0..1, N x 1 x H x W, of pictures in 0..1.

    An edge is strong where it shows at three scales, which texture does not. `subject`, a coarse
    probability map, favours the subject's edges and above all its outline.
    """
    size = rgb.shape[2:]
    red, green, blue = rgb.unbind(1)
    colours = torch.stack([(red + green + blue) / 3, red - green, (red + green) / 2 - blue], 1)
    half = F.avg_pool2d(colours, 2)
    coarse = slope(blur(half)) + F.interpolate(
        slope(blur(F.avg_pool2d(half, 2))), half.shape[2:], mode="bilinear"
    )
    fine = slope(blur(colours))
    ridge = (fine / (blur(blur(fine)) + 1e-3)).clamp(max=1.3) ** 3
    strength = (fine * F.interpolate(coarse, size, mode="bilinear")) ** 0.35 * ridge
    if subject is not None:
        near = F.max_pool2d(subject, 3, 1, 1)
        favour = 0.3 + 0.7 * near + 0.7 * (near - subject).relu()
        strength = strength * F.interpolate(favour, size, mode="bilinear")
    flat = strength.flatten(1)
    strong = flat.topk(flat.shape[1] // 100, sorted=False).values.mean(1).clamp(min=0.12)
    return (strength / strong[:, None, None, None]).clamp(max=1)


def edge_layers(edges: Tensor) -> Tensor:
    """N x 3 x H x W: the strongest of three clusters (outline), with the second (structure), and all."""
    bins = 64
    levels = (torch.arange(bins, device=edges.device) + 0.5) / bins
    places = (edges.flatten(1) * bins).long().clamp(max=bins - 1)
    counts = torch.zeros(len(edges), bins, device=edges.device).scatter_add_(
        1, places, torch.ones_like(places).float()
    )
    counts = counts * (levels > FAINTEST)
    centres = levels.new_tensor([0.8, 0.45, 0.15]).expand(len(edges), 3)
    for _ in range(KMEANS_ROUNDS):
        nearest = (levels[:, None] - centres[:, None]).abs().argmin(2, keepdim=True)
        members = (nearest == torch.arange(3, device=edges.device)) * counts[..., None]
        centres = (levels @ members + 1e-3 * centres) / (members.sum(1) + 1e-3)
    floors = F.pad((centres[:, :-1] + centres[:, 1:]) / 2, (0, 1), value=FAINTEST)
    return edges * (edges > floors[..., None, None])
