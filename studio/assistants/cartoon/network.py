"""The generators: from N x 3 x H x W photos in 0..1, N x 1 x H x W grain and half-size face guides."""

from itertools import pairwise
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from studio.assistants.cartoon.faces import GUIDES
from studio.assistants.cartoon.light import LOG_RANGE, TOE, from_log
from studio.runtime.blocks import ConvBlock, Residual
from studio.runtime.networks import as_network_input

STRIDE = 16  # sides must be multiples of this
WORKING_SIDE = 640  # pixels: every picture is drawn with a shorter side of this, so all get the same look
WIDTHS = 32, 64, 96, 128  # channels at each level
GRAIN_SIGMA = 2.8  # pixels
INK_GAIN, INK_FLOOR = 0.25, 0.02  # on the square of the colour under the ink
DETAIL_GAIN, CHANGE_GAIN = 12, 0.1  # on the high-pass input and the colour output; the weights expect these
TINT_GAIN, SKIN_SLOPE, TONE_GAIN, DEPTH_GAIN = 16, 3, 0.7, 0.1  # likewise, on what the layered generator adds
NO_SKIN = -1.5  # where the skin output starts: half-mixed skin would make the first steps noisy
NO_INK_LOGIT = -30.0
SHARPNESS_EPS = 5e-3 / 4  # the paper's, for pictures in 0..1 instead of -1..1


class Maps(NamedTuple):
    """N x C x H x W. Only the layered generator gives those after the ink."""

    flat: Tensor  # RGB in 0..1; shaded, but for the skin
    ink: Tensor  # logits, as is `lines`
    lines: Tensor | None = None  # the ink of line art
    tone: Tensor | None = None  # shadows begin at TONE_STEPS
    depth: Tensor | None = None  # the share of light that the second shadow takes
    skin: Tensor | None = None  # coverage


def make_grain(rng: np.random.Generator, height: int, width: int) -> np.ndarray:
    """H x W blurred noise of unit deviation, which seeds brush strokes where the photo is blank."""
    noise = rng.standard_normal((height, width), np.float32)
    return cv2.GaussianBlur(noise, (0, 0), GRAIN_SIGMA) * np.float32(2 * np.sqrt(np.pi) * GRAIN_SIGMA)


def ink_colour(flat: Any) -> Any:
    """Ink is a near-black shade of the colour under it. Takes arrays or tensors in 0..1."""
    return flat * flat * INK_GAIN + INK_FLOOR


def _upsample(features: Tensor) -> Tensor:
    # Autocast would widen this to float32 on a GPU, and every later layer would pay for it.
    with torch.autocast(features.device.type, enabled=False):
        return functional.interpolate(features, scale_factor=2, mode="bilinear")


def _blur_downsample(pictures: Tensor) -> Tensor:
    """The mean of each 4 x 4 window, two pixels apart; on a CPU, far quicker than `avg_pool2d`."""
    sums = functional.pad(pictures, (1, 1, 1, 1), mode="replicate")
    sums = sums[..., ::2, :] + sums[..., 1::2, :]
    sums = sums[..., ::2] + sums[..., 1::2]
    sums = sums[..., 1:, :] + sums[..., :-1, :]
    return (sums[..., 1:] + sums[..., :-1]) / 16


class BaseGenerator(nn.Module):
    """Holds the settings of a style that apply outside the network."""

    def __init__(
        self,
        fills: bool = False,
        shape_size: float = 1.0,
        palette: Any = None,
        pen: bool = False,
    ) -> None:
        """With `fills`, each shape is given one colour. `shape_size` multiplies the user's.

        `palette` is a 3 x 4 matrix, as lists, for colours in 0..1. A `pen` style has cel shadows, and ink
        of one colour that can be traced to curves; the others' ink is a shade of what is under it.
        """
        super().__init__()
        self.fills, self.shape_size, self.palette, self.pen = fills, shape_size, palette, pen


