"""The two generators of Lines. Both map N x 3 x H x W planes to a `Prediction`.

The planes are each 0..1, with 0 for bare paper: darkness, colourfulness, and how much of that darkness
was added by levelling the picture. The last tells grey pencil from black ink.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from studio.runtime.blocks import ConvBlock, Residual
from studio.runtime.gate import device_gate
from studio.runtime.networks import as_network_input

PLANES = 3
DARKNESS, COLOUR, BOOST = range(PLANES)
FULL_SIZE_MAPS, DIRECTION_CHANNELS = 6, 4
STRIDE = 16  # sides must be multiples of this
REACH = 160  # px; no input further away than this changes an output pixel
RARE = -4.0  # the logit that an untrained head starts from: most of a page is paper

PAPER_LAYERS = (
    "D48 128 128 D256 256 256 D256 512 1024 1024 1024 1024 1024 1024 512 256 U256 256 128 U128 128 48 U48 24"
)


class Prediction(NamedTuple):
    """Maps of N x 1 x H x W, but for the last."""

    centre: Tensor  # logit of a centre line; solid blacks are outlined
    solid: Tensor  # logit of solid black
    breadth: Tensor  # log2 of the breadth in pixels of the rough's bundle of strokes
    coverage: Tensor  # logit of ink; the ink summed across a line is that line's width
    finished: Tensor  # logit that this is finished ink, which needs no redrawing
    kept: Tensor  # logit of the share of the darkness that is then ink, and not paper, tone or guides
    # N x 4 x H/2 x W/2: the mean second and fourth powers of the nearby lines' headings, as complex numbers.
    # They hold one direction along a line, and two at a crossing.
    direction: Tensor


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
        self.head = nn.Conv2d(first, FULL_SIZE_MAPS * 4, 3, padding=1)  # 2 x 2 pixels of each map
        self.direction = nn.Conv2d(first, DIRECTION_CHANNELS, 1)
        with torch.no_grad():
            self.head.bias[: 2 * 4] = RARE  # type: ignore[index]
        self.register_load_state_dict_pre_hook(_upgrade_version_1)

    def forward(self, planes: Tensor) -> Prediction:
        skips, features = [], planes
        for stage in self.down:
            features = stage(features)
            skips.append(features)
        for level in reversed(range(len(self.up))):
            lifted = functional.interpolate(self.lift[level](features), scale_factor=2.0)
            features = self.up[level](lifted.add_(skips[level]))
        maps = functional.pixel_shuffle(self.head(features).float().contiguous(), 2)
        return Prediction._make([*maps.split(1, 1), self.direction(features)])


def _upgrade_version_1(network: Compact, weights: dict[str, Tensor], prefix: str, *_: Any) -> None:
    """Version 1 had two planes of stroke order, three maps and no directions. Centre lines give coverage."""
    weights.setdefault(f"{prefix}direction.weight", torch.zeros_like(network.direction.weight))
    weights.setdefault(f"{prefix}direction.bias", torch.zeros(DIRECTION_CHANNELS))
    stem = weights.get(f"{prefix}down.0.0.0.weight")
    if stem is None or stem.shape[1] == PLANES:
        return
    weights[f"{prefix}down.0.0.0.weight"] = torch.cat([stem[:, :BOOST], 0 * stem[:, :1]], 1)
    for name, bias in (("weight", 0), ("bias", 1)):
        head = weights[f"{prefix}head.{name}"]
        centre, unit = head[:4], torch.full_like(head[:4], bias)
        weights[f"{prefix}head.{name}"] = torch.cat([head, centre, -unit, unit])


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

    def forward(self, planes: Tensor) -> Prediction:
        centre = 2 * self.layers(planes[:, :1]).float()  # sigmoid(2x) is tanh(x) rescaled to 0..1
        never, breadth = torch.full_like(centre, -20), torch.full_like(centre, 1.5)
        nowhere = torch.zeros_like(centre[..., ::2, ::2]).expand(-1, DIRECTION_CHANNELS, -1, -1)
        return Prediction(centre, never, breadth, centre, never, never, nowhere)


def build(kind: str = "compact", widths: Sequence[int] = (32, 64, 96, 128)) -> nn.Module:
    return Published() if kind == "published" else Compact(widths)


def run_network(network: nn.Module, planes: np.ndarray) -> Prediction:
    """The prediction, on the CPU, for N x H x W x 3 uint8 planes."""
    with torch.inference_mode(), device_gate(network):
        found = network(as_network_input(network, torch.from_numpy(planes).permute(0, 3, 1, 2)) / 255)
        return Prediction(*(maps.cpu() for maps in found))
