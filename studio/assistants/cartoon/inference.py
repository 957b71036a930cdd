"""The generator's pass over a photo, at a working size that does not depend on the photo's own."""

from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np
import torch

from studio.assistants.cartoon.faces import Face, find_small_faces
from studio.assistants.cartoon.flatten import flatten_regions
from studio.assistants.cartoon.network import STRIDE, WORKING_AREA, BaseGenerator, make_grain
from studio.assistants.cartoon.settings import RANGES
from studio.imaging.sizes import resize_channels, resize_rgba, scaled_size
from studio.runtime.gate import device_gate

MAX_UPSCALE = 1.35  # beyond it, a small photo's lines would end up thinner than its pixels
MAX_SIDE = 8192  # working pixels
MAX_PANORAMA_AREA = 3  # times the working area, or a panorama's shapes would be coarse for its height
LEVELS_PER_LOGIT = 16  # of ink, as stored in a byte around 128
MAX_LOGIT = 6
FACE_SIDE = 112  # pixels, at which a small face goes through the generator again
FACE_CROP_SCALE = 1.65  # face widths
MIN_FACE_CROP = FACE_SIDE // 2  # photo pixels; enlarged further, a face would look out of focus
MIN_FACE_UPSCALE = 1.25  # over the working size, for a second pass to be worth its time
HISTOGRAM_SIGMA = 10  # grey levels
CONTRAST_LIMITS = 0.6, 1.25  # on the tone curve's slope
SHADOW_GAIN = (-15, 0, 20, 80), (0.6, 1.7, 1.7, 1)  # grey levels above the photo's black, and the gain there
MIN_VISIBLE_ALPHA = 24  # of 255
MAX_SILHOUETTE_LOGIT = 3
SILHOUETTE_STEP, SILHOUETTE_FALLOFF = 110, 10  # alpha levels: the edge that gets full ink, and a logit less

RelativeBox = tuple[float, float, float, float]  # left, top, right and bottom, as fractions of the picture


@dataclass(frozen=True)
class GeneratorOutput:
    """The generator's output at the working size. Every setting but shape size is applied to this."""

    photo: np.ndarray  # H x W x 3 uint8
    flat: np.ndarray  # H x W x 3 uint8
    ink_logits: np.ndarray  # H x W uint8: 128 + LEVELS_PER_LOGIT x logit
    face_crops: tuple[tuple[RelativeBox, "GeneratorOutput"], ...] = ()


def working_size(width: int, height: int, shape_size: float) -> tuple[int, int]:
    """The width and height at which the generator sees a photo."""
    area = WORKING_AREA * np.clip(max(width, height) / min(width, height) / 2, 1, MAX_PANORAMA_AREA)
    scale = min((area / (width * height)) ** 0.5, MAX_UPSCALE, MAX_SIDE / max(width, height))
    return scaled_size((height, width), scale / shape_size)


def reduce_for_generator(pixels: np.ndarray) -> np.ndarray:
    """H x W x 3 or 4 uint8 pixels, reduced to the largest working size that any shape size needs."""
    size = working_size(pixels.shape[1], pixels.shape[0], RANGES["shape_size"][0])
    if size[0] >= pixels.shape[1] or size[1] >= pixels.shape[0]:
        return pixels
    photo, alpha = _downscale(pixels, size)
    return photo if alpha.min() == 255 else np.dstack([photo, alpha])


def run_generator(
    generator: BaseGenerator, pixels: np.ndarray, shape_size: float = 1.0, reduced: np.ndarray | None = None
) -> GeneratorOutput:
    """Runs the generator on H x W x 3 or 4 uint8 pixels, and again on enlarged crops of small faces.

    For repeated calls, also pass `reduced=reduce_for_generator(pixels)`.
    """
    height, width = pixels.shape[:2]
    photo, alpha = _downscale(
        reduce_for_generator(pixels) if reduced is None else reduced,
        working_size(width, height, shape_size * generator.shape_size),
    )
    tone_curves = _tone_curves(photo)
    whole = _forward(generator, photo, alpha, tone_curves)

    face_crops, zoom = [], width / photo.shape[1]
    boxes = [_face_box(face, zoom, width, height) for face in find_small_faces(photo)]
    if boxes := [box for box in boxes if MIN_FACE_CROP <= box[2] <= FACE_SIDE * zoom / MIN_FACE_UPSCALE]:
        crops = [
            _downscale(pixels[y : y + side, x : x + side], (FACE_SIDE, FACE_SIDE)) for x, y, side in boxes
        ]
        photos, alphas = (np.vstack(parts) for parts in zip(*crops, strict=True))
        stacked = _forward(generator, photos, alphas, tone_curves)
        parts = (np.split(each, len(boxes)) for each in (stacked.photo, stacked.flat, stacked.ink_logits))
        for (x, y, side), *arrays in zip(boxes, *parts, strict=True):
            box_in_picture = x / width, y / height, (x + side) / width, (y + side) / height
            face_crops.append((box_in_picture, GeneratorOutput(*arrays)))
    return replace(whole, face_crops=tuple(face_crops))