class Generator(BaseGenerator):
    """A U-Net at half size and below, with a pixel-shuffle head. The styles of version 1 are of this kind."""

    def __init__(self, outputs: int = 5, **style: Any) -> None:
        super().__init__(**style)
        top = WIDTHS[0]
        self.stem = nn.Sequential(nn.Conv2d(7, top, 4, 2, 1, bias=False), nn.BatchNorm2d(top), nn.ReLU(True))
        self.top = ConvBlock(top, top)
        steps = list(pairwise(WIDTHS))
        self.down = nn.ModuleList(nn.Sequential(ConvBlock(a, b, stride=2), Residual(b)) for a, b in steps)
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in steps)
        self.up = nn.ModuleList(Residual(a) for a, _ in steps)
        # For each pixel of a block: a change of colour, the share of detail to keep, ink, and any more.
        self.head = nn.Conv2d(top, 4 * outputs, 3, padding=1)
        nn.init.normal_(self.head.weight, std=0.002)
        nn.init.zeros_(self.head.bias)  # type: ignore[arg-type]

    def forward(self, photos: Tensor, grain: Tensor, guides: Tensor | None = None) -> Maps:
        return Maps(*self._draw(photos, _blur_downsample(photos), grain)[:2])

    def _draw(self, photos: Tensor, half: Tensor, grain: Tensor, hints: Tensor | None = None) -> list[Tensor]:
        """Colour, ink logits and the head's other maps. `hints` are added to the first features."""
        base = _upsample(half)
        detail = photos - base
        precision = next(self.parameters()).dtype
        inputs = [
            each.to(precision).permute(0, 2, 3, 1)
            for each in (photos.mul(4).sub_(2), DETAIL_GAIN * detail, grain)
        ]
        planes = [plane for each in inputs for plane in each.unbind(3)]
        features = self.stem(torch.stack(planes, 3).permute(0, 3, 1, 2))
        features, skips = self.top(features if hints is None else features + hints), []
        for down in self.down:
            skips.append(features)
            features = down(features)
        for narrow, up in zip(self.narrow[::-1], self.up[::-1], strict=True):  # type: ignore[call-overload]
            features = up(_upsample(narrow(features)).add_(skips.pop()))
        outputs = functional.pixel_shuffle(self.head(features), 2)
        outputs = outputs.to(photos.dtype, memory_format=torch.contiguous_format)
        keep, ink, *others = outputs[:, 3:].split(1, 1)
        return [
            torch.addcmul(base, keep, detail).add_(outputs[:, :3], alpha=CHANGE_GAIN),
            2 * ink - 3,
            *others,
        ]


class LayeredGenerator(Generator):
    """Knows of faces, and gives shadows and the ink of line art too.

    Skin is mixed from one measured colour, and its shadows are thresholds of a smooth field, so that the
    first stays flat and the second crisp however unsure the network is.
    """

    def __init__(self, **style: Any) -> None:
        super().__init__(outputs=9, **style)
        self.guide = nn.Conv2d(GUIDES, WIDTHS[0], 3, padding=1, bias=False)
        nn.init.normal_(self.guide.weight, std=0.01)
        nn.init.constant_(self.head.bias[-4:], NO_SKIN)  # type: ignore[index]

    def forward(self, photos: Tensor, grain: Tensor, guides: Tensor | None = None) -> Maps:
        half, hints = _blur_downsample(photos), None
        if guides is not None:
            against_skin = (half.div(TOE).log1p() / LOG_RANGE - guides[:, :3]) * guides[:, 3:4]
            tint = TINT_GAIN * (against_skin - against_skin.mean(1, keepdim=True))
            hints = self.guide(as_network_input(self, torch.cat([tint, guides[:, 3:]], 1)))
        flat, ink, lines, tone, depth, skin = self._draw(photos, half, grain, hints)
        if guides is None:
            skin = torch.zeros_like(skin)
        else:
            skin = skin.mul(SKIN_SLOPE).sigmoid() * functional.interpolate(guides[:, 3:4], scale_factor=2)
            flat = with_skin(flat, guides, skin)
        return Maps(flat, ink, ink + lines, TONE_GAIN * tone, DEPTH_GAIN * (depth + 2), skin)


def with_skin(flat: Tensor, guides: Tensor, skin: Tensor) -> Tensor:
    return flat.lerp(functional.interpolate(from_log(guides[:, :3]), scale_factor=2), skin)


class WhiteBoxGenerator(BaseGenerator):
    """Wang and Yu's U-Net, 1.47 M parameters. It uses no grain and draws no separate ink."""

    def __init__(self, **style: Any) -> None:
        super().__init__(**style)

        def conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
            return nn.Sequential(
                nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2), nn.LeakyReLU(0.2, True)
            )

        self.stem = conv(3, 32, 7)
        self.down1 = nn.Sequential(conv(32, 32, stride=2), conv(32, 64))
        self.down2 = nn.Sequential(conv(64, 64, stride=2), conv(64, 128))
        self.blocks = nn.ModuleList(nn.Sequential(conv(128, 128), conv(128, 128)[0]) for _ in range(4))
        self.up2 = conv(128, 64)
        self.up1 = nn.Sequential(conv(64, 64), conv(64, 32))
        self.head = nn.Sequential(conv(32, 32), conv(32, 3, 7)[0])

    def forward(self, photos: Tensor, grain: Tensor, guides: Tensor | None = None) -> Maps:
        full = self.stem(as_network_input(self, 2 * photos - 1))
        half = self.down1(full)
        features = self.down2(half)
        for block in self.blocks:
            features = features + block(features)
        features = self.up1(_upsample(self.up2(features)) + half)
        colour = self.head(_upsample(features) + full).float()
        return Maps((colour + 1) / 2, torch.full_like(grain, NO_INK_LOGIT))


def build_generator(paper: bool = False, layered: bool = False, **style: Any) -> BaseGenerator:
    return (WhiteBoxGenerator if paper else LayeredGenerator if layered else Generator)(**style)
