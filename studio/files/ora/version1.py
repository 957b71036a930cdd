"""Upgrades drawings with version 1 of Inkdesk's additions to OpenRaster."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
from PIL import Image, ImageDraw

from studio.document import Attachment, Document, Layer, Pixels, Rect, Stroke, Tiles
from studio.document.placing import frame_for, picture_layer
from studio.document.strokes import AIRBRUSH_HARDNESS, PRESSURE
from studio.files.archive import Archive
from studio.files.importing import Losses
from studio.files.location import Location, modified_at
from studio.files.ora.schema import ours

_REFERENCE_OPACITY = 0.5  # a picture under this counted as a reference
_UNDERLAY_OPACITY = 0.35  # given to anything that was sent under the sketch
_FULL_ERASER_OPACITY = 0.9  # above which an eraser is taken to have left nothing
_ERASER_MAP_SIDE = 1024  # pixels, of the map of where erasers went


def marks_of(element: Element) -> dict[str, Any]:
    """Lines' marks, as the `data` attribute lists them now."""
    source = element.get(ours("marks"))
    return {"lines": {"strokes": source}} if source else {}


def attachments_of(image: Element) -> dict[str, str]:
    """Names to entries: the cut-out's photo, trimap and details, and the name of an autosaved drawing."""
    return json.loads(image.get(ours("attachments"), "{}"))


def autosave_location(drawing: Path) -> Location:
    """An autosave had its file's path in about.json beside it, and its name as an attachment."""
    with drawing.open("rb") as file:
        archive = Archive(file)
        entry = attachments_of(archive.xml("stack.xml")).get("desk/name")
        name = archive.read(entry).decode() if entry else Location().name
    about = drawing.with_name("about.json")
    path = Path(json.loads(about.read_bytes())["original"]) if about.exists() else None
    return Location(name, path, min(modified_at(path) or 0, drawing.stat().st_mtime))


def upgraded(document: Document, image: Element, archive: Archive, losses: Losses) -> Document:
    """With references marked, erased strokes cut, and the cut-out's photo and trimap on a layer."""
    for layer in document.leaves():
        faint = layer.opacity < _REFERENCE_OPACITY and layer.blend == "normal" and not layer.clipped
        if faint and not layer.strokes and (layer.tiles.is_solid or layer.opacity == _UNDERLAY_OPACITY):
            document = document.with_layer(layer.id, reference=True)
        if any(stroke.brush.kind == "eraser" for stroke in layer.strokes):
            document = document.with_layer(layer.id, strokes=tuple(_not_erased(layer, document.rect))[::-1])
    entries = attachments_of(image)
    archive.unread -= set(entries.values())
    if "cutout/photo" in entries:
        with losses.if_damaged("The damaged photo or trimap of a cut-out is left out."):
            about = json.loads(archive.read(entries["cutout/about"]))
            photo, trimap = (archive.array(entries[f"cutout/{name}"]) for name in ("photo", "trimap"))
            document = _with_cutout(document, about, photo, trimap)
    return document


def _not_erased(layer: Layer, canvas: Rect) -> Iterator[Stroke]:
    """Newest first. Pixels alone can't tell an erased stroke from one drawn there later."""
    scale = min(_ERASER_MAP_SIDE / max(canvas.width, canvas.height), 1)
    erasers = Image.new("1", (int(canvas.width * scale) + 1, int(canvas.height * scale) + 1))
    erased = None
    for stroke in reversed(layer.strokes):
        points, brush = stroke.points * scale, stroke.brush
        if brush.kind != "eraser":
            erased = np.asarray(erasers) if erased is None else erased
            x, y = points.astype(int).clip(0, np.subtract(erasers.size, 1)).T
            pieces = reversed(stroke.pieces(~erased[y, x]))
            yield from (piece for piece in pieces if layer.tiles.alpha_at(piece.points).any())
        elif brush.opacity > _FULL_ERASER_OPACITY and brush.hardness >= AIRBRUSH_HARDNESS:
            width = round(brush.size * scale * (0.5 + 0.5 * np.median(stroke.samples[:, PRESSURE])))
            ImageDraw.Draw(erasers).line(points.ravel().tolist(), 1, max(width, 1), "curve")
            erased = None


def _with_cutout(document: Document, about: dict[str, Any], photo: Pixels, trimap: Pixels) -> Document:
    """The trimap goes on a layer that has the photo's pixels, where it was or moved; else on a new one."""
    used, size = Rect.of_mask(photo[..., 3]), (photo.shape[1], photo.shape[0])
    name, frame = about["name"], frame_for(document, size, about["at"])
    places = (
        (layer, Rect(x, y, *size))
        for layer in sorted(document.leaves(), key=lambda it: (it.name != name, not it.visible))
        for x, y in (frame[:2], (layer.bounds.x - used.x, layer.bounds.y - used.y))
    )
    for layer, rect in places:
        same_size = layer.bounds & rect == used.moved(rect.x, rect.y)
        if same_size and layer.tiles.cropped(rect) == Tiles.from_array(photo, rect.x, rect.y):
            break
    else:
        original = {"matte/original": Attachment({"dpi": about["dpi"]}, {"pixels": photo})}
        layer, rect = replace(picture_layer(name, photo, frame), visible=False, data=original), frame
        document = replace(document, layers=(*document.layers, layer), active_id=document.active.id)
    document = document.with_data(layer.id, "matte", Attachment({"rect": list(rect)}, {"trimap": trimap}))
    return document.with_data(layer.id, "matte/open", Attachment({"sources": [layer.id], "corrected": True}))
