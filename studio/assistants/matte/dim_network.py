"""The network of Wang, Xu and Huang: Deep Image Matting with batch norm and deformable convolutions."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from studio.assistants.matte.deformable import DeformableConv
from studio.runtime.blocks import ConvBlock, imagenet_normalise

STAGES = [(4, 64, 64), (64, 128, 128), (128, 256, 256, 256), (256, 512, 512, 512), (512, 512, 512, 512)]


class DeepImageMatting(nn.Module):
    """VGG16 going down; max-unpooling and 5 x 5 convolutions going up."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.ModuleList(_stage(widths) for widths in STAGES)
        self.dense = ConvBlock(512, 4096, 7)  # VGG's first dense layer, as a convolution
        self.reduce = ConvBlock(4096, 512, 1)
        self.decoder = nn.ModuleList(
            ConvBlock(*widths, 5) for widths in pairwise([512, 512, 256, 128, 64, 64])
        )
        self.head = nn.Conv2d(64, 1, 5, padding=2)

    def prepare(self, image: Tensor, trimap: Tensor) -> Tensor:
        return torch.cat([imagenet_normalise(image), trimap], 1)

    def forward(self, inputs: Tensor) -> list[Tensor]:
        x, indices = inputs.to(self.head.weight.dtype), []
        for stage in self.encoder:
            x, where = F.max_pool2d(stage(x), 2, return_indices=True)
            indices.append(where)
        x = self.reduce(self.dense(x))
        for block in self.decoder:
            x = block(F.max_unpool2d(x, indices.pop(), (2, 2)))
        return [self.head(x).float().sigmoid()]


def _stage(widths: tuple[int, ...]) -> nn.Sequential:
    blocks = [ConvBlock(*pair) for pair in pairwise(widths)]
    if len(blocks) == 3:
        for block in blocks[1:]:
            block[0] = DeformableConv(widths[-1], widths[-1], bias=False)
    return nn.Sequential(*blocks)
