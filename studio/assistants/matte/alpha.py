"""Alpha from a picture and its trimap, at any size."""

import cv2
import numpy as np
import torch

from studio.assistants.matte.network import STRIDE, Network
from studio.assistants.matte.pieces import pieces
from studio.assistants.matte.planes import as_planes
from studio.assistants.matte.trimap import UNKNOWN, banded, resized, unknown_depth
from studio.imaging.sizes import half_size, plain_resize
from studio.runtime.progress import Progress

REACH = 72  # the network sees well this far from a known pixel
FAMILIAR = 2_300_000  # pixels: in larger photos, hair and edges are broader than the network has seen them
MARGIN = 4  # pixels of a half-size matte that stay unknown around its soft parts
NEARLY = 5  # alpha this close to 0 or 255 counts as pure


def estimate_alpha(
    network: Network, picture: np.ndarray, trimap: np.ndarray, progress: Progress | None = None
) -> np.ndarray:
    """H x W uint8 alpha for `picture` (H x W x 3) that agrees with the known pixels of a clean `trimap`.

    In a large photo, or between scribbles, a matte at half size first narrows the unknown region.
    """
    height, width = trimap.shape
    if min(height, width) > REACH and (trimap.size > FAMILIAR or unknown_depth(trimap) > REACH):
        half = half_size(trimap.shape)
        coarse = estimate_alpha(network, plain_resize(picture, half), resized(trimap, half), progress)
        narrowed = banded(coarse >= 255 - NEARLY, coarse <= NEARLY, MARGIN)
        trimap = np.where(
            trimap == UNKNOWN, cv2.resize(narrowed, (width, height), interpolation=cv2.INTER_NEAREST), trimap
        )
    alpha = trimap.copy()
    for core, outer, inner in (progress or Progress()).over(pieces(trimap == UNKNOWN)):
        alpha[core] = _infer(network, picture[outer], trimap[outer])[inner]
    return alpha


@torch.inference_mode()
def _infer(network: Network, picture: np.ndarray, trimap: np.ndarray) -> np.ndarray:
    height, width = trimap.shape
    device = next(network.parameters()).device
    margins = 0, -height % STRIDE, 0, -width % STRIDE
    image, marks = (
        as_planes(cv2.copyMakeBorder(each, *margins, cv2.BORDER_REFLECT), device)
        for each in (picture, trimap)
    )
    raw = network(network.prepare(image, (2 * marks).round_() / 2))[0]
    alpha = raw[0, 0, :height, :width].clamp(0, 1).mul_(255).round_().byte().cpu().numpy()
    return np.where(trimap == UNKNOWN, alpha, trimap)
