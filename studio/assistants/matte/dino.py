"""DINOv2 small (Oquab et al. 2023) as a frozen feature extractor.

It is written out here because importing transformers takes several times as long as a whole cut-out.
"""

from functools import cache

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.matte.models import DINO
from studio.runtime.blocks import imagenet_normalise
from studio.runtime.device import autocast_fast, fast_dtype

PATCH, GRID = 14, 24  # pixels in a patch, and patches, along each side
WIDTH, HEADS = 384, 6
TAPS = (3, 7, 11)  # the blocks whose output is returned, counted from 0
CHANNELS = WIDTH * len(TAPS)


@torch.no_grad()
def dino_features(image: Tensor) -> Tensor:
    """Tokens (B, 1 + GRID², CHANNELS), the class token first, of `image` (B, 3, H, W; 0..1) made square."""
    weights = _weights(image.device)

    def pair(name: str) -> tuple[Tensor, Tensor]:
        return weights[f"{name}.weight"], weights[f"{name}.bias"]

    def linear(x: Tensor, name: str) -> Tensor:
        return F.linear(x, *pair(name))

    image = imagenet_normalise(F.interpolate(image, (PATCH * GRID,) * 2, mode="bilinear", antialias=True))
    taps = []
    with autocast_fast(image.device):
        patches = F.conv2d(image, *pair("embeddings.patch_embeddings.projection"), PATCH).flatten(2).mT
        x = torch.cat([weights["embeddings.cls_token"].expand(len(image), 1, -1), patches], 1)
        x += weights["embeddings.position_embeddings"]
        for index in range(TAPS[-1] + 1):
            block = f"encoder.layer.{index}"
            y = F.layer_norm(x, (WIDTH,), *pair(f"{block}.norm1"), 1e-6)
            query, key, value = (
                linear(y, f"{block}.attention.attention.{name}").unflatten(2, (HEADS, -1)).transpose(1, 2)
                for name in ("query", "key", "value")
            )
            y = F.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
            x += linear(y, f"{block}.attention.output.dense") * weights[f"{block}.layer_scale1.lambda1"]
            y = F.gelu(linear(F.layer_norm(x, (WIDTH,), *pair(f"{block}.norm2"), 1e-6), f"{block}.mlp.fc1"))
            x += linear(y, f"{block}.mlp.fc2") * weights[f"{block}.layer_scale2.lambda1"]
            if index in TAPS:
                taps.append(F.layer_norm(x, (WIDTH,)))
    return torch.cat(taps, 2)


@cache
def _weights(device: torch.device) -> dict[str, Tensor]:
    """The published weights, with their position embeddings resampled to `GRID`."""
    weights = load_file(DINO.fetch() / "model.safetensors")
    positions = weights["embeddings.position_embeddings"]
    side = round((positions.shape[1] - 1) ** 0.5)
    grid = F.interpolate(positions[:, 1:].mT.unflatten(2, (side, side)), (GRID, GRID), mode="bicubic")
    weights["embeddings.position_embeddings"] = torch.cat([positions[:, :1], grid.flatten(2).mT], 1)
    # Autocast would convert the matrices anew on every call.
    return {
        name: weight.to(device, fast_dtype(device) if weight.ndim == 2 else weight.dtype)
        for name, weight in weights.items()
    }
