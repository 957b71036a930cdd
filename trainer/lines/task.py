"""Recipes and the training step of Lines."""

import copy
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from studio.assistants.lines.network import build
from studio.assistants.lines.sheet import Nib, Sheet
from studio.runtime.networks import for_inference, read_network
from studio.runtime.weights import read_config, shipped
from trainer.lines import losses, metrics
from trainer.lines.data import LinesData
from trainer.task import Batch, Setup, Task, frozen

PREVIEW = 384


@dataclass(frozen=True)
class Recipe:
    kind: str = "compact"
    batch: int = 8
    crop: int = 128
    learning_rate: float = 3e-3
    workers: int = 0
    pair_share: float = 0.8  # of crops from the folder's own pairs, if it has any; the rest are synthetic
    # Loss weights.
    mse: float = 1.0
    entropy: float = 1.0  # cross entropy of centre lines and solid blacks, and the error of breadth
    continuity: float = 0.5
    crf: float = 0.01
    adversarial: float = 0.002


RECIPES = {
    "default": Recipe(),
    "finetune": Recipe(learning_rate=3e-4, adversarial=0),
    "paper": Recipe("published", batch=4, learning_rate=1, entropy=0, continuity=0, crf=0.5, adversarial=0.1),
}


class LinesTask(Task):
    name = "lines"
    score = "matched_f1"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.recipe = recipe = setup.choose(RECIPES)
        self.workers = recipe.workers
        start = setup.weights or (None if setup.mode == "train" else shipped(self.name))
        self.config = read_config(start, self.name) if start else {"kind": recipe.kind}
        self.network = read_network(self.name, build, start) if start else build(recipe.kind)
        self.critic = losses.discriminator(recipe.kind) if recipe.adversarial else None
        self.data = LinesData(setup.folder, self._for_cleaning(), setup.mode == "evaluate")

    def train(self, mode: bool = True) -> "LinesTask":
        super().train(mode)
        if self.setup.mode == "finetune":  # a few small crops would spoil the batch-norm statistics
            self.network.eval()
        return self

    def optimisers(self) -> list[torch.optim.Optimizer]:
        rate, published = self.recipe.learning_rate, self.recipe.kind == "published"
        weights = self.network.parameters()
        found: list[torch.optim.Optimizer] = [
            torch.optim.Adadelta(weights, rate)
            if published
            else torch.optim.AdamW(weights, rate, (0.9, 0.98), weight_decay=0.03, fused=True)
        ]
        if self.critic:
            weights = self.critic.parameters()
            found.append(
                torch.optim.SGD(weights, 0.01)
                if published
                else torch.optim.Adam(weights, 4e-4, (0.5, 0.99), fused=True)
            )
        return found

    def sample(self, rng: np.random.Generator) -> Batch:
        recipe, data = self.recipe, self.data
        planes, truth, breadth = zip(
            *(data.example(rng, recipe.crop, recipe.pair_share) for _ in range(recipe.batch)), strict=True
        )
        # Real roughs without a clean drawing come last; only the discriminator judges their result.
        unpaired = recipe.batch // 16 if data.unpaired and self.critic else 0
        planes += tuple(data.unpaired_crop(rng, recipe.crop) for _ in range(unpaired))
        return {
            "planes": torch.from_numpy(np.stack(planes)),
            "truth": torch.from_numpy(np.stack(truth)),
            "breadth": torch.tensor(breadth, dtype=torch.float32),
        }

    def forward(self, batch: Batch, fraction: float) -> dict[str, Tensor]:
        recipe = self.recipe
        truth, solid = (batch["truth"].permute(3, 0, 1, 2)[:, :, None] / 255).contiguous()
        everything = self.network(batch["planes"].permute(0, 3, 1, 2) / 255).float().contiguous()
        logits, blacks, breadths = everything[: len(truth)].split(1, 1)
        lines = logits.sigmoid()
        terms = {"mse": recipe.mse * functional.mse_loss(lines, truth)}
        # Busy crops would otherwise drown out the sparse ones.
        weight = (truth.mean((1, 2, 3), keepdim=True) + 0.02).pow(-0.7)
        weight = weight / weight.mean()
        if recipe.entropy:
            entropy = functional.binary_cross_entropy_with_logits
            terms["entropy"] = recipe.entropy * (
                entropy(logits, truth, weight) + 0.6 * entropy(blacks, solid)
            )
            known = batch["breadth"][:, None, None, None]
            error = (breadths - known.clamp(min=1).log2()).abs() * ((known > 0) * weight)
            terms["breadth"] = 0.6 * recipe.entropy * (error * torch.maximum(truth, lines.detach())).mean()
        if recipe.continuity:
            terms["continuity"] = recipe.continuity * (losses.continuity(logits, truth) * weight).mean()
        if recipe.crf:
            terms["crf"] = recipe.crf * losses.crf(lines, truth)
        if self.critic:
            made = everything[:, :1].sigmoid()
            terms["adversarial"] = recipe.adversarial * losses.least_squares(frozen(self.critic, made), 1)
            real, fake = self.critic(truth), self.critic(made.detach())
            terms["discriminator"] = (losses.least_squares(real, 1) + losses.least_squares(fake, 0)) / 2
        return terms

    def _for_cleaning(self) -> nn.Module:
        return for_inference(copy.deepcopy(self.network), self.setup.device)

    def measure(self) -> dict[str, float]:
        network = self._for_cleaning()
        results = [(Sheet(network, rough).ink(Nib()) > 127, clean) for rough, clean in self.data.held_out]
        return {
            "matched_f1": metrics.f1([metrics.matched(*each) for each in results]),
            "window_f1": metrics.f1([metrics.window(*each) for each in results]),
        }

    def preview(self) -> np.ndarray:
        rough, clean = self.data.held_out[0]
        ink = Sheet(self._for_cleaning(), rough).ink(Nib())
        row = np.hstack([rough.min(2), 255 - ink, ~clean * np.uint8(255)])
        shrink = min(PREVIEW / max(ink.shape), 1)
        return cv2.resize(row, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)


TASK = LinesTask
