"""Training a cartoon style: pretraining on composed targets, then Wang and Yu's joint training."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from studio.cartoon.network import SHARPNESS_EPS, STRIDE, build_generator
from studio.errors import InkdeskError
from studio.runtime.networks import read_network
from studio.runtime.weights import read_config, shipped
from trainer.cartoon import data, losses
from trainer.cartoon.recipes import RECIPES
from trainer.cartoon.targets import STYLES, flat_regions
from trainer.task import Batch, Setup, Task, hold_out
from trainer.vgg import Vgg16

CPU_TARGETS = 48  # composing one takes a core half a second


class CartoonTask(Task):
    name = "cartoon"
    score = "distance"
    lower_is_better = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.recipe = recipe = setup.choose(RECIPES)
        if recipe.style not in STYLES:
            raise InkdeskError(f"No style named {recipe.style!r}; choose from {', '.join(STYLES)}")
        if recipe.crop % STRIDE or not 32 <= recipe.crop <= data.TILE:
            raise InkdeskError(f"crop must be a multiple of {STRIDE} from 32 to {data.TILE}")
        if setup.weights or setup.mode != "train":
            start = setup.weights or shipped(f"cartoon-{recipe.style}")
            self.network = read_network(self.name, build_generator, start)
            self.config = read_config(start, self.name)
        else:
            self.config = {"paper": recipe.paper}
            self.network = build_generator(**self.config)
        self.composed = setup.mode == "train" and not recipe.paper

        art_files, photo_files = data.find_data(setup.folder, recipe.photos)
        art, photos = data.read_all(
            *(data.spread(each, data.MOST_PICTURES) for each in (art_files, photo_files))
        )
        art, self.held_art = hold_out(art)
        photos, self.held_photos = hold_out(photos)
        count = min(recipe.tiles, 3 * len(photos))
        self.art = data.cut_tiles(art, min(recipe.tiles, 4 * len(art))).to(setup.device)
        self.tiles = data.cut_tiles(photos, count, vary=True).to(setup.device)
        self.held_tiles = data.cut_tiles(self.held_photos, min(len(self.held_photos), count // 16 + 2)).to(
            setup.device
        )
        if self.composed:
            self.tiles = data.with_targets(self.tiles, recipe.style)
            self.held_tiles = data.with_targets(self.held_tiles, recipe.style)
        self.vgg = Vgg16(recipe.vgg_stages).requires_grad_(False)
        self.surface_judge, self.texture_judge = losses.Discriminator(3), losses.Discriminator(1)

    def optimisers(self) -> list[torch.optim.Optimizer]:
        judges = [*self.surface_judge.parameters(), *self.texture_judge.parameters()]
        return [
            torch.optim.Adam(self.network.parameters(), self.recipe.rate, (0.9, 0.99), fused=True),
            torch.optim.Adam(judges, self.recipe.rate, (0.5, 0.99), fused=True),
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
        # Joint batches can be tiny, so batch norm keeps the statistics of pretraining.
        self.network.train(not joint)
        noise = torch.randn_like(photos) * 0.03 * torch.rand_like(photos[:, :1, :1, :1]) ** 4
        flat, ink_logits = self.network(photos + noise if self.composed else photos, batch["grain"])
        if self.composed:
            terms = losses.target_losses(flat, ink_logits, batch["flat"], batch["ink"])
        else:
            terms = {} if joint else {"reconstruction": functional.l1_loss(flat, photos)}
        return terms | self._joint_losses(batch, flat, ink_logits.sigmoid()) if joint else terms

    def _joint_losses(self, batch: Batch, flat: Tensor, ink: Tensor) -> dict[str, Tensor]:
        recipe, photos, art = self.recipe, batch["photo"], data.unpack(batch["art"])["photo"]
        drawn = losses.inked(flat, ink)
        if recipe.paper:
            drawn = flat = losses.guided(photos, drawn, 1, SHARPNESS_EPS)
        shift = 2 * torch.rand(3, device=drawn.device) - 1
        surface, surface_judge = self.surface_judge.losses(
            losses.surface(art, recipe.ignore_cast), losses.surface(drawn, recipe.ignore_cast)
        )
        texture, texture_judge = self.texture_judge.losses(
            losses.texture(art, shift), losses.texture(drawn, shift)
        )
        features = self.vgg(drawn)
        content = self.vgg(losses.inked(batch["flat"], batch["ink"]) if self.composed else photos)
        few = np.s_[: recipe.segmented, :, : recipe.segmented_side, : recipe.segmented_side]
        regions = self.vgg(losses.inked(flat_regions(flat[few]), ink[few].detach()))
        terms = {
            "surface": recipe.surface * surface,
            "texture": recipe.texture * texture,
            "structure": recipe.structure * losses.feature_distance(self.vgg(drawn[few])[-1], regions[-1]),
            "content": recipe.content * losses.feature_distance(features[-1], content[-1]),
            "variation": recipe.variation * losses.total_variation(flat),
            "discriminators": surface_judge + texture_judge,
        }
        return terms

    def _draw_held(self) -> tuple[Batch, Tensor]:
        held = data.unpack(self.held_tiles)
        flat, ink_logits = self.network(held["photo"], held["grain"])
        return held, losses.inked(flat, ink_logits.sigmoid())

    def measure(self) -> dict[str, float]:
        held, drawn = self._draw_held()
        wanted = losses.inked(held["flat"], held["ink"])
        return {
            "distance": float(losses.feature_distance(self.vgg(drawn)[-1], self.vgg(wanted)[-1])),
            "pixel_error": float(255 * (drawn - wanted).abs().mean()),
        }

    def preview(self) -> np.ndarray:
        held, drawn = self._draw_held()
        sheet = torch.cat([torch.cat(list(row[:4]), 2) for row in (held["photo"], drawn)], 1)
        return (sheet.clamp(0, 1) * 255).byte().permute(1, 2, 0).cpu().numpy()


TASK = CartoonTask
