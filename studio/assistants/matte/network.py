"""The compact matting network: the first stages of ResNet-18, deformable context, and a two-step decoder."""

import os
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from studio.assistants.matte import features
from studio.assistants.matte.deformable import DeformableConv
from studio.assistants.matte.dim_network import DeepImageMatting
from studio.assistants.matte.push_pull import push_pull_fill
from studio.runtime.networks import load_network
from studio.runtime.weights import shipped

Weights = str | os.PathLike[str] | None
STRIDE = 32  # input sides are multiples of this
HEAD_GAIN = 0.2  # slows the output layers, which would otherwise jitter at the decoder's learning rate
MEAN, DEVIATION = 0.45, 0.225  # ImageNet's, which the ResNet stem expects
REGULARISER = 0.002  # squared RGB distance under which two colours say little about alpha


def _conv(
    inputs: int, outputs: int, norm: bool, size: int = 3, stride: int = 1, deform: bool = False
) -> nn.Sequential:
    padding = size // 2 if size % 2 else 0
    conv = (
        DeformableConv(inputs, outputs, not norm)
        if deform
        else nn.Conv2d(inputs, outputs, size, stride, padding, bias=not norm)
    )
    return nn.Sequential(conv, nn.BatchNorm2d(outputs)) if norm else nn.Sequential(conv)


