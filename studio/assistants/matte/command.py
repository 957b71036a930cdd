"""`inkdesk matte`."""

from pathlib import Path
from typing import Annotated

import typer

from studio.assistants.terminal import (
    Device,
    Inputs,
    Output,
    Overwrite,
    Weights,
    convert_all,
    plan,
    terminal_progress,
)
from studio.errors import InkdeskError


def matte(
    inputs: Inputs,
    output: Output,
    trimap: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            metavar="FILE|FOLDER",
            help="White keeps, black drops, grey is worked out. A folder is matched by file name.",
        ),
    ] = None,
    mask: Annotated[bool, typer.Option("--mask", help="Write the alpha alone, as a grey picture.")] = False,
    overwrite: Overwrite = False,
    weights: Weights = None,
    device: Device = None,
) -> None:
    """Cut subjects out of photos, with hair and fur intact. With no trimap, finds the subject."""
    from studio.assistants.batch import expand, namesake

    trimaps = expand([trimap]) if trimap else []
    batch = plan(inputs, output, overwrite, keep=trimaps)
    if not mask and batch.suffix not in (".png", ".webp", ".tif", ".tiff", ".avif", ".ora", ".psd"):
        raise InkdeskError(
            f"{output}: a cut-out needs transparency; end the name in .png, .webp, .tif, .avif, .ora or .psd"
        )

    from studio.assistants.matte.api import matte_file
    from studio.assistants.matte.models import DINO
    from studio.assistants.matte.network import load_matting_network

    load_matting_network(weights, device)  # bad weights or no connection are one error, not one for each file
    if not trimap:
        try:
            DINO.fetch(terminal_progress())
        except InkdeskError as error:
            raise InkdeskError(f"{error} With --trimap, nothing needs downloading.") from error

    def convert(source: Path, target: Path) -> None:
        labels = namesake(source, trimaps, "trimap") if trimap and trimap.is_dir() else trimap
        matte_file(source, target, labels, mask, weights, device)

    convert_all(batch, convert)
