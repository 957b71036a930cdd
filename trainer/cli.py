"""The `inkdesk-train` command."""

import json
import os
import sys
from enum import StrEnum
from itertools import chain, count
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any

import typer

from studio.assistants.registry import ASSISTANTS
from studio.assistants.terminal import Device, checkpoint, new_app, run_app, say
from studio.assistants.training import STOPPED, RunFiles
from studio.errors import InkdeskError
from studio.paths import WEIGHTS
from studio.runtime.weights import SUFFIX, finetuned_folder

if TYPE_CHECKING:
    from trainer.task import Task

Mode = StrEnum("Mode", ["train", "finetune", "evaluate"])
TaskName = StrEnum("TaskName", [name for name, it in ASSISTANTS.items() if it.trainer])  # type: ignore[misc]

app = new_app("Train, finetune or evaluate one of Inkdesk's models.")


@app.command()
def command(
    mode: Annotated[Mode, typer.Argument(help="train starts from scratch, finetune from the shipped model.")],
    task: TaskName,
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="The data.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The weights to write. By default, among the window's models."),
    ] = None,
    minutes: Annotated[float, typer.Option(min=0.001, help="How long to train.")] = 10,
    steps: Annotated[int | None, typer.Option(min=1, help="Train this many steps instead.")] = None,
    recipe: Annotated[str, typer.Option(help="default, or paper for the published method.")] = "default",
    weights: Annotated[Path | None, typer.Option(help="The model to start from, or to evaluate.")] = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Replace a recipe value.")
    ] = None,
    seed: int = 0,
    device: Device = None,
) -> None:
    """Train, finetune or evaluate a model. The same command again resumes a stopped run."""
    import torch

    from studio.runtime.device import pick_device
    from trainer import loop
    from trainer.data_errors import DatasetError
    from trainer.task import Setup

    checkpoint()
    processor = pick_device(device)
    if "LOCAL_RANK" in os.environ:  # started by torchrun
        if processor.type == "cuda":
            processor = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
            torch.cuda.set_device(processor)
        torch.distributed.init_process_group("nccl" if processor.type == "cuda" else "gloo")
    torch.manual_seed(seed)
    setup = Setup(mode.value, folder, processor, recipe, weights, dict(map(_setting, changes or [])))

    def build() -> "Task":
        try:
            built = resolve_name(str(ASSISTANTS[task.value].trainer))(setup)
        except DatasetError as error:
            raise InkdeskError(error.explained(task.value, folder)) from error
        return built.to(processor, memory_format=torch.channels_last)

    if mode is Mode.evaluate:
        # `-o WEIGHTS` names the model in every mode, so that one word turns training into evaluating.
        setup.weights = weights or output
        typer.echo(json.dumps(loop.measure(build())))
        return
    output = output or _default_output(task.value, folder.resolve().name)
    if output.resolve().is_relative_to(WEIGHTS.resolve()):
        raise InkdeskError(f"{output}: the shipped weights are never overwritten; choose another output")
    if output.is_dir():
        raise InkdeskError(f"{output} is a folder; name the weights file to write")
    finished = loop.Run(build(), loop.Plan(output, minutes, steps, seed)).train()
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()
    if not finished:
        say("Stopped. The same command resumes the run.")
        raise typer.Exit(STOPPED)


def _default_output(task: str, name: str) -> Path:
    """Among the window's models: an unfinished run's file, or else a new one. It never replaces a model."""
    stems = chain([name], (f"{name}-{number}" for number in count(2)))
    paths = (finetuned_folder(task) / f"{stem}{SUFFIX}" for stem in stems)
    output = next(path for path in paths if RunFiles(path).checkpoint.exists() or not path.exists())
    if output.stem != name:
        say(f"There is a model named {name} already, so this one is {output.stem}")
    return output


def _setting(change: str) -> tuple[str, Any]:
    name, _, text = change.partition("=")
    try:
        return name, json.loads(text)
    except json.JSONDecodeError:
        return name, text


def main() -> None:
    run_app(app, sys.argv[1:])
