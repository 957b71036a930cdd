"""Sketches and photos to vectors, with either model."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch

from studio.search.network import PHOTO_SIDE, Encoder, Features
from studio.search.sketch import Sketch

BATCH = 16


def squared(photo: np.ndarray) -> np.ndarray:
    """H x W x 3 pixels stretched to the square that both models read."""
    return cv2.resize(photo, (PHOTO_SIDE, PHOTO_SIDE), interpolation=cv2.INTER_AREA)


@torch.no_grad()
def sketch_features(network: Encoder, sketches: Sequence[Sketch]) -> Features:
    device, found = next(network.parameters()).device, []
    for start in range(0, len(sketches), BATCH):
        layers = np.stack([sketch.layers(network.side) for sketch in sketches[start : start + BATCH]])
        found.append(network.sketches(torch.from_numpy(layers).to(device) / 255))
    return _joined(found)


@torch.no_grad()
def photo_features(network: Encoder, photos: Sequence[np.ndarray]) -> Features:
    device, found = next(network.parameters()).device, []
    for start in range(0, len(photos), BATCH):
        batch = photos[start : start + BATCH]
        rgb = (
            torch.from_numpy(np.stack([squared(photo) for photo in batch])).to(device).permute(0, 3, 1, 2)
            / 255
        )
        aspect = torch.tensor([photo.shape[1] / photo.shape[0] for photo in batch], device=device)
        found.append(network.photos(rgb, aspect))
    return _joined(found)


def _joined(batches: list[Features]) -> Features:
    return Features(*(torch.cat(parts).cpu() for parts in zip(*batches, strict=True) if parts[0] is not None))
