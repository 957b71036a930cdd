"""What an assistant gives the training loop."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from studio.errors import InkdeskError
from trainer.data_errors import DatasetError

Batch = dict[str, Tensor]
Recipe = TypeVar("Recipe")
T = TypeVar("T")
HELD_OUT_FRACTION = 0.2
WARM_UP, DECAY = 0.03, 0.6  # fractions of a run
FIRST_RATE, LAST_RATE = 0.05, 0.01  # fractions of the full learning rate


@dataclass
class Setup:
    """What the command line asked for."""

    mode: str  # train, finetune or evaluate
    folder: Path
    device: torch.device
    recipe: str = "default"
    weights: Path | None = None  # to start from or to evaluate; None is the shipped model, except in train
    settings: dict[str, Any] = field(default_factory=dict)  # recipe values replaced with --set

    def choose(self, recipes: dict[str, Recipe]) -> Recipe:
        """The recipe, a dataclass, with the --set values. The default gives way to one named as the mode."""
        name = self.mode if self.recipe == "default" and self.mode in recipes else self.recipe
        if name not in recipes:
            raise InkdeskError(f"No recipe named {name!r}; choose from {', '.join(recipes)}")
        values = vars(recipes[name])
        if unknown := self.settings.keys() - values.keys():
            raise InkdeskError(f"No recipe value {', '.join(unknown)}; choose from {', '.join(values)}")
        for key, value in self.settings.items():
            if type(values[key]) in (int, float) and not isinstance(value, int | float):
                raise InkdeskError(f"The recipe value {key} must be a number, not {value!r}")
        return type(recipes[name])(**values | self.settings)


class Task(nn.Module, ABC):
    """Data, networks, losses and metrics of one model. Each `trainer/<name>/task.py` has `TASK`, a subclass.

    The constructor checks the data, naming every bad file, and builds the networks; the loop then moves
    the task to its device. Whatever changes in training must be in `state_dict()` or in an optimiser.
    """

    name: ClassVar[str]
    score: ClassVar[str]  # the key of `measure()` that picks the best checkpoint
    lower_is_better: ClassVar[bool] = False
    network: nn.Module  # the part that is saved as weights
    config: dict[str, Any]  # the keyword arguments that build `network`
    workers: int = 0  # processes that call `sample`; with none, the loop calls it between steps

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self.setup = setup

    @abstractmethod
    def optimisers(self) -> list[torch.optim.Optimizer]:
        """All are stepped after one backward pass."""

    def rate(self, fraction: float) -> float:
        """The factor on each learning rate when `fraction` of the run is done: warm up, hold, decay."""
        return min(FIRST_RATE + fraction / WARM_UP, 1.0, LAST_RATE + (1 - fraction) / DECAY)

    @abstractmethod
    def sample(self, rng: np.random.Generator) -> Batch:
        """One batch, from `rng` alone, so that a resumed run sees the same data."""

    @abstractmethod
    def forward(self, batch: Batch, fraction: float) -> dict[str, Tensor]:
        """Weighted loss terms, which the loop adds up. Runs under autocast, with torch seeded by the step.

        A discriminator's term takes detached pictures; the generator's calls it through `call_frozen`.
        """

    @abstractmethod
    def measure(self) -> dict[str, float]:
        """Metrics on the held-out files; in evaluate mode, on all files. Runs in eval mode."""

    @abstractmethod
    def preview(self) -> np.ndarray:
        """A uint8 picture of how the model does now, for the Train window. Runs in eval mode."""


def call_frozen(module: nn.Module, *inputs: Tensor) -> Any:
    """Call a module so that gradients reach its inputs, and it is itself left as it was."""
    state = {name: value.detach() for name, value in module.named_parameters()}
    state |= {name: value.clone() for name, value in module.named_buffers()}
    return torch.func.functional_call(module, state, inputs)


def hold_out(items: list[T], most: int = 24) -> tuple[list[T], list[T]]:
    """Split into training and held-out items, the same way on every run."""
    if len(items) < 2:
        raise DatasetError(f"Training needs at least 2 examples, one of them to hold out; found {len(items)}")
    order = np.random.default_rng(0).permutation(len(items))
    count = min(max(round(len(items) * HELD_OUT_FRACTION), 1), most)
    return [items[i] for i in sorted(order[count:])], [items[i] for i in sorted(order[:count])]


def raise_if_problems(problems: list[str]) -> None:
    """Stop before training if the data check found anything."""
    if problems:
        raise DatasetError(files=problems)
