"""The object under a click or in a box, by SAM 2.1 (Ravi et al. 2024)."""

from functools import cache
from typing import Any

import cv2
import numpy as np
import torch

from studio.assistants.matte.models import SAM
from studio.assistants.matte.tensors import as_tensor
from studio.imaging.sizes import resize_channels
from studio.runtime.blocks import imagenet_normalise
from studio.runtime.device import autocast_fast
from studio.runtime.gate import device_gate

INPUT_SIDE = 512  # pixels: half of what SAM was trained at, and over four times as fast
SPECK = 0.03  # of a mask's largest region: smaller islands are noise
CERTAIN = 8.0  # logits are clipped to this; a hole that reaches no third of it is noise
LENIENCE = 1.5  # added to a click's logits, so that its box takes in the parts that SAM nearly chose
MOST_TAKEN = 0.8  # of what a click can change
LEAST_NEW = 0.3  # of a mask: the part that a click must change
PROMPT_POINTS = 4


class Segmenter:
    """Encodes a picture (H x W x 3) once, which is slow; each prompt after that is quick.

    Prompts are x and y in 0..1. Masks are square float32 logits, stretched over the whole picture.
    """

    @torch.inference_mode()
    def __init__(self, picture: np.ndarray, device: torch.device) -> None:
        self._sam, square = _load(device), resize_channels(picture, (INPUT_SIDE, INPUT_SIDE))
        with device_gate(device), autocast_fast(device):
            self._embeddings = self._sam.get_image_embeddings(imagenet_normalise(as_tensor(square, device)))

    def object_at(self, point: np.ndarray, changeable: np.ndarray | None = None) -> np.ndarray:
        """The mask of the whole object at `point`: the person, not the shirt.

        SAM offers a whole, a part and a detail, and is often least sure of the whole. So the largest is
        grown by a prompt of points spread over it, and asked for again by its box. `changeable`, a boolean
        mask of any size, is where the click can have an effect.
        """
        mask = _largest(self._candidates(input_points=point[None]), changeable)
        if mask.max() <= 0:
            return mask
        grown = _largest(self._candidates(input_points=_spread_points(mask, point)), changeable)
        return self.object_in(box_of(np.maximum(mask, grown)))

    def object_in(self, box: np.ndarray) -> np.ndarray:
        """The mask of the object that fills `box` (left, top, right, bottom)."""
        masks = self._candidates(input_boxes=box)
        left, top, right, bottom = (box * masks.shape[1]).round().astype(int)
        inside = (masks[:, top:bottom, left:right] > 0).sum((1, 2))
        outside = (masks > 0).sum((1, 2)) - inside
        return _despeckled(masks[np.argmax(inside - 2 * outside)])

    @torch.inference_mode()
    def _candidates(self, **prompts: np.ndarray) -> np.ndarray:
        """SAM's three masks for `input_points` (N x 2) or `input_boxes` (4)."""
        with device_gate(self._sam) as device, autocast_fast(device):
            inputs = {
                name: torch.tensor(prompt * INPUT_SIDE, dtype=torch.float32, device=device)[None, None]
                for name, prompt in prompts.items()
            }
            return (
                self._sam(image_embeddings=self._embeddings, **inputs).pred_masks[0, 0].float().cpu().numpy()
            )


def box_of(mask: np.ndarray) -> np.ndarray:
    """Left, top, right and bottom, in 0..1, of a square mask's positive logits."""
    x, y, width, height = cv2.boundingRect((mask > 0).view(np.uint8))
    return np.array([x, y, x + width, y + height]) / len(mask)


def _largest(masks: np.ndarray, changeable: np.ndarray | None) -> np.ndarray:
    """Of `masks` (3, S, S); but not one that takes nearly all that is `changeable`, or is mostly not so."""
    areas = (masks > 0).sum((1, 2))
    if changeable is not None:
        changeable = cv2.resize(changeable.view(np.uint8), masks.shape[1:], interpolation=cv2.INTER_NEAREST)
        taken = ((masks > 0) & changeable).sum((1, 2))
        areas = np.where((taken > MOST_TAKEN * changeable.sum()) | (taken < LEAST_NEW * areas), -areas, areas)
    return _despeckled(masks[areas.argmax()] + LENIENCE)


def _spread_points(mask: np.ndarray, first: np.ndarray) -> np.ndarray:
    """N x 2: `first`, then points inside `mask` by farthest-point sampling."""
    inside = np.argwhere(cv2.erode((mask > 0).view(np.uint8), None))[:, ::-1]
    inside, points = np.vstack([first, (inside + 0.5) / len(mask)]), first[None]
    while len(points) < PROMPT_POINTS:
        points = np.vstack([points, inside[np.linalg.norm(inside[:, None] - points, axis=2).min(1).argmax()]])
    return points


def _despeckled(logits: np.ndarray) -> np.ndarray:
    """Without small islands, and without the small holes that SAM is unsure of."""
    logits = cv2.blur(logits.clip(-CERTAIN, CERTAIN), (2, 2), anchor=(0, 0))
    logits = cv2.blur(logits, (2, 2), anchor=(1, 1))  # SAM dithers where it is unsure
    _, islands = cv2.connectedComponents((logits > 0).view(np.uint8))
    areas = np.bincount(islands.ravel(), logits.ravel() > 0)
    small = SPECK * areas.max()
    logits[(islands > 0) & (areas[islands] < small)] = -CERTAIN
    count, holes = cv2.connectedComponents((logits <= 0).view(np.uint8))
    is_open = np.bincount(holes[logits < -CERTAIN / 3], minlength=count) > 0
    logits[(holes > 0) & ~is_open[holes]] = CERTAIN
    return logits


@cache
def _load(device: torch.device) -> Any:
    import transformers

    transformers.logging.set_verbosity_error()  # the checkpoint also holds SAM's video layers
    transformers.logging.disable_progress_bar()
    config = transformers.Sam2Config.from_pretrained(SAM.fetch())
    config.prompt_encoder_config.image_size = INPUT_SIDE
    config.vision_config.backbone_feature_sizes = [[INPUT_SIDE // stride] * 2 for stride in (4, 8, 16)]
    sam = transformers.Sam2Model.from_pretrained(SAM.fetch(), config=config).requires_grad_(False)
    with device_gate(device):
        return sam.to(device)
