"""Finding a figure that is small in its photo, from SigLIP's patch features. Distilled from Cut-out."""

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from studio.assistants.search.layout import DEPTH

SMALL = 0.5  # of the photo's long side: the largest figure that is looked at again, close up
DOMINANT = 0.6  # of all that is taken for subject: what the figure must hold
FAINT, SURE = -1.0, 2.0  # logits: where a figure ends, and what it must reach somewhere
FRAME = 1.35  # a close-up's side, in the figure's long sides


class Locator(nn.Sequential):
    """N x 14 x 14 x D centred patch features to N x 14 x 14 logits of the main subject."""

    def __init__(self, width: int = 32) -> None:
        super().__init__(
            nn.Dropout(0.2),
            nn.Conv2d(2 * DEPTH, width, 1),
            nn.GELU(),
            nn.Conv2d(width, width, 3, padding=1),
            nn.GELU(),
            nn.Conv2d(width, 1, 3, padding=1),
        )

    def forward(self, patches: Tensor) -> Tensor:
        maps = F.layer_norm(patches, [DEPTH]).permute(0, 3, 1, 2)
        return super().forward(torch.cat([maps, maps - maps.mean((2, 3), keepdim=True)], 1))[:, 0]


def figure_box(logits: np.ndarray) -> np.ndarray | None:
    """Left, top, right and bottom in 0..1 of the one figure in a grid of logits, if there is one."""
    if logits.max() < SURE:
        return None
    _, parts, stats, _ = cv2.connectedComponentsWithStats((logits > FAINT).view(np.uint8))
    left, top, width, height, area = stats[parts.flat[logits.argmax()]]
    is_alone = area >= DOMINANT * stats[1:, -1].sum()
    return np.array([left, top, left + width, top + height]) / len(logits) if is_alone else None


def close_up(photo: np.ndarray, box: np.ndarray | None) -> np.ndarray | None:
    """The square of an H x W x 3 photo around the figure in `box`, if that is small."""
    if box is None:
        return None
    size = np.array(photo.shape[1::-1])
    low, high = box.reshape(2, 2) * size
    if (longest := (high - low).max()) > SMALL * size.max():
        return None
    sides = np.minimum(np.ceil(FRAME * longest), size).astype(int)
    left, top = np.clip((low + high - sides) / 2, 0, size - sides).astype(int)
    return photo[top : top + sides[1], left : left + sides[0]]
