"""Edge-aware filters on N x C x H x W tensors, on any device, from which the targets are composed.

A `normal` is N x 2 x H x W: the unit vector (x, y) across the nearest edge, of either sign.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional


def smoothstep(low: float, high: float, values: Tensor) -> Tensor:
    ramp = ((values - low) / (high - low)).clamp(0, 1)
    return ramp * ramp * (3 - 2 * ramp)


def magnitude(vectors: Tensor) -> Tensor:
    return vectors.square().sum(1, keepdim=True).sqrt()


def _shifts(values: Tensor, radius: int, dim: int) -> list[tuple[int, Tensor]]:
    """Each offset within `radius` along rows (dim 2) or columns (dim 3), with the picture moved by it."""
    margins = (radius, radius, 0, 0) if dim == 3 else (0, 0, radius, radius)
    padded = functional.pad(values, margins, mode="replicate")
    return [(at - radius, padded.narrow(dim, at, values.shape[dim])) for at in range(2 * radius + 1)]


def blur(values: Tensor, sigma: float) -> Tensor:
    # Sums of shifted copies stay in float32; a GPU's convolutions round too coarsely for `shock_filter`.
    for dim in 2, 3:
        taps = [
            (math.exp(-0.5 * (at / sigma) ** 2), x) for at, x in _shifts(values, math.ceil(3 * sigma), dim)
        ]
        total, values = sum(weight for weight, _ in taps), torch.zeros_like(values)
        for weight, shifted in taps:
            values.add_(shifted, alpha=weight / total)
    return values


def bilateral(values: Tensor, sigma: float, tolerance: float) -> Tensor:
    """Average nearby colours that differ by less than about `tolerance`; rows, then columns."""
    for dim in 2, 3:
        total, weights = torch.zeros_like(values), torch.zeros_like(values[:, :1])
        for at, shifted in _shifts(values, round(2 * sigma), dim):
            distance = (shifted - values).square_().sum(1, keepdim=True)
            weight = distance.mul_(-0.5 / tolerance**2).sub_(0.5 * (at / sigma) ** 2).clamp_(min=-30).exp_()
            total.addcmul_(shifted, weight)
            weights += weight
        values = total / weights
    return values


def gradients(values: Tensor) -> tuple[Tensor, Tensor]:
    """Scharr's derivatives in x and y, which favour no direction."""
    padded = functional.pad(values, (1, 1, 1, 1), mode="replicate")
    dx, dy = padded[..., 2:] - padded[..., :-2], padded[..., 2:, :] - padded[..., :-2, :]
    return (
        (3 * (dx[..., :-2, :] + dx[..., 2:, :]) + 10 * dx[..., 1:-1, :]) / 32,
        (3 * (dy[..., :-2] + dy[..., 2:]) + 10 * dy[..., 1:-1]) / 32,
    )


def gradient_magnitude(values: Tensor) -> Tensor:
    return magnitude(torch.cat(gradients(values), 1))


def orientation(values: Tensor, sigma: float, level: float = 0) -> tuple[Tensor, Tensor]:
    """The structure tensor's normal, and its coherence in 0..1. `level` leans blank areas to horizontal."""
    dx, dy = gradients(values)
    products = torch.stack([(dx * dx).sum(1), (dx * dy).sum(1), (dy * dy).sum(1) + level], 1)
    xx, xy, yy = blur(products, sigma).split(1, 1)
    angle = torch.atan2(2 * xy, xx - yy) / 2
    return torch.cat([angle.cos(), angle.sin()], 1), torch.hypot(xx - yy, 2 * xy) / (xx + yy + 1e-12)


def warp(values: Tensor, offsets: Tensor, mode: str = "bilinear") -> Tensor:
    """The values found `offsets` pixels away from each pixel."""
    xs, ys = (
        (offsets[:, axis] + torch.arange(size, device=values.device).view(shape)) * (2 / (size - 1)) - 1
        for axis, size, shape in [(0, values.shape[3], (1, -1)), (1, values.shape[2], (-1, 1))]
    )
    return functional.grid_sample(values, torch.stack([xs, ys], 3), mode, "border", align_corners=True)


