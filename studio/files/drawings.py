"""Opening any file as a drawing, and saving a drawing as any file."""

import os
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from studio.document import Document
from studio.files.decoding import reading
from studio.files.export import ExportOptions, export_picture
from studio.files.formats import by_content, by_name
from studio.files.importing import Losses, from_picture


@dataclass(frozen=True)
class Opened:
    document: Document
    losses: tuple[str, ...]  # what the file holds that the document does not, as sentences
    save_path: Path | None  # the file itself if saving over it loses nothing; else Save asks for a new name
    flattened: Image.Image | None = None  # the file's own flattened picture, if the layers look different


def open_drawing(path: str | os.PathLike[str]) -> Opened:
    """A file with its layers, if its format has any that Inkdesk reads, and else as one layer."""
    path, losses = Path(path), Losses()
    with reading(path) as file:
        found = by_content(file, path)
        if found.read_drawing:
            document = found.read_drawing(file, path.stem, losses)
        else:
            document = from_picture(path.stem, found.read_picture(file))
        if found.pages and (count := found.pages.count_in(file)) > 1:
            losses.add(f"Only the first of its {count} pages is opened. The commands take every page.")
    lossless = found.name == "OpenRaster" and found is by_name(path) and not losses.sentences()
    return Opened(document, losses.sentences(), path if lossless else None, losses.flattened)


def save_drawing(document: Document, path: str | os.PathLike[str]) -> None:
    """Write atomically: .ora keeps everything, .psd the layers, and a picture's ending the look."""
    if (found := by_name(path)) and found.write_drawing:
        found.write_drawing(document, path)
    else:
        export_picture(document, path, ExportOptions())
