"""Reads OpenRaster as Inkdesk, Krita, MyPaint and GIMP really write it, which the standard is not."""

import io
import json
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from itertools import count
from typing import IO, Any
from xml.etree.ElementTree import Element
from zipfile import BadZipFile

import numpy as np
from PIL import Image

from studio.document import PASS_THROUGH, Attachment, Document, Group, Layer, Mask, PaintLayer, Rect, Tiles
from studio.document.blend import masked
from studio.document.geometry import check_size
from studio.document.layers import new_id
from studio.files.archive import Archive
from studio.files.bands import THREADS
from studio.files.decoding import check_layer_sizes, decode, identify
from studio.files.importing import (
    DEEP_COLOUR,
    OTHER_COLOURS,
    Losses,
    stated_dpi,
    tile_rows,
    tiles_of_rows,
    to_picture,
    to_tiles,
    xml_number,
)
from studio.files.ora import version1
from studio.files.ora.schema import COMPOSITE_OPS, KINDS, VERSION, Piece, ours, unpack_strokes
from studio.files.png import expanded, split_strips
from studio.files.srgb import is_srgb, to_srgb8

_BLENDS = {op: mode for mode, op in COMPOSITE_OPS.items()} | {"svg:src-atop": "normal", "svg:add": "add"}
_MASK_BACKGROUNDS = {"svg:dst-in": 0, "svg:dst-out": 255}
_EXACT_FIELDS = ("name", "visible", "opacity", "blend", "clipped", "alpha_lock", "reference")
_REWRITTEN = {"mimetype", "mergedimage.png", "Thumbnails/thumbnail.png"}
_PNG_DEPTH = 24  # the byte of a PNG file that holds its bits per channel


def read_picture(file: IO[bytes], at_least: int | None = None) -> Image.Image:
    archive = Archive(file)
    return _merged(archive, archive.xml("stack.xml")) or to_srgb8(
        to_picture(read_drawing(file, "", Losses()))
    )


def _merged(archive: Archive, header: Element) -> Image.Image | None:
    with suppress(KeyError, OSError, BadZipFile):  # missing or damaged, and the layers can stand in
        image = decode(archive.open("mergedimage.png"))
        if image.size == _canvas_size(header):  # MyPaint's is of the painted part alone
            image.info["dpi"] = (_dpi(header),) * 2
            return image
    return None


def read_drawing(file: IO[bytes], name: str, losses: Losses) -> Document:
    return _Reader(Archive(file), losses).document()


