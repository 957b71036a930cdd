"""`python -m trainer.matte.subject`: prepares the subject network's data, and trains it."""

import json
from pathlib import Path

import torch
import typer
from safetensors.torch import load_file, save_file

from studio.assistants.matte.subject_network import TASK
from studio.runtime.device import pick_device
from studio.runtime.weights import metadata, read_config
from trainer import loop
from trainer.matte.subject.prepare import copy_photos, draw_composites
from trainer.matte.subject.task import SubjectTask
from trainer.task import Setup

app = typer.Typer(add_completion=False)


@app.command()
def prepare(data: Path, share: Path, plants: Path, folder: Path) -> None:
    """Build FOLDER. DATA has art/, matting/ and photos/, SHARE is as /usr/share, PLANTS is the card's VEG."""
    copy_photos(data, folder)
    draw_composites(share, plants, folder)


@app.command()
def train(folder: Path, output: Path, steps: int, weights: Path | None = None, recipe: str = "{}") -> None:
    """Train, or resume a stopped run. --recipe is JSON with the recipe values to replace."""
    torch.manual_seed(0)
    setup = Setup("train", folder, pick_device(), weights=weights, settings=json.loads(recipe))
    task = SubjectTask(setup).to(setup.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    loop.Run(task, loop.Plan(output, minutes=0, steps=steps)).train()


@app.command()
def average(output: Path, stages: list[Path]) -> None:
    """The mean of the weights that successive runs ended with. It is steadier than any one of them."""
    parts = [load_file(stage) for stage in stages]
    means = {
        name: torch.stack([part[name].float() for part in parts]).mean(0).to(value.dtype)
        for name, value in parts[0].items()
    }
    save_file(means, output, metadata(TASK, read_config(stages[0], TASK)))


app()
