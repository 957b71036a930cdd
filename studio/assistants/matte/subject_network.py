"""The subject network: a small transformer on frozen DINOv2 tokens, then a decoder that sees the pixels."""

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from studio.assistants.matte import dino
from studio.assistants.matte.features import colour_likelihoods, project_alpha
from studio.assistants.matte.push_pull import push_pull_fill
from studio.imaging.sizes import half_size, resize_channels
from studio.runtime.blocks import ConvBlock, Residual

TASK = "matte-subject"
SIDE = 384  # pixels: every picture is stretched to this square
COARSE = 4  # pixels along the side of one coarse logit
CONTEXT_CHANNELS = 16  # what the transformer hands the decoder at each coarse pixel, its logit first
EDGE_STEPS = 8, 40  # levels between neighbouring pixels that count as a faint edge, and as a line
EVIDENCE_CHANNELS = 28
HEAD_WIDTH = 32  # channels of an attention head
SURE = 0.8  # probability above which a coarse pixel's colour counts as foreground, or background
REGULARISER = 0.01  # squared RGB distance under which two colours say little about alpha


class _Block(nn.Module):
    """Attention to tokens pooled 2 x 2, then an MLP with a depthwise convolution (as PVT v2, Wang 2022)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention_norm, self.mlp_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.query, self.key_value = nn.Linear(width, width), nn.Linear(width, 2 * width)
        self.output = nn.Linear(width, width)
        self.local = nn.Conv2d(width, width, 3, padding=1, groups=width)
        self.mlp = nn.Sequential(nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))

    def forward(self, x: Tensor) -> Tensor:
        """(B, rows, columns, width) to the same."""
        y = self.attention_norm(x)
        pooled = F.avg_pool2d(y.permute(0, 3, 1, 2), 2).permute(0, 2, 3, 1)
        query, key, value = (
            part.flatten(1, 2).unflatten(2, (-1, HEAD_WIDTH)).transpose(1, 2)
            for part in (self.query(y), *self.key_value(pooled).chunk(2, 3))
        )
        x = x + self.output(
            F.scaled_dot_product_attention(query, key, value).transpose(1, 2).reshape(x.shape)
        )
        y = self.mlp_norm(x)
        return x + self.mlp(y + self.local(y.permute(0, 3, 1, 2)).permute(0, 2, 3, 1))


class SubjectNet(nn.Module):
    """`locate` says which pixels are the subject; `refine` draws its edge and says where that is unsure."""

    def __init__(self, width: int = 128, depth: int = 3) -> None:
        super().__init__()
        self.embed, self.embed_class = nn.Linear(dino.CHANNELS, width), nn.Linear(dino.CHANNELS, width)
        self.embed_contact = nn.Conv2d(len(EDGE_STEPS), width, COARSE, COARSE)
        self.blocks = nn.Sequential(*(_Block(width) for _ in range(depth)), nn.LayerNorm(width))
        self.context = nn.Linear(width, CONTEXT_CHANNELS * COARSE**2)
        self.presence = nn.Linear(2 * width, 1)
        self.stem = ConvBlock(EVIDENCE_CHANNELS, 32)
        self.down = ConvBlock(32, 48, stride=2)
        self.inject = nn.Conv2d(CONTEXT_CHANNELS, 48, 3, padding=1)
        self.middle = nn.Sequential(Residual(48), Residual(48, dilation=3))
        self.up = nn.Conv2d(48, 32, 1)
        self.finish = Residual(32)
        self.head = nn.Conv2d(32, 8, 3, padding=1)
        nn.init.zeros_(self.embed_class.weight)
        nn.init.zeros_(self.head.weight)

    def locate(self, tokens: Tensor, contact: Tensor) -> tuple[Tensor, Tensor]:
        """Context (B, 16, 96, 96), and the logit (B) that there is a subject at all.

        Takes `dino_features` and `border_contact`. The context's first channel is the coarse logit.
        """
        tokens = tokens.to(self.embed.weight.dtype)
        x = self.embed(tokens[:, 1:]) + self.embed_class(tokens[:, :1])
        regions = self.embed_contact(F.avg_pool2d(contact, 2).to(x.dtype)).permute(0, 2, 3, 1)
        x = self.blocks(x.view_as(regions) + regions)
        context = F.pixel_shuffle(self.context(x).permute(0, 3, 1, 2), COARSE)
        return context, self.presence(torch.cat([x.mean((1, 2)), x.amax((1, 2))], 1))[:, 0].float()

    def refine(self, context: Tensor, evidence: Tensor) -> Tensor:
        """Logits (B, 2, H, W) of alpha and of "unsure", from `colour_evidence` or a crop of it."""
        half = self.stem(evidence.to(context.dtype, memory_format=torch.channels_last))
        x = self.up(self.middle(self.down(half) + self.inject(context)))
        x = self.finish(half + F.interpolate(x, scale_factor=2, mode="bilinear"))
        alpha, unsure = F.pixel_shuffle(self.head(x).float(), 2).chunk(2, 1)
        coarse = F.interpolate(context[:, :1].float(), scale_factor=COARSE, mode="bilinear")
        return torch.cat([coarse + alpha, unsure], 1)


def border_contact(picture: np.ndarray) -> np.ndarray:
    """(2, H/2, W/2) in -1..1: how much of the border each even region of `picture` (H x W x 3) touches.

    This tells the paper around a line drawing from the paper inside it, which look the same.
    """
    steps = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    steps, maps = np.maximum.reduce(cv2.split(steps)), []
    for edge in EDGE_STEPS:
        count, regions = cv2.connectedComponents((steps < edge).view(np.uint8), connectivity=4)
        border = np.concatenate([regions[0], regions[-1], regions[:, 0], regions[:, -1]])
        shares = np.bincount(border, border > 0, count) / len(border)
        contact = (2 * np.sqrt(shares) - 1).astype(np.float32).take(regions)
        maps.append(resize_channels(contact, half_size(contact.shape)))
    return np.stack(maps)


@torch.no_grad()
def colour_evidence(image: Tensor, contact: Tensor, coarse: Tensor) -> Tensor:
    """(B, 28, H/2, W/2): `image` (B, 3, H, W) against the colours of both sides of `coarse` (H/4) logits."""
    with torch.autocast(image.device.type, enabled=False):
        probability, half = coarse.float().sigmoid(), F.avg_pool2d(image, 2)
        sides = [((side - SURE) / (1 - SURE)).clamp_min(0) ** 2 for side in (probability, 1 - probability)]
        colours = [push_pull_fill(F.avg_pool2d(half, 2), side) for side in sides]
        stacked = torch.cat([*colours, *sides, probability], 1).contiguous()
        fg, bg, is_fg, is_bg, prior = F.interpolate(stacked, scale_factor=2, mode="bilinear").split(
            [3, 3, 1, 1, 1], 1
        )
        pixels = F.pixel_unshuffle(image.contiguous(), 2).unflatten(1, (3, 4))
        alpha = project_alpha(pixels, fg[:, :, None], bg[:, :, None], prior[:, :, None], REGULARISER)
        parts = [
            (pixels - 0.5).flatten(1, 2) * 2,
            alpha[:, 0].clamp(0, 1) * 2 - 1,
            torch.tanh(torch.cat([half - fg, half - bg], 1) * 8),
            colour_likelihoods(half, is_fg, is_bg),
            prior * 2 - 1,
            contact,
        ]
        return torch.cat(parts, 1)
