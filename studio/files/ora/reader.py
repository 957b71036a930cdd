"""Reads OpenRaster as Inkdesk, Krita, MyPaint and GIMP really write it, which the standard is not."""

import io
import json
import math
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count
from typing import Any
from xml.etree.ElementTree import Element
from zipfile import BadZipFile

import numpy as np
from PIL import Image

from studio.document import PASS_THROUGH, Attachment, Document, Group, Layer, PaintLayer, Stroke, Tiles
from studio.document.geometry import check_size
from studio.document.layers import new_id
from studio.errors import InkdeskError
from studio.files.archive import Archive
from studio.files.bands import THREADS
from studio.files.decoding import check_layer_sizes, decode, identify
from studio.files.importing import (
    DEEP_COLOUR,
    MASKS_APPLIED,
    OTHER_COLOURS,
    SCREEN_DPI,
    Losses,
    masked,
    to_picture,
    to_tiles,
)
from studio.files.ora.schema import COMPOSITE_OPS, KINDS, VERSION, ours, unpack_strokes
from studio.files.srgb import is_srgb, to_srgb8

_BLENDS = {op: mode for mode, op in COMPOSITE_OPS.items()} | {"svg:src-atop": "normal", "svg:add": "add"}
_MASK_OPS = ("svg:dst-in", "svg:dst-out")
_EXACT_FIELDS = ("name", "visible", "opacity", "blend", "clipped", "alpha_lock", "reference")
_REWRITTEN = {"mimetype", "mergedimage.png", "Thumbnails/thumbnail.png"}
_PNG_DEPTH = 24  # the byte of a PNG file that holds its bits per channel


def read_picture(archive: Archive) -> Image.Image:
    header = archive.xml("stack.xml")
    with suppress(KeyError, OSError, BadZipFile):  # missing or damaged, and the layers can stand in
        image = decode(archive.open("mergedimage.png"))
        if image.size == _canvas_size(header):  # MyPaint's is of the painted part alone
            image.info["dpi"] = (_dpi(header),) * 2
            return image
    return to_srgb8(to_picture(read_drawing(archive, Losses())))


def read_drawing(archive: Archive, losses: Losses) -> Document:
    return _Reader(archive, losses).document()


