"""One pass of a generator over a picture at its working size."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
import torch

from studio.assistants.cartoon.faces import Face, face_guides
from studio.assistants.cartoon.flatten import Regions, blend
from studio.assistants.cartoon.light import from_log, luma
from studio.assistants.cartoon.network import STRIDE, BaseGenerator, LayeredGenerator, make_grain
from studio.assistants.cartoon.shadows import shaded_skin, shadow_tones
from studio.runtime.gate import device_gate

LEVELS_PER_LOGIT = 16  # of ink, as stored in a byte around 128
MAX_LOGIT = 6
WHITES_GAIN = 0.5  # added to how much lighter than skin eyes and teeth are, for a dim face's sake
FEATURE_GAIN = 4  # on the guides' marks: within their reach, shapes are too fine for the watershed
OPENING = (0, 25, 55, 85, 150, 255), (0, 30, 61, 95, 156, 255)  # the curve that lets light into the shadows
OPENED = np.interp(np.arange(256), *OPENING).round().astype(np.uint8)
HISTOGRAM_SIGMA = 10  # grey levels
CONTRAST_LIMITS = 0.6, 1.25  # on the tone curve's slope
SHADOW_GAIN = (-15, 0, 20, 80), (0.6, 1.7, 1.7, 1)  # grey levels above the photo's black, and the gain there
MAX_SILHOUETTE_LOGIT = 3
SILHOUETTE_STEP, SILHOUETTE_FALLOFF = 110, 10  # alpha levels: the edge that gets full ink, and a logit less


@dataclass(frozen=True)
class GeneratorOutput:
    """H x W uint8 maps at the working size. Every setting but shape size is applied to these."""

    photo: np.ndarray  # RGB, as is `flat`
    flat: np.ndarray
    ink: np.ndarray  # 128 + LEVELS_PER_LOGIT x logit
    lines: np.ndarray  # likewise, for line art
    faces: list[Face]
    # Of a pen style: `flat` before its skin was shaded, and the light that shadows take from other regions.
    shadows: tuple[np.ndarray, np.ndarray] | None = None


def forward(
    generator: BaseGenerator, photo: np.ndarray, alpha: np.ndarray, faces: list[Face]
) -> GeneratorOutput:
    """For an H x W x 3 uint8 photo and its alpha."""
    (height, width), (equalise, restore) = alpha.shape, _tone_curves(photo)
    padded = cv2.copyMakeBorder(photo, 0, -height % STRIDE, 0, -width % STRIDE, cv2.BORDER_REFLECT)
    seen, is_layered = cv2.LUT(padded, equalise), isinstance(generator, LayeredGenerator)
    restore = OPENED[restore] if is_layered else restore
    guides = face_guides(padded, faces, restore) if faces and is_layered else None
    colour, maps = _run(generator, seen, guides)
    ink, lines = (_ink_bytes(maps.get(name, maps["ink"]), alpha) for name in ("ink", "lines"))
    if generator.fills:
        regions = Regions(colour, seen)
        filled = regions.flattened(maps["ink"].clip(-MAX_LOGIT, MAX_LOGIT))
        colour = filled if guides is None else _with_features(filled, colour, guides)
    colour = cv2.LUT(colour, restore)
    toned = photo  # which gives the skin's shadows their colours
    if generator.palette:
        palette = np.array(generator.palette) * (1, 1, 1, 255)
        colour, toned = cv2.transform(colour, palette), cv2.transform(photo, palette)
    flat = colour[inside := np.s_[:height, :width]]
    if not generator.pen:
        return GeneratorOutput(photo, flat, ink[inside], lines[inside], faces)
    darkening = shadow_tones(regions, maps["tone"], maps["depth"], maps["skin"])[inside]
    shaded = shaded_skin(flat, toned, maps["tone"][inside], maps["skin"][inside], faces[0]) if faces else flat
    return GeneratorOutput(photo, shaded, ink[inside], lines[inside], faces, (flat, darkening))


def _run(
    generator: BaseGenerator, photo: np.ndarray, guides: np.ndarray | None
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """H x W x 3 uint8 colour, and the generator's other maps by name, as H x W float32."""
    with device_gate(generator) as device, torch.inference_mode():
        values = torch.from_numpy(np.stack(cv2.split(photo))).to(device)[None] / 255
        hints = None if guides is None else torch.from_numpy(guides).to(device).permute(2, 0, 1)[None]
        maps = generator(values, _grain(*photo.shape[:2]).to(device), hints)._asdict()
        arrays = {name: each[0].cpu().numpy() for name, each in maps.items() if each is not None}
    colour = cv2.merge([_bytes(plane, 255) for plane in arrays.pop("flat")])
    return colour, {name: each[0] for name, each in arrays.items()}


def _with_features(filled: np.ndarray, colour: np.ndarray, guides: np.ndarray) -> np.ndarray:
    """`filled`, but with the generator's own `colour` around eyes, noses and mouths."""
    near = _bytes(guides[..., 5] + np.abs(guides[..., 6]), 255 * FEATURE_GAIN)
    x, y, width, height = cv2.boundingRect(near)
    if width:
        half = np.s_[y : y + height, x : x + width]
        box = np.s_[2 * y : 2 * (y + height), 2 * x : 2 * (x + width)]
        skin = _bytes(from_log(luma(guides[half][..., :3])), 255)
        near, skin = (cv2.resize(each, None, fx=2, fy=2) for each in (near[half], skin))
        whites = cv2.cvtColor(cv2.subtract(luma(colour[box]), skin), cv2.COLOR_GRAY2RGB)
        filled[box] = blend(filled[box], cv2.addWeighted(colour[box], 1, whites, WHITES_GAIN, 0), near)
    return filled


def _ink_bytes(logits: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    if alpha.min() < 255:
        _ink_silhouette(logits[: alpha.shape[0], : alpha.shape[1]], alpha)
    return _bytes(logits.clip(-MAX_LOGIT, MAX_LOGIT), LEVELS_PER_LOGIT, 128)


def _bytes(values: np.ndarray, gain: float, offset: float = 0) -> np.ndarray:
    return cv2.addWeighted(values, gain, values, 0, offset, dtype=cv2.CV_8U)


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


def _ink_silhouette(ink_logits: np.ndarray, alpha: np.ndarray) -> None:
    """Ink a cut-out's silhouette as heavily as the style inks anything. Soft edges get no line."""
    max_logit = min(np.percentile(ink_logits[::2, ::2], 99.8), MAX_SILHOUETTE_LOGIT)
    step = cv2.morphologyEx(
        cv2.GaussianBlur(alpha, (0, 0), 0.7), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)
    )
    logits = max_logit + (step - np.float32(SILHOUETTE_STEP)) / SILHOUETTE_FALLOFF
    np.maximum(ink_logits, np.minimum(logits, max_logit), out=ink_logits)
