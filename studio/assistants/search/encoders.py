"""Sketches and photos to `Features` on the CPU, with either shape encoder."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch

from studio.assistants.search.features import Features
from studio.assistants.search.network import CompactEncoder
from studio.assistants.search.sketch import SIDE, Sketch
from studio.assistants.search.vgg import VggEncoder
from studio.runtime.gate import device_gate

BATCH = 16

Encoder = CompactEncoder | VggEncoder


def build_encoder(subjects: list[str] | None = None) -> Encoder:
    """The compact encoder for the given class names; without any, the paper's VGG encoder."""
    return VggEncoder() if subjects is None else CompactEncoder(subjects)


def resize_square(photo: np.ndarray) -> np.ndarray:
    """H x W x 3 pixels stretched to the square that both models read."""
    return cv2.resize(photo, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


@torch.no_grad()
def sketch_features(network: Encoder, sketches: Sequence[Sketch]) -> Features:
    batches = []
    for start in range(0, len(sketches), BATCH):
        layers = np.stack([sketch.layers(network.side) for sketch in sketches[start : start + BATCH]])
        with device_gate(network) as device:
            batches.append(_to_cpu(network.sketches(torch.from_numpy(layers).to(device) / 255)))
    return _concatenate(batches)


@torch.no_grad()
def photo_features(network: Encoder, photos: Sequence[np.ndarray]) -> Features:
    """Of H x W x 3 uint8 photos of any sizes."""
    batches = []
    for start in range(0, len(photos), BATCH):
        batch = photos[start : start + BATCH]
        aspect = torch.tensor([photo.shape[1] / photo.shape[0] for photo in batch])
        rgb = _to_tensor(batch)
        with device_gate(network) as device:
            batches.append(_to_cpu(network.photos(rgb.to(device), aspect.to(device))))
    return _concatenate(batches)


@torch.no_grad()
def subject_box(network: Encoder, photo: np.ndarray) -> tuple[float, ...] | None:
    """Left, top, right and bottom of a photo's main subject, in 0..1. The paper's encoder can't tell."""
    if not isinstance(network, CompactEncoder):
        return None
    with device_gate(network):
        return tuple(network.boxes(*network.colour(_to_tensor([photo])))[0].tolist())


def _to_tensor(photos: Sequence[np.ndarray]) -> torch.Tensor:
    return torch.from_numpy(np.stack([resize_square(photo) for photo in photos])).permute(0, 3, 1, 2) / 255


def _to_cpu(features: Features) -> Features:
    return Features(*(part.cpu() for part in features if part is not None))


def _concatenate(batches: list[Features]) -> Features:
    return Features(*(torch.cat(parts) for parts in zip(*batches, strict=True) if parts[0] is not None))
