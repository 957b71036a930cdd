"""Recipes and the training step of Flats."""

import copy
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as entropy

from studio.assistants.flats.graph import Graph
from studio.assistants.flats.grouper import TINY, group
from studio.assistants.flats.network import STRIDE, BorderNetwork, FlatsNetwork, predict
from studio.assistants.flats.page import Page
from studio.imaging.areas import split_areas
from studio.runtime.networks import for_inference, read_network
from studio.runtime.weights import read_config, shipped
from trainer.flats import examples
from trainer.flats.pairs import line_files, palette, read_pair
from trainer.reading import read_all
from trainer.task import Batch, Setup, Task, hold_out, raise_if_problems

CONFIG: dict[str, Any] = {"widths": [16, 32, 64, 96, 128], "hidden": 48, "rounds": 4}
POINTS = 192  # of each crop, between which the embedding is compared
ALIKE = 3.0  # the logit that two points with one embedding have one colour
NEAR = 0.2  # of a crop: pairs of points count less beyond this
BARE_WEIGHT = 0.1  # of a pixel that is on no line and no border
WALK_WEIGHT = 0.3


@dataclass(frozen=True)
class Recipe:
    crops: int = 6  # in a step, for the border network
    crop: int = 256
    pages: int = 0  # in a step, for the grouper
    held_out: int = 12
    learning_rate: float = 4e-3


RECIPES = {
    "default": Recipe(),
    "grouper": Recipe(crops=0, pages=8, learning_rate=4e-3, held_out=60),
    "finetune": Recipe(crops=4, pages=4, learning_rate=4e-4, held_out=24),
}