class _Reader:
    def __init__(self, archive: Archive, losses: Losses) -> None:
        self._archive, self._losses = archive, losses
        self._unnamed = count(1)
        self._active, self._ids = 0, {0}
        self._decoded: dict[Piece, Future[tuple[Tiles, list[str]]]] = {}

    def document(self) -> Document:
        image = self._archive.xml("stack.xml")
        check_size(*_canvas_size(image))
        version, root = xml_number(image, ours("version"), 0), next(image.iterfind("stack"), image)
        self._archive.unread -= {layer.get("src") for layer in root.iter("layer")} | _REWRITTEN
        for element in list(root.iter()):
            if version > VERSION:
                element.attrib = {key: it for key, it in element.items() if not key.startswith(ours(""))}
            else:
                element[:] = [inner for inner in element if not inner.get(ours("stencil"))]
        pieces = dict.fromkeys(_pieces(root))
        check_layer_sizes(map(self._size, pieces), self._archive.size)
        pool = ThreadPoolExecutor(THREADS)
        try:
            self._decoded = {piece: pool.submit(self._decode, piece) for piece in pieces}
            layers = self._stack(root) or (PaintLayer("Layer 1"),)
        finally:
            pool.shutdown(cancel_futures=True)
        document = Document(*_canvas_size(image), layers, _dpi(image), active_id=self._active)
        if version == 1:
            document = version1.upgraded(document, image, self._archive, self._losses)
        if version > VERSION:
            self._losses.add("A newer Inkdesk made this file: its layers are read, but not its strokes.")
        elif self._archive.unread:
            self._losses.add(
                "Data that only the file's own program uses, such as brush history, is left out."
            )
        if not 0 < version <= VERSION:  # Inkdesk's own picture would only repeat its layers
            self._losses.compare(document, lambda: _merged(self._archive, image))
        return document

    def _size(self, piece: Piece) -> tuple[int, int]:
        with suppress(Exception):  # decoding reports it
            return identify(self._archive.open(piece.src)).size
        return 0, 0

    def _decode(self, piece: Piece) -> tuple[Tiles, list[str]]:
        """A PNG's pixels and what they lose. Several of these run at once."""
        content = self._archive.read(piece.src)
        if strips := split_strips(content):
            rows = tile_rows(Rect(piece.x, piece.y, *identify(io.BytesIO(content)).size))
            with suppress(ValueError, RuntimeError):  # cut otherwise, as an exported PNG is
                return tiles_of_rows(rows, expanded(strips, rows[0].width, [it.height for it in rows])), []
        image, profile = decode(io.BytesIO(content)), None
        with suppress(ValueError):
            profile = identify(io.BytesIO(content)).info.get("icc_profile")
        lost = {
            DEEP_COLOUR: content[1:4] == b"PNG" and content[_PNG_DEPTH] > 8,
            OTHER_COLOURS: not is_srgb(profile),
        }
        return to_tiles(image, piece.x, piece.y), [sentence for sentence, applies in lost.items() if applies]

    def _tiles(self, pieces: list[list[Any]]) -> Tiles:
        parts, lost = zip(*(self._decoded[Piece(*piece)].result() for piece in pieces), strict=True)
        for sentence in lost[0]:
            self._losses.add(sentence)
        return reduce(lambda a, b: Tiles({**a.grid, **b.grid}), parts)

    def _stack(self, stack: Element) -> tuple[Layer, ...]:
        layers: list[Layer] = []
        for element in reversed(stack):
            if element.tag not in ("stack", "layer"):
                self._losses.add("Text and filter layers are left out.", element.get("name"))
            elif element.get(ours("clipping")):
                layers += self._stack(element)
            elif (background := _mask_background(element)) is not None:
                layers = self._masked(layers, self._layer(element), background)
            else:
                self._losses.add_clipping(layer := self._layer(element), layers)
                layers.append(self._with_extras(layer, element))
        return tuple(layers)

    def _layer(self, element: Element) -> Layer:
        """A layer or group as the standard describes it."""
        name = element.attrib["name"] if "name" in element.attrib else f"Layer {next(self._unnamed)}"
        op = element.get("composite-op", "svg:src-over")
        if op not in _BLENDS and _mask_background(element) is None:
            self._losses.add_blend_mode(op.rpartition(":")[2], name)
        saved_id = int(xml_number(element, ours("id"), 0))
        layer = PaintLayer(
            name,
            visible=element.get("visibility") != "hidden",
            locked=element.get("edit-locked") in ("true", "1"),
            opacity=min(max(xml_number(element, "opacity", 1.0), 0.0), 1.0),
            blend=_BLENDS.get(op, "normal"),
            clipped=op == "svg:src-atop" or element.get("alpha-preserve") == "true",
            id=new_id() if saved_id in self._ids else saved_id,  # another program may have copied it
        )
        self._ids.add(layer.id)
        if element.get("selected") == "true":
            self._active = layer.id
        if element.tag == "stack":
            through = element.get("isolation") == "auto" and layer.blend == "normal"
            return layer.converted(
                Group, children=self._stack(element), blend=PASS_THROUGH if through else layer.blend
            )
        with self._losses.if_damaged("Layers that are damaged, or not made of pixels, are left empty.", name):
            layer = replace(layer, tiles=self._tiles(_extra(element, "pixels")))
        return layer

    def _with_extras(self, layer: Layer, element: Element) -> Layer:
        """With Inkdesk's additions."""
        exact = _extra(element, "exact")
        for key in exact.keys() & {*_EXACT_FIELDS} & vars(layer).keys():
            layer = replace(layer, **{key: exact[key]})
        with self._losses.if_damaged("Damaged strokes are left out; their pixels are kept.", layer.name):
            if (source := element.get(ours("strokes"))) and isinstance(layer, PaintLayer):
                layer = replace(layer, strokes=unpack_strokes(self._archive.gunzipped(source)))
        with self._losses.if_damaged("Damaged curves are left out; their pixels are kept.", layer.name):
            for cls, kind in KINDS.items():
                if source := element.get(ours(kind.attribute)):
                    content = kind.unpack(self._archive.gunzipped(source), layer.tiles)
                    layer = layer.converted(cls, strokes=layer.strokes, **content)
        with self._losses.if_damaged("A damaged mask is left out.", layer.name):
            if mask := _extra(element, "mask"):
                tiles = self._tiles(mask["pixels"])
                layer = replace(layer, mask=Mask(tiles, 255 * bool(mask["background"]), mask["enabled"]))
        with self._losses.if_damaged("An assistant's damaged working data is left out.", layer.name):
            listed = _extra(element, "data") or version1.marks_of(element)
            layer = replace(layer, data={name: self._attachment(it) for name, it in listed.items()})
        return layer

    def _attachment(self, listed: dict[str, Any]) -> Attachment:
        arrays = {name: self._archive.array(source) for name, source in listed.get("arrays", {}).items()}
        strokes = unpack_strokes(self._archive.gunzipped(listed["strokes"])) if "strokes" in listed else ()
        matrix = np.array(listed.get("matrix", np.eye(2, 3)), float).reshape(2, 3)
        return Attachment(listed.get("values", {}), arrays, strokes, matrix)

    def _masked(self, layers: list[Layer], source: Layer, background: int) -> list[Layer]:
        """A `dst-in` or `dst-out` layer as the mask of the layer below it, or of a group of all below it."""
        self._losses.add("Layers that cut those below them become masks.", source.name)

        def as_mask(pixels: np.ndarray, _: Rect) -> None:
            pixels[:] = masked(pixels, round(source.opacity * 255)) * np.array([0, 0, 0, 1], np.uint8)

        mask = Mask(source.tiles.edited(source.tiles.bounds, as_mask), background)
        alone = len(layers) == 1 and not layers[0].mask
        return [replace(layers[0], mask=mask) if alone else Group(source.name, tuple(layers), mask=mask)]


