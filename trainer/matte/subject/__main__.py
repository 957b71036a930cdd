"""`python -m trainer.matte.subject`: prepares the subject network's data, and trains it."""

import json
from pathlib import Path

import torch
import typer

from studio.runtime.device import pick_device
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


app()
