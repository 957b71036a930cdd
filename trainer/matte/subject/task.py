"""The subject network for the training loop. Its folder is as `trainer.matte.subject.prepare` makes it."""

from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.matte.dino import GRID
from studio.assistants.matte.subject_network import (
    COARSE,
    SIDE,
    TASK,
    SubjectNet,
    border_contact,
    colour_evidence,
)
from studio.runtime.networks import read_network
from studio.runtime.weights import read_config, shipped
from trainer.data_errors import DatasetError
from trainer.matte.subject.views import cached_view, is_held_out
from trainer.muon import take_for_muon
from trainer.task import Batch, Setup, Task

SOFT = 0.03  # alpha further than this from 0 and 1 needs the matting network
UNSURE_WINDOW = 5  # pixels: the target for "unsure" covers this square around each soft or wrong pixel
MUON_LAYERS = "blocks", "context", "stem", "down", "inject", "middle", "up", "finish"
MEASURED = ("everyday", "stock", "composites")  # the groups whose held-out pictures choose the checkpoint


@dataclass(frozen=True)
class Recipe:
    width: int = 128
    depth: int = 3
    batch: int = 8
    crop: int = 128  # pixels: the decoder trains on one such square of each picture
    rate: float = 7e-4
    weight_decay: float = 0.1
    dropout: float = 0.15  # of DINOv2's channels
    # For each subfolder, how often it is drawn and how many views each of its photos has.
    groups: dict[str, tuple[float, int]] = field(
        default_factory=lambda: {
            "everyday": (38, 3),
            "stock": (16, 4),
            "hair": (3, 4),
            "composites": (38, 1),
            "empty": (5, 1),
        }
    )


