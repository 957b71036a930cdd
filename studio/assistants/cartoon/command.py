"""`inkdesk cartoon`."""

from functools import partial
from typing import Annotated

import typer

from studio.assistants.terminal import Device, Inputs, Output, Overwrite, Weights, convert_all, plan
from studio.errors import InkdeskError


def cartoon(
    inputs: Inputs,
    output: Output,
    style: Annotated[
        str, typer.Option(metavar="NAME", help="comic, painted, lineart, or your own.")
    ] = "comic",
    strength: Annotated[float, typer.Option(help="From 0, the photo, to 1.")] = 1.0,
    shape_size: Annotated[float, typer.Option(help="From 0.5, fine, to 3, bold.")] = 1.0,
    ink: Annotated[float, typer.Option(help="From 0, no lines, to 2.")] = 1.0,
    sharpness: Annotated[float, typer.Option(help="From 0 to 1: follow the photo's fine edges.")] = 0.0,
    tone: Annotated[
        str, typer.Option(metavar="KIND", help="For lineart: none, grey or screentone.")
    ] = "none",
    overwrite: Overwrite = False,
    weights: Weights = None,
    device: Device = None,
) -> None:
    """Draw photos as cartoons."""
    from studio.assistants.cartoon.settings import LAYERED_OUTPUTS, CartoonSettings, choose_style
    from studio.files.pictures import SAVE_SUFFIXES

    weights, line_art = choose_style(style, weights)
    settings = CartoonSettings(strength, shape_size, ink, sharpness, line_art, tone)
    batch = plan(inputs, output, overwrite)
    if batch.suffix not in {*SAVE_SUFFIXES, *LAYERED_OUTPUTS}:
        raise InkdeskError(
            f"{output}: end the name in .png, .jpg, .webp or .tif, or in .ora or .psd for layers"
        )

    from studio.assistants.cartoon.api import cartoon_file, network

    network(weights, device)  # bad weights are one error, not one for each file
    convert_all(batch, partial(cartoon_file, settings=settings, weights=weights, device=device))
