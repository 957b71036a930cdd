"""Wang and Yu's losses, and those that pretrain on composed targets. Pictures are N x 3 x H x W in 0..1."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm

from studio.assistants.cartoon.light import INK_GREY, LOG_RANGE, LUMA, SHADOW_DEPTH, TOE, TONE_STEPS
from studio.assistants.cartoon.network import Maps, ink_colour, with_skin
from studio.assistants.cartoon.representations import (
    COLOUR_SHIFT,
    SURFACE_EPS,
    SURFACE_RADIUS,
    structure,
    to_uint8,
)
from trainer.task import Batch, call_frozen

# Weights of the pretraining losses, and what a head's and a facial feature's pixels count beyond others.
FLAT_WEIGHT, BORDER_WEIGHT, CRISPNESS_WEIGHT, TONE_WEIGHT, DEPTH_WEIGHT = 10, 14, 6, 1.0, 0.5
SKIN_WEIGHT, INK_WEIGHT, LINES_WEIGHT = 0.7, 1.3, 0.6
HEAD_WEIGHT, FEATURE_WEIGHT = 0.5, 2.0
INK_BIAS, MIN_TONE_WEIGHT, SKIN_TONE_WEIGHT = 0.9, 0.1, 0.6
TONE_SLOPE = 8  # of the soft thresholds through which the joint losses reach the tone field


class Discriminator(nn.Sequential):
    """A PatchGAN discriminator with spectral norm."""

    def __init__(self, channels: int) -> None:
        layers: list[nn.Module] = []
        for width in 32, 64, 128:
            for stride in 2, 1:
                layers += [spectral_norm(nn.Conv2d(channels, width, 3, stride, 1)), nn.LeakyReLU(0.2)]
                channels = width
        super().__init__(*layers, spectral_norm(nn.Conv2d(channels, 1, 1)))

    def losses(self, art: Tensor, drawn: Tensor) -> tuple[Tensor, Tensor]:
        """The generator's least-squares loss, and this discriminator's own."""
        art, drawn = 2 * art - 1, 2 * drawn - 1
        real, fake = self(torch.cat([art, drawn.detach()])).float().split([len(art), len(drawn)])
        generator_loss = (call_frozen(self, drawn).float() - 1).square().mean()
        return generator_loss, ((real - 1).square().mean() + fake.square().mean()) / 2


def composite(maps: Maps) -> Tensor:
    """Nearly as the application draws them, with gradients."""
    flat, ink = maps.flat, maps.ink.sigmoid()
    if maps.tone is None or maps.skin is None:
        return flat + ink * (ink_colour(flat) - flat)
    shadows = torch.stack([(TONE_SLOPE * (maps.tone - step)).sigmoid() for step in TONE_STEPS]).mean(0)
    return flat * (1 - shadows * SHADOW_DEPTH * maps.skin) * (1 - ink) + ink * INK_GREY / 255


def target_maps(target: Batch) -> Maps:
    flat = with_skin(target["flat"], target["guides"], target["skin"])
    return Maps(flat, target["ink"].logit(1e-4), None, target["tone"], target["depth"], target["skin"])


def flat_regions(pictures: Tensor) -> Tensor:
    """The structure representation of each picture."""
    pixels = to_uint8(pictures.detach().permute(0, 2, 3, 1).float().cpu().numpy())
    return (
        torch.from_numpy(np.stack([structure(each) for each in pixels]))
        .to(pictures.device)
        .permute(0, 3, 1, 2)
        / 255
    )


def guided(guide: Tensor, source: Tensor, radius: int, eps: float) -> Tensor:
    """The guided filter, channel by channel, with gradients."""

    def mean(values: Tensor) -> Tensor:
        for kernel, padding in ((1, 2 * radius + 1), (0, radius)), ((2 * radius + 1, 1), (radius, 0)):
            values = functional.avg_pool2d(values, kernel, 1, padding, count_include_pad=False)
        return values

    guide, source = guide.contiguous(), source.contiguous()
    guide_mean, source_mean = mean(guide), mean(source)
    gradient_magnitude = (mean(guide * source) - guide_mean * source_mean) / (
        mean(guide**2) - guide_mean**2 + eps
    )
    return mean(gradient_magnitude) * guide + mean(source_mean - gradient_magnitude * guide_mean)


def surface(pictures: Tensor, ignore_cast: bool) -> Tensor:
    smooth = guided(pictures, pictures, SURFACE_RADIUS, SURFACE_EPS)
    return smooth - smooth.mean((2, 3), keepdim=True) + 0.5 if ignore_cast else smooth


def texture(pictures: Tensor, shift: Tensor) -> Tensor:
    """One random mix of the channels; `shift` holds three values in -1..1."""
    mix = COLOUR_SHIFT * shift + (1 - COLOUR_SHIFT) * shift.new_tensor(LUMA)
    return (pictures * mix.view(3, 1, 1)).sum(1, keepdim=True)


def total_variation(pictures: Tensor) -> Tensor:
    return pictures.diff(dim=2).abs().mean() + pictures.diff(dim=3).abs().mean()


def feature_distance(ours: Tensor, theirs: Tensor) -> Tensor:
    """Relative to the features' size, so that one weight suits any VGG stage."""
    return (ours - theirs).abs().float().mean() / (theirs.detach().float().mean() + 1e-3)


