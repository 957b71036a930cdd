"""Training a cartoon style: pretraining on composed targets, then Wang and Yu's joint training."""

from copy import deepcopy
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor
from torch.nn import functional

from studio.assistants.cartoon.api import draw
from studio.assistants.cartoon.network import SHARPNESS_EPS, STRIDE, BaseGenerator, Maps, build_generator
from studio.assistants.cartoon.settings import CartoonSettings, choose_style
from studio.errors import InkdeskError
from studio.runtime.networks import for_inference, read_network
from studio.runtime.weights import read_config
from trainer.cartoon import data, losses, metrics, tiles
from trainer.cartoon.earlier import adopt_weights, teach_flats
from trainer.cartoon.recipes import RECIPES
from trainer.cartoon.style_matching import ArtPatches, apply_palette, fit_palette
from trainer.cartoon.targets.face_mesh import FaceMesh
from trainer.cartoon.targets.styles import STYLE_SETTINGS, TARGETS
from trainer.muon import take_for_muon
from trainer.task import Batch, Setup, Task, hold_out
from trainer.vgg import Vgg16

MUON_LAYERS = "top", "down", "narrow", "up"
MUON_SHARE = 2.5  # times the learning rate
SHAPE_SIZES = 1.0, 1.2, 1.4
MAX_NOISE = 0.03  # standard deviation added to inputs in pretraining, for pictures in 0..1
HELD_PHOTOS = 8  # each is drawn whole at every measurement


