"""Distils Cut-out's subject network into the locator: `python -m trainer.search.locator DATA CACHE OUT`."""

from pathlib import Path

import cv2
import numpy as np
import torch
import typer
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.matte.subject import find_subject
from studio.assistants.search.library.indexing import PHOTO_SIDE
from studio.assistants.search.library.thumbnails import small_photo
from studio.assistants.search.locator import Locator
from studio.assistants.search.models import LOCATOR, SIGLIP
from studio.assistants.search.semantic import SemanticEncoder
from studio.assistants.search.siglip import GRID
from studio.runtime.device import pick_device
from studio.runtime.weights import SUFFIX, metadata
from trainer.search.sets import people

STOCK_STEP = 3  # most stock photos are close portraits
STEPS, BATCH, LEARNING_RATE, WEIGHT_DECAY = 500, 16, 5e-3, 0.1


def teach(data: Path) -> dict[str, Tensor]:
    """Photos' patches, and Cut-out's masks, which are empty where it sees no clear subject."""
    stock, cid22 = (sorted((data / "photos" / name / "images").iterdir()) for name in ("stock", "cid22"))
    encoder, tested = SemanticEncoder(SIGLIP.fetch(), pick_device()), people(data)
    patches, masks = [], []
    for file in (each for each in stock[::STOCK_STEP] + cid22 if each not in tested):
        photo = small_photo(file, PHOTO_SIDE)
        subject = find_subject(photo)
        mask = ((subject.logits > 0) & subject.is_clear).astype(np.float32)
        masks.append(torch.from_numpy(cv2.resize(mask, (GRID, GRID), interpolation=cv2.INTER_AREA)))
        patches.append(encoder.photo_patches([photo])[1][0])
    return {"patches": torch.stack(patches), "masks": torch.stack(masks)}


def train(patches: Tensor, masks: Tensor) -> Locator:
    torch.manual_seed(0)
    network = Locator()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=STEPS)
    for step in range(STEPS):
        chosen, flips = torch.randint(len(patches), [BATCH]), [2] * (step % 2)
        optimiser.zero_grad()
        logits = network(patches[chosen].flip(flips))
        F.binary_cross_entropy_with_logits(logits, masks[chosen].flip(flips)).backward()
        optimiser.step()
        schedule.step()
    return network


def main(data: Path, cache: Path, out: Path) -> None:
    """DATA holds photos/. CACHE is a file for the patches and masks; a second run reuses it."""
    if not cache.exists():
        save_file(teach(data), cache)
    tensors = {name: value.contiguous() for name, value in train(**load_file(cache)).state_dict().items()}
    save_file(tensors, out / f"{LOCATOR}{SUFFIX}", metadata(LOCATOR, {}))


if __name__ == "__main__":
    typer.run(main)
