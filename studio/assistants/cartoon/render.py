"""From the generator's output and the user's settings to pixels, at any size."""

import cv2
import numpy as np

from studio.assistants.cartoon.flatten import blend
from studio.assistants.cartoon.inference import LEVELS_PER_LOGIT, GeneratorOutput
from studio.assistants.cartoon.network import SHARPNESS_EPS, ink_colour
from studio.assistants.cartoon.representations import to_uint8
from studio.assistants.cartoon.resize import resize_flat_and_ink
from studio.assistants.cartoon.settings import CartoonSettings
from studio.imaging.guided import guided_filter
from studio.runtime.progress import Progress

# From a line's probability to its coverage: an unlikely line is left out, a likely one is solid.
COVERAGE_CURVE = (0.1, 0.3, 0.82), (0, 0.3, 1)
# A face crop's blending weight: 1 in the middle, 0 at the rim.
FACE_WEIGHT = np.interp(np.hypot(*np.ogrid[-1:1:64j, -1:1:64j]), (0.62, 0.9), (1, 0)).astype(np.float32)
INK_LOGIT_SHIFT = 3  # logits for each unit of the ink setting
INK_FADE_SLOPE = 3  # ink fades once the setting is under a third
INK_SHADES = to_uint8(ink_colour(np.arange(256) / 255))


def cartoon(
    output: GeneratorOutput, pixels: np.ndarray, settings: CartoonSettings, progress: Progress
) -> np.ndarray:
    """The finished uint8 picture, with the size, channels and alpha of the photo `pixels`."""
    flat, ink = _flat_and_ink(output, pixels, settings, progress)
    return _with_alpha(blend(flat, cv2.LUT(flat, INK_SHADES), ink), pixels)


def layers(
    output: GeneratorOutput, pixels: np.ndarray, settings: CartoonSettings, progress: Progress
) -> list[np.ndarray]:
    """Flat colour, and ink as RGBA; one over the other gives `cartoon`."""
    flat, ink = _flat_and_ink(output, pixels, settings, progress)
    if pixels.shape[2] == 4:
        ink = cv2.multiply(ink, cv2.extractChannel(pixels, 3), scale=1 / 255)
    return [_with_alpha(flat, pixels), cv2.merge([cv2.LUT(flat, INK_SHADES), ink])]


def _with_alpha(colour: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    return cv2.merge([colour, cv2.extractChannel(pixels, 3)]) if pixels.shape[2] == 4 else colour


def _flat_and_ink(
    output: GeneratorOutput, pixels: np.ndarray, settings: CartoonSettings, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    flat, ink = _at_size(output, (pixels.shape[1], pixels.shape[0]), settings, progress)
    if settings.strength < 1:
        cv2.addWeighted(
            flat, settings.strength, cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), 1 - settings.strength, 0, flat
        )
        ink = cv2.convertScaleAbs(ink, alpha=settings.strength)
    return flat, ink


def _at_size(
    output: GeneratorOutput, size: tuple[int, int], settings: CartoonSettings, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    flat = output.flat
    if settings.sharpness:
        guided = guided_filter(output.photo / np.float32(255), flat / np.float32(255), 1, SHARPNESS_EPS)
        flat = cv2.addWeighted(to_uint8(guided), settings.sharpness, flat, 1 - settings.sharpness, 0)
    flat, ink = resize_flat_and_ink(flat, output.ink_logits, _coverage_table(settings.ink), size, progress)
    for relative_box, face_crop in reversed(output.face_crops):
        left, top, right, bottom = (
            round(fraction * side) for fraction, side in zip(relative_box, 2 * size, strict=True)
        )
        if right > left and bottom > top:
            box, extent = np.s_[top:bottom, left:right], (right - left, bottom - top)
            weight = cv2.resize(FACE_WEIGHT, extent)
            for whole, part in zip((flat, ink), _at_size(face_crop, extent, settings, progress), strict=True):
                whole[box] = cv2.blendLinear(part, whole[box], weight, 1 - weight)
    return flat, ink


def _coverage_table(amount: float) -> np.ndarray:
    """256 uint8 coverages, by stored logit. Less ink first thins lines and drops faint ones, then fades."""
    probability = 1 / (1 + np.exp(INK_LOGIT_SHIFT * (1 - amount) - (np.arange(256) - 128) / LEVELS_PER_LOGIT))
    return to_uint8(np.interp(probability, *COVERAGE_CURVE) * min(INK_FADE_SLOPE * amount, 1))
