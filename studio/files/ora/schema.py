"""The names and encodings on which the reader and the writer agree."""

import io
import json
from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from studio.document import BLEND_MODES, Brush, InkLayer, Layer, Stroke, Tiles
from studio.document.ink.arrays import from_arrays, to_arrays

VERSION = 2
NAMESPACE = "urn:inkdesk:openraster"
COMPOSITE_OPS = {mode: f"svg:{mode}" for mode in BLEND_MODES} | {"normal": "svg:src-over", "add": "svg:plus"}
_SAMPLE = np.dtype("<f8")
_COLUMNS = 6


class Piece(NamedTuple):
    """A PNG entry, and its corner on the canvas."""

    src: str
    x: int
    y: int


def ours(attribute: str) -> str:
    return f"{{{NAMESPACE}}}{attribute}"


def pack_strokes(strokes: Iterable[Stroke]) -> bytes:
    """Per stroke a line of JSON, then its samples column by column, which compresses better."""
    parts = []
    for stroke in strokes:
        header = {"samples": len(stroke.samples), "brush": asdict(stroke.brush)}
        parts += [json.dumps(header, default=np.generic.item).encode(), b"\n"]
        parts.append(stroke.samples.astype(_SAMPLE).tobytes("F"))
    return b"".join(parts)


def unpack_strokes(content: bytes) -> tuple[Stroke, ...]:
    strokes, start = [], 0
    while start < len(content):
        end = content.index(b"\n", start) + 1
        header = json.loads(content[start:end])
        brush = Brush(**header["brush"] | {"color": tuple(header["brush"]["color"])})
        columns = np.ndarray((header["samples"], _COLUMNS), _SAMPLE, content, end, order="F")
        strokes.append(Stroke(brush, np.ascontiguousarray(columns)))
        start = end + columns.nbytes
    return tuple(strokes)


class Kind(NamedTuple):
    """How a kind of layer, other than paint and group, keeps its content beside its PNG."""

    attribute: str  # of the layer's element; it names the entry, which is gzipped
    pack: Callable[[Any], bytes]  # from a layer
    unpack: Callable[[bytes, Tiles], dict[str, Any]]  # to the kind's own fields, given the PNG's pixels too


def _pack_ink(layer: InkLayer) -> bytes:
    """The arrays of `to_arrays`, as .npy files end to end."""
    content = io.BytesIO()
    for array in to_arrays(layer.ink).values():
        np.save(content, array, allow_pickle=False)
    return content.getvalue()


def _unpack_ink(content: bytes, tiles: Tiles) -> dict[str, Any]:
    file = io.BytesIO(content)
    ink = from_arrays({name: np.load(file, allow_pickle=False) for name in ("samples", "paths", "styles")})
    return {"ink": ink, "drawn": (ink, tiles)}


KINDS: dict[type[Layer], Kind] = {InkLayer: Kind("ink", _pack_ink, _unpack_ink)}