class FlatsTask(Task):
    name = "flats"
    score = "wrong"
    lower_is_better = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.recipe = recipe = setup.choose(RECIPES)
        start = setup.weights or (None if setup.mode == "train" else shipped(self.name))
        self.config = read_config(start, self.name) if start else CONFIG
        self.network: FlatsNetwork = (
            read_network(self.name, FlatsNetwork, start) if start else FlatsNetwork(**CONFIG)
        )
        files = line_files(setup.folder)
        is_evaluating = setup.mode == "evaluate" and files
        self.files, self.held_out = (files[:0], files) if is_evaluating else hold_out(files, recipe.held_out)
        problems: list[str] = []
        cropped = self.files + self.held_out if recipe.crops else self.held_out[:1]
        self.pages = dict(read_all(lambda file: (file, examples.reduced(read_pair(file))), cropped, problems))
        raise_if_problems(problems)
        # The grouper learns from the borders as they were found at the start, so that a run can resume.
        first = self._borders_now()
        self._puzzle = cache(lambda file: self._solve(file, first))

    def to(self, *arguments: object, **options: object) -> "FlatsTask":  # type: ignore[override]
        """The grouper stays on the CPU."""
        self.network.borders.to(*arguments, **options)  # type: ignore[call-overload]
        return self

    def train(self, mode: bool = True) -> "FlatsTask":
        super().train(mode)
        if self.setup.mode == "finetune":  # a few crops would spoil the batch-norm statistics
            self.network.eval()
        return self

    def optimisers(self) -> list[torch.optim.Optimizer]:
        recipe, network = self.recipe, self.network
        taught = [network.borders] * bool(recipe.crops) + [network.grouper] * bool(recipe.pages)
        return [
            torch.optim.AdamW(
                part.parameters(), recipe.learning_rate, (0.9, 0.98), weight_decay=0.05, fused=True
            )
            for part in taught
        ]

    def sample(self, rng: np.random.Generator) -> Batch:
        recipe, batch = self.recipe, {}
        if recipe.crops:
            chosen = rng.integers(len(self.files), size=recipe.crops)
            planes, truth = zip(
                *(examples.crop(rng, self.pages[self.files[at]], recipe.crop) for at in chosen), strict=True
            )
            batch = {"planes": np.array(planes), "truth": np.array(truth)}
        if recipe.pages:
            chosen = rng.integers(len(self.files), size=recipe.pages)
            batch |= examples.grouping_batch(rng, [self._puzzle(self.files[at]) for at in chosen])
        return {name: torch.from_numpy(array) for name, array in batch.items()}

    def forward(self, batch: Batch, fraction: float) -> dict[str, Tensor]:
        terms = self._border_losses(batch["planes"], batch["truth"]) if self.recipe.crops else {}
        if self.recipe.pages:
            with torch.autocast("cpu", enabled=False):
                loss = self._grouping_loss({name: value.cpu() for name, value in batch.items()})
            terms["grouping"] = loss.to(self.setup.device)
        return terms

    def _border_losses(self, planes: Tensor, truth: Tensor) -> dict[str, Tensor]:
        maps = self.network.borders(planes.permute(0, 3, 1, 2) / 255).float().permute(0, 2, 3, 1)
        small = planes[:, ::STRIDE, ::STRIDE]
        border, on_page = truth[..., 0].float(), small[..., 2] > 0
        weight = ((small[..., 1] < 40) | (border > 0)).float().clamp(min=BARE_WEIGHT) * on_page
        # Paper near lines is likelier to be chosen, where the small regions are.
        chances = (on_page * (1 - border) / (small[..., 1] + 20.0) ** 2).flatten(1) + TINY
        points = chances.multinomial(POINTS, replacement=True)
        embeddings = maps.flatten(1, 2).gather(1, points[..., None].expand(-1, -1, maps.shape[3]))[..., 1:]
        colours, side = truth[..., 1].flatten(1).gather(1, points), border.shape[2]
        places = torch.stack([points // side, points % side], 2) / side
        with torch.autocast(planes.device.type, enabled=False):
            logits = ALIKE - (embeddings[:, :, None] - embeddings[:, None]).square().sum(3)
            near = 1 / (1 + (torch.cdist(places, places) / NEAR) ** 2)
        same = (colours[:, :, None] == colours[:, None]).float()
        return {
            "border": entropy(maps[..., 0], border, weight, reduction="sum") / (weight.sum() + 1),
            "embedding": entropy(logits, same, near, reduction="sum") / near.sum(),
        }

    def _grouping_loss(self, batch: Batch) -> Tensor:
        """A region should take a dab of its colour or, if its flat area has no dab, may take none."""
        graph, right, has_dab = (
            Graph(*(batch[name].numpy() for name in Graph._fields)),
            batch["right"],
            batch["has_dab"],
        )
        choice = self.network.grouper(graph, batch["dab_of"].numpy(), batch["page_of"].numpy())
        allowed = torch.cat([right.gather(1, choice.dabs), ~has_dab[:, None]], 1)
        chosen = (choice.logits.softmax(1) * allowed).sum(1)
        arrived = (choice.arrivals * right).sum(1).float()
        losses = -(chosen + 1e-3).log() - WALK_WEIGHT * (arrived + 1e-4).log() * has_dab
        return (losses * batch["weight"]).sum()

    def _solve(self, file: Path, borders: BorderNetwork) -> examples.Puzzle:
        pair = read_pair(file)
        return examples.puzzle(pair, Page(pair.ink, split_areas(pair.ink), borders))

    def _borders_now(self) -> BorderNetwork:
        return for_inference(copy.deepcopy(self.network.borders), self.setup.device)

    def measure(self) -> dict[str, float]:
        """`wrong` is the share of the paper in a wrong colour, with a dab deep inside each flat area."""
        borders, wrong = self._borders_now(), []
        for file in self.held_out:
            puzzle = self._solve(file, borders) if self.recipe.crops else self._puzzle(file)
            dab_of = np.where(puzzle.dab_of >= 0, np.arange(len(puzzle.dab_of)), -1)
            found, _ = group(self.network.grouper, puzzle.graph, dab_of, puzzle.colour)
            wrong.append(1 - puzzle.paper[puzzle.colour[found] == puzzle.colour].sum())
        return {"wrong": float(np.mean(wrong))}

    def preview(self) -> np.ndarray:
        page = self.pages[self.held_out[0]]
        logits = predict(self._borders_now(), page[..., :3])[..., 0]
        border = cv2.resize(torch.from_numpy(logits).sigmoid().numpy(), page.shape[1::-1])[..., None]
        ink = page[..., :1] / 255
        found = 255 * (1 - ink) + ink * np.where(border > 0.5, (220, 0, 0), (90, 140, 255))
        return np.hstack([found, palette(256)[page[..., 4]] * (1 - ink)]).astype(np.uint8)


TASK = FlatsTask