class CartoonTask(Task):
    name = "cartoon"
    score = "distance"
    lower_is_better = True
    network: BaseGenerator
    # The attributes that hold modules are keys in users' checkpoints.
    begun: Tensor  # whether a step has been taken

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.recipe = recipe = setup.choose(RECIPES)
        self.has_targets = setup.mode == "train" and not recipe.paper
        if self.has_targets and recipe.style not in TARGETS:
            raise InkdeskError(f"No targets named {recipe.style!r}; choose from {', '.join(TARGETS)}")
        if recipe.crop % STRIDE or not 32 <= recipe.crop <= tiles.TILE:
            raise InkdeskError(f"crop must be a multiple of {STRIDE} from 32 to {tiles.TILE}")
        if setup.mode != "train" or (setup.weights and recipe.paper):
            start = setup.weights or choose_style(recipe.style).weights
            self.network = read_network(self.name, build_generator, start)
            self._config = read_config(start, self.name)
        else:
            self._config = (
                {"paper": True} if recipe.paper else {"layered": True} | STYLE_SETTINGS[recipe.style]
            )
            self.network = build_generator(**self._config)
            if setup.weights:
                adopt_weights(self.network, setup.weights)
        self._fitted: dict[str, Any] = {}
        self.register_buffer("begun", torch.tensor(False))

        self.held_art, self.held_photos = data.read_data(setup.folder, recipe.photos, recipe.pictures)
        if setup.mode != "evaluate":
            art, self.held_art = hold_out(self.held_art)
            photos, self.held_photos = hold_out(self.held_photos, 24 if self.has_targets else HELD_PHOTOS)
            self._prepare(art, photos)

    def _prepare(self, art: list[Image.Image], photos: list[Image.Image]) -> None:
        recipe = self.recipe
        self.art = tiles.cut_tiles(art, min(recipe.tiles, max(4 * len(art), 64)))
        compose, cache = None, Path(recipe.cache) / recipe.style if recipe.cache else None
        if self.has_targets:
            mesh = FaceMesh(Path(recipe.mediapipe)) if recipe.mediapipe else None
            compose = partial(TARGETS[recipe.style], mesh=mesh)
            self.held_tiles = tiles.cut_tiles(self.held_photos, recipe.tiles // 32 + 2, False, compose, cache)
        self.tiles = tiles.cut_tiles(photos, min(recipe.tiles, 32 * len(photos)), True, compose, cache)
        if self.has_targets and recipe.teacher:
            teacher = read_network(self.name, build_generator, Path(recipe.teacher))
            teach_flats([*self.tiles, *self.held_tiles], for_inference(teacher, self.setup.device))
        if self.setup.mode == "finetune":
            self.start = deepcopy(self.network).requires_grad_(False)
            ours, theirs = (tiles.stacked(each)["maps"] for each in (self.tiles, self.art))
            self._fitted = {"palette": fit_palette(ours, theirs, recipe.palette)}
            self._fitted["shape_size"] = recipe.shape_size or self._fit_shape_size(art, photos)
        self.vgg = Vgg16(recipe.vgg_stages).requires_grad_(False)
        self.surface_judge, self.texture_judge = losses.Discriminator(3), losses.Discriminator(1)

    @torch.no_grad()
    def _fit_shape_size(self, art: list[Image.Image], photos: list[Image.Image]) -> float:
        """No gradient reaches the working size, so a few are tried."""
        target = self._embed.whole(map(np.asarray, art[:: len(art) // 24 + 1]))

        def distance(shape_size: float) -> float:
            drawn = self._draw(photos[:HELD_PHOTOS], self._config | self._fitted | {"shape_size": shape_size})
            return metrics.centre_distance(self._embed.whole(drawn), target)

        return min(SHAPE_SIZES, key=distance)

    @property
    def config(self) -> dict[str, Any]:  # type: ignore[override]
        """What was fitted to the art counts from the first step, so that "before" is the starting style."""
        return self._config | self._fitted if self.begun else self._config

    def optimisers(self) -> list[torch.optim.Optimizer]:
        discriminators = [*self.surface_judge.parameters(), *self.texture_judge.parameters()]
        rate = self.recipe.rate
        weights: dict[str, Tensor] = dict(self.network.named_parameters())
        goes_on = self.has_targets and self.setup.weights
        muon = [take_for_muon(weights, MUON_LAYERS, MUON_SHARE * rate)] if goes_on else []
        return [
            torch.optim.Adam(weights.values(), rate, (0.9, 0.99), fused=True),
            torch.optim.Adam(discriminators, rate, (0.5, 0.99), fused=True),
            *muon,
        ]

    def rate(self, fraction: float) -> float:
        recipe = self.recipe
        if recipe.paper:
            return 1.0
        if fraction < recipe.joint_from or recipe.joint_from == 1:
            return super().rate(fraction / recipe.joint_from)
        joint = (fraction - recipe.joint_from) / (1 - recipe.joint_from)
        return super().rate(joint) * recipe.joint_rate / recipe.rate

    def sample(self, rng: np.random.Generator) -> Batch:
        size = self.recipe.batch, self.recipe.crop
        art = tiles.random_crops(self.art, *size, rng)["maps"]
        return tiles.random_crops(self.tiles, *size, rng) | {"art": art}

    def forward(self, batch: Batch, fraction: float) -> dict[str, Tensor]:
        joint, batch = fraction >= self.recipe.joint_from, tiles.unpack(batch) | {"art": batch["art"]}
        self.begun.fill_(True)
        # Batches are small, so batch norm keeps the statistics of pretraining, or of the starting weights.
        self.network.train(not (joint or self.setup.weights))
        photos = batch["photo"]
        noise = torch.randn_like(photos) * MAX_NOISE * torch.rand_like(photos[:, :1, :1, :1]) ** 4
        inputs = (photos + noise).clamp(0, 1) if self.has_targets else photos
        maps = self.network(inputs, batch["grain"], batch["guides"])
        if self.has_targets:
            terms = losses.target_losses(maps, batch)
        else:
            terms = {} if joint else {"reconstruction": functional.l1_loss(maps.flat, photos)}
        return terms | self._joint_losses(batch, self._in_palette(maps)) if joint else terms

    def _in_palette(self, maps: Maps) -> Maps:
        return maps._replace(flat=apply_palette(maps.flat, self._fitted["palette"])) if self._fitted else maps

    def _joint_losses(self, batch: Batch, maps: Maps) -> dict[str, Tensor]:
        recipe, art = self.recipe, batch["art"][..., :3].permute(0, 3, 1, 2) / 255
        drawn, flat = losses.composite(maps), maps.flat
        if recipe.paper:
            drawn = flat = losses.guided(batch["photo"], drawn, 1, SHARPNESS_EPS)
        shift = 2 * torch.rand(3, device=drawn.device) - 1
        surfaces = (losses.surface(each, recipe.ignore_cast) for each in (art, drawn))
        surface, surface_critic = self.surface_judge.losses(*surfaces)
        texture, texture_critic = self.texture_judge.losses(*(losses.texture(x, shift) for x in (art, drawn)))
        features = self.vgg(drawn)
        reference = self._reference(batch)
        segmented_part = np.s_[: recipe.segmented, :, : recipe.segmented_side, : recipe.segmented_side]
        part = Maps._make(each if each is None else each[segmented_part].detach() for each in maps)
        regions = self.vgg(losses.composite(part._replace(flat=losses.flat_regions(flat[segmented_part]))))
        terms = {
            "surface": recipe.surface * surface,
            "texture": recipe.texture * texture,
            "structure": recipe.structure
            * losses.feature_distance(self.vgg(drawn[segmented_part])[-1], regions[-1]),
            "content": recipe.content * losses.feature_distance(features[-1], self.vgg(reference)[-1]),
            "variation": recipe.variation * losses.total_variation(flat),
            "discriminators": surface_critic + texture_critic,
        }
        if self.setup.mode == "finetune":
            terms["patches"] = recipe.patches * self._art_patches.distance(features)
            terms["impression"] = (
                recipe.impression * (1 - self._embed(drawn, recipe.crop // 28 * 14) @ self._art_centre).mean()
            )
            terms["colour"] = recipe.colour * functional.avg_pool2d(drawn - reference, 16).abs().mean()
        return terms

    def _reference(self, batch: Batch) -> Tensor:
        """What the content loss holds a drawing to. Held to the photo, a finetune fades back into it."""
        if self.setup.mode == "finetune":
            maps = self.start.eval()(batch["photo"], batch["grain"], batch["guides"])
            return losses.composite(self._in_palette(maps))
        return losses.composite(losses.target_maps(batch)) if self.has_targets else batch["photo"]

    def _on_device(self, some: list[tiles.Tile]) -> Batch:
        return tiles.unpack({name: it.to(self.setup.device) for name, it in tiles.stacked(some).items()})

    @cached_property
    def _art_centre(self) -> Tensor:
        vectors = [self._embed(self._on_device([tile])["photo"], 154) for tile in self.art[:64]]
        return functional.normalize(torch.cat(vectors).mean(0), dim=0)

    @cached_property
    def _art_patches(self) -> ArtPatches:
        return ArtPatches(self.vgg, self._on_device(self.art[:48])["photo"][..., 64:-64, 64:-64])

    def measure(self) -> dict[str, float]:
        """`distance` is the pretraining loss on held-out targets, or else to the art in DINOv2's features."""
        if self.has_targets:
            held = (self._on_device([tile]) for tile in self.held_tiles)
            terms = [
                losses.target_losses(self.network(it["photo"], it["grain"], it["guides"]), it) for it in held
            ]
            means = {name: float(np.mean([float(each[name]) for each in terms])) for name in terms[0]}
            return {"distance": sum(means.values())} | means
        art, photos = self._held_vectors
        ours = self._embed.whole(self._draw(self.held_photos, self.config))
        return {
            "distance": metrics.centre_distance(ours, art),
            "frechet_to_art": metrics.frechet_distance(ours, art),
            "frechet_to_photos": metrics.frechet_distance(ours, photos),
        }

    @cached_property
    def _embed(self) -> metrics.Embedder:
        return metrics.Embedder(self.setup.device)

    @cached_property
    def _held_vectors(self) -> list[Tensor]:
        return [self._embed.whole(map(np.asarray, each)) for each in (self.held_art, self.held_photos)]

    def _draw(self, photos: list[Image.Image], config: dict[str, Any]) -> list[np.ndarray]:
        """As the application will."""
        network = build_generator(**config)
        network.load_state_dict(self.network.state_dict())
        for_inference(network, self.setup.device)
        return [draw(network, np.asarray(photo), CartoonSettings()) for photo in photos]

    def preview(self) -> np.ndarray:
        photos = self.held_photos[:3]
        rows = photos, map(Image.fromarray, self._draw(photos, self.config))
        return np.vstack([np.hstack([np.asarray(ImageOps.fit(x, (320, 320))) for x in row]) for row in rows])


TASK = CartoonTask
