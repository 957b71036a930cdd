"""Colour transfer and patch matching, which fit a style in minutes where discriminators need hours."""

import torch
from torch import Tensor, nn
from torch.nn import functional

PATCHES = 4096  # of the art, for each VGG stage
LIGHTNESS_TRANSFER = 0.3  # how light a set of pictures is says more about its subjects than its style
MAX_GAIN = 1.25  # on any direction of colour: more would turn noise into blotches


def fit_palette(photos: Tensor, art: Tensor, amount: float) -> list[list[float]]:
    """The 3 x 4 colour matrix that gives the photos' tiles, by `amount`, the mean and spread of the art's."""
    ours, theirs = (tiles[:, ::16, ::16, :3].flatten(0, 2).cpu().double().T / 255 for tiles in (photos, art))
    gains, axes = torch.linalg.eig(theirs.cov() @ (ours.cov() + 1e-5 * torch.eye(3)).inverse())
    matrix = (axes * gains.real.clamp(0, MAX_GAIN**2).sqrt() @ axes.inverse()).real
    centre = theirs.mean(1) - (1 - LIGHTNESS_TRANSFER) * (theirs.mean() - ours.mean())
    whole = torch.cat([matrix, (centre - matrix @ ours.mean(1))[:, None]], 1)
    return torch.eye(3, 4).double().lerp(whole, amount).round(decimals=4).tolist()


def apply_palette(flat: Tensor, palette: list[list[float]]) -> Tensor:
    matrix = flat.new_tensor(palette)[..., None, None]
    return (matrix[:, :3] * flat[:, None]).sum(2) + matrix[:, 3]


class ArtPatches:
    """Nearest-neighbour feature matching (Zhang and others, ECCV 2022).

    Each patch of a drawing moves toward the patch of art most like it, so skies learn from skies.
    """

    @torch.no_grad()
    def __init__(self, vgg: nn.Module, art: Tensor) -> None:
        generator, chunks = torch.Generator().manual_seed(0), art.split(4)
        picks = [
            [
                rows[torch.randperm(len(rows), generator=generator)[: PATCHES // len(chunks)]]
                for rows in stages
            ]
            for stages in (map(_rows, vgg(chunk)[1:]) for chunk in chunks)
        ]
        self._banks = [torch.cat(stage) for stage in zip(*picks, strict=True)]

    def distance(self, stages: list[Tensor]) -> Tensor:
        distances = []
        for stage, bank in zip(stages[1:], self._banks, strict=True):
            stride, centre = stage.shape[2] // stages[-1].shape[2], bank.mean(0)
            ours = functional.normalize(_rows(stage[:, :, ::stride, ::stride]) - centre)
            theirs = functional.normalize(bank - centre)
            nearest = theirs[(ours.detach() @ theirs.T).argmax(1)]
            distances.append(1 - (ours * nearest).sum(1).mean())
        return torch.stack(distances).mean()


def _rows(features: Tensor) -> Tensor:
    return features.permute(0, 2, 3, 1).flatten(0, 2).float()
