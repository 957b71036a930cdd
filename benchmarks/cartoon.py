"""Cartoon against one float32 pass of Wang and Yu's generator."""

import tempfile
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import numpy as np
import torch

import studio
from benchmarks.harness import Result, command, timed
from studio.cartoon.look import Look
from studio.cartoon.network import PaperGenerator
from studio.document import Tiles
from studio.runtime.progress import Progress
from studio.workflows.cartoon import Sitting


def run(data: Path) -> Iterator[Result]:
    photo = studio.open_image(data / "photos" / "test" / "portrait-graduate.jpg")
    small, paper, values = photo.resize((1280, 720)), PaperGenerator(), torch.rand(1, 3, 720, 1280)
    with torch.inference_mode():
        baseline = timed(lambda: paper(values, values[:, :1]), 3)
    for style in "comic", "painted":
        seconds = timed(lambda: studio.cartoonize(small, style, device="cpu"), 9)  # noqa: B023 (called at once)
        yield Result(f"`studio.cartoonize`, {style}, 1280 x 720", seconds, baseline)

    sitting = Sitting(np.asarray(photo.resize((6000, 4000)).convert("RGBA")))
    for setting, middle in {"ink": 1.0, "sharpness": 0.5, "shape_size": 1.0}.items():
        looks = cycle(Look(**{setting: middle + step / 100}) for step in range(-5, 6))

        def preview(looks: Iterator[Look] = looks) -> Tiles:
            return Tiles.from_array(sitting.preview(None, next(looks), "cartoon", Progress()), 0, 0)

        yield Result(f"Preview of 24 megapixels after a change of `{setting}`", timed(preview, 9))

    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "large.jpg")
        photo.resize((8000, 6000)).save(source, quality=90)
        yield command("`inkdesk cartoon`, 48 megapixels", "cartoon", source, "-o", Path(folder, "out.png"))
