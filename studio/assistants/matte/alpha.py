"""Alpha from a picture and its trimap, at any size."""

import cv2
import numpy as np
import torch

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
        alpha[core] = _infer(network, picture[outer], trimap[outer])[inner]
    return alpha


@torch.inference_mode()
def _infer(network: Network, picture: np.ndarray, trimap: np.ndarray) -> np.ndarray:
    height, width = trimap.shape
    margins = 0, -height % STRIDE, 0, -width % STRIDE
    padded = [cv2.copyMakeBorder(each, *margins, cv2.BORDER_REFLECT) for each in (picture, trimap)]
    with device_gate(network) as device:
        image, labels = (as_tensor(each, device) for each in padded)
        raw = network(network.prepare(image, (2 * labels).round_() / 2))[0]
        alpha = raw[0, 0, :height, :width].clamp(0, 1).mul_(255).round_().byte().cpu().numpy()
    return np.where(trimap == UNKNOWN, alpha, trimap)
