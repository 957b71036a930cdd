"""Reads OpenRaster as Inkdesk, Krita, MyPaint and GIMP really write it, which the standard is not."""

import io
import json
import math
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count
from xml.etree.ElementTree import Element
from zipfile import BadZipFile

import numpy as np
from PIL import Image

from studio.document import PASS_THROUGH, Attachment, Document, Layer, Tiles
from studio.document.geometry import check_size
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
from studio.files.ora.schema import COMPOSITE_OPS, VERSION, ours, unpack_strokes
from studio.files.srgb import is_srgb, to_srgb8

_BLENDS = {op: mode for mode, op in COMPOSITE_OPS.items()} | {"svg:src-atop": "normal", "svg:add": "add"}
_MASK_OPS = ("svg:dst-in", "svg:dst-out")
_EXACT_FIELDS = ("name", "visible", "opacity", "blend", "clipped", "alpha_lock")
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
            layers = self._stack(root) or (Layer("Layer 1"),)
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
                if element.get("composite-op") in _MASK_OPS and layer.visible and not layer.is_group:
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
        layer = Layer(
            name,
            visible=_visible(element),
            locked=element.get("edit-locked") in ("true", "1"),
            opacity=min(max(_number(element, "opacity", 1.0), 0.0), 1.0),
            blend=_BLENDS.get(op, "normal"),
            clipped=op == "svg:src-atop" or element.get("alpha-preserve") == "true",
        )
        if element.tag == "stack":
            through = element.get("isolation") == "auto" and layer.blend == "normal"
            layer = replace(
                layer, children=self._stack(element), blend=PASS_THROUGH if through else layer.blend
            )
        else:
            with self._or_lose("Layers that are damaged, or not made of pixels, are left empty.", name):
                tiles, lost = self._decoded[element].result()
                layer = replace(layer, tiles=tiles)
                for sentence in lost:
                    self._losses.add(sentence)
        if element.get("selected") == "true":
            self._active = layer.id
        return layer if self._newer else self._with_additions(layer, element)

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
                layer = replace(layer, strokes=unpack_strokes(self._archive.gunzipped(source)))
            if source := element.get(ours("marks")):
                layer = replace(layer, marks=unpack_strokes(self._archive.gunzipped(source)))
        return layer

    def _masked(self, layers: list[Layer], mask: Layer, cuts_out: bool) -> list[Layer]:
        self._losses.add(MASKS_APPLIED, mask.name)
        rect = mask.tiles.bounds
        alpha = np.rint(mask.tiles.read(rect)[..., 3] * np.float32(mask.opacity)).astype(np.uint8)
        below = Layer("", children=tuple(layers))
        shown, outside = (255 - alpha, 255) if cuts_out else (alpha, 0)
        return list(masked(below, shown, rect.x, rect.y, outside).children or ())

    def _attachments(self) -> dict[str, Attachment]:
        attachments: dict[str, Attachment] = {}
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
