"""What a shape encoder makes of a picture: one feature for each layer of a sketch or of a photo's edges."""

from typing import NamedTuple

from torch import Tensor


class Features(NamedTuple):
    pose: Tensor  # N x 3 x D
    subject: Tensor  # N x 3 x E
    logits: Tensor | None = None  # N x 3 x the trained subjects
