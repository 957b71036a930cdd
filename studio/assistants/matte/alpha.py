"""Alpha from a picture and its trimap, at any size."""

import cv2
import numpy as np
import torch
from torch import Tensor

from studio.assistants.matte.closed_form import closed_form
from studio.assistants.matte.network import STRIDE, Network
from studio.assistants.matte.tensors import as_tensor
from studio.assistants.matte.tiling import tiles_covering
from studio.assistants.matte.trimap import UNKNOWN, banded, resized, unknown_depth
from studio.imaging.sizes import half_size, resize_channels
from studio.runtime.gate import device_gate
from studio.runtime.progress import Progress

WIDEST_UNKNOWN = 72  # pixels: the network sees well this far from a known one
MOST_PIXELS = 2_300_000  # pixels: in larger photos, hair and edges are broader than the network has seen them
MARGIN = 4  # pixels of a half-size matte that stay unknown around its soft parts
PURE = 5  # alpha this close to 0 or 255 counts as pure
# Closed-form matting of the soft pixels, at full size and held close to the network's alpha.
REFINEMENT_STEPS, REFINEMENT_DAMPING, REFINEMENT_EPSILON = 8, 0.1, 3e-7
MOST_REFINED = 200_000  # soft pixels in a tile: the solver needs about a kilobyte for each


def estimate_alpha(
    network: Network, picture: np.ndarray, trimap: np.ndarray, progress: Progress | None = None
) -> np.ndarray:
    """H x W uint8 alpha for `picture` (H x W x 3) that agrees with the known pixels of a clean `trimap`.

    In a large photo, or between scribbles, a matte at half size first narrows the unknown region.
    """
    height, width = trimap.shape
    if min(height, width) > WIDEST_UNKNOWN and (
        trimap.size > MOST_PIXELS or unknown_depth(trimap) > WIDEST_UNKNOWN
    ):
        half = half_size(trimap.shape)
        coarse = estimate_alpha(network, resize_channels(picture, half), resized(trimap, half), progress)
        narrowed = banded(coarse >= 255 - PURE, coarse <= PURE, MARGIN)
        trimap = np.where(
            trimap == UNKNOWN, cv2.resize(narrowed, (width, height), interpolation=cv2.INTER_NEAREST), trimap
        )
    alpha = trimap.copy()
    for core, outer, inner in (progress or Progress()).over(tiles_covering(trimap == UNKNOWN)):
        alpha[core] = _infer(network, picture[outer], trimap[outer], trimap.size <= MOST_PIXELS)[inner]
    return alpha


@torch.inference_mode()
def _infer(network: Network, picture: np.ndarray, trimap: np.ndarray, refine: bool) -> np.ndarray:
    height, width = trimap.shape
    margins = 0, -height % STRIDE, 0, -width % STRIDE
    padded = [cv2.copyMakeBorder(each, *margins, cv2.BORDER_REFLECT) for each in (picture, trimap)]
    with device_gate(network) as device:
        image, labels = (as_tensor(each, device) for each in padded)
        labels = (2 * labels).round_() / 2
        raw = network(network.prepare(image, labels))[0]
        alpha = torch.where(labels == 0.5, raw.clamp(0, 1), labels)
        if refine:
            alpha = _refined(image, alpha)
        levels = alpha[0, 0, :height, :width].mul(255).round_().byte().cpu().numpy()
    return np.where(trimap == UNKNOWN, levels, trimap)


def _refined(image: Tensor, alpha: Tensor) -> Tensor:
    """The network works at half size; the colours of single pixels correct what it leaves soft."""
    soft = (alpha - 0.5).abs_() < 0.5 - PURE / 255
    if soft.count_nonzero() > MOST_REFINED:
        return alpha
    return closed_form(image, alpha, soft, REFINEMENT_STEPS, REFINEMENT_DAMPING, REFINEMENT_EPSILON)
