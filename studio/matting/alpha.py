"""Alpha from a picture and its trimap, at any size."""

import cv2
import numpy as np
import torch

from studio.matting.network import STRIDE, Network
from studio.matting.pieces import pieces
from studio.matting.trimap import UNKNOWN, banded, resized, unknown_depth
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
        half = (width + 1) // 2, (height + 1) // 2
        small = cv2.resize(picture, half, interpolation=cv2.INTER_AREA)
        coarse = estimate_alpha(network, small, resized(trimap, half), progress)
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
    image, marks = (
        torch.from_numpy(
            np.atleast_3d(
                cv2.copyMakeBorder(plane, 0, -height % STRIDE, 0, -width % STRIDE, cv2.BORDER_REFLECT)
            )
        )
        .to(device)[None, ..., :3]
        .permute(0, 3, 1, 2)
        for plane in (picture, trimap)
    )
    raw = network(network.prepare(image / 255, (marks / 127.5).round_() / 2))[0]
    alpha = raw[0, 0, :height, :width].clamp(0, 1).mul_(255).round_().byte().cpu().numpy()
    return np.where(trimap == UNKNOWN, alpha, trimap)
