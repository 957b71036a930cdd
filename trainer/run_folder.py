"""Writing and reading back a run's checkpoint, log, sample picture and weights."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock, Timeout
from PIL import Image
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from studio.assistants.training import RunFiles
from studio.errors import InkdeskError
from studio.files.atomic import write_atomically
from studio.files.pictures import save_image
from studio.runtime.weights import finetuned_folder, metadata, read_config
from trainer.task import Task

Optimisers = list[torch.optim.Optimizer]
LOCK_SECONDS = 6  # the data workers of a killed run hold its lock for up to five more


class RunFolder(RunFiles):
    @contextmanager
    def locked(self, task: str) -> Iterator[None]:
        """Holds the run for this process. Refuses to replace anything but a model of `task`."""
        if self.output.exists():
            try:
                read_config(self.output, task)
            except InkdeskError as error:
                raise InkdeskError(
                    f"{self.output} is no {task} model, so it is not replaced. Choose another name."
                ) from error
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path / "lock").acquire(timeout=LOCK_SECONDS)
        except Timeout as error:
            raise InkdeskError(f"{self.output} is being trained already, by another run.") from error
        with held:
            yield

    def log(self, **entry: Any) -> None:
        with self.log_file.open("a", encoding="utf-8") as file:
            print(json.dumps(entry), file=file)

    def save_preview(self, pixels: np.ndarray) -> None:
        save_image(Image.fromarray(pixels), self.preview)

    def save_weights(self, task: Task, path: Path | None = None) -> None:
        """In half precision, except for vectors: batch-norm statistics can leave its range."""
        tensors = {
            name: value.half() if value.is_floating_point() and value.ndim > 1 else value
            for name, value in task.network.state_dict().items()
        }
        _write(path or self.output, tensors, metadata(task.name, task.config))

    def save_start(self, task: Task) -> None:
        """A script can count on the file that it named, but the window lists only models that improved."""
        listed = self.output.parent.resolve() == finetuned_folder(task.name).resolve()
        if not listed and not self.output.exists():
            self.save_weights(task)

    def save_checkpoint(self, task: Task, optimisers: Optimisers, state: dict[str, Any]) -> None:
        tensors = {f"task/{name}": value for name, value in task.state_dict().items()}
        for number, optimiser in enumerate(optimisers):
            for index, values in optimiser.state_dict()["state"].items():
                tensors |= {f"{number}/{index}/{name}": value for name, value in values.items()}
        _write(self.checkpoint, tensors, {"state": json.dumps(state)})

    def saved_state(self) -> dict[str, Any] | None:
        """The loop's state in the checkpoint, if a run was left unfinished."""
        if not self.checkpoint.exists():
            return None
        try:
            with safe_open(self.checkpoint, "pt") as file:
                return json.loads(file.metadata()["state"])
        except SafetensorError as error:
            raise InkdeskError(f"{self.checkpoint} is damaged; delete it to start again") from error

    def restore(self, task: Task, optimisers: Optimisers) -> None:
        weights = {}
        states: list[dict[int, dict[str, torch.Tensor]]] = [{} for _ in optimisers]
        with safe_open(self.checkpoint, "pt") as file:
            for key in file.keys():  # noqa: SIM118 (not a dict)
                owner, name = key.split("/", 1)
                if owner == "task":
                    weights[name] = file.get_tensor(key)
                else:
                    index, name = name.split("/", 1)
                    # A copy: the tensor maps the file, which Windows would then refuse to replace.
                    states[int(owner)].setdefault(int(index), {})[name] = file.get_tensor(key).clone()
        task.load_state_dict(weights)
        for optimiser, state in zip(optimisers, states, strict=True):
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
            for parameter, values in optimiser.state.items():
                for name, value in values.items():
                    if value.shape == parameter.shape:  # fused optimisers need the parameter's memory layout
                        values[name] = torch.empty_like(parameter).copy_(value)


def _write(path: Path, tensors: dict[str, torch.Tensor], header: dict[str, str]) -> None:
    plain = {name: value.detach().cpu().contiguous().clone() for name, value in tensors.items()}
    write_atomically(path, save(plain, header))
