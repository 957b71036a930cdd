"""The generator's pass over a photo, at a working size that does not depend on the photo's own."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
import torch
from PIL import Image

from studio.cartoon.fill import fill_shapes
from studio.cartoon.network import STRIDE, WORKING_AREA, Style, make_grain
from studio.cartoon.resize import plain_resize

MOST_ENLARGEMENT = 2.0
LONGEST_SIDE = 8192
INK_STEPS = 16


@dataclass(frozen=True)
class Drawing:
    """All at the working size. Every setting but shape size is applied to this, with no network."""

    photo: np.ndarray  # H x W x 3 uint8
    flat: np.ndarray  # H x W x 3 uint8
    ink_logits: np.ndarray  # H x W uint8: 128, plus INK_STEPS for each unit


def working_size(width: int, height: int, shape_size: float) -> tuple[int, int]:
    """A panorama gets up to three times the area, or its shapes would be coarse for its height."""
    area = WORKING_AREA * np.clip(max(width, height) / min(width, height) / 2, 1, 3)
    scale = min((area / (width * height)) ** 0.5, MOST_ENLARGEMENT, LONGEST_SIDE / max(width, height))
    return max(round(width * scale / shape_size), 1), max(round(height * scale / shape_size), 1)


def draw(network: Style, pixels: np.ndarray, shape_size: float = 1.0) -> Drawing:
    """`pixels` is H x W x 3 or H x W x 4 uint8."""
    width, height = size = working_size(pixels.shape[1], pixels.shape[0], shape_size * network.shape_size)
    solid = None
    if pixels.shape[2] == 4 and pixels[..., 3].min() < 255:
        photo, solid = _reduce_cutout(pixels, size)
    else:
        photo = np.ascontiguousarray(plain_resize(pixels, size)[..., :3])
    opened, closed = _exposure(photo)
    lit = cv2.LUT(photo, opened)
    padded = cv2.copyMakeBorder(lit, 0, -height % STRIDE, 0, -width % STRIDE, cv2.BORDER_REFLECT)
    device = next(network.parameters()).device
    with torch.inference_mode():
        values = torch.from_numpy(padded).to(device)[None].permute(0, 3, 1, 2) / 255
        colour, logits = network(values, _grain(*padded.shape[:2]).to(device))
        colour = colour[0].permute(1, 2, 0).mul(255).add_(0.5).clamp_(0, 255).byte()
    flat = np.ascontiguousarray(colour.cpu().numpy()[:height, :width])
    ink_logits = np.ascontiguousarray(logits.cpu().numpy()[0, 0, :height, :width])
    if solid is not None:
        _outline(ink_logits, solid)
    flat = cv2.LUT(fill_shapes(flat, ink_logits, lit) if network.fills else flat, closed)
    return Drawing(photo, flat, (ink_logits.clip(-6, 6) * INK_STEPS + 128.5).astype(np.uint8))


def _exposure(photo: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A tone curve and its inverse. It spreads the commonest tones, so dim or pale subjects get lines too."""
    levels, sample = np.arange(256), photo[::6, ::6].ravel()
    density = cv2.GaussianBlur(np.bincount(sample, minlength=256) * 256 / len(sample), (0, 0), 10).ravel()
    shadows = np.interp(levels - np.percentile(sample, 1), (-15, 0, 20, 80), (0.6, 1.7, 1.7, 1))
    gain = np.sqrt(density).clip(0.6, 1.25) * shadows
    curve = np.interp(gain.cumsum(), (gain[0], gain.sum()), (0, 255))
    return curve.round().astype(np.uint8), np.interp(levels, curve, levels).round().astype(np.uint8)


@lru_cache(maxsize=2)
def _grain(height: int, width: int) -> torch.Tensor:
    return torch.from_numpy(make_grain(np.random.default_rng(0), height, width))[None, None]


def _reduce_cutout(pixels: np.ndarray, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Colours and alpha. What is hidden takes the nearest visible colour, so it cannot tint the edge."""
    small = np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC, reducing_gap=2))
    alpha = small[..., 3]
    hidden = alpha < min(alpha.max(), 24)
    _, nearest = cv2.distanceTransformWithLabels(
        hidden.view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return small[~hidden][:, :3][nearest - 1], alpha


def _outline(ink_logits: np.ndarray, alpha: np.ndarray) -> None:
    """Ink a cut-out's silhouette as heavily as the style inks anything. Soft edges get no line."""
    heaviest = min(np.percentile(ink_logits[::2, ::2], 99.8), 3)
    step = cv2.morphologyEx(
        cv2.GaussianBlur(alpha, (0, 0), 0.7), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)
    )
    np.maximum(ink_logits, np.minimum(heaviest + (step - np.float32(110)) / 10, heaviest), out=ink_logits)
