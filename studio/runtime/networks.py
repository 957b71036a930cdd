"""Turning a weight file into a network."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors.torch import load_file
from torch import nn

from studio.errors import InkdeskError
from studio.runtime.blocks import fold_batch_norm
from studio.runtime.device import fast_dtype, pick_device
from studio.runtime.gate import device_gate
from studio.runtime.weights import read_config

Network = TypeVar("Network", bound=nn.Module)


def read_network(task: str, build: Callable[..., Network], path: Path) -> Network:
    """A fresh float32 network on the CPU, as it was trained. `build` takes the file's config."""
    config = read_config(path, task)
    try:
        network = build(**config)
        network.load_state_dict(load_file(path))
    except (TypeError, RuntimeError) as error:
        raise InkdeskError(f"{path}: these weights do not fit the {task} network") from error
    return network


def load_network(task: str, build: Callable[..., Network], path: Path, device: str | None = None) -> Network:
    """A network ready for inference, shared until its file changes."""
    changed = path.stat().st_mtime_ns if path.exists() else 0
    return _load(task, build, path, changed, pick_device(device))


@lru_cache(maxsize=8)
def _load(task: str, build: Callable[..., nn.Module], path: Path, changed: int, device: torch.device) -> Any:
    return for_inference(read_network(task, build, path), device)


def for_inference(network: Network, device: torch.device) -> Network:
    """Freeze a network in place: batch norm folded, channels last, in the device's fast precision."""
    fold_batch_norm(network.eval())
    network.requires_grad_(False)
    with device_gate(device):
        return network.to(device, fast_dtype(device), memory_format=torch.channels_last)  # type: ignore[call-overload]


def as_network_input(network: nn.Module, pixels: torch.Tensor) -> torch.Tensor:
    """N x C x H x W values on the network's device, in its precision and memory layout. Needs the gate."""
    like = next(network.parameters())
    return pixels.to(like.device, like.dtype, memory_format=torch.channels_last)