def _skin_loss(skin: Tensor, wanted: Tensor, head: Tensor) -> Tensor:
    """Cross entropy within heads. Torch's own refuses probabilities under autocast."""
    share, wanted = ((each / (head + 1e-3)).clamp(1e-4, 1 - 1e-4) for each in (skin, wanted))
    return -(head * (wanted * share.log() + (1 - wanted) * (-share).log1p())).mean()


def target_losses(maps: Maps, target: Batch) -> dict[str, Tensor]:
    """`crispness` asks for borders as steep as the target's nearby: a blur is no way to hedge their place."""
    assert (
        maps.lines is not None and maps.tone is not None and maps.depth is not None and maps.skin is not None
    )

    def steepness(pictures: Tensor) -> Tensor:
        energy = pictures.diff(dim=2)[..., 1:].square() + pictures.diff(dim=3)[..., 1:, :].square()
        return (functional.avg_pool2d(energy.sum(1, keepdim=True), 6) + 1e-5).sqrt()

    def coverage_loss(logits: Tensor, wanted: Tensor) -> Tensor:
        """Missing ink costs more than adding it, or a line whose place is unsure would fade."""
        entropy = functional.binary_cross_entropy_with_logits(
            logits, wanted, weight * (1 + INK_BIAS * wanted)
        )
        return entropy + (weight * (logits.sigmoid() - wanted).abs()).mean()

    head = functional.interpolate(target["guides"][:, 3:4], scale_factor=2)
    weight = 1 + HEAD_WEIGHT * head + FEATURE_WEIGHT * target["features"]
    flat = with_skin(target["flat"], target["guides"], target["skin"])
    error = (maps.flat - flat) / (flat + TOE) / LOG_RANGE  # as on the log scale
    tone_error = (maps.tone - target["tone"]) * (MIN_TONE_WEIGHT + SKIN_TONE_WEIGHT * target["skin"])
    return {
        "flat": FLAT_WEIGHT * (weight * error.abs()).mean(),
        "borders": BORDER_WEIGHT * total_variation(weight * error),
        "crispness": CRISPNESS_WEIGHT * (steepness(maps.flat) - steepness(flat)).abs().mean(),
        "tone": TONE_WEIGHT * ((weight * tone_error.abs()).mean() + 2 * total_variation(tone_error)),
        "depth": DEPTH_WEIGHT * (maps.depth - target["depth"]).abs().mean(),
        "skin": SKIN_WEIGHT * _skin_loss(maps.skin, target["skin"], head),
        "ink": INK_WEIGHT * coverage_loss(maps.ink, target["ink"]),
        "lines": LINES_WEIGHT * coverage_loss(maps.lines, target["lines"]),
    }
