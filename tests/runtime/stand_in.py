"""A stand-in for Apple's MPS: tensors stay on the CPU, and a mark on their storage says where they'd be."""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from studio.runtime.gate import MPS_LOCK

MPS = torch.device("mps")
METADATA = {"__get__", "__len__", "size", "dim", "numel", "is_floating_point", "untyped_storage"}


def tensors(value):
    if isinstance(value, Tensor):
        return [] if value.is_mkldnn else [value]
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    return [tensor for part in parts for tensor in tensors(part)]


def on_device(tensor):
    return getattr(tensor.untyped_storage(), "on_mps", False)


def is_device(value, kind):
    return isinstance(value, str | torch.device) and str(value).partition(":")[0] == kind


class StandInMps(TorchFunctionMode):
    operations = 0

    def __torch_function__(self, function, types, arguments=(), options=None):
        options, name = options or {}, getattr(function, "__name__", "")
        marked = any(map(on_device, tensors([arguments, options])))
        if function == Tensor.device.__get__ and marked:
            return MPS
        given = [*arguments, *options.values()]
        arriving = any(is_device(value, "mps") for value in given)
        if name in METADATA or name in ("device", "_parse_to") or not (marked or arriving):
            return function(*arguments, **options)
        assert MPS_LOCK.held_here, f"{name} used MPS outside device_gate"
        assert name != "numpy", "numpy() needs cpu() first"
        self.operations += 1
        leaving = name == "cpu" or any(is_device(value, "cpu") for value in given)
        result = function(
            *("cpu" if is_device(value, "mps") else value for value in arguments),
            **{key: "cpu" if is_device(value, "mps") else value for key, value in options.items()},
        )
        if isinstance(result, Tensor) and (leaving or not marked):
            result = result.clone()
        for tensor in tensors(result):
            tensor.untyped_storage().on_mps = not leaving
        return result
