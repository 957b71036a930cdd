"""Wang and Yu's losses, and those that pretrain on composed targets. Pictures are N x 3 x H x W in 0..1."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm

from studio.assistants.cartoon.network import ink_colour
from studio.assistants.cartoon.representations import COLOUR_SHIFT, LUMA, SURFACE_EPS, SURFACE_RADIUS
from trainer.task import call_frozen

FLAT_WEIGHT, BORDER_WEIGHT, CRISPNESS_WEIGHT, INK_WEIGHT = 10, 10, 4, 1.5  # of the pretraining losses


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


def composite_ink(flat: Tensor, ink: Tensor) -> Tensor:
    return flat + ink * (ink_colour(flat) - flat)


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


def target_losses(
    flat: Tensor, ink_logits: Tensor, target_flat: Tensor, target_ink: Tensor
) -> dict[str, Tensor]:
    """`crispness` asks for borders as steep as the target's nearby: a blur is no way to hedge their place."""

    def steepness(pictures: Tensor) -> Tensor:
        energy = pictures.diff(dim=2)[..., 1:].square() + pictures.diff(dim=3)[..., 1:, :].square()
        return (functional.avg_pool2d(energy.sum(1, keepdim=True), 6) + 1e-5).sqrt()

    error = flat - target_flat
    return {
        "flat": FLAT_WEIGHT * error.abs().mean(),
        "borders": BORDER_WEIGHT * total_variation(error),
        "crispness": CRISPNESS_WEIGHT * (steepness(flat) - steepness(target_flat)).abs().mean(),
        "ink": INK_WEIGHT * functional.binary_cross_entropy_with_logits(ink_logits, target_ink)
        + INK_WEIGHT * (ink_logits.sigmoid() - target_ink).abs().mean(),
    }
