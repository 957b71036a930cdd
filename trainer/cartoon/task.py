"""Training a cartoon style: pretraining on composed targets, then Wang and Yu's joint training."""

from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor
from torch.nn import functional

from studio.assistants.cartoon import render
from studio.assistants.cartoon.inference import run_generator
from studio.assistants.cartoon.network import SHARPNESS_EPS, STRIDE, BaseGenerator, build_generator
from studio.assistants.cartoon.settings import CartoonSettings, find_style
from studio.errors import InkdeskError
from studio.runtime.networks import for_inference, read_network
from studio.runtime.progress import Progress
from studio.runtime.weights import read_config
from trainer.cartoon import data, losses, metrics
from trainer.cartoon.recipes import RECIPES
from trainer.cartoon.style_matching import ArtPatches, apply_palette, fit_palette
from trainer.cartoon.targets import STYLE_SETTINGS, TARGETS, flat_regions
from trainer.task import Batch, Setup, Task, hold_out
from trainer.vgg import Vgg16

CPU_TARGETS = 96  # without a GPU, each takes half a second to compose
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
        if recipe.crop % STRIDE or not 32 <= recipe.crop <= data.TILE:
            raise InkdeskError(f"crop must be a multiple of {STRIDE} from 32 to {data.TILE}")
        if setup.weights or setup.mode != "train":
            start = setup.weights or find_style(recipe.style)
            self.network = read_network(self.name, build_generator, start)
            self._config = read_config(start, self.name)
        else:
            self._config = {"paper": recipe.paper} | (
                STYLE_SETTINGS[recipe.style] if self.has_targets else {}
            )
            self.network = build_generator(**self._config)
        self._fitted: dict[str, Any] = {}
        self.register_buffer("begun", torch.tensor(False))

        self.held_art, self.held_photos = data.read_data(setup.folder, recipe.photos, recipe.tiles)
        if setup.mode != "evaluate":
            art, self.held_art = hold_out(self.held_art)
            photos, self.held_photos = hold_out(self.held_photos, 24 if self.has_targets else HELD_PHOTOS)
            self._prepare(art, photos)

    def _prepare(self, art: list[Image.Image], photos: list[Image.Image]) -> None:
        recipe, device = self.recipe, self.setup.device
        count = min(recipe.tiles, CPU_TARGETS) if self.has_targets and device.type == "cpu" else recipe.tiles
        self.art = data.cut_tiles(art, min(recipe.tiles, max(4 * len(art), 64))).to(device)
        self.tiles = data.cut_tiles(photos, min(count, 32 * len(photos)), augment=True).to(device)
        if self.has_targets:
            held = data.cut_tiles(self.held_photos, min(len(self.held_photos), count // 16 + 2)).to(device)
            self.tiles, self.held_tiles = (
                data.with_targets(each, recipe.style) for each in (self.tiles, held)
            )
        if self.setup.mode == "finetune":
            self.start = deepcopy(self.network).requires_grad_(False)
            self._fitted = {"palette": fit_palette(self.tiles, self.art, recipe.palette)}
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
        return [
            torch.optim.Adam(self.network.parameters(), self.recipe.rate, (0.9, 0.99), fused=True),
            torch.optim.Adam(discriminators, self.recipe.rate, (0.5, 0.99), fused=True),
        ]

    def rate(self, fraction: float) -> float:
        recipe = self.recipe
        if recipe.paper:
            return 1.0
        if fraction < recipe.joint_from:
            return super().rate(fraction / recipe.joint_from)
        joint = (fraction - recipe.joint_from) / (1 - recipe.joint_from)
        return super().rate(joint) * recipe.joint_rate / recipe.rate

    def sample(self, rng: np.random.Generator) -> Batch:
        size = self.recipe.batch, self.recipe.crop
        art = data.random_crops(self.art, *size, rng)
        return data.unpack(data.random_crops(self.tiles, *size, rng)) | {"art": art}

    def forward(self, batch: Batch, fraction: float) -> dict[str, Tensor]:
        joint, photos = fraction >= self.recipe.joint_from, batch["photo"]
        self.begun.fill_(True)
        # Joint batches can be tiny, so batch norm keeps the statistics of pretraining.
        self.network.train(not joint)
        noise = torch.randn_like(photos) * MAX_NOISE * torch.rand_like(photos[:, :1, :1, :1]) ** 4
        flat, ink_logits = self.network(photos + noise if self.has_targets else photos, batch["grain"])
        if self.has_targets:
            terms = losses.target_losses(flat, ink_logits, batch["flat"], batch["ink"])
        else:
            terms = {} if joint else {"reconstruction": functional.l1_loss(flat, photos)}
        return terms | self._joint_losses(batch, flat, ink_logits.sigmoid()) if joint else terms

    def _joint_losses(self, batch: Batch, flat: Tensor, ink: Tensor) -> dict[str, Tensor]:
        recipe, photos, art = self.recipe, batch["photo"], data.unpack(batch["art"])["photo"]
        if self._fitted:
            flat = apply_palette(flat, self._fitted["palette"])
        drawn = losses.composite_ink(flat, ink)
        if recipe.paper:
            drawn = flat = losses.guided(photos, drawn, 1, SHARPNESS_EPS)
        shift = 2 * torch.rand(3, device=drawn.device) - 1
        surfaces = (losses.surface(each, recipe.ignore_cast) for each in (art, drawn))
        surface, surface_critic = self.surface_judge.losses(*surfaces)
        texture, texture_critic = self.texture_judge.losses(*(losses.texture(x, shift) for x in (art, drawn)))
        features = self.vgg(drawn)
        reference = self._reference(batch)
        segmented_part = np.s_[: recipe.segmented, :, : recipe.segmented_side, : recipe.segmented_side]
        regions = self.vgg(
            losses.composite_ink(flat_regions(flat[segmented_part]), ink[segmented_part].detach())
        )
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
            flat, ink_logits = self.start.eval()(batch["photo"], batch["grain"])
            return losses.composite_ink(apply_palette(flat, self._fitted["palette"]), ink_logits.sigmoid())
        return losses.composite_ink(batch["flat"], batch["ink"]) if self.has_targets else batch["photo"]

    @cached_property
    def _art_centre(self) -> Tensor:
        vectors = [self._embed(data.unpack(tiles)["photo"], 154) for tiles in self.art[:64].split(8)]
        return functional.normalize(torch.cat(vectors).mean(0), dim=0)

    @cached_property
    def _art_patches(self) -> ArtPatches:
        return ArtPatches(self.vgg, data.unpack(self.art[:48, 64:-64, 64:-64])["photo"])

    def measure(self) -> dict[str, float]:
        """`distance` is to the composed targets in VGG features, or else to the art in DINOv2's."""
        if self.has_targets:
            held = data.unpack(self.held_tiles)
            flat, ink_logits = self.network(held["photo"], held["grain"])
            drawn, target = (
                losses.composite_ink(flat, ink_logits.sigmoid()),
                losses.composite_ink(held["flat"], held["ink"]),
            )
            return {
                "distance": float(losses.feature_distance(self.vgg(drawn)[-1], self.vgg(target)[-1])),
                "pixel_error": float(255 * (drawn - target).abs().mean()),
            }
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
        arrays = map(np.asarray, photos)
        return [
            render.cartoon(run_generator(network, pixels), pixels, CartoonSettings(), Progress())
            for pixels in arrays
        ]

    def preview(self) -> np.ndarray:
        photos = self.held_photos[:3]
        rows = photos, map(Image.fromarray, self._draw(photos, self.config))
        return np.vstack([np.hstack([np.asarray(ImageOps.fit(x, (320, 320))) for x in row]) for row in rows])


TASK = CartoonTask
