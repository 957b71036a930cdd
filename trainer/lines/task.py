"""Recipes and the training step of Lines."""

import copy
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as entropy
from torch.nn.functional import max_pool2d, pad

from studio.assistants.lines.network import Prediction, build
from studio.assistants.lines.rough import trace_rough
from studio.document import Rect
from studio.document.ink import coverage as draw
from studio.runtime.networks import for_inference, read_network
from studio.runtime.weights import read_config, shipped
from trainer.lines import losses, metrics
from trainer.lines.data import LinesData
from trainer.muon import take_for_muon
from trainer.task import Batch, Setup, Task, call_frozen

PREVIEW = 384  # px
SOLID_WEIGHT, BREADTH_WEIGHT = 1.0, 0.3  # within the entropy term
HEADS, HEAD_RATE = ("head", "direction"), 6  # they have the most to learn: times the learning rate
MUON_LAYERS = "down", "lift", "up"
FINISHED_BALANCE = 2  # extra weight of finished crops in that vote, since they are few
KEPT_WEIGHT = 12  # within the finished term
IOU_WEIGHT = 0.3  # of soft_iou in the score; the rest is matched_f1


@dataclass(frozen=True)
class Recipe:
    kind: str = "compact"
    batch: int = 8
    crop: int = 128
    learning_rate: float = 3e-3
    workers: int = 0
    pair_share: float = 0.8  # of crops from the folder's own pairs, if it has any; the rest are synthetic
    muon_rate: float = 0  # if set, Muon trains the inner kernels; it gains more from small batches
    # Loss weights.
    mse: float = 1.0
    entropy: float = 1.0  # cross entropy of centre lines and solid blacks, and the error of breadth
    coverage: float = 0.7
    direction: float = 0.3
    finished: float = 0.1  # telling finished ink from roughs, and finding its marks
    continuity: float = 1.5
    crf: float = 0.01
    adversarial: float = 0.002


RECIPES = {
    "default": Recipe(),
    "finetune": Recipe(learning_rate=3e-4, crf=0, adversarial=0),
    "paper": Recipe(
        "published",
        batch=4,
        learning_rate=1,
        entropy=0,
        coverage=0,
        direction=0,
        finished=0,
        continuity=0,
        crf=0.5,
        adversarial=0.1,
    ),
}