def smooth_along_edges(values: Tensor, normal: Tensor, sigma: float, scale: Tensor | float = 1.0) -> Tensor:
    """Line integral convolution: blur by `sigma * scale` along the curves that follow the edges."""
    step = 1.0 if sigma <= 2 else 1.5 if sigma <= 6 else 2.5
    tangent = torch.cat([-normal[:, 1:], normal[:, :1]], 1)
    total, weights = values.clone(), torch.ones_like(values[:, :1])
    falloff = -0.5 / (sigma * scale * weights) ** 2
    for heading in tangent, -tangent:
        offsets, straightness = torch.zeros_like(tangent), torch.ones_like(weights)
        for count in range(1, int(2 * sigma / step) + 1):
            offsets.add_(heading, alpha=step)
            ahead = warp(tangent, offsets, "nearest")
            turn = (ahead * heading).sum(1, keepdim=True)
            heading = ahead * turn.sign()
            straightness *= turn * turn  # so that corners stay corners
            weight = (falloff * (count * step) ** 2).exp_() * straightness
            total.addcmul_(warp(values, offsets), weight)
            weights += weight
    return total / weights


def shock_filter(values: Tensor, sigma: float, reach: Tensor | float, floor: float = 2e-4) -> Tensor:
    """Turn ramps about `sigma` wide into steps: each side takes the colour further from the edge."""
    smooth = blur(values, sigma)
    normal, _ = orientation(smooth if sigma > 2 else values, max(0.7 * sigma, 1))
    ahead, behind = (warp(smooth, normal * side * max(0.7 * sigma, 1)) for side in (1, -1))
    contrast = magnitude(ahead - behind)
    bend = ((ahead + behind - 2 * smooth) * (ahead - behind)).sum(1, keepdim=True) / (contrast + 1e-6)
    return warp(values, -normal * reach * torch.tanh(bend / (0.06 * contrast + floor)))


def coherence_filter(values: Tensor, size: float, stroke: float) -> Tensor:
    """One round of coherence-enhancing filtering (Kyprianidis and Kang 2011): flowing, crisp borders."""
    normal, coherence = orientation(values, 1.5 * size)
    return shock_filter(
        smooth_along_edges(values, normal, stroke, (1 + coherence) ** 2 / 4), size, 0.7 * size
    )


def antialias(values: Tensor) -> Tensor:
    return smooth_along_edges(values, orientation(values, 1)[0], 1.2)


def remove_texture(values: Tensor, strength: float) -> Tensor:
    """Relative total variation (Xu, Yan, Xia and Jia 2012): fur and grass go, outlines stay."""
    result = values
    for sigma in 2.0, 1.3, 0.9:
        dx = functional.pad(result.diff(dim=3), (0, 1))
        dy = functional.pad(result.diff(dim=2), (0, 0, 0, 1))
        ease = strength / magnitude(torch.cat([dx, dy], 1)).clamp(min=0.02)
        across, down = (ease / magnitude(blur(change, sigma)).clamp(min=1e-3) for change in (dx, dy))
        result = _least_squares(values, across[..., :-1], down[..., :-1, :], result)
    return result


def _least_squares(target: Tensor, across: Tensor, down: Tensor, guess: Tensor, steps: int = 20) -> Tensor:
    """Stay near `wanted`, with neighbours tied by the two weights. Preconditioned conjugate gradients."""

    def apply(values: Tensor) -> Tensor:
        result, flow_x, flow_y = values.clone(), across * values.diff(dim=3), down * values.diff(dim=2)
        result[..., 1:] += flow_x
        result[..., :-1] -= flow_x
        result[..., 1:, :] += flow_y
        result[..., :-1, :] -= flow_y
        return result

    def dot(a: Tensor, b: Tensor) -> Tensor:
        return (a * b).sum((1, 2, 3), keepdim=True) + 1e-12

    pad = functional.pad
    diagonal = (
        1 + pad(across, (1, 0)) + pad(across, (0, 1)) + pad(down, (0, 0, 1, 0)) + pad(down, (0, 0, 0, 1))
    )
    residual = target - apply(guess)
    direction = residual / diagonal
    error = dot(residual, direction)
    for _ in range(steps):
        response = apply(direction)
        amount = error / dot(direction, response)
        guess, residual = guess.addcmul(amount, direction), residual.addcmul(-amount, response)
        scaled, previous = residual / diagonal, error
        error = dot(residual, scaled)
        direction = scaled.addcmul(error / previous, direction)
    return guess
