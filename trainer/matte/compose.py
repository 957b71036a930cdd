"""Training pictures, made on the training device: crops of photos, and composites of cut-outs."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from trainer.matte.augment import apply_randomly, bernoulli, smooth_noise, uniform
from trainer.matte.camera import blur, camera_effects
from trainer.task import Batch

# The share of composites that get each effect.
CLUTTER_BEHIND, SECOND_SUBJECT = 0.09, 0.12
RIM_LIGHT, LINEAR_LIGHT, PART_DEFOCUSED = 0.6, 0.35, 0.3
NEW_HUE, SHARP_BACKGROUND, CAMOUFLAGE = 0.4, 0.5, 0.24


@torch.no_grad()
def compose(batch: Batch, side: int, augmentation: float) -> tuple[Tensor, Tensor]:
    """Pictures (B, 3, side, side) and their alpha, from `TileCache.sample`.

    An `augmentation` of 0 keeps coloursthey are.
    Where `is_photo` is set, the tile is a real photo: it keeps its own background and its own edges.
    """
    parts = []
    for make, chosen in ((_photo, batch["is_photo"]), (_composite, ~batch["is_photo"])):
        if len(rows := chosen.nonzero()[:, 0]):
            parts.append(
                make({name: value.index_select(0, rows) for name, value in batch.items()}, side, augmentation)
            )
    image, alpha = (torch.cat(images) for images in zip(*parts, strict=True))
    return camera_effects(image, augmentation), alpha


def _photo(batch: Batch, side: int, augmentation: float) -> tuple[Tensor, Tensor]:
    crop = _crop(batch["tile"] / 255, batch["place"], side, "bicubic")
    return _recolour(crop[:, :3], augmentation), crop[:, 3:]


def _composite(batch: Batch, side: int, augmentation: float) -> tuple[Tensor, Tensor]:
    def cut_out(tiles: Tensor, place: Tensor, mode: str) -> Tensor:
        premultiplied = tiles / 255
        premultiplied[:, :3] *= premultiplied[:, 3:]
        return _recolour(_crop(premultiplied, place, side, mode), augmentation)

    def other(rows: Tensor) -> Tensor:
        images = cut_out(batch["other"][rows], batch["other_place"][rows], "bilinear")
        return blur(images, uniform(images, 0.3, 0.8))

    fg = _defocus(cut_out(batch["tile"], batch["place"], "bicubic"))
    # All but the subject is blurred anyway, so bicubic sampling would be wasted on it.
    bg = _crop(batch["background"] / 255, batch["background_place"], side, "bilinear")
    bg = _recolour(bg, augmentation)
    apply_randomly(bg, CLUTTER_BEHIND, lambda images, rows: _over(other(rows), images))
    bg = _vary_background(bg, fg)
    apply_randomly(fg, SECOND_SUBJECT, lambda images, rows: _over(images, other(rows)))

    alpha = fg[:, 3:].clamp(0, 1)
    colour = fg[:, :3] / alpha.clamp_min(1e-3)
    apply_randomly(colour, RIM_LIGHT, lambda images, rows: _rim_light(images, alpha[rows], bg[rows]))
    colour, bg = colour.clamp(1e-4, 1), bg.clamp(1e-4, 1)

    def in_linear_light(_: Tensor, rows: Tensor) -> Tensor:
        gamma = uniform(alpha[rows], 1, 2.2)
        return torch.lerp(bg[rows] ** gamma, colour[rows] ** gamma, alpha[rows]) ** (1 / gamma)

    # Cameras mix light, not sRGB values, but mattes drawn by hand assume the latter.
    image = torch.lerp(bg, colour, alpha)
    apply_randomly(image, LINEAR_LIGHT, in_linear_light)
    return image, alpha


def _over(top: Tensor, bottom: Tensor) -> Tensor:
    return top[:, : bottom.shape[1]] + bottom * (1 - top[:, 3:])


def _crop(tiles: Tensor, place: Tensor, side: int, mode: str) -> Tensor:
    """`place` (B, 2, 3) maps the crop to the tile, both spanning -1..1."""
    axis = (torch.arange(side, device=tiles.device) * 2 + 1) / side - 1
    x, y, shift = place[:, None, None].unbind(-1)
    grid = x * axis[:, None] + y * axis[:, None, None] + shift
    return F.grid_sample(tiles, grid, mode, "reflection", align_corners=False).clamp(0, 1)


def _defocus(images: Tensor) -> Tensor:
    """Sharp overall, but often with a part that leaves the plane of focus."""

    def soften(sharp: Tensor, rows: Tensor) -> Tensor:
        soft = blur(images[rows], uniform(sharp, 1, 2) ** 2)
        return torch.lerp(sharp, soft, (smooth_noise(sharp, 3) + uniform(sharp, -0.5, 0.7)).clamp(0, 1))

    result = blur(images, uniform(images, 0.25, 0.75))
    apply_randomly(result, PART_DEFOCUSED, soften)
    return result


def _recolour(images: Tensor, augmentation: float) -> Tensor:
    """Change the hue, saturation and brightness of the first three channels, premultiplied or not."""
    colour = images[:, :3]
    grey = colour.mean(1, keepdim=True)
    chroma = colour - grey
    hue_shift = uniform(images, -math.pi, math.pi) * torch.where(
        bernoulli(images, NEW_HUE * augmentation), 1, 0.05 * augmentation
    )
    chroma = chroma * hue_shift.cos() + (chroma.roll(1, 1) - chroma.roll(-1, 1)) * (
        hue_shift.sin() / math.sqrt(3)
    )
    gain = torch.exp((uniform(images, -0.4, 0.3) + uniform(images, -0.12, 0.12, 3)) * augmentation)
    colour = (grey + chroma * torch.exp(uniform(images, -0.4, 0.7) * augmentation)) * gain
    return torch.cat([colour.clamp(0, 1), images[:, 3:]], 1)


def _vary_background(bg: Tensor, fg: Tensor) -> Tensor:
    """Blur a background, vary its contrast, and often give it the subject's colour."""
    bg = blur(bg, torch.where(bernoulli(bg, SHARP_BACKGROUND), uniform(bg, 0.3, 1), uniform(bg, 1, 2.4) ** 2))
    mean = bg.mean((2, 3), keepdim=True)
    subject = fg.mean((2, 3), keepdim=True)
    subject = subject[:, :3] / subject[:, 3:].clamp_min(1e-3)
    camouflage = uniform(bg, 0.4, 0.95) * bernoulli(bg, CAMOUFLAGE)
    return (bg - mean) * uniform(bg, 0.55, 1.25) + torch.lerp(mean, subject, camouflage)


def _rim_light(colour: Tensor, alpha: Tensor, bg: Tensor) -> Tensor:
    """Real subjects are darker or brighter at the rim, and reflect some of their surroundings there."""
    blurred = blur(torch.cat([alpha, bg], 1), uniform(alpha, 1.2, 3) ** 2)
    rim = ((1 - blurred[:, :1]) * 2).clamp(0, 1)
    colour = colour * torch.exp(rim * (uniform(alpha, -0.4, 0.3) + 0.25 * smooth_noise(alpha, 4)))
    return torch.lerp(colour, blurred[:, 1:], rim * uniform(alpha, 0, 0.45) ** 2)
