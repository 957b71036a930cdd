"""The losses of Lu et al. 2018, the discriminators, and a continuity term. Lines are 1 and paper is 0."""

import torch
from torch import Tensor, nn
from torch.nn import functional

# Table 1 of the paper, rows 26 to 35: kernel, stride, channels.
PUBLISHED = [(5, 1, 20), (5, 1, 50), (4, 1, 500), *[(5, 2, 500)] * 4, *[(5, 2, 1000)] * 2, (4, 2, 1000)]
COMPACT = [(4, 2, 16), (4, 2, 32), (4, 2, 64), (3, 1, 64)]
SLACK = 2  # px by which a line may miss its place
BLURRED_PEAK = 0.75  # the height of a sure ridge after a 3 x 3 binomial blur


def discriminator(kind: str) -> nn.Module:
    """Scores for real, 1, or generated, 0. The published one has two outputs; both are trained alike."""
    layers: list[nn.Module] = []
    inputs = 1
    for kernel, stride, outputs in PUBLISHED if kind == "published" else COMPACT:
        layers += [nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2), nn.LeakyReLU(0.01)]
        inputs = outputs
    return nn.Sequential(*layers, nn.Conv2d(inputs, 2 if kind == "published" else 1, 1))


def least_squares(scores: Tensor, label: float) -> Tensor:
    return (scores.float() - label).square().mean()


def crf(lines: Tensor, truth: Tensor) -> Tensor:
    """Neighbours should differ where their true labels differ, and agree where they agree."""
    labels, terms = truth > 0.5, []
    for axis in (-1, -2):
        difference = lines.diff(dim=axis).abs()
        misfit = torch.where(labels.diff(dim=axis), difference, 1 - difference)
        terms.append(torch.exp(-misfit.square() / 2).mean())
    return (terms[0] + terms[1]) / 2


def continuity(logits: Tensor, truth: Tensor) -> Tensor:
    """For each pixel: a true line needs a sure line nearby, and no line may lie far from a true one.

    A pixel loss lets a line fade wherever its exact place is uncertain; this asks for a decision.
    The lines are blurred first, or a row of dots would do.
    """
    peak = _nearby_max(_nearby_sum(logits.sigmoid(), 2)) / (16 * BLURRED_PEAK)
    missed = -(peak + 0.01).clamp(max=1).log() * (truth > 0.8)
    return missed + functional.softplus(logits) * (_nearby_max(truth) < 0.5)


def _nearby_sum(maps: Tensor, middle: float = 1) -> Tensor:
    """Over 3 x 3 pixels, with that weight on the middle row and column; much faster than avg_pool2d."""
    maps = functional.pad(maps, (1, 1, 1, 1))
    maps = maps[..., :-2] + middle * maps[..., 1:-1] + maps[..., 2:]
    return maps[..., :-2, :] + middle * maps[..., 1:-1, :] + maps[..., 2:, :]


def _nearby_max(maps: Tensor) -> Tensor:
    # With the batch as channels, and those last, pooling is vectorised.
    maps = maps.transpose(0, 1).contiguous(memory_format=torch.channels_last)
    return functional.max_pool2d(maps, 2 * SLACK + 1, 1, SLACK).transpose(0, 1).contiguous()


def coverage(logits: Tensor, truth: Tensor) -> Tensor:
    """For each pixel: cross entropy, and the error in the amount of ink nearby, which is a line's weight."""
    excess = _nearby_sum(logits.sigmoid() - truth)
    return functional.binary_cross_entropy_with_logits(logits, truth, reduction="none") / 2 + excess.abs() / 9
