"""From a drawing and the user's settings to pixels, at any size."""

import cv2
import numpy as np

from studio.assistants.cartoon.drawing import INK_STEPS, Drawing
from studio.assistants.cartoon.fill import mix
from studio.assistants.cartoon.look import Look
from studio.assistants.cartoon.network import SHARPNESS_EPS, ink_colour
from studio.assistants.cartoon.representations import to_bytes
from studio.assistants.cartoon.resize import crisp_resize
from studio.imaging.guided import guided_filter
from studio.runtime.progress import Progress

# From the generator's belief in a line to coverage: a suspected line is left out, a likely one is solid.
CONFIDENCE = (0.1, 0.3, 0.82), (0, 0.3, 1)
# A close-up's share of each pixel: whole in the middle, nothing at the rim.
VIGNETTE = np.interp(np.hypot(*np.ogrid[-1:1:64j, -1:1:64j]), (0.62, 0.9), (1, 0)).astype(np.float32)
INK_SHADES = to_bytes(ink_colour(np.arange(256) / 255))


def cartoon(drawing: Drawing, pixels: np.ndarray, look: Look, progress: Progress) -> np.ndarray:
    """The finished picture, with the size, channels and alpha of `pixels`."""
    flat, ink = _flat_and_ink(drawing, pixels, look, progress)
    return _with_alpha(mix(flat, cv2.LUT(flat, INK_SHADES), ink), pixels)


def layers(drawing: Drawing, pixels: np.ndarray, look: Look, progress: Progress) -> list[np.ndarray]:
    """Flat colour, and ink as RGBA; one over the other gives `cartoon`."""
    flat, ink = _flat_and_ink(drawing, pixels, look, progress)
    if pixels.shape[2] == 4:
        ink = cv2.multiply(ink, cv2.extractChannel(pixels, 3), scale=1 / 255)
    return [_with_alpha(flat, pixels), cv2.merge([cv2.LUT(flat, INK_SHADES), ink])]


def _with_alpha(colour: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    return cv2.merge([colour, cv2.extractChannel(pixels, 3)]) if pixels.shape[2] == 4 else colour


def _flat_and_ink(
    drawing: Drawing, pixels: np.ndarray, look: Look, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    flat, ink = _at_size(drawing, (pixels.shape[1], pixels.shape[0]), look, progress)
    if look.strength < 1:
        cv2.addWeighted(
            flat, look.strength, cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), 1 - look.strength, 0, flat
        )
        ink = cv2.convertScaleAbs(ink, alpha=look.strength)
    return flat, ink


def _at_size(
    drawing: Drawing, size: tuple[int, int], look: Look, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    flat = drawing.flat
    if look.sharpness:
        following = guided_filter(drawing.photo / np.float32(255), flat / np.float32(255), 1, SHARPNESS_EPS)
        flat = cv2.addWeighted(to_bytes(following), look.sharpness, flat, 1 - look.sharpness, 0)
    flat, ink = crisp_resize(flat, drawing.ink_logits, _coverage(look.ink), size, progress)
    for place, close_up in reversed(drawing.close_ups):
        left, top, right, bottom = (round(share * side) for share, side in zip(place, 2 * size, strict=True))
        if right > left and bottom > top:
            box, extent = np.s_[top:bottom, left:right], (right - left, bottom - top)
            weight = cv2.resize(VIGNETTE, extent)
            for whole, part in zip((flat, ink), _at_size(close_up, extent, look, progress), strict=True):
                whole[box] = cv2.blendLinear(part, whole[box], weight, 1 - weight)
    return flat, ink


def _coverage(amount: float) -> np.ndarray:
    """By stored logit. Less ink thins the lines and drops the faint ones before it fades the rest."""
    likelihood = 1 / (1 + np.exp(3 * (1 - amount) - (np.arange(256) - 128) / INK_STEPS))
    return to_bytes(np.interp(likelihood, *CONFIDENCE) * min(3 * amount, 1))
