"""`inkdesk flat`."""

from pathlib import Path
from typing import Annotated

import typer

from studio.assistants.terminal import Device, Inputs, Output, Overwrite, Weights, convert_all, plan
from studio.errors import InkdeskError


def flat(
    inputs: Inputs,
    output: Output,
    hints: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            metavar="FILE|FOLDER",
            help="Dabs of colour on a clear ground, the size of IN. A folder is matched by file name.",
        ),
    ] = None,
    separate: Annotated[
        bool, typer.Option("--separate", help="In an .ora or .psd, a layer for each colour.")
    ] = False,
    overwrite: Overwrite = False,
    weights: Weights = None,
    device: Device = None,
) -> None:
    """Fill line art with flat colour, without the lines. With no hints, each region gets its own colour."""
    from studio.assistants.batch import expand, namesake
    from studio.files import LAYERED_SUFFIXES

    candidates = expand([hints]) if hints else []
    batch = plan(inputs, output, overwrite, ".ora" if separate else ".png", keep=candidates)
    if separate and batch.suffix not in LAYERED_SUFFIXES:
        raise InkdeskError(f"{output}: --separate makes layers; end the name in .ora or .psd")

    from studio.assistants.flats.api import flatted, open_lines, save_flats
    from studio.assistants.flats.line_art import BlankPage
    from studio.files.pictures import open_image, save_image

    if hints:
        from studio.assistants.flats.colouring import network

        network(weights, device)  # bad weights are one error, not one for each file

    def convert(source: Path, target: Path) -> None:
        lines = open_lines(source)
        named = namesake(source, candidates, "hints") if hints and hints.is_dir() else hints
        dabs = open_image(named) if named else None
        try:
            save_flats(lines, *flatted(lines, dabs, weights, device), target, separate)
        except BlankPage:
            if batch.to_folder or len(batch.sources) == 1:
                raise
            save_image(lines, target)  # it keeps its place in the book

    convert_all(batch, convert)
