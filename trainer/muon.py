"""Muon (Jordan and others 2024) for convolutions; torch's own takes only matrices."""

from collections.abc import Iterable

import torch
from torch import Tensor

from studio.runtime.device import fast_dtype

MOMENTUM, WEIGHT_DECAY = 0.95, 0.05
NEWTON_SCHULZ, ROUNDS = (3.4445, -4.7750, 2.0315), 5
ADAM_STEP = 0.2  # the usual size of Adam's update, so that the two can share a learning rate


class Muon(torch.optim.Optimizer):
    def __init__(self, weights: Iterable[Tensor], rate: float) -> None:
        super().__init__(weights, {"lr": rate})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                average = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                average.lerp_(weight.grad, 1 - MOMENTUM)
                update = _orthogonalised(weight.grad.lerp(average, MOMENTUM).flatten(1))
                weight.mul_(1 - group["lr"] * WEIGHT_DECAY)
                weight.add_(
                    update.reshape(weight.shape), alpha=-group["lr"] * ADAM_STEP * max(update.shape) ** 0.5
                )


def take_for_muon(weights: dict[str, Tensor], layers: tuple[str, ...], rate: float) -> Muon:
    """Takes the kernels and matrices of the `layers` so named out of `weights`. The rest are for Adam."""
    names = [name for name, weight in weights.items() if name.startswith(layers) and weight.dim() > 1]
    return Muon([weights.pop(name) for name in names], rate)


def _orthogonalised(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    a, b, c = NEWTON_SCHULZ
    matrix = (matrix / (matrix.norm() + 1e-12)).to(fast_dtype(matrix.device))
    for _ in range(ROUNDS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
