"""What a shape encoder makes of a picture: one feature for each layer of a sketch or of a photo's edges."""

from typing import NamedTuple

import torch
from torch import Tensor

POSE_WEIGHT = 0.3  # beside the subject, in a layer's whole feature


class Features(NamedTuple):
    pose: Tensor  # N x 3 x D
    subject: Tensor  # N x 3 x E
    logits: Tensor | None = None  # N x 3 x the trained subjects

    def concatenated(self) -> Tensor:
        """N x 3 x (D + E): each layer's whole feature."""
        return torch.cat([POSE_WEIGHT * self.pose, self.subject], 2)