class LinesTask(Task):
    name = "lines"
    score = "score"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.recipe = recipe = setup.choose(RECIPES)
        self.workers = recipe.workers
        start = setup.weights or (None if setup.mode == "train" else shipped(self.name))
        self.config = read_config(start, self.name) if start else {"kind": recipe.kind}
        self.network = read_network(self.name, build, start) if start else build(recipe.kind)
        self.discriminator = losses.discriminator(recipe.kind) if recipe.adversarial else None
        self.data = LinesData(setup.folder, self._for_cleaning(), setup.mode == "evaluate")

    def train(self, mode: bool = True) -> "LinesTask":
        super().train(mode)
        if self.setup.mode == "finetune":  # a few small crops would spoil the batch-norm statistics
            self.network.eval()
        return self

    def optimisers(self) -> list[torch.optim.Optimizer]:
        rate, published = self.recipe.learning_rate, self.recipe.kind == "published"
        found: list[torch.optim.Optimizer] = []
        if published:
            found.append(torch.optim.Adadelta(self.network.parameters(), rate))
        else:
            body: dict[str, Tensor] = dict(self.network.named_parameters())
            heads = [body.pop(name) for name in list(body) if name.startswith(HEADS)]
            muon = [take_for_muon(body, MUON_LAYERS, self.recipe.muon_rate)] if self.recipe.muon_rate else []
            groups: Any = [{"params": body.values()}, {"params": heads, "lr": min(HEAD_RATE * rate, 3e-3)}]
            found += [torch.optim.AdamW(groups, rate, (0.9, 0.98), weight_decay=0.03, fused=True), *muon]
        if self.discriminator:
            weights = self.discriminator.parameters()
            found.append(
                torch.optim.SGD(weights, 0.01)
                if published
                else torch.optim.Adam(weights, 4e-4, (0.5, 0.99), fused=True)
            )
        return found

    def sample(self, rng: np.random.Generator) -> Batch:
        recipe, data = self.recipe, self.data
        planes, truth, direction, *numbers = zip(
            *(data.example(rng, recipe.crop, recipe.pair_share) for _ in range(recipe.batch)),
            strict=True,
        )
        # Real roughs without a clean drawing come last, for the finished-ink vote and the discriminator.
        unpaired = recipe.batch // (4 if self.discriminator else 8) if data.unpaired else 0
        planes += tuple(data.unpaired_crop(rng, recipe.crop) for _ in range(unpaired))
        return {
            "planes": torch.from_numpy(np.array(planes)),
            "truth": torch.from_numpy(np.array(truth)),
            "direction": torch.from_numpy(np.array(direction)),
            "numbers": torch.tensor(numbers, dtype=torch.float32),
        }

    def forward(self, batch: Batch, fraction: float) -> dict[str, Tensor]:
        recipe = self.recipe
        centre, solid, coverage = (batch["truth"].permute(3, 0, 1, 2)[:, :, None] / 255).contiguous()
        breadth, is_finished, weight = batch["numbers"][..., None, None, None]
        planes = batch["planes"].permute(0, 3, 1, 2) / 255
        everything = self.network(planes)
        found = Prediction(*(maps[: len(centre)] for maps in everything))
        lines = found.centre.sigmoid()
        terms = {"mse": recipe.mse * ((lines - centre).square() * weight).mean()}
        # Busy crops would otherwise drown out the sparse ones.
        balance = (centre.mean((1, 2, 3), keepdim=True) + 0.02).pow(-0.7)
        balance = balance / balance.mean()
        weight = weight * balance
        if recipe.entropy:
            terms["entropy"] = recipe.entropy * (
                entropy(found.centre, centre, weight) + SOLID_WEIGHT * entropy(found.solid, solid)
            )
            error = (found.breadth - breadth.clamp(min=1).log2()).abs() * ((breadth > 0) * balance)
            on_lines = torch.maximum(centre, lines.detach())
            terms["breadth"] = BREADTH_WEIGHT * recipe.entropy * (error * on_lines).mean()
        if recipe.coverage:
            terms["coverage"] = recipe.coverage * (losses.coverage(found.coverage, coverage) * weight).mean()
        if recipe.direction:
            error = (found.direction - batch["direction"].permute(0, 3, 1, 2)).square().mean(1, keepdim=True)
            terms["direction"] = recipe.direction * (error * max_pool2d(centre, 2) * weight).mean()
        if recipe.finished:
            darkness = planes[:, :1].contiguous()
            vote = (everything.finished * darkness).sum((1, 2, 3)) / (darkness.sum((1, 2, 3)) + 1)
            label = pad(is_finished.ravel(), (0, len(planes) - len(centre)))
            terms["finished"] = recipe.finished * entropy(vote, label, 1 + FINISHED_BALANCE * label)
            error = (found.kept.sigmoid() * darkness[: len(centre)] - coverage).abs() * is_finished
            terms["kept"] = KEPT_WEIGHT * recipe.finished * error.mean()
        if recipe.continuity:
            terms["continuity"] = (
                recipe.continuity * (losses.continuity(found.centre, centre) * weight).mean()
            )
        if recipe.crf:
            terms["crf"] = recipe.crf * losses.crf(lines, centre)
        if self.discriminator:
            made = everything.centre.sigmoid()
            scores = call_frozen(self.discriminator, made)
            terms["adversarial"] = recipe.adversarial * losses.least_squares(scores, 1)
            real, fake = self.discriminator(centre), self.discriminator(made.detach())
            terms["discriminator"] = (losses.least_squares(real, 1) + losses.least_squares(fake, 0)) / 2
        return terms

    def _for_cleaning(self) -> nn.Module:
        return for_inference(copy.deepcopy(self.network), self.setup.device)

    def measure(self) -> dict[str, float]:
        network = self._for_cleaning()
        results = [(_inked(network, rough), clean) for rough, clean in self.data.held_out]
        masks = [(ink > 127, clean > 127) for ink, clean in results]
        matched_f1 = metrics.f1([metrics.matched(*each) for each in masks])
        soft_iou = float(np.mean([metrics.soft_iou(*each) for each in results]))
        return {
            "score": (1 - IOU_WEIGHT) * matched_f1 + IOU_WEIGHT * soft_iou,
            "matched_f1": matched_f1,
            "window_f1": metrics.f1([metrics.window(*each) for each in masks]),
            "soft_iou": soft_iou,
        }

    def preview(self) -> np.ndarray:
        rough, clean = self.data.held_out[0]
        row = np.hstack([rough.min(2), 255 - _inked(self._for_cleaning(), rough), 255 - clean])
        shrink = min(PREVIEW / max(clean.shape), 1)
        return cv2.resize(row, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)


def _inked(network: nn.Module, rough: np.ndarray) -> np.ndarray:
    """H x W uint8 coverage, as `clean` gives it with default settings."""
    ink = trace_rough(network, rough)[0]
    return draw(ink, Rect(0, 0, rough.shape[1], rough.shape[0]))


TASK = LinesTask
