"""Symmetric per-row quantisation to a few bits, which keeps the shipped search models under 10 MB."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor


def quantize(name: str, matrix: Tensor, bits: int) -> dict[str, Tensor]:
    """`name:bits` holds one bit plane after another, `name:step` each row's unit, `name:shape` the shape."""
    rows, top = matrix.float().flatten(1), 2 ** (bits - 1) - 1
    step = rows.abs().amax(1, keepdim=True).clamp(min=1e-12) / top
    levels = ((rows / step).round() + top).byte().numpy().reshape(1, -1)
    planes = np.packbits(np.unpackbits(levels, axis=0, count=bits, bitorder="little"), axis=1)
    return {
        f"{name}:bits": torch.from_numpy(planes),
        f"{name}:step": step,
        f"{name}:shape": torch.tensor(matrix.shape),
    }


def dequantize(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """A state dict with quantised matrices restored to float32, and other tensors as they are."""
    plain = {name: value for name, value in tensors.items() if ":" not in name}
    for name in (key.removesuffix(":bits") for key in tensors if key.endswith(":bits")):
        planes, step, shape = (tensors[f"{name}:{part}"] for part in ("bits", "step", "shape"))
        ones = np.unpackbits(planes.numpy(), axis=1, count=int(shape.prod()))
        levels = torch.from_numpy(sum(plane * np.uint8(1 << bit) for bit, plane in enumerate(ones)))
        plain[name] = ((levels.view(len(step), -1).float() - (2 ** (len(planes) - 1) - 1)) * step).view(
            *shape.tolist()
        )
    return plain
