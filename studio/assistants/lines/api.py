"""Lines from end to end: a picture or a file in, ink out."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageColor
from torch import nn

from studio.assistants.arrays import Picture, as_pixels, like
from studio.assistants.lines.network import build
from studio.assistants.lines.page import on_paper
from studio.assistants.lines.sheet import Nib, Sheet
from studio.errors import InkdeskError
from studio.files.atomic import write_atomically
from studio.files.pictures import save_image
from studio.runtime.networks import load_network
from studio.runtime.progress import Progress
from studio.runtime.weights import shipped

Colour = tuple[int, int, int]
BLACK = (0, 0, 0)
WIDEST = 100


def network(weights: str | Path | None = None, device: str | None = None) -> nn.Module:
    return load_network("lines", build, Path(weights or shipped("lines")), device)


def as_colour(colour: Colour | str) -> Colour:
    try:
        red, green, blue, *_ = ImageColor.getrgb(colour) if isinstance(colour, str) else bytes(list(colour))
    except (TypeError, ValueError) as error:
        raise InkdeskError(f"{colour!r} is not a colour; give a name or #rrggbb") from error
    return red, green, blue


def coloured(ink: np.ndarray, colour: Colour) -> np.ndarray:
    """Ink coverage as RGBA."""
    pixels = np.full(ink.shape, np.array([*colour, 0], np.uint8).view(np.uint32)[0])
    return cv2.insertChannel(ink, pixels.view(np.uint8).reshape(*ink.shape, 4), 3)


def clean(
    image: Picture,
    strength: float = 0.5,
    *,
    width: float | None = None,
    follow_rough: bool = False,
    colour: Colour | str = BLACK,
    weights: str | Path | None = None,
    device: str | None = None,
    progress: Progress | None = None,
) -> Picture:
    """Ink a rough sketch: RGBA lines on a transparent ground, at the input's size.

    `strength` runs from 0, faithful, to 1, bold. A `width`, in pixels, is kept exactly; without one it
    comes from the rough, and free ends taper. With `follow_rough` lines swell and thin as the rough's do.
    """
    if not 0 <= strength <= 1:
        raise InkdeskError(f"Strength must be between 0 and 1, not {strength}")
    if width is not None and not 0 < width <= WIDEST:
        raise InkdeskError(f"Line width must be above 0 and at most {WIDEST} pixels, not {width}")
    sheet = Sheet(network(weights, device), on_paper(as_pixels(image)), strength, progress=progress)
    nib = Nib(width, follow_rough, tapers=width is None or follow_rough)
    return like(image, coloured(sheet.ink(nib), as_colour(colour)))


def save_lines(
    lines: Image.Image, path: Path, colour: Colour, outline: bool, progress: Progress | None = None
) -> None:
    """Write RGBA lines as SVG or as a picture, by the name's ending."""
    if path.suffix.lower() != ".svg":
        return save_image(lines, path)
    from studio.assistants.lines.tracing import trace_ink

    ink = np.asarray(lines.getchannel("A"))
    svg = trace_ink(ink, outline, colour, progress or Progress(), dpi=lines.info.get("dpi"))
    write_atomically(path, svg)
