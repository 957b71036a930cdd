"""Deformable convolution (Dai et al. 2017) on `grid_sample`."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class DeformableConv(nn.Conv2d):
    """A 3 x 3 convolution whose nine taps each move by a predicted offset. It starts as a plain one."""

    def __init__(self, inputs: int, outputs: int, bias: bool = True) -> None:
        super().__init__(inputs, outputs, 3, padding=1, bias=bias)
        self.offsets = nn.Conv2d(inputs, 18, 3, padding=1)
        for parameter in self.offsets.parameters():
            nn.init.zeros_(parameter)

    def forward(self, input: Tensor) -> Tensor:
        count, _, height, width = input.shape
        dx, dy = self.offsets(input).float().unflatten(1, (2, 9)).unbind(1)  # B, 9, H, W
        taps = torch.arange(9, device=input.device).view(9, 1, 1)
        x = torch.arange(width, device=input.device) + (taps % 3 - 1) + dx
        y = torch.arange(height, device=input.device)[:, None] + (taps // 3 - 1) + dy
        grid = torch.stack([(2 * x + 1) / width - 1, (2 * y + 1) / height - 1], -1).flatten(1, 2)
        samples = F.grid_sample(input.float().contiguous(), grid, align_corners=False)  # B, C, 9 H, W
        mixed = self.weight.flatten(1) @ samples.reshape(count, -1, height * width).to(input.dtype)
        if self.bias is not None:
            mixed = mixed + self.bias[:, None].to(mixed.dtype)
        return mixed.view(count, -1, height, width).contiguous(memory_format=torch.channels_last)