class _Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int, norm: bool, stride: int = 1, deform: bool = False) -> None:
        super().__init__()
        self.first = _conv(inputs, outputs, norm, stride=stride, deform=deform)
        self.second = _conv(outputs, outputs, norm, deform=deform)
        self.shortcut = _conv(inputs, outputs, norm, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.second(self.first(x).relu_())
        return y.add_(self.shortcut(x)).relu_()


class _Up(nn.Module):
    """Double the size, add the encoder's features, and mix."""

    def __init__(self, inputs: int, skip: int, outputs: int, norm: bool, deform: bool = False) -> None:
        super().__init__()
        self.up = nn.ConvTranspose2d(inputs, outputs, 2, 2, bias=False)
        with torch.no_grad():  # equal taps to begin with, or it prints a checkerboard
            self.up.weight.copy_(self.up.weight[:, :, :1, :1].clone())
        self.skip = _conv(skip, outputs, norm, 1)
        self.mix = _Residual(outputs, outputs, norm, deform=deform)

    def forward(self, x: Tensor, skip: Tensor) -> Tensor:
        mixed: Tensor = self.mix(self.up(x).add_(self.skip(skip)).relu_())
        return mixed


class MatteNet(nn.Module):
    """Alpha from `input_features`. Nothing runs at full size: the last layer describes 2 x 2 blocks.

    A first guess at quarter size tells which unknown pixels are pure. Interpolating their colours again
    gives the last layers a far better foreground and background than the trimap alone could.
    """

    def __init__(self, norm: bool = True, deform: bool = True) -> None:
        super().__init__()
        self.detail = _conv(features.CHANNELS, 32, norm)
        self.stem = _conv(12, 64, norm, 4)  # ResNet's 7 x 7 of stride 2, on 2 x 2 blocks
        self.inject = _conv(32, 64, norm, 2, 2)
        self.layer1 = nn.Sequential(_Residual(64, 64, norm), _Residual(64, 64, norm))
        self.layer2 = nn.Sequential(_Residual(64, 128, norm, 2), _Residual(128, 128, norm))
        self.layer3 = nn.Sequential(_Residual(128, 256, norm, 2))
        self.layer4 = nn.Sequential(_Residual(256, 128, norm, 2), _Residual(128, 128, norm, deform=deform))
        self.up16 = _Up(128, 256, 128, norm, deform)
        self.up8 = _Up(128, 128, 96, norm)
        self.up4 = _Up(96, 64, 64, norm)
        self.rough = nn.Conv2d(64, 4, 3, padding=1)
        self.up2 = _Up(64, 48, 32, norm)
        self.finish = _Residual(32, 32, norm)
        self.head = nn.Conv2d(32, 8, 3, padding=1)
        for layer in (self.rough, self.head):
            nn.init.normal_(layer.weight, std=1e-3)

    def prepare(self, image: Tensor, trimap: Tensor) -> Tensor:
        """What `forward` takes, from `image` (B, 3, H, W; 0..1) and `trimap` (B, 1, H, W; 0, 0.5 or 1)."""
        return features.input_features(image, trimap)

    def forward(self, inputs: Tensor) -> list[Tensor]:
        """Alpha (B, 1, H, W) and the first guess (half that size), neither clamped to 0..1."""
        centred = _channels_last(inputs.sub(MEAN).mul_(1 / DEVIATION), self.head.weight.dtype)
        detail = self.detail(centred).relu_()
        pixels = F.pad(centred[:, features.PIXELS], (2, 1, 2, 1)).contiguous(
            memory_format=torch.channels_last
        )
        stem = _max_pool(self.stem(pixels)).relu_()
        x4 = self.layer1(stem + self.inject(detail))
        x8 = self.layer2(x4)
        x16 = self.layer3(x8)
        x = self.up4(self.up8(self.up16(self.layer4(x16), x16), x8), x4)
        rough = F.pixel_shuffle(self.rough(x).float() * HEAD_GAIN, 2) + 0.5

        evidence, projected, contrast = _refined_evidence(inputs, rough.detach())
        x = self.up2(x, torch.cat([detail, _channels_last(evidence, detail.dtype)], 1))
        outputs = self.head(self.finish(x)).contiguous().float() * HEAD_GAIN
        offset, slope, gain = outputs.split([4, 3, 1], 1)
        blocks = offset + (0.5 + gain) * (projected - 0.5) + (slope[:, :, None] * contrast).sum(1) + 0.5
        return [F.pixel_shuffle(blocks, 2), rough]


Network = MatteNet | DeepImageMatting


def build(paper: bool = False, norm: bool = True, deform: bool = True) -> Network:
    """The network that a weight file's config describes."""
    return DeepImageMatting() if paper else MatteNet(norm, deform)


def load_matting_network(weights: Weights = None, device: str | None = None) -> Network:
    """The network of a weight file, or the shipped one, ready for inference."""
    return load_network("matte", build, Path(weights) if weights else shipped("matte"), device)


def _channels_last(inputs: Tensor, dtype: torch.dtype) -> Tensor:
    return inputs.to(dtype, memory_format=torch.channels_last)


def _max_pool(x: Tensor) -> Tensor:
    """ResNet's 3 x 3 max pooling. Without a backward pass, slices are faster than torch's own."""
    if x.requires_grad:
        return F.max_pool2d(x, 3, 2, 1)
    for _ in range(2):
        best = torch.maximum(x[:, :, ::2], x[:, :, 1::2])
        best[:, :, 1:].clamp_min_(x[:, :, 1:-1:2])
        x = best.mT
    return x


@torch.no_grad()
def _refined_evidence(inputs: Tensor, rough: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """From the colours that `rough` alpha takes for pure, all at half size: 16 channels for the decoder, each
    pixel's alpha by the compositing equation (B, 4, h, w), and its contrast with its block (B, 3, 4, h, w).
    """
    with torch.autocast(inputs.device.type, enabled=False):
        pixels = inputs[:, features.PIXELS].unflatten(1, (3, 4))
        is_fg, is_bg = inputs[:, features.FOREGROUND], inputs[:, features.BACKGROUND]
        small = pixels.mean(2)
        rough = torch.maximum(rough, is_fg.mean(1, keepdim=True)).minimum(1 - is_bg.mean(1, keepdim=True))
        fg = push_pull_fill(small, (rough * 8 - 7).clamp_min(0).square()).contiguous()
        bg = push_pull_fill(small, (1 - rough * 16).clamp_min(0).square()).contiguous()
        projected = features.project_alpha(
            pixels, fg[:, :, None], bg[:, :, None], rough[:, :, None], REGULARISER
        )
        projected = projected[:, 0].clamp(-0.25, 1.25)
        span = fg - bg
        mean = projected.mean(1, keepdim=True)
        residual = small - bg - mean * span
        differences = torch.cat(
            [small - fg, small - bg, 2 * residual, span.abs().sum(1, keepdim=True) / 3], 1
        )
        evidence = torch.cat(
            [projected * 2 - 1, rough * 2 - 1, (mean - rough) * 4, torch.tanh(differences * 6)], 1
        )
        return evidence, projected, (pixels - small[:, :, None]) * 4
