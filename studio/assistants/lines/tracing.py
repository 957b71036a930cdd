"""Line art to SVG, for the window, the command and the API."""

import numpy as np
from PIL import Image

from studio.assistants.arrays import as_pixels
from studio.assistants.lines.vector.centreline import trace_centre_lines
from studio.assistants.lines.vector.outline import trace_outlines
from studio.files.pictures import on_white
from studio.files.srgb import dpi_of, to_srgb8
from studio.files.svg.legacy import svg_text
from studio.runtime.progress import Progress

_FAINTEST_INK = 48  # levels darker than the paper


def trace(lines: Image.Image | np.ndarray, outline: bool = False) -> str:
    """SVG text of clean line art: dark lines on white, or lines of any colour on a clear background.

    Lines become editable Bézier strokes and solid blacks become fills. With `outline`, all ink becomes
    filled shapes, as Potrace traces them. An image that states its DPI keeps its print size.
    """
    dpi = None
    if isinstance(lines, Image.Image):
        lines = to_srgb8(lines)  # turning it upright may swap the two resolutions
        dpi = dpi_of(lines)
    return trace_ink(_ink_of(as_pixels(lines)), outline, dpi=dpi)


def trace_ink(
    ink: np.ndarray,
    outline: bool = False,
    colour: tuple[int, int, int] = (0, 0, 0),
    progress: Progress | None = None,
    dpi: tuple[float, float] | None = None,
) -> str:
    """`trace` for H x W uint8 coverage, in which 255 is solid ink."""
    ink, progress = np.ascontiguousarray(ink), progress or Progress()
    size = ink.shape[1], ink.shape[0]
    if outline:
        curves = trace_outlines(ink, progress)
        return svg_text(size, [], [curves] if curves else [], colour, dpi)
    return svg_text(size, *trace_centre_lines(ink, progress), colour, dpi)


def _ink_of(pixels: np.ndarray) -> np.ndarray:
    """Coverage, stretched so that the paper is 0 and the darkest ink 255."""
    image = Image.fromarray(pixels)
    ink = Image.eval(on_white(image).convert("L"), lambda level: 255 - level)
    if image.mode == "RGBA" and not any(ink.histogram()[_FAINTEST_INK:]) and not pixels[..., 3].all():
        ink = image.getchannel("A")  # white lines, meant for a dark page
    histogram = ink.histogram()
    paper, darkest = int(np.argmax(histogram[:128])), int(np.flatnonzero(histogram)[-1])
    if darkest - paper < _FAINTEST_INK:
        return np.zeros(pixels.shape[:2], np.uint8)
    levels = np.interp(range(256), [paper, darkest], [0, 255]).round().astype(int)
    return np.asarray(ink.point(levels.tolist()))