def _face_box(face: Face, zoom: float, width: int, height: int) -> tuple[int, int, int]:
    """Left, top and side of a square around a face, in the photo's own pixels."""
    side = min(max(round(FACE_CROP_SCALE * face.width * zoom), MIN_FACE_CROP), width, height)
    x, y = (
        round(np.clip(at * zoom - side / 2, 0, n - side)) for at, n in ((face.x, width), (face.y, height))
    )
    return x, y, side


def _forward(
    generator: BaseGenerator, photo: np.ndarray, alpha: np.ndarray, tone_curves: np.ndarray
) -> GeneratorOutput:
    height, width = alpha.shape
    equalised = cv2.LUT(photo, tone_curves[0])
    padded = cv2.copyMakeBorder(equalised, 0, -height % STRIDE, 0, -width % STRIDE, cv2.BORDER_REFLECT)
    with device_gate(generator) as device, torch.inference_mode():
        values = torch.from_numpy(np.stack(cv2.split(padded))).to(device)[None] / 255
        colour, logits = generator(values, _grain(*padded.shape[:2]).to(device))
        colour = colour[0, :, :height, :width].mul(255).add_(0.5).clamp_(0, 255).byte().cpu()
        logits = logits.cpu()
    flat = cv2.merge(list(colour.numpy()))
    ink_logits = logits.numpy()[0, 0, :height, :width].clip(-MAX_LOGIT, MAX_LOGIT)
    if alpha.min() < 255:
        _ink_silhouette(ink_logits, alpha)
    flat = cv2.LUT(flatten_regions(flat, ink_logits, equalised) if generator.fills else flat, tone_curves[1])
    if generator.palette:
        flat = cv2.transform(flat, np.array(generator.palette) * (1, 1, 1, 255))
    return GeneratorOutput(photo, flat, (ink_logits * LEVELS_PER_LOGIT + 128.5).astype(np.uint8))


def _tone_curves(photo: np.ndarray) -> np.ndarray:
    """2 x 256 uint8: a contrast-limited equalisation and its inverse, so that dim subjects get lines too."""
    levels, sample = np.arange(256), photo[::6, ::6].ravel()
    histogram = np.bincount(sample, minlength=256) * 256 / len(sample)
    density = cv2.GaussianBlur(histogram, (0, 0), HISTOGRAM_SIGMA).ravel()
    shadows = np.interp(levels - np.percentile(sample, 1), *SHADOW_GAIN)
    gain = np.sqrt(density).clip(*CONTRAST_LIMITS) * shadows
    curve = np.interp(gain.cumsum(), (gain[0], gain.sum()), (0, 255))
    return np.round([curve, np.interp(levels, curve, levels)]).astype(np.uint8)


@lru_cache(maxsize=4)
def _grain(height: int, width: int) -> torch.Tensor:
    return torch.from_numpy(make_grain(np.random.default_rng(0), height, width))[None, None]


def _downscale(pixels: np.ndarray, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """RGB and alpha at `size`. Clear pixels take the nearest visible colour, so they cannot tint the edge."""
    if pixels.shape[2] == 3 or pixels[..., 3].min() == 255:
        photo = cv2.cvtColor(resize_channels(pixels, size), cv2.COLOR_RGBA2RGB)
        return photo, np.full(size[::-1], 255, np.uint8)
    small = resize_rgba(pixels, size)
    alpha = small[..., 3]
    hidden = alpha < min(alpha.max(), MIN_VISIBLE_ALPHA)
    _, nearest = cv2.distanceTransformWithLabels(
        hidden.view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return small[~hidden][:, :3][nearest - 1], alpha


def _ink_silhouette(ink_logits: np.ndarray, alpha: np.ndarray) -> None:
    """Ink a cut-out's silhouette as heavily as the style inks anything. Soft edges get no line."""
    max_logit = min(np.percentile(ink_logits[::2, ::2], 99.8), MAX_SILHOUETTE_LOGIT)
    step = cv2.morphologyEx(
        cv2.GaussianBlur(alpha, (0, 0), 0.7), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)
    )
    logits = max_logit + (step - np.float32(SILHOUETTE_STEP)) / SILHOUETTE_FALLOFF
    np.maximum(ink_logits, np.minimum(logits, max_logit), out=ink_logits)
