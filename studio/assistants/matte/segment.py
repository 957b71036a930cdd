"""Things in a photo, from points and boxes, by SAM 2.1 (Ravi et al. 2024)."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from studio.assistants.matte.backbones import normalised
from studio.runtime.device import fast

INPUT_SIDE = 1024


class Segmenter:
    """Looks at a photo once, which is slow; each prompt after that is quick."""

    @torch.inference_mode()
    def __init__(self, picture: np.ndarray, sam: Any) -> None:
        self._sam = sam
        with fast(sam.device):
            self._features = sam.get_image_embeddings(
                normalised(picture, (INPUT_SIDE, INPUT_SIDE), sam.device)
            )

    @torch.inference_mode()
    def masks(
        self, points: np.ndarray | None = None, box: np.ndarray | None = None, draft: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Three readings of a prompt, as 3 x 256 x 256 logits over the whole photo, and SAM's trust in each.

        `points` (N x 2) and `box` (left, top, right, bottom) are x and y in 0..1. With `draft`, earlier
        logits, there is one reading: a surer version of those.
        """

        def given(values: np.ndarray | None, scale: float = INPUT_SIDE) -> Tensor | None:
            if values is None:
                return None
            return torch.tensor(values * scale, dtype=torch.float32, device=self._sam.device)[None, None]

        with fast(self._sam.device):
            found = self._sam(
                image_embeddings=self._features,
                input_points=given(points),
                input_boxes=given(box),
                input_masks=given(draft, 1),
                multimask_output=draft is None,
            )
        return found.pred_masks[0, 0].float().cpu().numpy(), found.iou_scores[0, 0].float().cpu().numpy()