class SubjectTask(Task):
    name = TASK
    score = "mae"
    lower_is_better = True
    network: SubjectNet

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.recipe = recipe = setup.choose({"default": Recipe()})
        self.views: list[Path] = []
        self.held_out: list[Path] = []
        weights = []
        for group, (share, count) in recipe.groups.items():
            photos = sorted((setup.folder / group / "image").glob("*.jpg"))
            training = [photo for photo in photos if not is_held_out(photo)]
            if not training:
                raise DatasetError(f"There are no photos in {group}/image")
            views = [cached_view(photo, n, setup.device) for n in range(count) for photo in training]
            self.views += views
            weights += [share / len(views)] * len(views)
            if group in MEASURED:
                self.held_out += [
                    cached_view(photo, 0, setup.device) for photo in filter(is_held_out, photos)
                ]
        self.probabilities = np.array(weights) / sum(weights)
        if setup.mode == "train" and not setup.weights:
            self.config = {"width": recipe.width, "depth": recipe.depth}
            self.network = SubjectNet(**self.config)
        else:
            path = setup.weights or shipped(TASK)
            self.config, self.network = read_config(path, TASK), read_network(TASK, SubjectNet, path)

    def optimisers(self) -> list[torch.optim.Optimizer]:
        rate, decay = self.recipe.rate, self.recipe.weight_decay
        weights: dict[str, Tensor] = dict(self.network.named_parameters())
        muon = take_for_muon(weights, MUON_LAYERS, rate)
        return [muon, torch.optim.AdamW(weights.values(), rate, (0.9, 0.98), weight_decay=decay, fused=True)]

    def sample(self, rng: np.random.Generator) -> Batch:
        chosen = rng.choice(len(self.views), self.recipe.batch, p=self.probabilities)
        batch, crop = _read([self.views[index] for index in chosen]), self.recipe.crop // COARSE
        _mirror(batch, torch.from_numpy(rng.random(len(chosen)) < 0.5))
        corners = []
        for alpha in batch["pixels"][
            :, ::COARSE, ::COARSE, 3
        ].numpy():  # most crops are on the subject's edge
            edge = cv2.morphologyEx(np.ascontiguousarray(alpha), cv2.MORPH_GRADIENT, None).ravel() + 1.0
            centre = np.unravel_index(rng.choice(edge.size, p=edge / edge.sum()), alpha.shape)
            corners.append((centre - rng.integers(crop // 4, 3 * crop // 4, 2)).clip(0, len(alpha) - crop))
        return batch | {"corners": torch.from_numpy(np.array(corners))}

    def forward(self, batch: Batch, fraction: float) -> dict[str, Tensor]:
        image, alpha = _image_and_alpha(batch)
        tokens = batch["tokens"].float()
        tokens *= F.dropout(torch.ones_like(tokens[:, :1]), self.recipe.dropout)
        context, presence = self.network.locate(tokens, batch["contact"])
        present = alpha.amax((1, 2, 3)) > 0
        terms = {"presence": 0.2 * F.binary_cross_entropy_with_logits(presence, present.float())}
        if not present.any():
            return terms
        # A photo without a subject teaches only that, so that a doubtful photo still gets a best guess.
        parts = context, image, alpha, batch["contact"], batch["corners"]
        context, image, alpha, contact, corners = (part[present] for part in parts)

        def cropped(maps: Tensor) -> Tensor:
            scale, side = maps.shape[2] * COARSE // SIDE, self.recipe.crop * maps.shape[2] // SIDE
            places = zip(maps, (corners * scale).tolist(), strict=True)
            return torch.stack([each[:, y : y + side, x : x + side] for each, (y, x) in places])

        coarse, truth = context[:, :1].float(), cropped(alpha)
        evidence = colour_evidence(image, contact, coarse)
        fine, unsure = self.network.refine(cropped(context), cropped(evidence)).chunk(2, 1)
        needs_matting = F.max_pool2d((((fine > 0).float() - truth).abs() > SOFT).float(), UNSURE_WINDOW, 1, 2)
        return terms | {
            "coarse": _mask_loss(coarse, F.avg_pool2d(alpha, COARSE)),
            "fine": _mask_loss(fine, truth),
            "unsure": 0.5 * F.binary_cross_entropy_with_logits(unsure, needs_matting),
        }

    def _predict(self, view: Path) -> tuple[Tensor, Tensor, Tensor]:
        """The picture, its true alpha, and the two probabilities."""
        batch = {name: value.to(self.setup.device) for name, value in _read([view]).items()}
        image, alpha = _image_and_alpha(batch)
        context, _ = self.network.locate(batch["tokens"], batch["contact"])
        evidence = colour_evidence(image, batch["contact"], context[:, :1])
        return image, alpha, self.network.refine(context, evidence).sigmoid()

    def measure(self) -> dict[str, float]:
        errors, ious = [], []
        for _, alpha, found in map(self._predict, self.held_out):
            if not alpha.any():  # without a subject, the mask is only a guess
                continue
            mask = found[:, :1].round()
            errors.append(float((mask - alpha).abs().mean()))
            ious.append(float(mask.minimum(alpha).sum() / mask.maximum(alpha).sum()))
        return {"mae": float(np.mean(errors)), "iou": float(np.mean(ious))}

    def preview(self) -> np.ndarray:
        rows = [
            torch.cat([part.expand(-1, 3, -1, -1) for part in (image, alpha, *found.chunk(2, 1))], 3)
            for image, alpha, found in map(self._predict, self.held_out[-3:])
        ]
        return torch.cat(rows, 2)[0].permute(1, 2, 0).mul(255).byte().cpu().numpy()


def _read(views: list[Path]) -> Batch:
    files = [load_file(view) for view in views]
    for file in files:
        file["contact"] = torch.from_numpy(border_contact(file["pixels"][..., :3].contiguous().numpy()))
    return {name: torch.stack([file[name] for file in files]) for name in files[0]}


def _mirror(batch: Batch, chosen: Tensor) -> None:
    """In place. Mirrored tokens are close to those of the mirrored picture, and cost no pass of DINOv2."""
    grid = batch["tokens"][:, 1:].unflatten(1, (GRID, GRID))
    for maps, axis in (batch["pixels"], 2), (batch["contact"], 3), (grid, 2):
        maps[chosen] = maps[chosen].flip(axis)


def _image_and_alpha(batch: Batch) -> tuple[Tensor, Tensor]:
    maps = batch["pixels"].permute(0, 3, 1, 2).contiguous() / 255
    return maps[:, :3], maps[:, 3:]


def _mask_loss(logits: Tensor, truth: Tensor) -> Tensor:
    """Cross entropy, plus one minus each picture's soft IoU."""
    probability = logits.sigmoid()
    both, either = (
        part.sum((1, 2, 3)) + 1 for part in (probability.minimum(truth), probability.maximum(truth))
    )
    return F.binary_cross_entropy_with_logits(logits, truth) + (1 - both / either).mean()
