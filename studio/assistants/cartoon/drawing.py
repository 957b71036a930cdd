"""The generator's pass over a photo, at a working size that does not depend on the photo's own."""

from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np
import torch

from studio.assistants.cartoon.faces import Face, small_faces
from studio.assistants.cartoon.fill import fill_shapes
from studio.assistants.cartoon.look import RANGES
from studio.assistants.cartoon.network import STRIDE, WORKING_AREA, Style, make_grain
from studio.imaging.sizes import plain_resize, resize_rgba, scaled_size
from studio.runtime.gate import device_gate

MOST_ENLARGEMENT = 1.35  # beyond it, a small photo's lines would end up thinner than its pixels
LONGEST_SIDE = 8192
INK_STEPS = 16
CLOSE_UP = 112  # the side at which a small face is drawn again
SMALLEST_CROP = CLOSE_UP // 2  # enlarged further, a face would look out of focus

Place = tuple[float, float, float, float]  # left, top, right and bottom, as shares of the picture


@dataclass(frozen=True)
class Drawing:
    """All at the working size. Every setting but shape size is applied to this, with no network."""

    photo: np.ndarray  # H x W x 3 uint8
    flat: np.ndarray  # H x W x 3 uint8
    ink_logits: np.ndarray  # H x W uint8: 128, plus INK_STEPS for each unit
    close_ups: tuple[tuple[Place, "Drawing"], ...] = ()


def working_size(width: int, height: int, shape_size: float) -> tuple[int, int]:
    """A panorama gets up to three times the area, or its shapes would be coarse for its height."""
    area = WORKING_AREA * np.clip(max(width, height) / min(width, height) / 2, 1, 3)
    scale = min((area / (width * height)) ** 0.5, MOST_ENLARGEMENT, LONGEST_SIDE / max(width, height))
    return scaled_size((height, width), scale / shape_size)


def condense(pixels: np.ndarray) -> np.ndarray:
    """As much of a photo as the finest shape size can use."""
    size = working_size(pixels.shape[1], pixels.shape[0], RANGES["shape_size"][0])
    if size[0] >= pixels.shape[1] or size[1] >= pixels.shape[0]:
        return pixels
    photo, alpha = _reduce(pixels, size)
    return photo if alpha.min() == 255 else np.dstack([photo, alpha])


def draw(
    style: Style, pixels: np.ndarray, shape_size: float = 1.0, condensed: np.ndarray | None = None
) -> Drawing:
    """`pixels` is H x W x 3 or H x W x 4 uint8. To draw it often, also pass `condense(pixels)`."""
    height, width = pixels.shape[:2]
    photo, alpha = _reduce(
        condense(pixels) if condensed is None else condensed,
        working_size(width, height, shape_size * style.shape_size),
    )
    exposure = _exposure(photo)
    whole = _generate(style, photo, alpha, exposure)

    close_ups, zoom = [], width / photo.shape[1]
    boxes = [_frame(face, zoom, width, height) for face in small_faces(photo)]
    if boxes := [box for box in boxes if SMALLEST_CROP <= box[2] <= CLOSE_UP * zoom / 1.25]:
        crops = [_reduce(pixels[y : y + side, x : x + side], (CLOSE_UP, CLOSE_UP)) for x, y, side in boxes]
        photos, alphas = (np.vstack(parts) for parts in zip(*crops, strict=True))
        strip = _generate(style, photos, alphas, exposure)
        parts = (np.split(each, len(boxes)) for each in (strip.photo, strip.flat, strip.ink_logits))
        for (x, y, side), *arrays in zip(boxes, *parts, strict=True):
            place = x / width, y / height, (x + side) / width, (y + side) / height
            close_ups.append((place, Drawing(*arrays)))
    return replace(whole, close_ups=tuple(close_ups))


def _frame(face: Face, zoom: float, width: int, height: int) -> tuple[int, int, int]:
    """The corner and side of a square around a face, in the photo's own pixels."""
    side = min(max(round(1.65 * face.width * zoom), SMALLEST_CROP), width, height)
    x, y = (
        round(np.clip(at * zoom - side / 2, 0, n - side)) for at, n in ((face.x, width), (face.y, height))
    )
    return x, y, side


def _generate(style: Style, photo: np.ndarray, alpha: np.ndarray, exposure: np.ndarray) -> Drawing:
    height, width = alpha.shape
    lit = cv2.LUT(photo, exposure[0])
    padded = cv2.copyMakeBorder(lit, 0, -height % STRIDE, 0, -width % STRIDE, cv2.BORDER_REFLECT)
    with device_gate(style) as device, torch.inference_mode():
        values = torch.from_numpy(np.stack(cv2.split(padded))).to(device)[None] / 255
        colour, logits = style(values, _grain(*padded.shape[:2]).to(device))
        colour = colour[0, :, :height, :width].mul(255).add_(0.5).clamp_(0, 255).byte().cpu()
        logits = logits.cpu()
    flat = cv2.merge(list(colour.numpy()))
    ink_logits = logits.numpy()[0, 0, :height, :width].clip(-6, 6)
    if alpha.min() < 255:
        _outline(ink_logits, alpha)
    flat = cv2.LUT(fill_shapes(flat, ink_logits, lit) if style.fills else flat, exposure[1])
    if style.palette:
        flat = cv2.transform(flat, np.array(style.palette) * (1, 1, 1, 255))
    return Drawing(photo, flat, (ink_logits * INK_STEPS + 128.5).astype(np.uint8))


def _exposure(photo: np.ndarray) -> np.ndarray:
    """A tone curve and its inverse. It spreads the commonest tones, so dim or pale subjects get lines too."""
    levels, sample = np.arange(256), photo[::6, ::6].ravel()
    density = cv2.GaussianBlur(np.bincount(sample, minlength=256) * 256 / len(sample), (0, 0), 10).ravel()
    shadows = np.interp(levels - np.percentile(sample, 1), (-15, 0, 20, 80), (0.6, 1.7, 1.7, 1))
    gain = np.sqrt(density).clip(0.6, 1.25) * shadows
    curve = np.interp(gain.cumsum(), (gain[0], gain.sum()), (0, 255))
    return np.round([curve, np.interp(levels, curve, levels)]).astype(np.uint8)


@lru_cache(maxsize=4)
def _grain(height: int, width: int) -> torch.Tensor:
    return torch.from_numpy(make_grain(np.random.default_rng(0), height, width))[None, None]


def _reduce(pixels: np.ndarray, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Colours and alpha. What is hidden takes the nearest visible colour, so it cannot tint the edge."""
    if pixels.shape[2] == 3 or pixels[..., 3].min() == 255:
        photo = cv2.cvtColor(plain_resize(pixels, size), cv2.COLOR_RGBA2RGB)
        return photo, np.full(size[::-1], 255, np.uint8)
    small = resize_rgba(pixels, size)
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
