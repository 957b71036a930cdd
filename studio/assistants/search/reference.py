"""A found photo as a faded layer to draw over."""

from pathlib import Path

from studio.assistants.arrays import as_rgba
from studio.assistants.search.api import Library
from studio.assistants.search.encoders import subject_box
from studio.assistants.search.library.thumbnails import small_photo
from studio.assistants.search.sketch import SIDE
from studio.document import Document
from studio.document.placing import fit_to_sketch, with_underlay
from studio.files.pictures import open_image


def with_reference(document: Document, photo: Path, library: Library) -> Document:
    """Under the active layer, which stays active, with the photo's subject fitted to the sketch."""
    subject = subject_box(library.engine().network, small_photo(photo, SIDE))
    pixels, at = fit_to_sketch(document, as_rgba(open_image(photo)), subject)
    return with_underlay(document, photo.stem, pixels, at)
