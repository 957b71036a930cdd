"""Fits the read-out that tells a photo's subject from the rest.

python -m trainer.matte.subject FOLDER OUTPUT
"""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
import typer
from PIL import Image, ImageFilter, ImageOps
from safetensors.numpy import save
from torch.nn import functional as F

from studio.assistants.matte.backbones import load_dino
from studio.assistants.matte.saliency import PROBE, patch_features
from studio.files.atomic import write_atomically
from studio.files.pictures import open_image
from studio.runtime.device import pick_device
from studio.runtime.weights import metadata
from trainer.matte.examples import Example, find_backgrounds, find_examples

SIDE = 448
COMPOSITES = {"things": 110, "plants": 30}
DECAY = 0.02


def fit(folder: Path, output: Path) -> None:
    """FOLDER is as `trainer.matte.prepare collect` makes it."""
    dino, rng = load_dino(pick_device()), np.random.default_rng(0)
    rows, labels = [], []
    for picture, alpha in _pictures(find_examples(folder)[0], find_backgrounds(folder), rng):
        features = patch_features(picture, dino)
        rows.append(features.reshape(-1, features.shape[2]))
        labels.append(
            cv2.resize(alpha, features.shape[1::-1], interpolation=cv2.INTER_AREA).ravel() / np.float32(255)
        )
    inputs, truth = torch.from_numpy(np.concatenate(rows)), torch.from_numpy(np.concatenate(labels))
    weight, bias = torch.zeros(inputs.shape[1], requires_grad=True), torch.zeros(1, requires_grad=True)
    optimiser = torch.optim.LBFGS([weight, bias], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        value = (
            F.binary_cross_entropy_with_logits(inputs @ weight + bias, truth)
            + DECAY / 2 * weight.square().sum()
        )
        value.backward()
        return value.detach()

    optimiser.step(loss)
    write_atomically(
        output, save({"weight": weight.detach().numpy(), "bias": bias.detach().numpy()}, metadata(PROBE, {}))
    )


def _pictures(
    examples: list[Example], backgrounds: list[Path], rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The real photos, whole and in close-up, then things set down in front of other photos."""
    for pixels in (example.read() for example in examples if example.alpha):
        for share in (1, 0.8, 0.65):
            height, width = (int(length * share) for length in pixels.shape[:2])
            top, left = rng.integers(pixels.shape[0] - height + 1), rng.integers(pixels.shape[1] - width + 1)
            crop = pixels[top : top + height, left : left + width]
            yield np.ascontiguousarray(crop[..., :3]), np.ascontiguousarray(crop[..., 3])
    for group, count in COMPOSITES.items():
        things = [example for example in examples if example.group == group]
        for _ in range(count):
            behind = open_image(backgrounds[rng.integers(len(backgrounds))]).resize((SIDE, SIDE))
            front = Image.new("RGBA", behind.size)
            for _ in range(rng.choice([1, 1, 2])):
                side = int(SIDE * rng.uniform(0.6, 1.2))
                thing = ImageOps.contain(
                    Image.fromarray(things[rng.integers(len(things))].read()), (side, side)
                )
                x, y = (SIDE - np.array(thing.size)) / 2 + rng.normal((0, 40), (70, 40))
                layer = Image.new("RGBA", behind.size)
                layer.paste(thing, (int(x), int(y)))
                front.alpha_composite(layer)
            behind = behind.filter(ImageFilter.GaussianBlur(rng.uniform(0, 4)))
            behind.paste(front, mask=front)
            yield np.asarray(behind), np.asarray(front.getchannel("A"))


if __name__ == "__main__":
    typer.run(fit)
