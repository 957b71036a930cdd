"""`studio.flat`."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from studio.assistants.arrays import ImageOrArray, as_pixels, as_rgba, as_same_type
from studio.assistants.flats import palette
from studio.assistants.flats.dabs import dabs_in
from studio.assistants.flats.line_art import checked_ink, has_light_lines
from studio.assistants.flats.page import Page
from studio.imaging.areas import ink_of, split_areas


def flat(
    lines: ImageOrArray,
    hints: Image.Image | np.ndarray | None = None,
    *,
    weights: str | Path | None = None,
    device: str | None = None,
) -> ImageOrArray:
    """Opaque RGB flats for line art, without the lines, as the kind of picture that `lines` is.

    With no `hints`, each region has a colour of its own. `hints` is an RGBA picture of the same size, with
    dabs or scribbles on a clear ground, and every region then takes the colour of one of them.
    """
    labels, colours = flatted(lines, hints, weights, device)
    return as_same_type(lines, rgb_of(labels, colours))


def flatted(
    lines: Image.Image | np.ndarray,
    hints: Image.Image | np.ndarray | None,
    weights: str | Path | None,
    device: str | None,
) -> tuple[np.ndarray, np.ndarray]:
    """An H x W map of regions, and the packed colour of each."""
    ink = checked_ink(as_pixels(lines))
    if hints is None:
        areas = split_areas(ink)
        return areas.pieces, palette.distinct_colours(areas)[areas.area_of]
    dabs = dabs_in(as_rgba(hints), ink)

    from studio.assistants.flats.colouring import coloured, network  # only hints need torch

    model = network(weights, device)
    seeded = Page(ink, split_areas(ink), model.borders).seeded_at_once(dabs)
    return seeded.pieces, coloured(model, seeded, dabs)[seeded.node_of]


def rgb_of(labels: np.ndarray, colours: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(palette.as_rgba(colours[labels]), cv2.COLOR_RGBA2RGB)


def open_lines(path: Path) -> Image.Image:
    """A picture or, of a file with layers, those that hold its ink."""
    from studio.files import LAYERED_SUFFIXES
    from studio.files.pictures import open_image

    if path.suffix.lower() not in LAYERED_SUFFIXES:
        return open_image(path)

    from studio.assistants.flats.ink_layers import ink_layers, only
    from studio.files.drawings import open_drawing
    from studio.files.importing import to_picture

    document = open_drawing(path).document
    return to_picture(only(document, ink_layers(document) or document.layers))


def save_flats(
    lines: Image.Image, labels: np.ndarray, colours: np.ndarray, path: Path, separate: bool
) -> None:
    """As a picture or, in a format with layers, under the lines; if `separate`, in a group of colours."""
    from studio.files import LAYERED_SUFFIXES
    from studio.files.pictures import save_image

    if path.suffix.lower() not in LAYERED_SUFFIXES:
        return save_image(as_same_type(lines, rgb_of(labels, colours)), path)

    from studio.assistants.flats.ink_layers import NAME, blend_over_flats
    from studio.assistants.flats.painting import Painter
    from studio.document import Group, PaintLayer
    from studio.files.drawings import save_drawing
    from studio.files.importing import from_picture

    document, painter = from_picture("Lines", lines), Painter(labels)
    [ink] = document.layers
    flats = (
        Group(NAME, children=painter.layers(colours, colours))
        if separate
        else PaintLayer(NAME, painter.tiles(colours))
    )
    is_light = has_light_lines(pixels := as_pixels(lines), ink_of(pixels))
    ink = replace(ink, blend=blend_over_flats(ink, is_light) or ink.blend)
    save_drawing(replace(document, layers=(flats, ink)), path)
