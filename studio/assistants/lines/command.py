"""`inkdesk clean`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from studio.assistants.terminal import Device, Inputs, Output, Overwrite, Weights, convert_all, plan
from studio.errors import InkdeskError


class Format(StrEnum):
    PNG = "png"
    SVG = "svg"
    ORA = "ora"
    PSD = "psd"
    PDF = "pdf"


def clean(
    inputs: Inputs,
    output: Output,
    strength: Annotated[float, typer.Option(min=0, max=1, help="0 is faithful, 1 is bold.")] = 0.5,
    width: Annotated[
        float | None,
        typer.Option(min=0.1, max=100, help="Exact line width in pixels. By default, the rough's."),
    ] = None,
    even: Annotated[bool, typer.Option("--even", help="Lines of one width, not the rough's weight.")] = False,
    follow_rough: Annotated[
        bool, typer.Option("--follow-rough", help="Swell and thin with the rough, even with --width.")
    ] = False,
    scale: Annotated[
        float, typer.Option(min=0.01, max=16, help="Draw the ink this many times as large.")
    ] = 1,
    colour: Annotated[str, typer.Option(help="A name, or #rrggbb.")] = "black",
    kind: Annotated[Format | None, typer.Option("--format", help="By default, what OUT ends in.")] = None,
    outline: Annotated[
        bool, typer.Option("--outline", help="SVG of filled outlines, not centre lines.")
    ] = False,
    overwrite: Overwrite = False,
    weights: Weights = None,
    device: Device = None,
) -> None:
    """Turn rough sketches into ink lines on a transparent ground."""
    from studio.files.pictures import open_image

    wanted = kind or (Format.SVG if outline else None)
    batch = plan(inputs, output, overwrite, f".{wanted or Format.PNG}")
    if wanted and batch.suffix != f".{wanted}":
        raise InkdeskError(f"{output}: with these options the name must end in .{wanted}")

    from studio.assistants.arrays import as_pixels
    from studio.assistants.lines import api as lines

    rgb, style = lines.as_colour(colour), lines.style_of(width, follow_rough, even)
    lines.network(weights, device)  # bad weights are one error, not one for each file

    def convert(source: Path, target: Path) -> None:
        rough = open_image(source)
        ink = lines.ink_rough(as_pixels(rough), strength, style, rgb, weights=weights, device=device)
        lines.save_ink(ink, rough, target, rgb, outline, scale)

    convert_all(batch, convert)