def _pieces(stack: Element, x: int = 0, y: int = 0) -> list[Piece]:
    """Every PNG to decode, bottom first. A layer without a `pixels` attribute is given one for its `src`."""
    pieces = []
    for element in reversed(stack):
        left, top = x + round(xml_number(element, "x", 0)), y + round(xml_number(element, "y", 0))
        if element.tag == "layer":
            element.attrib.setdefault(ours("pixels"), json.dumps([[element.get("src", ""), left, top]]))
        own = *_extra(element, "pixels"), *_extra(element, "mask").get("pixels", ())
        pieces += [*_pieces(element, left, top), *(Piece(*piece) for piece in own)]
    return pieces


def _extra(element: Element, attribute: str) -> Any:
    return json.loads(element.get(ours(attribute), "{}"))


def _mask_background(element: Element) -> int | None:
    """None unless it is a layer that cuts those below it."""
    cuts = element.tag == "layer" and element.get("visibility") != "hidden"
    return _MASK_BACKGROUNDS.get(element.get("composite-op", "")) if cuts else None


def _canvas_size(image: Element) -> tuple[int, int]:
    return int(xml_number(image, "w", 0)), int(xml_number(image, "h", 0))


def _dpi(image: Element) -> float:
    return stated_dpi(xml_number(image, ours("dpi"), xml_number(image, "xres", 0)))
