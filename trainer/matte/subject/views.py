"""Augmented views of labelled photos, cached on disk with their DINOv2 features, which cost the most."""

import zlib
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from safetensors.numpy import save

from studio.assistants.matte.dino import dino_features
from studio.assistants.matte.subject_network import SIDE
from studio.files.atomic import write_atomically
from studio.files.pictures import open_image
from studio.imaging.sizes import resize_channels

HELD_OUT = 12  # one photo in this many, by its name
CLOSE_UP = 0.3  # the share of crops that may cut into the subject, as portraits do
GREY = 0.1  # the share of augmented views without colour


def alpha_of(photo: Path) -> Path:
    return photo.parents[1] / "alpha" / f"{photo.stem}.png"


def is_held_out(photo: Path) -> bool:
    return zlib.crc32(photo.stem.encode()) % HELD_OUT == 0


def cached_view(photo: Path, number: int, device: torch.device) -> Path:
    """The file with `pixels` (SIDE, SIDE, 4: the photo and its alpha) and `tokens` of one view.

    View 0 is the photo as it is. Later ones are cropped and recoloured, and the odd ones mirrored.
    """
    path = photo.parents[1] / "views" / f"{photo.stem}-{number}.safetensors"
    if not path.exists():
        alpha = Image.open(alpha_of(photo)).convert("L")
        pixels = np.dstack([np.asarray(open_image(photo).convert("RGB")), np.asarray(alpha)])
        if number:
            pixels = _augmented(pixels, np.random.default_rng([zlib.crc32(photo.stem.encode()), number]))
        pixels = resize_channels(np.ascontiguousarray(pixels[:, :: -1 if number % 2 else 1]), (SIDE, SIDE))
        image = torch.from_numpy(pixels).to(device)[None, ..., :3].permute(0, 3, 1, 2) / 255
        path.parent.mkdir(exist_ok=True)
        tokens = dino_features(image)[0].half().cpu().numpy()
        write_atomically(path, save({"pixels": pixels, "tokens": tokens}))
    return path


def _augmented(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    height, width = pixels.shape[:2]
    x, y, w, h = cv2.boundingRect(cv2.inRange(pixels[..., 3], 128, 255))
    if not w:
        x, y, w, h = width // 4, height // 4, width // 2, height // 2
    room = np.array([x, y, width - x - w, height - y - h])
    margins = room * rng.uniform(0, 0.9, 4)
    if rng.random() < CLOSE_UP:
        margins = room * rng.uniform(0.6, 1, 4) + np.array([w, 0, w, 3 * h]) * rng.uniform(0, 0.15, 4)
    left, top, right, bottom = margins.astype(int)
    pixels = pixels[top : height - bottom, left : width - right].copy()
    colour = (pixels[..., :3] / np.float32(255)) ** np.float32(np.exp(rng.uniform(-0.35, 0.35)))
    grey = colour.mean(2, keepdims=True)
    saturation = 0 if rng.random() < GREY else rng.uniform(0.6, 1.3)
    pixels[..., :3] = ((grey + (colour - grey) * saturation) * rng.uniform(235, 275, 3)).clip(0, 255)
    return pixels
