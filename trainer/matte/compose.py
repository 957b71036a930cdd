"""Training pictures, made on the training device: crops of photos, and composites of cut-outs."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from trainer.matte.camera import blur, photographed
from trainer.matte.dice import between, chance, noise, sometimes
from trainer.task import Batch


@torch.no_grad()
def compose(batch: Batch, side: int, variety: float) -> tuple[Tensor, Tensor]:
    """Pictures (B, 3, side, side) and their alpha, from `Bank.sample`. `variety` 0 keeps colours as they are.

    Where `whole` is set, the tile is a real photo: it keeps its own background and its own edges.
    """
    parts = []
    for make, chosen in ((_photo, batch["whole"]), (_composite, ~batch["whole"])):
        if len(rows := chosen.nonzero()[:, 0]):
            parts.append(
                make({name: value.index_select(0, rows) for name, value in batch.items()}, side, variety)
            )
    image, alpha = (torch.cat(planes) for planes in zip(*parts, strict=True))
    return photographed(image, variety), alpha


def _photo(batch: Batch, side: int, variety: float) -> tuple[Tensor, Tensor]:
    crop = _crop(batch["tile"] / 255, batch["place"], side, "bicubic")
    return _recolour(crop[:, :3], variety), crop[:, 3:]


def _composite(batch: Batch, side: int, variety: float) -> tuple[Tensor, Tensor]:
    def cut_out(tiles: Tensor, place: Tensor, mode: str) -> Tensor:
        premultiplied = tiles / 255
        premultiplied[:, :3] *= premultiplied[:, 3:]
        return _recolour(_crop(premultiplied, place, side, mode), variety)

    def other(rows: Tensor) -> Tensor:
        planes = cut_out(batch["other"][rows], batch["other_place"][rows], "bilinear")
        return blur(planes, between(planes, 0.3, 0.8))

    front = _defocus(cut_out(batch["tile"], batch["place"], "bicubic"))
    # All but the subject is blurred anyway, so bicubic sampling would be wasted on it.
    behind = _crop(batch["background"] / 255, batch["background_place"], side, "bilinear")
    behind = _recolour(behind, variety)
    sometimes(behind, 0.09, lambda planes, rows: _over(other(rows), planes))
    behind = _set_back(behind, front)
    sometimes(front, 0.12, lambda planes, rows: _over(planes, other(rows)))

    alpha = front[:, 3:].clamp(0, 1)
    colour = front[:, :3] / alpha.clamp_min(1e-3)
    sometimes(colour, 0.6, lambda planes, rows: _light(planes, alpha[rows], behind[rows]))
    colour, behind = colour.clamp(1e-4, 1), behind.clamp(1e-4, 1)

    def as_light(_: Tensor, rows: Tensor) -> Tensor:
        gamma = between(alpha[rows], 1, 2.2)
        return torch.lerp(behind[rows] ** gamma, colour[rows] ** gamma, alpha[rows]) ** (1 / gamma)

    # Cameras mix light, not sRGB values, but mattes drawn by hand assume the latter.
    image = torch.lerp(behind, colour, alpha)
    sometimes(image, 0.35, as_light)
    return image, alpha


def _over(top: Tensor, bottom: Tensor) -> Tensor:
    return top[:, : bottom.shape[1]] + bottom * (1 - top[:, 3:])


def _crop(tiles: Tensor, place: Tensor, side: int, mode: str) -> Tensor:
    """`place` (B, 2, 3) maps the crop to the tile, both spanning -1..1."""
    axis = (torch.arange(side, device=tiles.device) * 2 + 1) / side - 1
    x, y, shift = place[:, None, None].unbind(-1)
    grid = x * axis[:, None] + y * axis[:, None, None] + shift
    return F.grid_sample(tiles, grid, mode, "reflection", align_corners=False).clamp(0, 1)


def _defocus(planes: Tensor) -> Tensor:
    """Sharp overall, but often with a part that leaves the plane of focus."""

    def soften(sharp: Tensor, rows: Tensor) -> Tensor:
        soft = blur(planes[rows], between(sharp, 1, 2) ** 2)
        return torch.lerp(sharp, soft, (noise(sharp, 3) + between(sharp, -0.5, 0.7)).clamp(0, 1))

    result = blur(planes, between(planes, 0.25, 0.75))
    sometimes(result, 0.3, soften)
    return result


def _recolour(planes: Tensor, variety: float) -> Tensor:
    """Change the hue, saturation and brightness of the first three channels, premultiplied or not."""
    colour = planes[:, :3]
    grey = colour.mean(1, keepdim=True)
    chroma = colour - grey
    turn = between(planes, -math.pi, math.pi) * torch.where(chance(planes, 0.4 * variety), 1, 0.05 * variety)
    chroma = chroma * turn.cos() + (chroma.roll(1, 1) - chroma.roll(-1, 1)) * (turn.sin() / math.sqrt(3))
    gain = torch.exp((between(planes, -0.4, 0.3) + between(planes, -0.12, 0.12, 3)) * variety)
    colour = (grey + chroma * torch.exp(between(planes, -0.4, 0.7) * variety)) * gain
    return torch.cat([colour.clamp(0, 1), planes[:, 3:]], 1)


def _set_back(behind: Tensor, front: Tensor) -> Tensor:
    """Blur a background, vary its contrast, and often give it the subject's colour."""
    behind = blur(
        behind, torch.where(chance(behind, 0.5), between(behind, 0.3, 1), between(behind, 1, 2.4) ** 2)
    )
    mean = behind.mean((2, 3), keepdim=True)
    subject = front.mean((2, 3), keepdim=True)
    subject = subject[:, :3] / subject[:, 3:].clamp_min(1e-3)
    camouflage = between(behind, 0.4, 0.95) * chance(behind, 0.24)
    return (behind - mean) * between(behind, 0.55, 1.25) + torch.lerp(mean, subject, camouflage)


def _light(colour: Tensor, alpha: Tensor, behind: Tensor) -> Tensor:
    """Real subjects are darker or brighter at the rim, and reflect some of their surroundings there."""
    blurred = blur(torch.cat([alpha, behind], 1), between(alpha, 1.2, 3) ** 2)
    rim = ((1 - blurred[:, :1]) * 2).clamp(0, 1)
    colour = colour * torch.exp(rim * (between(alpha, -0.4, 0.3) + 0.25 * noise(alpha, 4)))
    return torch.lerp(colour, blurred[:, 1:], rim * between(alpha, 0, 0.45) ** 2)
