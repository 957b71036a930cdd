"""Which processor runs the networks, and in which precision."""

from collections.abc import Mapping
from functools import cache

import torch

from studio.errors import InkdeskError
from studio.runtime.gate import device_gate


@cache
def pick_device(name: str | None = None) -> torch.device:
    """The named device, or else the best here: CUDA, MPS, CPU."""
    if name is None or name == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        with device_gate(torch.device(name)):
            return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InkdeskError(f"Device {name!r} is not available here. Choose cpu, cuda or mps.") from error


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
