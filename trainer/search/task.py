"""Training the shape encoder: from doodles and cut-outs, or on the user's sketches and photos by subject."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from studio.assistants.search.encoders import (
    Encoder,
    build_encoder,
    photo_features,
    resize_square,
    sketch_features,
)
from studio.assistants.search.network import CompactEncoder
from studio.runtime.networks import read_network
from studio.runtime.weights import shipped
from trainer.data_errors import DatasetError
from trainer.search import pretrained
from trainer.search.data import read_folder, require_pairs, split
from trainer.search.losses import as_rgb, pair_losses, scene_losses
from trainer.search.metrics import retrieval_report, shape_scores
from trainer.search.sampling import Sampler
from trainer.search.words import WORDS_FILE, WordVectors
from trainer.task import Batch, Setup, Task

MAX_HELD_SKETCHES, MAX_HELD_PHOTOS = 400, 120
HELD_OUT_SCENES = 128
WEIGHT_DECAY = 0.1
PREVIEW_ROWS, PREVIEW_PHOTOS, PREVIEW_SIDE = 4, 5, 96


@dataclass(frozen=True)
class Recipe:
    doodles: int  # in a batch: single layers, to classify
    scenes: int  # synthetic scenes with a sketch each, to find the subject and match its pose
    pairs: int  # real sketches and photos, to match by subject
    rate: float
    held_out: float = 0.2
    workers: int = 0
    mobilenet: str = ""  # timm's weights, for a machine that is offline


RECIPES = {
    "default": Recipe(doodles=48, scenes=8, pairs=8, rate=1.5e-3),
    "finetune": Recipe(doodles=0, scenes=0, pairs=24, rate=2e-3, held_out=0.3),
    "paper": Recipe(doodles=0, scenes=0, pairs=3, rate=2e-5),
}


class SearchTask(Task):
    name = "search"
    score = "score"
    network: Encoder

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.recipe = recipe = setup.choose(RECIPES)
        self.workers = recipe.workers
        drawings, photos = read_folder(setup.folder)
        if recipe.pairs and setup.mode != "evaluate":
            require_pairs(drawings, photos)
        subjects = sorted(({each.subject for each in drawings} | {each.subject for each in photos}) - {""})
        self.network = self._build(subjects)
        if isinstance(self.network, CompactEncoder):
            subjects = self.network.subjects
            self.config = {"subjects": subjects}
        else:
            self.config = {}

        if setup.mode == "evaluate":
            self.queries, self.gallery, drawings, photos = drawings, photos, [], []
        else:
            drawings, self.queries = split(drawings, recipe.held_out, MAX_HELD_SKETCHES)
            photos, self.gallery = split(photos, recipe.held_out, MAX_HELD_PHOTOS)
        if not {each.subject for each in self.queries} & {each.subject for each in self.gallery}:
            raise DatasetError(
                "No subject has enough to measure on: it takes 2 sketches and 2 photos to hold one out"
            )
        self.sampler = Sampler(drawings, photos, subjects, self.network.side)
        self.held_out_sampler = Sampler(
            self.queries, self.gallery + self.sampler.photos_of[""][:16], subjects, self.network.side
        )
        self.scores = torch.empty(0)

    def _build(self, subjects: list[str]) -> Encoder:
        setup = self.setup
        if setup.mode == "train" and not setup.weights:
            if setup.recipe == "paper":
                return pretrained.initial_vgg_encoder()
            network = pretrained.initial_compact_encoder(
                subjects, Path(self.recipe.mobilenet) if self.recipe.mobilenet else None
            )
            if (setup.folder / WORDS_FILE).exists():
                WordVectors.read(setup.folder / WORDS_FILE).copy_into(network)
            return network
        loaded = read_network(self.name, build_encoder, setup.weights or shipped(self.name))
        if isinstance(loaded, CompactEncoder) and setup.mode != "evaluate":
            loaded = pretrained.add_subjects(loaded, subjects)
            if not self.recipe.scenes:  # nothing would keep the pose features in shape
                loaded.requires_grad_(False)
                loaded.code.requires_grad_()
                loaded.classify.requires_grad_()
                loaded.subject_words.requires_grad = loaded.imagenet_words.requires_grad = True
        return loaded

    def train(self, mode: bool = True) -> "SearchTask":
        super().train(mode)
        if not self.recipe.scenes:
            self.network.eval()
        return self

    def optimisers(self) -> list[torch.optim.Optimizer]:
        trainable = [each for each in self.network.parameters() if each.requires_grad]
        groups = [
            {
                "params": [each for each in trainable if each.ndim > 1],
                "weight_decay": WEIGHT_DECAY * bool(self.recipe.scenes),
            },
            {"params": [each for each in trainable if each.ndim < 2], "weight_decay": 0},
        ]
        return [torch.optim.AdamW(groups, self.recipe.rate)]

    def sample(self, rng: np.random.Generator) -> Batch:
        batch: Batch = {}
        for kind in "doodles", "scenes", "pairs":
            if count := getattr(self.recipe, kind):
                batch |= getattr(self.sampler, kind)(count, rng)
        return batch

    def forward(self, batch: Batch, fraction: float) -> dict[str, Tensor]:
        losses = pair_losses(self.network, batch) if self.recipe.pairs else {}
        if self.recipe.scenes and isinstance(self.network, CompactEncoder):
            losses |= scene_losses(self.network, batch)
        return losses

    def measure(self) -> dict[str, float]:
        sketches = sketch_features(self.network, [each.sketch for each in self.queries])
        photos = photo_features(self.network, [each.rgb() for each in self.gallery])
        self.scores = shape_scores(sketches, photos)
        report = retrieval_report(self.queries, self.gallery, sketches, photos, self.setup.mode == "evaluate")
        if self.setup.mode == "evaluate":
            return report
        if self.recipe.pairs or not isinstance(self.network, CompactEncoder) or sketches.logits is None:
            return report | {"score": report["mAP"]}
        labels = torch.tensor([self.sampler.labels[each.subject] for each in self.queries])
        subject_accuracy = (sketches.logits[:, -1].argmax(1) == labels).float().mean().item()
        batch = self.held_out_sampler.scenes(HELD_OUT_SCENES, np.random.default_rng(0))
        batch = {name: value.to(self.setup.device) for name, value in batch.items()}
        sketch_poses = self.network.sketches(batch["scene_sketches"] / 255).pose.flatten(1)
        photo_poses = self.network.photos(
            as_rgb(batch["scenes"]), torch.ones_like(batch["boxes"][:, 0])
        ).pose.flatten(1)
        pose_accuracy = (
            ((sketch_poses @ photo_poses.T).argmax(1).cpu() == torch.arange(len(sketch_poses)))
            .float()
            .mean()
            .item()
        )
        return report | {
            "subject_accuracy": subject_accuracy,
            "pose_accuracy": pose_accuracy,
            "score": (subject_accuracy + pose_accuracy) / 2,
        }

    def preview(self) -> np.ndarray:
        """Held-out sketches, each beside the photos it finds."""
        rows = []
        for query in np.linspace(0, len(self.queries) - 1, PREVIEW_ROWS).astype(int):
            found = [
                resize_square(self.gallery[each].rgb())
                for each in self.scores[query].argsort(descending=True)[:PREVIEW_PHOTOS]
            ]
            row = np.hstack([self.queries[query].sketch.picture(), *found])
            rows.append(
                cv2.resize(row, (PREVIEW_SIDE * (len(found) + 1), PREVIEW_SIDE), interpolation=cv2.INTER_AREA)
            )
        return np.vstack(rows)


TASK = SearchTask
