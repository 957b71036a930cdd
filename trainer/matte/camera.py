"""A camera's faults, for a batch of square pictures in 0..1."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from trainer.matte.dice import between, sometimes

BLUR_BLOCK = 32


def blur(planes: Tensor, sigma: Tensor) -> Tensor:
    """A Gaussian of its own for each picture, as products with a banded matrix."""
    count, channels, _, side = planes.shape
    axis = torch.arange(side, device=planes.device)
    exponent = ((axis[:, None] - axis) / sigma).square() * -0.5
    kernel = F.threshold(exponent.clamp_min(-12).exp(), 1e-5, 0)
    kernel = (kernel / kernel.sum(-1, keepdim=True))[:, 0].mT
    # A CPU gains by skipping the zeros beside the band; a GPU would only wait for more calls.
    block, reach = (BLUR_BLOCK, int(4.8 * sigma.max())) if planes.is_cpu else (side, 0)
    spans = [
        (slice(max(at - reach, 0), at + block + reach), slice(at, at + block)) for at in range(0, side, block)
    ]
    for _ in range(2):
        rows = planes.reshape(count, -1, side)
        blurred = torch.cat([rows[..., near] @ kernel[:, near, own] for near, own in spans], 2)
        planes = blurred.view(count, channels, side, side).mT
    return planes.contiguous()


def photographed(image: Tensor, variety: float) -> Tensor:
    """Exposure, white balance, sharpening, noise, compression and eight bits."""
    sometimes(image, 0.2 * variety, lambda planes, _: _sharpen(planes))
    image = image.clamp(1e-4, 1) ** torch.exp(between(image, -0.25, 0.25) * variety)
    image = image * torch.exp((between(image, -0.3, 0.25) + between(image, -0.15, 0.15, 3)) * variety)
    grain = torch.lerp(torch.randn_like(image[:, :1]), torch.randn_like(image), between(image, 0.2, 1))
    image = image + grain * between(image, 0.03, 0.12) ** 2 * variety
    sometimes(image, 0.04 * variety, lambda planes, _: planes.mean(1, keepdim=True))
    sometimes(image, 0.35 * variety, lambda planes, _: _compress(planes))
    return (image.clamp(0, 1) * 255).round() / 255


def _sharpen(image: Tensor) -> Tensor:
    return image + (image - blur(image, between(image, 0.7, 1.5))) * between(image, 0, 0.7)


def _compress(image: Tensor) -> Tensor:
    """JPEG's damage: colour at half size, and rounded 8 x 8 cosine coefficients."""
    luma = 0.299 * image[:, :1] + 0.587 * image[:, 1:2] + 0.114 * image[:, 2:]
    chroma = F.interpolate(F.avg_pool2d(image - luma, 2), scale_factor=2, mode="bilinear")
    index = torch.arange(8.0, device=image.device)
    cosines = F.normalize(torch.cos(index[:, None] * (index + 0.5) * (math.pi / 8)), dim=1)
    blocks = image.shape[-1] // 8
    basis = torch.kron(torch.eye(blocks, device=image.device), cosines)
    steps = (10 + 8 * (index[:, None] + index)).repeat(blocks, blocks) / 255 * between(image, 0.08, 0.45)
    return basis.T @ ((basis @ luma @ basis.T / steps).round() * steps) @ basis + chroma
