"""Training pictures, made on the training device: crops, composites, a camera's faults, and trimaps."""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional as F

from trainer.task import Batch

REACH = 20  # the widest margin that a trimap leaves around an edge, in pixels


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
    return _camera(image, variety), alpha


def _photo(batch: Batch, side: int, variety: float) -> tuple[Tensor, Tensor]:
    crop = _crop(batch["tile"] / 255, batch["place"], side)
    return _recolour(crop[:, :3], variety), crop[:, 3:]


def _composite(batch: Batch, side: int, variety: float) -> tuple[Tensor, Tensor]:
    def cut_out(tiles: Tensor, place: Tensor) -> Tensor:
        premultiplied = tiles / 255
        premultiplied[:, :3] *= premultiplied[:, 3:]
        return _recolour(_crop(premultiplied, place, side), variety)

    def other(rows: Tensor) -> Tensor:
        planes = cut_out(batch["other"][rows], batch["other_place"][rows])
        return _blur(planes, _between(planes, 0.3, 0.8))

    front = _defocus(cut_out(batch["tile"], batch["place"]))
    behind = _recolour(_crop(batch["background"] / 255, batch["background_place"], side), variety)
    _sometimes(behind, 0.09, lambda planes, rows: _over(other(rows), planes))
    behind = _set_back(behind, front)
    _sometimes(front, 0.12, lambda planes, rows: _over(planes, other(rows)))

    alpha = front[:, 3:].clamp(0, 1)
    colour = front[:, :3] / alpha.clamp_min(1e-3)
    _sometimes(colour, 0.6, lambda planes, rows: _light(planes, alpha[rows], behind[rows]))
    colour, behind = colour.clamp(1e-4, 1), behind.clamp(1e-4, 1)

    def as_light(_: Tensor, rows: Tensor) -> Tensor:
        gamma = _between(alpha[rows], 1, 2.2)
        return torch.lerp(behind[rows] ** gamma, colour[rows] ** gamma, alpha[rows]) ** (1 / gamma)

    # Cameras mix light, not sRGB values, but mattes drawn by hand assume the latter.
    image = torch.lerp(behind, colour, alpha)
    _sometimes(image, 0.35, as_light)
    return image, alpha


@torch.no_grad()
def varied_trimaps(alpha: Tensor) -> Tensor:
    """Trimaps as tools and people make them: even bands, wobbly ones, and wide patches left unknown."""
    slack = _between(alpha, 0.004, 0.04)
    pure = torch.cat([alpha >= 1 - slack, alpha <= slack], 1)
    even = _between(alpha, 2.5, 15)
    wobbly = _between(alpha, 2, 14, 2) * torch.exp(_noise(alpha, 7, 2) * _between(alpha, 0.1, 0.6))
    margin = torch.where(_chance(alpha, 0.4), even, wobbly).clamp(1, REACH - 1)
    known = _squared_distance(pure) > margin**2
    # People skip the small gaps and islands inside a tangle.
    room = F.interpolate(
        F.avg_pool2d(F.avg_pool2d(known.float(), 8), 5, 1, 2, count_include_pad=False),
        alpha.shape[2:],
        mode="bilinear",
    )
    known &= room >= _between(alpha, -0.3, 0.4, 2)
    known &= ~(_chance(alpha, 0.17, 2) & (_noise(alpha, 5, 2) > _between(alpha, -0.5, 1, 2)))
    return 0.5 + 0.5 * known[:, :1] - 0.5 * known[:, 1:]


@torch.no_grad()
def paper_trimaps(alpha: Tensor) -> Tensor:
    """Erosion of the pure regions: a kernel of 1 to 5 pixels, 1 to 20 times."""
    mixed = torch.cat([alpha < 0.998, alpha > 0.002], 1).float()
    for each in mixed:
        reach = (int(torch.randint(1, 6, ())) - 1) * int(torch.randint(1, 21, ())) // 2
        wide = F.max_pool2d(each, (1, 2 * reach + 1), 1, (0, reach))
        each.copy_(F.max_pool2d(wide, (2 * reach + 1, 1), 1, (reach, 0)))
    return 0.5 + 0.5 * (mixed[:, 1:] - mixed[:, :1])


