"""The matting network's recipes. Any value can be replaced with `--set NAME=VALUE`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    paper: bool = False
    norm: bool = True
    deform: bool = True
    pretrained: bool = True
    batch: int = 40
    crop: int = 288
    tile: int = 512
    zoom: tuple[float, float] = (0.7, 1.35)
    variety: float = 1.0  # how strongly colours, noise and compression vary
    rate: float = 2e-3
    encoder_rate: float = 5e-4
    detail: float = 0.4  # weight of the loss on the error's gradient
    tiles: int = 4000  # about this many are kept in memory, a megabyte each
    backgrounds: int = 2000
    checks: int = 160  # held-out pictures that are measured


RECIPES = {
    "default": Recipe(),
    "finetune": Recipe(
        batch=4,
        crop=192,
        tile=384,
        zoom=(0.8, 1.25),
        variety=0.4,
        rate=2e-4,
        encoder_rate=5e-5,
        tiles=800,
        backgrounds=300,
        checks=32,
    ),
    "paper": Recipe(
        paper=True,
        batch=16,
        crop=320,
        tile=768,
        zoom=(0.5, 1),
        rate=1e-5,
        encoder_rate=1e-5,
        detail=0,
        checks=48,
    ),
}
