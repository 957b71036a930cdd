"""The matting network for the training loop."""

import json
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from studio.assistants.matte.dim_network import DeepImageMatting
from studio.assistants.matte.network import MatteNet, Network, build
from studio.runtime.device import autocast_fast
from studio.runtime.networks import read_network
from studio.runtime.weights import read_config, shipped
from trainer.data_errors import DatasetError
from trainer.matte import compose, losses, pretrained, tile_cache, trimaps
from trainer.matte.evaluate import evaluate
from trainer.matte.examples import Example, find_backgrounds, find_examples, stock_backgrounds
from trainer.matte.recipes import RECIPES, Recipe
from trainer.reading import read_all
from trainer.task import Batch, Setup, Task, hold_out, raise_if_problems

SHARES = "shares.json"


class MatteTask(Task):
    name = "matte"
    score = "sad"
    lower_is_better = True
    network: Network

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.recipe = recipe = setup.choose(RECIPES)
        self.examples, problems = find_examples(setup.folder)
        if not self.examples and not problems:
            raise DatasetError("There are no cut-outs with transparency, nor image/ and alpha/")
        paths = find_backgrounds(setup.folder)[: recipe.backgrounds]
        self.backgrounds = read_all(tile_cache.read_background, paths, problems) or [
            tile_cache.square(Image.fromarray(photo)) for photo in stock_backgrounds()
        ]
        if setup.mode == "evaluate":
            read_all(lambda example: example.read().shape, self.examples, problems)
            raise_if_problems(problems)
        else:
            self._read_tiles(problems, recomposite=bool(paths))

        if setup.mode == "train" and not setup.weights:
            self.config = {"paper": recipe.paper, "norm": recipe.norm, "deform": recipe.deform}
            self.network = build(**self.config)
            if recipe.pretrained and isinstance(self.network, MatteNet):
                pretrained.load_resnet(self.network)
            elif recipe.pretrained and isinstance(self.network, DeepImageMatting):
                pretrained.load_vgg(self.network)
        else:
            path = setup.weights or shipped(self.name)
            self.config, self.network = read_config(path, self.name), read_network(self.name, build, path)

    def _read_tiles(self, problems: list[str], recomposite: bool) -> None:
        recipe, shares = self.recipe, self.setup.folder / SHARES
        examples = self.examples
        if len(examples) > recipe.tiles:
            examples = [
                examples[index] for index in np.linspace(0, len(examples) - 1, recipe.tiles, dtype=int)
            ]
        photos = sum(bool(example.alpha) for example in examples)

        def read(example: Example) -> list[tile_cache.Tile]:
            """Photos are large and few, so each gets more tiles than a cut-out."""
            most = min(recipe.tiles // (photos if example.alpha else len(examples)), tile_cache.MOST_TILES)
            return tile_cache.read_tiles(example, recipe.tile, most, recomposite)

        tiles = read_all(read, examples, problems)
        raise_if_problems(problems)
        backgrounds = tile_cache.on_device(self.backgrounds, self.setup.device)
        weights = json.loads(shares.read_text(encoding="utf-8")) if shares.exists() else {}
        training, held_out = ([tile for each in part for tile in each] for part in hold_out(tiles, most=48))
        self.training_tiles = tile_cache.TileCache(training, backgrounds, weights)
        self.held_out_tiles = tile_cache.TileCache(held_out, backgrounds, weights)

    def train(self, mode: bool = True) -> "MatteTask":
        super().train(mode)
        if self.setup.mode == "finetune":  # a few crops of one kind would spoil the statistics
            for module in self.modules():
                if isinstance(module, nn.BatchNorm2d):
                    module.eval()
        return self

    def optimisers(self) -> list[torch.optim.Optimizer]:
        # Offsets that move quickly send deformable taps off the picture, where they get no gradient.
        slow = ("stem", "encoder", "offsets", *pretrained.RESNET_BLOCKS)
        groups: dict[bool, list[nn.Parameter]] = {True: [], False: []}
        for name, parameter in self.network.named_parameters():
            groups[any(part in name for part in slow)].append(parameter)
        recipe = self.recipe
        settings = [
            {"params": groups[True], "lr": recipe.encoder_rate},
            {"params": groups[False], "lr": recipe.rate},
        ]
        if recipe.paper:
            return [torch.optim.Adam(settings, fused=True)]
        return [torch.optim.AdamW(settings, betas=(0.9, 0.98), weight_decay=0.02, fused=True)]

    def rate(self, fraction: float) -> float:
        if self.recipe.paper:
            return 1.0 if fraction < 20 / 30 else 0.1
        return super().rate(fraction)

    def sample(self, rng: np.random.Generator) -> Batch:
        return self.training_tiles.sample(rng, self.recipe.batch, self.recipe.crop, self.recipe.zoom)

    def _pictures(self, batch: Batch, recipe: Recipe) -> tuple[Tensor, Tensor, Tensor]:
        with torch.autocast(self.setup.device.type, enabled=False):
            image, alpha = compose.compose(batch, recipe.crop, recipe.variety)
            return image, (trimaps.eroded_trimaps if recipe.paper else trimaps.varied_trimaps)(alpha), alpha

    def forward(self, batch: Batch, fraction: float) -> dict[str, Tensor]:
        image, trimap, truth = self._pictures(batch, self.recipe)
        raw, *rough = self.network(self.network.prepare(image, trimap))
        weight = losses.pixel_weights(trimap)
        terms = {"alpha": losses.alpha_loss(raw, truth, weight)}
        if self.recipe.detail:
            terms["detail"] = self.recipe.detail * losses.detail_loss(raw, truth, weight)
        if rough:
            terms["rough"] = losses.alpha_loss(rough[0], F.avg_pool2d(truth, 2), F.avg_pool2d(weight, 2) * 2)
        return terms

    @cached_property
    def _held_out_crops(self) -> list[tuple[Tensor, Tensor, Tensor, Tensor]]:
        """Picture, trimap, alpha and network input of the held-out crops: the same at every measurement."""
        recipe, device, rng = replace(self.recipe, variety=0), self.setup.device, np.random.default_rng(0)
        torch.manual_seed(0)  # the loop seeds every step anew
        checks = []
        for _ in range(max(recipe.checks // recipe.batch, 1)):
            batch = self.held_out_tiles.sample(rng, recipe.batch, recipe.crop, recipe.zoom)
            image, trimap, truth = self._pictures(
                {name: part.to(device) for name, part in batch.items()}, recipe
            )
            checks.append((image, trimap, truth, self.network.prepare(image, trimap)))
        return checks

    def _predict(self, inputs: Tensor, trimap: Tensor) -> Tensor:
        with autocast_fast(self.setup.device):
            return torch.where(trimap == 0.5, self.network(inputs)[0].clamp(0, 1), trimap)

    def measure(self) -> dict[str, float]:
        if self.setup.mode == "evaluate":
            return evaluate(self.network, self.examples, self.backgrounds)
        errors = torch.cat(
            [
                (self._predict(inputs, trimap) - truth)[trimap == 0.5]
                for _, trimap, truth, inputs in self._held_out_crops
            ]
        )
        count = len(self._held_out_crops) * self.recipe.batch
        return {"sad": float(errors.abs().sum()) / 1000 / count, "mse": float(errors.square().mean())}

    def preview(self) -> np.ndarray:
        image, trimap, truth, inputs = self._held_out_crops[0]
        columns = [
            part[:4].expand(-1, 3, -1, -1) for part in (image, trimap, self._predict(inputs, trimap), truth)
        ]
        return torch.cat(columns, 3).permute(0, 2, 3, 1).flatten(0, 1).mul(255).byte().cpu().numpy()


TASK = MatteTask
