"""The network that tells a border between colours from a fold or a strand, and the file's two networks."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, pad

from studio.assistants.flats.grouper import Grouper
from studio.assistants.flats.measurements import panel_size
from studio.imaging.masks import distance_inside
from studio.imaging.sizes import resize_channels, scaled_size
from studio.runtime.blocks import ConvBlock, Residual
from studio.runtime.gate import device_gate
from studio.runtime.networks import as_network_input

SIDE = 384  # px: the size at which the network sees a panel
PANEL = 2200  # px; a larger picture is likely a page of several panels, and is reduced less
MOST_PIXELS = 4_000_000  # that the network sees, of a long strip
EMBEDDING = 8
STRIDE = 2  # of the maps
TYPICAL_LINE = 0.7  # quantile of the inked pixels


class BorderNetwork(nn.Module):
    """A U-Net from `planes_of` to a border logit, and an embedding that is alike within one flat colour."""

    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.stem = ConvBlock(3, widths[0], 5, STRIDE)
        self.down = nn.ModuleList(
            nn.Sequential(ConvBlock(a, b, stride=2), Residual(b)) for a, b in pairwise(widths)
        )
        self.middle = Residual(widths[-1], dilation=2)
        self.narrow = nn.ModuleList(ConvBlock(b, a, 1) for a, b in pairwise(widths))
        self.up = nn.ModuleList(ConvBlock(width, width) for width in widths[:-1])
        self.head = nn.Conv2d(widths[0], 1 + EMBEDDING, 1)

    def forward(self, planes: Tensor) -> Tensor:
        skips = [self.stem(planes)]
        for stage in self.down:
            skips.append(stage(skips[-1]))
        features = self.middle(skips.pop())
        for narrow, up, skip in reversed(list(zip(self.narrow, self.up, skips, strict=True))):
            features = up(interpolate(narrow(features), scale_factor=2) + skip)
        return self.head(features)


class FlatsNetwork(nn.Module):
    def __init__(self, widths: list[int], hidden: int, rounds: int) -> None:
        super().__init__()
        self.borders, self.grouper = BorderNetwork(widths), Grouper(2 * EMBEDDING, hidden, rounds)


def planes_of(ink: np.ndarray) -> np.ndarray:
    """h x w x 3 uint8: the ink against a typical line, the distance from it, and 255 to mark the page."""
    size = panel_size(ink.shape)
    scale = min(SIDE / size * max(size / PANEL, 1) ** 0.5, (MOST_PIXELS / ink.size) ** 0.5)
    small = resize_channels(ink, scaled_size(ink.shape, scale)).astype(np.float32)
    inked = small[small > small.max() / 16]
    small /= np.quantile(inked, TYPICAL_LINE) if len(inked) else 1
    distance = np.log1p(distance_inside(small < 0.25).clip(max=SIDE)) / np.log1p(SIDE)
    return (255 * np.dstack([np.tanh(small * 0.7), distance, np.ones_like(small)])).astype(np.uint8)


def distance_of(planes: np.ndarray) -> np.ndarray:
    """From the ink, in the planes' own pixels."""
    return np.expm1(planes[..., 1] / 255 * np.log1p(SIDE))


def predict(network: BorderNetwork, planes: np.ndarray) -> np.ndarray:
    """float32 maps at half the size of `planes`, channels last, from them and from their mirror image."""
    height, width = planes.shape[:2]
    step = STRIDE << len(network.down)
    pixels = torch.from_numpy(np.stack([planes, planes[:, ::-1]])).permute(0, 3, 1, 2) / 255
    pixels = pad(pixels, (step, step + -width % step, step, step + -height % step))
    with torch.inference_mode(), device_gate(next(network.parameters()).device):
        maps = network(as_network_input(network, pixels)).float().permute(0, 2, 3, 1).cpu().numpy()
    margin = step // STRIDE
    plain, mirrored = maps[:, margin : margin + -(-height // STRIDE), margin : margin + -(-width // STRIDE)]
    mirrored = mirrored[:, ::-1]
    return np.dstack(
        [(plain[..., 0] + mirrored[..., 0]) / 2, plain[..., 1:] / 2**0.5, mirrored[..., 1:] / 2**0.5]
    )
