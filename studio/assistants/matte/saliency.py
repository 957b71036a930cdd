"""Roughly where a photo's subject is: a linear read-out of DINOv2's patch features and attention."""

from typing import Any

import numpy as np
import torch
from safetensors.numpy import load_file

from studio.assistants.matte.backbones import normalised
from studio.runtime.device import fast
from studio.runtime.weights import shipped

PROBE = "matte-subject"
PATCH, PATCHES = 14, 28  # the photo is scaled to about 28 x 28 patches
ATTENTION_LAYERS = 6
LIFT = 1.0  # centres the split on the logits that timid photos have


@torch.inference_mode()
def patch_features(picture: np.ndarray, dino: Any) -> np.ndarray:
    """Rows x columns x 420: each patch's features, and the attention that the class token pays it."""
    height, width = picture.shape[:2]
    rows, columns = (
        int(np.clip(round(PATCHES * ratio**0.5), 8, 96)) for ratio in (height / width, width / height)
    )
    with fast(dino.device):
        seen = dino(normalised(picture, (columns * PATCH, rows * PATCH), dino.device), output_attentions=True)
    attention = torch.cat([layer[0, :, 0, 1:] for layer in seen.attentions[-ATTENTION_LAYERS:]]).float()
    features = torch.cat(
        [seen.last_hidden_state[0, 1:].float() / 2, (attention * rows * columns + 0.01).log().T], 1
    )
    return features.view(rows, columns, -1).cpu().numpy()


def saliency(features: np.ndarray) -> np.ndarray:
    """Each patch's chance of being subject."""
    from scipy.special import expit, logit  # slow to import, and a trimap does not need them
    from skimage.filters import threshold_otsu

    probe = load_file(shipped(PROBE))
    logits = (features * probe["weight"]).sum(-1) + probe["bias"]
    # The read-out is timid about kinds it has not met, such as buildings: there the photo's own split counts.
    split = logit(threshold_otsu(expit(logits + LIFT))) - LIFT
    timid = np.clip((3 - np.quantile(logits, 0.99)) / 1.5, 0, 1)
    return expit(logits - 0.8 * timid * min(split, 0)).astype(np.float32)
