"""From colour and ink to the finished picture, or to its layers."""

from functools import reduce

import cv2
import numpy as np
from PIL import Image

from studio.assistants.cartoon.flatten import blend
from studio.assistants.cartoon.light import INK_GREY
from studio.assistants.cartoon.line_art import tone_coverage
from studio.assistants.cartoon.network import ink_colour
from studio.assistants.cartoon.planes import Planes
from studio.assistants.cartoon.representations import to_uint8
from studio.assistants.cartoon.settings import CartoonSettings

INK_SHADES = to_uint8(ink_colour(np.arange(256) / 255))
FLATS, SHADOWS, INK = "Flats", "Shadows", "Ink"  # layers; the shadows multiply


def cartoon(planes: Planes, pixels: np.ndarray, settings: CartoonSettings, pen: bool) -> np.ndarray:
    """The finished uint8 picture, with the channels and alpha of the photo `pixels`. Line art is RGBA."""
    if settings.line_art:
        parts = map(Image.fromarray, layers(planes, pixels, settings).values())
        return np.array(reduce(Image.alpha_composite, parts))
    planes = _at_strength(planes, pixels, settings.strength)
    return _with_alpha(blend(planes.flat, _ink_colour(planes.flat, pen), planes.ink), pixels)


def layers(planes: Planes, pixels: np.ndarray, settings: CartoonSettings) -> dict[str, np.ndarray]:
    """RGBA by name, bottom first; together they give `cartoon`."""

    def layer(colour: np.ndarray, coverage: np.ndarray) -> np.ndarray:
        if pixels.shape[2] == 4:
            coverage = cv2.multiply(coverage, cv2.extractChannel(pixels, 3), scale=1 / 255)
        return cv2.merge([colour, coverage])

    if settings.line_art:
        black, result = np.zeros_like(planes.flat), {}
        if settings.strength < 1:
            faded = np.full_like(planes.ink, round(255 * (1 - settings.strength)))
            result["Photo"] = layer(cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), faded)
        coverages = {INK: planes.ink}
        if settings.tone != "none":
            coverages = {"Tone": tone_coverage(planes.flat, settings.tone == "screentone")} | coverages
        return result | {
            name: layer(black, cv2.convertScaleAbs(each, alpha=settings.strength))
            for name, each in coverages.items()
        }
    planes = _at_strength(planes, pixels, settings.strength)
    ink = layer(_ink_colour(planes.flat, planes.lit is not None), planes.ink)
    if planes.lit is None:
        return {"Colour": _with_alpha(planes.flat, pixels), INK: ink}
    shade = cv2.bitwise_not(cv2.divide(cv2.subtract(planes.lit, planes.flat), planes.lit, scale=255))
    shaded = cv2.bitwise_not(cv2.inRange(shade, (255,) * 3, (255,) * 3))
    shadows = cv2.merge([shade, shaded * (pixels[..., 3] > 0) if pixels.shape[2] == 4 else shaded])
    return {FLATS: _with_alpha(planes.lit, pixels), SHADOWS: shadows, INK: ink}


def _ink_colour(flat: np.ndarray, pen: bool) -> np.ndarray:
    return np.full_like(flat, INK_GREY) if pen else cv2.LUT(flat, INK_SHADES)


def _with_alpha(colour: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    return cv2.merge([colour, cv2.extractChannel(pixels, 3)]) if pixels.shape[2] == 4 else colour


def _at_strength(planes: Planes, pixels: np.ndarray, strength: float) -> Planes:
    if strength == 1:
        return planes
    photo = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)

    def mixed(colour: np.ndarray) -> np.ndarray:
        return cv2.addWeighted(colour, strength, photo, 1 - strength, 0)

    ink = cv2.convertScaleAbs(planes.ink, alpha=strength)
    return Planes(mixed(planes.flat), ink, None if planes.lit is None else mixed(planes.lit))
