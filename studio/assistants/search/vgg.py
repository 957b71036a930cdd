"""The shape encoder as Yu et al. (2019) published it."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from studio.assistants.search.edges import edge_layers, soft_edges
from studio.assistants.search.features import Features
from studio.runtime.networks import as_network_input

VGG_STAGES = (64, 2), (128, 2), (256, 3), (512, 3), (512, 3)  # channels and convolutions


def vgg16(stages: int = 5) -> nn.Sequential:
    """Its convolutions and poolings, numbered as in timm and torchvision."""
    layers, channels = nn.Sequential(), 3
    for width, depth in VGG_STAGES[:stages]:
        for _ in range(depth):
            layers.extend([nn.Conv2d(channels, width, 3, padding=1), nn.ReLU(inplace=True)])
            channels = width
        layers.append(nn.MaxPool2d(2))
    return layers


class VggEncoder(nn.Module):
    """Yu et al.: a VGG for each layer, with 512 values from FC7. The three share a frozen FC6."""

    side = 224
    widths = 512, 512

    def __init__(self) -> None:
        super().__init__()
        self.trunks = nn.ModuleList(vgg16() for _ in range(3))
        self.fc6 = nn.Linear(512 * 7 * 7, 4096).requires_grad_(False)
        self.fc7 = nn.ModuleList(nn.Linear(4096, 512) for _ in range(3))

    def sketches(self, layers: Tensor) -> Features:
        grey = as_network_input(self, 2 - 4 * layers)
        maps = torch.stack(
            [trunk(grey[:, [number] * 3]).flatten(1) for number, trunk in enumerate(self.trunks)]
        )
        values = torch.stack(
            [fc7(hidden) for fc7, hidden in zip(self.fc7, self.fc6(maps).relu(), strict=True)], 1
        )
        values = F.normalize(values.float(), dim=2)
        return Features(values, values)

    def photos(self, rgb: Tensor, aspect: Tensor) -> Features:
        with torch.autocast(rgb.device.type, enabled=False):
            layers = edge_layers(soft_edges(rgb))
        return self.sketches(layers)
