"""Cartoon from end to end: a picture in, its cartoon out."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from studio.assistants.arrays import ImageOrArray, as_pixels, as_same_type
from studio.assistants.cartoon import render
from studio.assistants.cartoon.inference import run_generator
from studio.assistants.cartoon.network import BaseGenerator, build_generator
from studio.assistants.cartoon.planes import Planes, draw_planes
from studio.assistants.cartoon.settings import LAYERED_OUTPUTS, CartoonSettings, choose_style
from studio.document import Document, Group, PaintLayer, Rect
from studio.files.pictures import open_image, save_image
from studio.runtime.networks import load_network
from studio.runtime.progress import Progress


def network(weights: Path, device: str | None = None) -> BaseGenerator:
    return load_network("cartoon", build_generator, weights, device)


def cartoonize(
    image: ImageOrArray,
    style: str = "comic",
    *,
    strength: float = 1.0,
    shape_size: float = 1.0,
    ink: float = 1.0,
    sharpness: float = 0.0,
    tone: str = "none",
    weights: str | Path | None = None,
    device: str | None = None,
    progress: Progress | None = None,
) -> ImageOrArray:
    """Draw a photo as a cartoon: RGB at the input's size, or RGBA with the input's alpha.

    `style` is comic, painted, lineart, or the name of a finetuned style; a `weights` file takes its place.
    `strength` (0 to 1) mixes with the photo. `shape_size` (0.5 to 3) and `ink` (0 to 2) are factors on
    the style's own. `sharpness` (0 to 1) makes the colour follow the photo's fine edges. Line art is black
    on a clear ground, and its `tone` is none, grey or screentone.
    """
    chosen, pixels = choose_style(style, weights), as_pixels(image)
    settings = CartoonSettings(strength, shape_size, ink, sharpness, chosen.line_art, tone)
    pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else np.ascontiguousarray(pixels)
    return as_same_type(image, draw(network(chosen.weights, device), pixels, settings, progress))


def draw(
    generator: BaseGenerator, pixels: np.ndarray, settings: CartoonSettings, progress: Progress | None = None
) -> np.ndarray:
    """The cartoon of H x W x 3 or 4 uint8 pixels."""
    planes = _planes(generator, pixels, settings, progress or Progress())
    return render.cartoon(planes, pixels, settings, generator.pen)


def _planes(
    generator: BaseGenerator, pixels: np.ndarray, settings: CartoonSettings, progress: Progress
) -> Planes:
    passes = partial(run_generator, generator, pixels, progress=progress)
    return draw_planes(passes, (pixels.shape[1], pixels.shape[0]), settings, progress)


def cartoon_file(
    source: Path, target: Path, settings: CartoonSettings, weights: Path, device: str | None = None
) -> None:
    """`cartoonize` from file to file. An OpenRaster or PSD target gets a group of layers."""
    image, generator = open_image(source), network(weights, device)
    pixels = as_pixels(image)
    if target.suffix.lower() not in LAYERED_OUTPUTS:
        return save_image(as_same_type(image, draw(generator, pixels, settings)), target)
    from studio.assistants.cartoon.layers import editable
    from studio.files.drawings import save_drawing

    parts = render.layers(
        _planes(generator, pixels, replace(settings, layered=True), Progress()), pixels, settings
    )
    layers = (PaintLayer.from_array(*part) for part in parts.items())
    group = Group("Cartoon", children=editable(layers, Rect(0, 0, *image.size), generator.pen, Progress()))
    save_drawing(Document(*image.size, (group,), *image.info.get("dpi", ())[:1]), target)
