"""Cartoon from end to end: a picture in, its cartoon out."""

from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np

from studio.assistants.arrays import ImageOrArray, as_pixels, as_same_type
from studio.assistants.cartoon import render
from studio.assistants.cartoon.inference import run_generator
from studio.assistants.cartoon.network import BaseGenerator, build_generator
from studio.assistants.cartoon.settings import LAYERED_OUTPUTS, CartoonSettings, find_style
from studio.document import Document, PaintLayer
from studio.files.pictures import open_image, save_image
from studio.runtime.networks import load_network
from studio.runtime.progress import Progress


def network(
    style: str = "comic", weights: str | Path | None = None, device: str | None = None
) -> BaseGenerator:
    return load_network("cartoon", build_generator, Path(weights or find_style(style)), device)


def cartoonize(
    image: ImageOrArray,
    style: str = "comic",
    *,
    strength: float = 1.0,
    shape_size: float = 1.0,
    ink: float = 1.0,
    sharpness: float = 0.0,
    weights: str | Path | None = None,
    device: str | None = None,
    progress: Progress | None = None,
) -> ImageOrArray:
    """Draw a photo as a cartoon: RGB at the input's size, or RGBA with the input's alpha.

    `style` is comic, painted, or the name of a finetuned style; a `weights` file takes its place.
    `strength` (0 to 1) mixes with the photo. `shape_size` (0.5 to 3) and `ink` (0 to 2) are factors on
    the style's own. `sharpness` (0 to 1) makes the colour follow the photo's fine edges.
    """
    settings, pixels = CartoonSettings(strength, shape_size, ink, sharpness), as_pixels(image)
    pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else np.ascontiguousarray(pixels)
    output = run_generator(network(style, weights, device), pixels, shape_size)
    return as_same_type(image, render.cartoon(output, pixels, settings, progress or Progress()))


def cartoon_file(
    source: Path, target: Path, settings: CartoonSettings, weights: Path | None, device: str | None = None
) -> None:
    """`cartoonize` from file to file. An OpenRaster or PSD target gets colour and ink as two layers."""
    image = open_image(source)
    if target.suffix.lower() not in LAYERED_OUTPUTS:
        return save_image(cartoonize(image, weights=weights, device=device, **asdict(settings)), target)
    from studio.files.drawings import save_drawing

    pixels = as_pixels(image)
    output = run_generator(network(weights=weights, device=device), pixels, settings.shape_size)
    layers = map(
        PaintLayer.from_array, ("Colour", "Ink"), render.layers(output, pixels, settings, Progress())
    )
    save_drawing(Document(*image.size, tuple(layers), *image.info.get("dpi", ())[:1]), target)
