"""MobileNetV3-Large (Howard et al. 2019), the trunk of both compact networks."""

from torch import Tensor, nn

# Per block: kernel, hidden channels, output channels, squeezed channels (0 for none), stride.
STAGES = (
    ((3, 16, 16, 0, 1),),
    ((3, 64, 24, 0, 2), (3, 72, 24, 0, 1)),
    ((5, 72, 40, 24, 2), (5, 120, 40, 32, 1), (5, 120, 40, 32, 1)),
    ((3, 240, 80, 0, 2), (3, 200, 80, 0, 1), (3, 184, 80, 0, 1), (3, 184, 80, 0, 1)),
    ((3, 480, 112, 120, 1), (3, 672, 112, 168, 1)),
    ((5, 672, 160, 168, 2), (5, 960, 160, 240, 1), (5, 960, 160, 240, 1)),
)
FINE, MIDDLE, DEEP = 40, 112, 960  # channels at strides 8, 16 and 32


def conv_bn(inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return [convolution, nn.BatchNorm2d(outputs)]


class SqueezeExcite(nn.Sequential):
    def __init__(self, channels: int, squeezed: int) -> None:
        super().__init__(
            nn.Linear(channels, squeezed), nn.ReLU(), nn.Linear(squeezed, channels), nn.Hardsigmoid()
        )

    def forward(self, features: Tensor) -> Tensor:
        return features * super().forward(features.mean((2, 3)))[..., None, None]


class InvertedResidual(nn.Sequential):
    def __init__(self, inputs: int, spec: tuple[int, ...], activation: nn.Module) -> None:
        kernel, hidden, outputs, squeezed, stride = spec
        super().__init__(
            *([*conv_bn(inputs, hidden, 1), activation] if hidden != inputs else []),
            *conv_bn(hidden, hidden, kernel, stride, groups=hidden),
            activation,
            *([SqueezeExcite(hidden, squeezed)] if squeezed else []),
            *conv_bn(hidden, outputs, 1),
        )
        self.residual = stride == 1 and inputs == outputs

    def forward(self, features: Tensor) -> Tensor:
        result = super().forward(features)
        return result + features if self.residual else result


class MobileNet(nn.Module):
    """N x C x H x W to features at strides 8, 16 and 32. `short` drops the last block."""

    def __init__(self, inputs: int = 3, short: bool = False) -> None:
        super().__init__()
        self.stem = nn.Sequential(*conv_bn(inputs, 16, 3, 2), nn.Hardswish(inplace=True))
        self.stages, channels = nn.ModuleList(), 16
        for number, stage in enumerate(STAGES):
            blocks = nn.Sequential()
            for spec in stage[: 2 if short and stage is STAGES[-1] else None]:
                blocks.append(
                    InvertedResidual(channels, spec, (nn.ReLU if number < 3 else nn.Hardswish)(inplace=True))
                )
                channels = spec[2]
            self.stages.append(blocks)
        self.last = nn.Sequential(*conv_bn(channels, DEEP, 1), nn.Hardswish(inplace=True))

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        features = [self.stem(pixels)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[3], features[5], self.last(features[6])