def _sometimes(planes: Tensor, probability: float, change: Callable[[Tensor, Tensor], Tensor]) -> None:
    """In place, replace a random few pictures with `change(those pictures, their indices)`."""
    rows = (torch.rand(len(planes)) < probability).nonzero()[:, 0].to(planes.device)
    if len(rows):
        planes[rows] = change(planes[rows], rows)


def _over(top: Tensor, bottom: Tensor) -> Tensor:
    return top[:, : bottom.shape[1]] + bottom * (1 - top[:, 3:])


def _between(like: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    return like.new_empty(len(like), channels, 1, 1).uniform_(low, high)


def _chance(like: Tensor, probability: float, channels: int = 1) -> Tensor:
    return _between(like, 0, 1, channels) < probability


def _noise(like: Tensor, cells: int, channels: int = 1) -> Tensor:
    """Smooth noise of about unit deviation."""
    coarse = F.interpolate(
        like.new_empty(len(like), channels, cells, cells).normal_(), scale_factor=4, mode="bicubic"
    )
    return F.interpolate(coarse, like.shape[2:], mode="bilinear")


def _crop(tiles: Tensor, place: Tensor, side: int) -> Tensor:
    """`place` (B, 2, 3) maps the crop to the tile, both spanning -1..1."""
    axis = (torch.arange(side, device=tiles.device) * 2 + 1) / side - 1
    x, y, shift = place[:, None, None].unbind(-1)
    grid = x * axis[:, None] + y * axis[:, None, None] + shift
    return F.grid_sample(tiles, grid, "bicubic", "reflection", align_corners=False).clamp(0, 1)


def _blur(planes: Tensor, sigma: Tensor) -> Tensor:
    """A Gaussian of its own for each picture, as two matrix products."""
    axis = torch.arange(planes.shape[-1], device=planes.device)
    exponent = ((axis[:, None] - axis) / sigma).square() * -0.5
    kernel = F.threshold(exponent.clamp_min(-12).exp(), 1e-5, 0)
    kernel = kernel / kernel.sum(-1, keepdim=True)
    return kernel @ planes @ kernel.mT


def _defocus(planes: Tensor) -> Tensor:
    """Sharp overall, but often with a part that leaves the plane of focus."""

    def soften(sharp: Tensor, rows: Tensor) -> Tensor:
        soft = _blur(planes[rows], _between(sharp, 1, 2) ** 2)
        return torch.lerp(sharp, soft, (_noise(sharp, 3) + _between(sharp, -0.5, 0.7)).clamp(0, 1))

    result = _blur(planes, _between(planes, 0.25, 0.75))
    _sometimes(result, 0.3, soften)
    return result


def _recolour(planes: Tensor, variety: float) -> Tensor:
    """Change the hue, saturation and brightness of the first three channels, premultiplied or not."""
    colour = planes[:, :3]
    grey = colour.mean(1, keepdim=True)
    chroma = colour - grey
    turn = _between(planes, -math.pi, math.pi) * torch.where(
        _chance(planes, 0.4 * variety), 1, 0.05 * variety
    )
    chroma = chroma * turn.cos() + (chroma.roll(1, 1) - chroma.roll(-1, 1)) * (turn.sin() / math.sqrt(3))
    gain = torch.exp((_between(planes, -0.4, 0.3) + _between(planes, -0.12, 0.12, 3)) * variety)
    colour = (grey + chroma * torch.exp(_between(planes, -0.4, 0.7) * variety)) * gain
    return torch.cat([colour.clamp(0, 1), planes[:, 3:]], 1)


def _set_back(behind: Tensor, front: Tensor) -> Tensor:
    """Blur a background, vary its contrast, and often give it the subject's colour."""
    behind = _blur(
        behind, torch.where(_chance(behind, 0.5), _between(behind, 0.3, 1), _between(behind, 1, 2.4) ** 2)
    )
    mean = behind.mean((2, 3), keepdim=True)
    subject = front.mean((2, 3), keepdim=True)
    subject = subject[:, :3] / subject[:, 3:].clamp_min(1e-3)
    camouflage = _between(behind, 0.4, 0.95) * _chance(behind, 0.24)
    return (behind - mean) * _between(behind, 0.55, 1.25) + torch.lerp(mean, subject, camouflage)


def _light(colour: Tensor, alpha: Tensor, behind: Tensor) -> Tensor:
    """Real subjects are darker or brighter at the rim, and reflect some of their surroundings there."""
    blurred = _blur(torch.cat([alpha, behind], 1), _between(alpha, 1.2, 3) ** 2)
    rim = ((1 - blurred[:, :1]) * 2).clamp(0, 1)
    colour = colour * torch.exp(rim * (_between(alpha, -0.4, 0.3) + 0.25 * _noise(alpha, 4)))
    return torch.lerp(colour, blurred[:, 1:], rim * _between(alpha, 0, 0.45) ** 2)


def _camera(image: Tensor, variety: float) -> Tensor:
    """Exposure, white balance, sharpening, noise, compression and eight bits."""
    _sometimes(image, 0.2 * variety, lambda planes, _: _sharpen(planes))
    image = image.clamp(1e-4, 1) ** torch.exp(_between(image, -0.25, 0.25) * variety)
    image = image * torch.exp((_between(image, -0.3, 0.25) + _between(image, -0.15, 0.15, 3)) * variety)
    grain = torch.lerp(torch.randn_like(image[:, :1]), torch.randn_like(image), _between(image, 0.2, 1))
    image = image + grain * _between(image, 0.03, 0.12) ** 2 * variety
    _sometimes(image, 0.04 * variety, lambda planes, _: planes.mean(1, keepdim=True))
    _sometimes(image, 0.35 * variety, lambda planes, _: _compress(planes))
    return (image.clamp(0, 1) * 255).round() / 255


def _sharpen(image: Tensor) -> Tensor:
    return image + (image - _blur(image, _between(image, 0.7, 1.5))) * _between(image, 0, 0.7)


def _compress(image: Tensor) -> Tensor:
    """JPEG's damage: colour at half size, and rounded 8 x 8 cosine coefficients."""
    luma = 0.299 * image[:, :1] + 0.587 * image[:, 1:2] + 0.114 * image[:, 2:]
    chroma = F.interpolate(F.avg_pool2d(image - luma, 2), scale_factor=2, mode="bilinear")
    index = torch.arange(8.0, device=image.device)
    cosines = F.normalize(torch.cos(index[:, None] * (index + 0.5) * (math.pi / 8)), dim=1)
    blocks = image.shape[-1] // 8
    basis = torch.kron(torch.eye(blocks, device=image.device), cosines)
    steps = (10 + 8 * (index[:, None] + index)).repeat(blocks, blocks) / 255 * _between(image, 0.08, 0.45)
    return basis.T @ ((basis @ luma @ basis.T / steps).round() * steps) @ basis + chroma


def _squared_distance(inside: Tensor) -> Tensor:
    """From each pixel to the nearest one outside a mask; exact up to `REACH`."""
    distance = inside.contiguous().short() * REACH**2
    for _ in range(2):
        padded, length = F.pad(distance, (0, 0, REACH, REACH), value=REACH**2), distance.shape[2]
        for step in range(1, REACH):
            nearest = torch.minimum(
                padded.narrow(2, REACH - step, length), padded.narrow(2, REACH + step, length)
            )
            distance = torch.minimum(distance, nearest.add_(step**2))
        distance = distance.mT.contiguous()
    return distance
