"""The photo and its trimap, kept in the drawing so that undo, saving and autosave cover them."""

import json
from collections.abc import Callable

import numpy as np

from studio.assistants.matte.trimap import UNKNOWN
from studio.assistants.picture import Picture
from studio.document import Document
from studio.imaging.sizes import size_within
from studio.ui.controllers.document import DocumentController

PHOTO, TRIMAP, ABOUT = "cutout/photo", "cutout/trimap", "cutout/about"
VERSION = 1
TRIMAP_PIXELS = 2_200_000  # a larger photo is edited at this size
Edit = Callable[[np.ndarray], np.ndarray]


def with_photo(document: Document, photo: Picture | None) -> Document:
    """With a new photo, of which nothing is marked yet."""
    if photo is None:
        return (
            document.with_attachment(PHOTO, None).with_attachment(TRIMAP, None).with_attachment(ABOUT, None)
        )
    blank = np.full(size_within(photo.pixels.shape, TRIMAP_PIXELS)[::-1], UNKNOWN, np.uint8)
    about = json.dumps({"version": VERSION, "name": photo.name, "at": photo.at, "dpi": photo.dpi}).encode()
    return (
        document.with_attachment(PHOTO, photo.pixels)
        .with_attachment(TRIMAP, blank)
        .with_attachment(ABOUT, about)
    )


def photo_of(document: Document) -> Picture | None:
    """None also if what the drawing holds is damaged or from a newer release."""
    pixels, trimap, text = (document.attachments.get(name) for name in (PHOTO, TRIMAP, ABOUT))
    if not (isinstance(pixels, np.ndarray) and isinstance(trimap, np.ndarray) and isinstance(text, bytes)):
        return None
    if pixels.shape[2:] != (4,) or trimap.ndim != 2 or not pixels.dtype == trimap.dtype == np.uint8:
        return None
    try:
        about = json.loads(text)
        at = about["at"] and (int(about["at"][0]), int(about["at"][1]))
        return Picture(str(about["name"]), pixels, at, about["dpi"]) if about["version"] <= VERSION else None
    except (ValueError, LookupError, TypeError):
        return None


def trimap_of(document: Document) -> np.ndarray:
    """Of a drawing that has a photo."""
    return np.asarray(document.attachments[TRIMAP])


def edit(controller: DocumentController, step: str, change: Edit, merge: str | None = None) -> None:
    """Changes the trimap in one undo step, or in none if it stays the same."""
    old = trimap_of(controller.document)
    if not np.array_equal(new := change(old), old):
        controller.commit(step, controller.document.with_attachment(TRIMAP, new), merge)
