"""Camera effects as augmentation, for a batch of square pictures in 0..1."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from trainer.matte.augment import apply_randomly, uniform

BLUR_BLOCK = 32  # columns in one matrix product
# The share of pictures that get each effect, at an augmentation of 1.
SHARPENED, GREY, COMPRESSED = 0.2, 0.04, 0.35


def blur(images: Tensor, sigma: Tensor) -> Tensor:
    """Gaussian blur of `images` (B, C, S, S), each by its `sigma` (B, 1, 1, 1), as banded matrix products."""
    count, channels, _, side = images.shape
    axis = torch.arange(side, device=images.device)
    exponent = ((axis[:, None] - axis) / sigma).square() * -0.5
    kernel = F.threshold(exponent.clamp_min(-12).exp(), 1e-5, 0)
    kernel = (kernel / kernel.sum(-1, keepdim=True))[:, 0].mT
    # A CPU gains by skipping the zeros beside the band; a GPU would only wait for more calls.
    block, reach = (BLUR_BLOCK, int(4.8 * sigma.max())) if images.is_cpu else (side, 0)
    spans = [
        (slice(max(at - reach, 0), at + block + reach), slice(at, at + block)) for at in range(0, side, block)
    ]
    for _ in range(2):
        rows = images.reshape(count, -1, side)
        blurred = torch.cat([rows[..., near] @ kernel[:, near, own] for near, own in spans], 2)
        images = blurred.view(count, channels, side, side).mT
    return images.contiguous()


def camera_effects(image: Tensor, augmentation: float) -> Tensor:
    """Exposure, white balance, sharpening, noise, compression and eight bits."""
    apply_randomly(image, SHARPENED * augmentation, lambda images, _: _sharpen(images))
    image = image.clamp(1e-4, 1) ** torch.exp(uniform(image, -0.25, 0.25) * augmentation)
    image = image * torch.exp((uniform(image, -0.3, 0.25) + uniform(image, -0.15, 0.15, 3)) * augmentation)
    grain = torch.lerp(torch.randn_like(image[:, :1]), torch.randn_like(image), uniform(image, 0.2, 1))
    image = image + grain * uniform(image, 0.03, 0.12) ** 2 * augmentation
    apply_randomly(image, GREY * augmentation, lambda images, _: images.mean(1, keepdim=True))
    apply_randomly(image, COMPRESSED * augmentation, lambda images, _: _compress(images))
    return (image.clamp(0, 1) * 255).round() / 255


def _sharpen(image: Tensor) -> Tensor:
    return image + (image - blur(image, uniform(image, 0.7, 1.5))) * uniform(image, 0, 0.7)


def _compress(image: Tensor) -> Tensor:
    """JPEG's damage: colour at half size, and rounded 8 x 8 cosine coefficients."""
    luma = 0.299 * image[:, :1] + 0.587 * image[:, 1:2] + 0.114 * image[:, 2:]
    chroma = F.interpolate(F.avg_pool2d(image - luma, 2), scale_factor=2, mode="bilinear")
    index = torch.arange(8.0, device=image.device)
    cosines = F.normalize(torch.cos(index[:, None] * (index + 0.5) * (math.pi / 8)), dim=1)
    blocks = image.shape[-1] // 8
    basis = torch.kron(torch.eye(blocks, device=image.device), cosines)
    steps = (10 + 8 * (index[:, None] + index)).repeat(blocks, blocks) / 255 * uniform(image, 0.08, 0.45)
    return basis.T @ ((basis @ luma @ basis.T / steps).round() * steps) @ basis + chroma
