"""Alpha from a picture and its trimap, at any size."""

import cv2
import numpy as np
import torch

from studio.imaging.regions import bounding_region
from studio.matting.network import STRIDE, Network
from studio.matting.trimap import UNKNOWN
from studio.runtime.tiling import tile_around

MARGIN = 32


def estimate_alpha(network: Network, picture: np.ndarray, trimap: np.ndarray) -> np.ndarray:
    alpha = trimap.copy()
    if region := bounding_region(trimap == UNKNOWN):
        core, outer, inner = tile_around(region, trimap.shape, MARGIN)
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
