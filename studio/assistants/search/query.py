"""What the user searches by: strokes, a picture of a drawing, a photo, or the open drawing."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from studio.assistants.arrays import as_pixels
from studio.assistants.search.library.thumbnails import small_photo
from studio.assistants.search.sketch import SIDE, PhotoQuery, Sketch
from studio.assistants.search.tracing import WORK_SIDE, is_sketch, limit_size, trace
from studio.document import Document, Layer, Rect
from studio.document.compose import flatten_selected
from studio.document.paper import paper
from studio.document.stroke_order import visible_strokes
from studio.errors import InkdeskError
from studio.files.pictures import open_image
from studio.imaging.line_art import on_paper

Strokes = Sequence[np.ndarray | Sequence[Sequence[float]]]
QuerySource = str | os.PathLike[str] | Image.Image | np.ndarray | Sketch | PhotoQuery | Strokes


def as_query(source: QuerySource) -> Sketch | PhotoQuery | None:
    """A picture becomes a sketch if it is mostly bare paper, and else a photo. None if it is blank."""
    if isinstance(source, Sketch | PhotoQuery):
        return source
    if isinstance(source, str | os.PathLike):
        source = open_image(source, at_least=WORK_SIDE)
    if not isinstance(source, Image.Image | np.ndarray):
        return _sketch_from_strokes(source)
    pixels = limit_size(on_paper(as_pixels(source)), WORK_SIDE)
    return trace(pixels) if is_sketch(pixels) else PhotoQuery(pixels)


def read_photo_query(path: Path, flipped: bool) -> PhotoQuery:
    pixels = small_photo(path, SIDE)
    return PhotoQuery(pixels[:, ::-1].copy() if flipped else pixels)


def _sketch_from_strokes(strokes: Strokes) -> Sketch | None:
    try:
        paths = [np.asarray(stroke, float)[:, :2] for stroke in strokes if len(stroke)]
    except (TypeError, ValueError, IndexError):
        paths = [np.empty((1, 0))]
    if any(path.ndim != 2 or path.shape[1] != 2 or not np.isfinite(path).all() for path in paths):
        raise InkdeskError("Search by a file, a Pillow image, an array of pixels, or a list of N x 2 strokes")
    return Sketch(paths) if paths else None


def document_query(document: Document) -> Sketch | PhotoQuery | None:
    """What is visible in the selection, or else on the canvas; by its strokes, where they are all of it."""
    ground, selection = paper(document), document.selection
    document = document.hiding(lambda layer: layer is ground or (layer.clipped and layer.strokes))  # shading
    strokes = visible_strokes(document)
    if selection:
        strokes = [piece for stroke in strokes for piece in stroke.pieces(selection.contains(stroke.points))]
    sketch = _sketch_from_strokes([stroke.points for stroke in strokes])
    if sketch or not selection:
        document = document.hiding(lambda layer: layer.reference)
    if not document.selected_rect or not _has_visible_raster(document):
        return sketch
    found = as_query(flatten_selected(document))
    if isinstance(found, Sketch):
        return found
    # Lines over colour or over a photo are a drawing, and the drawing is what is meant.
    document = document.hiding(lambda layer: layer.tiles.is_solid)
    lines = as_query(flatten_selected(document)) if _has_visible_raster(document) else None
    return lines if isinstance(lines, Sketch) else sketch or found


def _has_visible_raster(document: Document) -> bool:
    return any(map(_has_raster, document.walk(visible_only=True)))


def _has_raster(layer: Layer) -> bool:
    """Whether it has pixels that its strokes don't account for."""
    if not layer.tiles.bounds:
        return False
    if not layer.strokes:
        return True
    points = np.concatenate([stroke.points for stroke in layer.strokes])
    reach = round(2 * max(stroke.brush.size for stroke in layer.strokes)) + 4
    return layer.tiles.bounds & Rect.around_points(points).grown(reach) != layer.tiles.bounds


def query_thumbnails(query: Sketch | PhotoQuery | None, side: int) -> list[np.ndarray]:
    """uint8 pictures of at most `side` pixels: a sketch's three layers, or the photo."""
    if isinstance(query, Sketch):
        return list(255 - query.layers(side, 1.6 / side))
    return [] if query is None else [limit_size(query.pixels, side)]
