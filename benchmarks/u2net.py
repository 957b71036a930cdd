"""The layers of U2-Net (Qin et al. 2020), rembg's default model, with random weights: for timing only."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from studio.runtime.blocks import ConvBlock

# Depth (0 is the dilated kind), then input, middle and output channels.
ENCODER = (7, 3, 32, 64), (6, 64, 32, 128), (5, 128, 64, 256), (4, 256, 128, 512), *[(0, 512, 256, 512)] * 2
DECODER = (0, 1024, 256, 512), (4, 1024, 128, 256), (5, 512, 64, 128), (6, 256, 32, 64), (7, 128, 16, 64)


def _joined(x: Tensor, skip: Tensor) -> Tensor:
    return torch.cat([F.interpolate(x, skip.shape[2:], mode="bilinear"), skip], 1)


class _ResidualU(nn.Module):
    def __init__(self, depth: int, inputs: int, middle: int, outputs: int) -> None:
        super().__init__()
        *dilations, last = [1] * (depth - 1) + [2] if depth else [1, 2, 4, 8]
        widths = list(zip(pairwise([outputs] + [middle] * len(dilations)), dilations, strict=True))
        self.pools, self.first = bool(depth), ConvBlock(inputs, outputs)
        self.down = nn.ModuleList(ConvBlock(a, b, dilation=dilation) for (a, b), dilation in widths)
        self.bottom = ConvBlock(middle, middle, dilation=last)
        self.up = nn.ModuleList(ConvBlock(2 * b, a, dilation=dilation) for (a, b), dilation in widths[::-1])

    def forward(self, x: Tensor) -> Tensor:
        skips = [x := self.first(x)]
        for level, block in enumerate(self.down):
            skips.append(x := block(F.max_pool2d(x, 2, ceil_mode=True) if level and self.pools else x))
        x = self.bottom(x)
        for block in self.up:
            x = block(_joined(x, skips.pop()))
        return x + skips.pop()


class U2Net(nn.Module):
    """Without its six one-channel side outputs."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.ModuleList(_ResidualU(*stage) for stage in ENCODER)
        self.decoder = nn.ModuleList(_ResidualU(*stage) for stage in DECODER)

    def forward(self, x: Tensor) -> Tensor:
        skips = []
        for level, stage in enumerate(self.encoder):
            skips.append(x := stage(F.max_pool2d(x, 2, ceil_mode=True) if level else x))
        for stage, skip in zip(self.decoder, skips[-2::-1], strict=True):
            x = stage(_joined(x, skip))
        return x
