"""Lines from end to end: a picture or a file in, ink out."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageColor
from torch import nn

from studio.assistants.arrays import ImageOrArray, as_pixels, as_same_type
from studio.assistants.lines.network import build
from studio.assistants.lines.rough import trace_rough
from studio.assistants.lines.style import LineStyle, styled
from studio.document import Document, InkLayer, Rect
from studio.document.geometry import check_size
from studio.document.ink import Color, Ink, coverage
from studio.document.transform import rescaled
from studio.errors import InkdeskError
from studio.files.atomic import write_atomically
from studio.files.drawings import save_drawing
from studio.files.importing import SCREEN_DPI, from_picture
from studio.files.pictures import save_image
from studio.files.svg import svg_text
from studio.imaging.line_art import on_paper
from studio.imaging.sizes import scaled_size
from studio.runtime.networks import load_network
from studio.runtime.progress import Progress
from studio.runtime.weights import shipped

BLACK = (0, 0, 0)
WIDEST = 100  # px
LARGEST_SCALE = 16


def network(weights: str | Path | None = None, device: str | None = None) -> nn.Module:
    return load_network("lines", build, Path(weights or shipped("lines")), device)


def as_colour(colour: Color | str) -> Color:
    try:
        red, green, blue, *_ = ImageColor.getrgb(colour) if isinstance(colour, str) else bytes(list(colour))
    except (TypeError, ValueError) as error:
        raise InkdeskError(f"{colour!r} is not a colour; give a name or #rrggbb") from error
    return red, green, blue


def ink_rough(
    pixels: np.ndarray,
    strength: float = 0.5,
    style: LineStyle | None = None,
    colour: Color = BLACK,
    *,
    keep: np.ndarray | None = None,
    weights: str | Path | None = None,
    device: str | None = None,
    progress: Progress | None = None,
) -> Ink:
    """The ink for grey, RGB or RGBA pixels. `keep`, H x W uint8, is 255 over faint lines that are wanted."""
    style = style or LineStyle()
    if not 0 <= strength <= 1:
        raise InkdeskError(f"Strength must be between 0 and 1, not {strength}")
    if style.width is not None and not 0 < style.width <= WIDEST:
        raise InkdeskError(f"Line width must be above 0 and at most {WIDEST} pixels, not {style.width}")
    ink, _ = trace_rough(network(weights, device), on_paper(pixels), strength, keep, progress)
    return styled(ink, style, colour)


def style_of(width: float | None, follow_rough: bool, even: bool) -> LineStyle:
    """For the options of `clean`."""
    if follow_rough and even:
        raise InkdeskError("Lines cannot both be even and follow the rough; choose one")
    return LineStyle(width, even or (width is not None and not follow_rough))


def rendered(ink: Ink, shape: tuple[int, ...], colour: Color, scale: float = 1) -> np.ndarray:
    """RGBA of ink of one colour, for a picture of `shape` enlarged by `scale`."""
    size = _scaled_size(shape, scale)
    pixels = np.full(size[::-1], np.array([*colour, 0], np.uint8).view(np.uint32)[0]).view(np.uint8)
    return cv2.insertChannel(coverage(ink, Rect(0, 0, *size), scale), pixels.reshape(*size[::-1], 4), 3)


def _scaled_size(shape: tuple[int, ...], scale: float) -> tuple[int, int]:
    if not 0 < scale <= LARGEST_SCALE:
        raise InkdeskError(f"The scale must be above 0 and at most {LARGEST_SCALE}, not {scale}")
    width, height = scaled_size(shape, scale)
    check_size(width, height)
    return width, height


def clean(
    image: ImageOrArray,
    strength: float = 0.5,
    *,
    width: float | None = None,
    follow_rough: bool = False,
    even: bool = False,
    scale: float = 1,
    colour: Color | str = BLACK,
    weights: str | Path | None = None,
    device: str | None = None,
    progress: Progress | None = None,
) -> ImageOrArray:
    """Ink a rough sketch: RGBA lines on a transparent ground, at the input's size times `scale`.

    `strength` runs from 0, faithful, to 1, bold. Lines swell and thin as the rough's do, unless `even`.
    A `width`, in the input's pixels, is kept exactly; with `follow_rough` it is that of the usual line.
    """
    pixels, colour, style = as_pixels(image), as_colour(colour), style_of(width, follow_rough, even)
    ink = ink_rough(pixels, strength, style, colour, weights=weights, device=device, progress=progress)
    result = as_same_type(image, rendered(ink, pixels.shape, colour, scale))
    if isinstance(result, Image.Image) and (dpi := result.info.get("dpi")):
        result.info["dpi"] = dpi[0] * scale, dpi[1] * scale
    return result


def save_ink(
    ink: Ink, rough: Image.Image, path: Path, colour: Color = BLACK, outline: bool = False, scale: float = 1
) -> None:
    """Write the ink of `rough` at its print size: as curves, a picture, or a layer over the hidden rough."""
    shape, dpi = (rough.height, rough.width), rough.info.get("dpi")
    dpi = dpi and (dpi[0] * scale, dpi[1] * scale)
    if path.suffix.lower() == ".svg":
        return write_atomically(path, svg_text(ink.scaled(scale), _scaled_size(shape, scale), dpi, outline))
    if path.suffix.lower() in (".ora", ".psd"):
        return save_drawing(_drawing(ink, rough, _scaled_size(shape, scale)), path)
    if path.suffix.lower() == ".pdf":
        across, down = dpi or (SCREEN_DPI * scale,) * 2  # a fax's pixels are not square
        size = _scaled_size((round(rough.height * across / down), rough.width), scale)
        return save_drawing(Document(*size, (_layer(ink, rough, size),), across), path)
    image = Image.fromarray(rendered(ink, shape, colour, scale))
    image.info |= {"dpi": dpi} if dpi else {}
    save_image(image, path)


def _drawing(ink: Ink, rough: Image.Image, size: tuple[int, int]) -> Document:
    document = from_picture("Rough", rough)
    document = rescaled(document.with_layer(document.active.id, visible=False), *size)
    return replace(document, dpi=document.dpi * size[0] / rough.width).with_added(_layer(ink, rough, size))


def _layer(ink: Ink, rough: Image.Image, size: tuple[int, int]) -> InkLayer:
    across, down = size[0] / rough.width, size[1] / rough.height
    return InkLayer("Ink", ink.transformed(np.array([[across, 0, 0], [0, down, 0]])))
