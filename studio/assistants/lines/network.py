"""The two generators of Lines. Both map N x 4 x H x W planes to N x 3 x H x W fields.

Planes, each 0..1 with 0 for bare paper: darkness, colourfulness, stroke-order layer, pen pressure.
Fields: the logit of a centre line, the logit of solid black, and log2 of the rough line's breadth in pixels.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from studio.runtime.blocks import ConvBlock, Residual

PLANES = 4
DARKNESS, COLOUR, ORDER, PRESSURE = range(PLANES)
FIELDS = 3
CENTRE, SOLID, BREADTH = range(FIELDS)
STRIDE = 16  # sides must be multiples of this
REACH = 160  # no input further away than this changes an output pixel

PAPER_LAYERS = (
    "D48 128 128 D256 256 256 D256 512 1024 1024 1024 1024 1024 1024 512 256 U256 256 128 U128 128 48 U48 24"
)


class Compact(nn.Module):
    """A U-Net that never works at full resolution, where convolutions cost most and see least."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        first, last = widths[0], widths[-1]
        stem = nn.Sequential(ConvBlock(PLANES, first, 4, stride=2), ConvBlock(first, first))
        stages = [nn.Sequential(ConvBlock(a, b, stride=2), Residual(b)) for a, b in pairwise(widths)]
        stages[-1].append(Residual(last))
        self.down = nn.ModuleList([stem, *stages])
        self.lift = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(widths))
        self.up = nn.ModuleList([ConvBlock(first, first), *map(Residual, widths[1:-1])])
        self.head = nn.Conv2d(first, FIELDS * 4, 3, padding=1)
        with torch.no_grad():
            self.head.bias[: BREADTH * 4] = -4  # type: ignore[index]  # most of a page is paper

    def forward(self, planes: Tensor) -> Tensor:
        skips, features = [], planes
        for stage in self.down:
            features = stage(features)
            skips.append(features)
        for level in reversed(range(len(self.up))):
            lifted = functional.interpolate(self.lift[level](features), scale_factor=2.0)
            features = self.up[level](lifted.add_(skips[level]))
        return functional.pixel_shuffle(self.head(features), 2)


class Published(nn.Module):
    """The generator of Lu et al. 2018. It sees darkness alone and finds centre lines alone."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        inputs = 1
        for kind, digits in re.findall(r"([DU]?)(\d+)", PAPER_LAYERS):
            outputs = int(digits)
            if kind == "U":
                up = nn.ConvTranspose2d(inputs, outputs, 4, 2, 1, bias=False)
                layers += [up, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]
            else:
                layers += ConvBlock(inputs, outputs, 3 if layers else 5, stride=2 if kind == "D" else 1)
            inputs = outputs
        self.layers = nn.Sequential(*layers, nn.Conv2d(inputs, 1, 3, padding=1))

    def forward(self, planes: Tensor) -> Tensor:
        centre = 2 * self.layers(planes[:, :1])  # sigmoid(2x) is tanh(x) rescaled to 0..1
        return torch.cat([centre, torch.full_like(centre, -20), torch.full_like(centre, 1.5)], 1)


def build(kind: str = "compact", widths: Sequence[int] = (32, 64, 96, 128)) -> nn.Module:
    return Published() if kind == "published" else Compact(widths)