class _Reader:
    def __init__(self, archive: Archive, losses: Losses) -> None:
        self._archive, self._losses = archive, losses
        self._image = archive.xml("stack.xml")
        self._newer = _number(self._image, ours("version"), VERSION) > VERSION
        self._unnamed = count(1)
        self._active = 0
        self._ids = {0}
        self._decoded: dict[Element, Future[tuple[Tiles, list[str]]]] = {}

    def document(self) -> Document:
        width, height = _canvas_size(self._image)
        check_size(width, height)
        for stack in () if self._newer else list(self._image.iter("stack")):
            stack[:] = [element for element in stack if not element.get(ours("stencil"))]
        check_layer_sizes([self._size(layer) for layer in self._image.iter("layer")])
        root = next(self._image.iterfind("stack"), self._image)
        pool = ThreadPoolExecutor(THREADS)
        try:
            self._decoded = {it: pool.submit(self._pixels, it, x, y) for it, x, y in _placed(root)}
            layers = self._stack(root) or (PaintLayer("Layer 1"),)
        finally:
            pool.shutdown(cancel_futures=True)
        attachments = self._attachments()
        if self._newer:
            self._losses.add("A newer Inkdesk made this file: its layers are read, but not its strokes.")
        elif self._archive.unread - _REWRITTEN:
            self._losses.add(
                "Data that only the file's own program uses, such as its brush history, is left out."
            )
        return Document(width, height, layers, _dpi(self._image), attachments, self._active)

    def _size(self, element: Element) -> tuple[int, int]:
        with suppress(KeyError, OSError, BadZipFile):  # `_pixels` reports it
            return identify(self._archive.open(element.attrib["src"])).size
        return 0, 0

    def _stack(self, stack: Element) -> tuple[Layer, ...]:
        layers: list[Layer] = []
        for element in reversed(stack):
            if element.tag not in ("stack", "layer"):
                self._losses.add("Text and filter layers are left out.", element.get("name"))
            elif element.get(ours("clipping")) and not self._newer:
                layers += self._stack(element)
            else:
                layer = self._layer(element)
                if (
                    element.get("composite-op") in _MASK_OPS
                    and layer.visible
                    and not isinstance(layer, Group)
                ):
                    layers = self._masked(layers, layer, element.get("composite-op") == "svg:dst-out")
                    continue
                if layer.clipped and sum(not below.clipped for below in layers) > 1:
                    self._losses.add(
                        "A layer clipped to several below is clipped to the nearest.", layer.name
                    )
                layers.append(layer)
        return tuple(layers)

    def _layer(self, element: Element) -> Layer:
        name = element.attrib["name"] if "name" in element.attrib else f"Layer {next(self._unnamed)}"
        op = element.get("composite-op", "svg:src-over")
        if op not in _BLENDS and not (op in _MASK_OPS and element.tag == "layer" and _visible(element)):
            self._losses.add_blend_mode(op.rpartition(":")[2], name)
        layer: Layer = PaintLayer(
            name,
            visible=_visible(element),
            locked=element.get("edit-locked") in ("true", "1"),
            opacity=min(max(_number(element, "opacity", 1.0), 0.0), 1.0),
            blend=_BLENDS.get(op, "normal"),
            id=self._id(element),
            clipped=op == "svg:src-atop" or element.get("alpha-preserve") == "true",
        )
        if element.tag == "stack":
            through = element.get("isolation") == "auto" and layer.blend == "normal"
            layer = layer.converted(
                Group, children=self._stack(element), blend=PASS_THROUGH if through else layer.blend
            )
        else:
            with self._or_lose("Layers that are damaged, or not made of pixels, are left empty.", name):
                tiles, lost = self._decoded[element].result()
                layer = layer.converted(PaintLayer, tiles=tiles)
                for sentence in lost:
                    self._losses.add(sentence)
        if element.get("selected") == "true":
            self._active = layer.id
        return layer if self._newer else self._with_additions(layer, element)

    def _id(self, element: Element) -> int:
        """The saved one, unless another program has copied it along with its layer."""
        saved = int(_number(element, ours("id"), 0))
        layer_id = new_id() if saved in self._ids else saved
        self._ids.add(layer_id)
        return layer_id

    def _pixels(self, layer: Element, x: int, y: int) -> tuple[Tiles, list[str]]:
        """A layer's pixels and what they lose. Several of these run at once."""
        content = self._archive.read(layer.attrib["src"])
        image = identify(io.BytesIO(content))
        lost = [DEEP_COLOUR] if image.format == "PNG" and content[_PNG_DEPTH] > 8 else []
        if not is_srgb(image.info.get("icc_profile")):
            lost.append(OTHER_COLOURS)
        return to_tiles(to_srgb8(image), x, y), lost

    def _with_additions(self, layer: Layer, element: Element) -> Layer:
        with self._or_lose("Damaged strokes are left out; their pixels are kept.", layer.name):
            exact = json.loads(element.get(ours("exact"), "{}"))
            layer = replace(layer, **{key: exact[key] for key in _EXACT_FIELDS if key in exact})
            if source := element.get(ours("strokes")):
                layer = layer.converted(
                    PaintLayer, tiles=layer.tiles, strokes=self._strokes(source), alpha_lock=layer.alpha_lock
                )
        with self._or_lose("Damaged curves are left out; their pixels are kept.", layer.name):
            for cls, kind in KINDS.items():
                if source := element.get(ours(kind.attribute)):
                    content = kind.unpack(self._archive.gunzipped(source), layer.tiles)
                    layer = layer.converted(cls, strokes=layer.strokes, **content)
        with self._or_lose("An assistant's damaged working data is left out.", layer.name):
            listed = json.loads(element.get(ours("data"), "{}"))
            if source := element.get(ours("marks")):  # version 1
                listed["lines"] = {"strokes": source}
            layer = replace(layer, data={name: self._attachment(it) for name, it in listed.items()})
        return layer

    def _strokes(self, source: str | None) -> tuple[Stroke, ...]:
        return unpack_strokes(self._archive.gunzipped(source)) if source else ()

    def _attachment(self, listed: dict[str, Any]) -> Attachment:
        arrays = {
            name: np.load(io.BytesIO(self._archive.gunzipped(source)), allow_pickle=False)
            for name, source in listed.get("arrays", {}).items()
        }
        matrix = np.array(listed.get("matrix", np.eye(2, 3)), float).reshape(2, 3)
        return Attachment(listed.get("values", {}), arrays, self._strokes(listed.get("strokes")), matrix)

    def _masked(self, layers: list[Layer], mask: Layer, cuts_out: bool) -> list[Layer]:
        self._losses.add(MASKS_APPLIED, mask.name)
        rect = mask.tiles.bounds
        alpha = np.rint(mask.tiles.read(rect)[..., 3] * np.float32(mask.opacity)).astype(np.uint8)
        below = Group("", children=tuple(layers))
        shown, outside = (255 - alpha, 255) if cuts_out else (alpha, 0)
        return list(masked(below, shown, rect.x, rect.y, outside).children)

    def _attachments(self) -> dict[str, Any]:
        attachments: dict[str, Any] = {}
        listed = {} if self._newer else json.loads(self._image.get(ours("attachments"), "{}"))
        for name, source in listed.items():
            with self._or_lose("An assistant's damaged working data is left out."):
                if source.endswith(".npy.gz"):
                    array = np.load(io.BytesIO(self._archive.gunzipped(source)), allow_pickle=False)
                    array.flags.writeable = False
                    attachments[name] = array
                else:
                    attachments[name] = self._archive.read(source)
        return attachments

    @contextmanager
    def _or_lose(self, sentence: str, layer: str | None = None) -> Iterator[None]:
        """One damaged entry should not cost the rest of the drawing."""
        try:
            yield
        except (InkdeskError, MemoryError):
            raise
        except Exception:
            self._losses.add(sentence, layer)


def _placed(stack: Element, x: int = 0, y: int = 0) -> Iterator[tuple[Element, int, int]]:
    """Each pixel layer, bottom first, with its corner on the canvas."""
    for element in reversed(stack):
        left, top = x + round(_number(element, "x", 0)), y + round(_number(element, "y", 0))
        if element.tag == "layer":
            yield element, left, top
        else:
            yield from _placed(element, left, top)


def _visible(element: Element) -> bool:
    return element.get("visibility") != "hidden"


def _canvas_size(image: Element) -> tuple[int, int]:
    return int(_number(image, "w", 0)), int(_number(image, "h", 0))


def _dpi(image: Element) -> float:
    dpi = _number(image, ours("dpi"), _number(image, "xres", SCREEN_DPI))
    return dpi if 0 < dpi < 65536 else SCREEN_DPI


def _number(element: Element, attribute: str, default: float) -> float:
    try:
        value = float(element.attrib[attribute].replace(",", "."))  # some writers follow their locale
    except (KeyError, ValueError):
        return default
    return value if math.isfinite(value) else default
