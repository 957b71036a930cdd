"""What lets a finetune pick up an artist's manner in minutes, where the discriminators would need hours."""

from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.nn import functional

from studio.cartoon.network import Style
from trainer.cartoon.losses import inked

PATCHES = 4096  # of the art, for each VGG stage
MOST_GAIN = 1.25  # on any direction of colour: more would turn noise into blotches


class Anchor(nn.Module):
    """The starting style's drawing, in the art's palette. Held to the photo, a style fades back into it."""

    matrix: Tensor
    offset: Tensor

    def __init__(self, start: Style, photos: Tensor, art: Tensor, palette: float) -> None:
        """`photos` and `art` are N x 3 colours in 0..1; `palette` is how far one moves to the other."""
        super().__init__()
        self.start = deepcopy(start).requires_grad_(False)
        identity = torch.eye(3, device=art.device)
        gains, axes = torch.linalg.eig(art.T.cov() @ (photos.T.cov() + 1e-5 * identity).inverse())
        matrix = (axes @ gains.real.clamp(0, MOST_GAIN**2).sqrt().diag().to(axes) @ axes.inverse()).real
        self.register_buffer("matrix", identity.lerp(matrix, palette))
        self.register_buffer("offset", palette * (art.mean(0) - matrix @ photos.mean(0)))

    @torch.no_grad()
    def forward(self, photos: Tensor, grain: Tensor) -> Tensor:
        flat, ink_logits = self.start.eval()(photos, grain)
        recoloured = torch.einsum("ij,njhw->nihw", self.matrix, flat) + self.offset.view(3, 1, 1)
        return inked(recoloured.clamp(0, 1), ink_logits.sigmoid())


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
