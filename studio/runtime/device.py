"""Which processor runs the networks, and in which precision."""

import os
from collections.abc import Mapping
from functools import cache

import torch

from studio.errors import InkdeskError
from studio.runtime.gate import device_gate
from studio.runtime.tuning import DEVICE_VARIABLE

PROBE_SHAPE = (1, 8, 3, 3)


@cache
def pick_device(name: str | None = None) -> torch.device:
    """The named device, or that of `INKDESK_DEVICE`, or else the best that works here: CUDA, MPS, CPU."""
    name = name or _default()
    if name == "auto":
        name = "cpu" if _failure(_best_listed()) else _best_listed()
    if cause := _failure(name):
        raise InkdeskError(f"Device {name!r} is not available here ({cause}). Choose cpu, cuda or mps.")
    with device_gate(torch.device(name)):
        return torch.empty(0, device=name).device


def gpu_failure() -> str:
    """Why the GPU that torch sees was passed over. Empty if there is none, or it works, or is not wanted."""
    return _failure(_best_listed()) if _default() == "auto" else ""


def _default() -> str:
    return os.environ.get(DEVICE_VARIABLE) or "auto"


def _best_listed() -> str:
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


@cache
def _failure(name: str) -> str:
    """Runs a layer there: a card that torch has no kernels for is listed and allocates, but can't compute."""
    if name == "cpu":
        return ""
    try:
        with device_gate(torch.device(name)):
            ones = torch.ones(PROBE_SHAPE, device=name)
            torch.nn.functional.conv2d(ones, ones).relu().cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        return str(error).strip().partition("\n")[0] or type(error).__name__
    return ""


@cache
def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it; emulated, it is three times as slow as float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        capabilities: Mapping[str, object] = getattr(
            torch.cpu, "get_capabilities", dict
        )()  # not in older torch
        allowed = torch.backends.cpu.get_cpu_capability() == "AVX512"  # ATEN_CPU_CAPABILITY can lower it
        native = device.type == "cpu" and allowed and bool(capabilities.get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32


def autocast_fast(device: torch.device) -> torch.autocast:
    """A context in which float32 networks compute in `fast_dtype`."""
    return torch.autocast(device.type, torch.bfloat16, enabled=fast_dtype(device) == torch.bfloat16)


def device_name(device: torch.device) -> str:
    """For the status bar."""
    return torch.cuda.get_device_name(device) if device.type == "cuda" else device.type.upper()
