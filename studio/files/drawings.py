"""Opening any file as a drawing, and saving a drawing as any file."""

import os
from dataclasses import dataclass
from pathlib import Path

from studio.document import Document, InkLayer
from studio.errors import InkdeskError
from studio.files import layered
from studio.files.decoding import decode, reading
from studio.files.importing import Losses, from_picture, to_picture
from studio.files.ora.writer import write_ora
from studio.files.pictures import OPAQUE_SUFFIXES, SAVE_SUFFIXES, save_image

__all__ = ["Opened", "export_losses", "open_drawing", "save_drawing"]


@dataclass(frozen=True)
class Opened:
    document: Document
    losses: tuple[str, ...]
    """What the file holds that the document does not, as plain-text sentences."""
    save_path: Path | None
    """The file itself if saving over it loses nothing, else None: Save must ask for a new name."""


def open_drawing(path: str | os.PathLike[str]) -> Opened:
    """OpenRaster or Photoshop with their layers; a Krita file or a picture as one layer."""
    path, losses = Path(path), Losses()
    with reading(path) as file:
        if layered.is_layered(file):
            document, openraster = layered.read_drawing(file, path.stem, losses)
        else:
            document, openraster = from_picture(path.stem, decode(file)), False
    lossless = openraster and path.suffix.lower() == ".ora" and not losses.sentences()
    return Opened(document, losses.sentences(), path if lossless else None)


def save_drawing(document: Document, path: str | os.PathLike[str]) -> None:
    """Write atomically: .ora keeps everything, .psd the layers, and a picture's ending the look."""
    suffix = Path(path).suffix.lower()
    if suffix == ".ora":
        write_ora(document, path)
    elif suffix == ".psd":
        from studio.files.psd.writer import write_psd

        write_psd(document, path)
    elif suffix == ".svg":
        from studio.files.svg.export import write_svg

        write_svg(document, path)
    elif suffix in SAVE_SUFFIXES:
        save_image(to_picture(document), path)
    else:
        raise InkdeskError(
            f"Cannot save {path}: end its name in .ora, .psd or a picture's ending, such as .png."
        )


def export_losses(document: Document, path: str | os.PathLike[str]) -> list[str]:
    """What `save_drawing` would leave out of that file, as plain-text sentences."""
    suffix = Path(path).suffix.lower()
    if suffix == ".ora":
        return []
    if suffix == ".svg":
        from studio.files.svg.export import svg_losses

        return svg_losses(document)
    losses = {
        "Layers are flattened into one, without the hidden ones.": suffix != ".psd"
        and len(document.leaves()) > 1,
        "Strokes and their timing are left out; their pixels are kept.": any(
            it.strokes for it in document.walk()
        ),
        "The assistants' working data is left out.": bool(document.attachments)
        or any(it.data for it in document.walk()),
        "Ink layers become pixels.": any(isinstance(it, InkLayer) for it in document.walk()),
        "Anything transparent is laid on white.": suffix in OPAQUE_SUFFIXES,
    }
    return [sentence for sentence, applies in losses.items() if applies]
