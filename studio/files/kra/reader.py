"""Krita's layers as ours: paint, vectors, groups and transparency masks are kept, and the rest named."""

import base64
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import IO
from xml.etree.ElementTree import Element

import numpy as np
from PIL import Image

from studio.document import PASS_THROUGH, Document, Group, InkLayer, Layer, Mask, PaintLayer, Rect, Tiles
from studio.document.geometry import check_size
from studio.errors import InkdeskError
from studio.files.archive import Archive
from studio.files.decoding import check_layer_sizes, decode
from studio.files.importing import DEEP_COLOUR, OTHER_COLOURS, Losses, from_picture, stated_dpi, to_picture
from studio.files.importing import xml_number as number
from studio.files.kra import pixels
from studio.files.srgb import is_srgb, to_srgb8

_MERGED = "mergedimage.png"
_BLENDS = {mode: mode for mode in ("normal", "multiply", "screen", "overlay", "darken", "lighten", "add")}
_BLENDS |= {"dodge": "color-dodge", "burn": "color-burn", "diff": "difference", "linear_dodge": "add"}
_BLENDS |= {"hard_light": "hard-light", "soft_light": "soft-light", "soft_light_svg": "soft-light"}


def read_picture(file: IO[bytes], at_least: int | None = None) -> Image.Image:
    """Krita's own flattened picture. An archival .krz has none, and its layers stand in."""
    reader = _Reader(Archive(file), Losses())
    return reader.merged() or to_srgb8(to_picture(reader.document()))


def read_drawing(file: IO[bytes], name: str, losses: Losses) -> Document:
    reader = _Reader(Archive(file), losses)
    if (unknown := reader.image.get("colorspacename")) not in pixels.SPACES and (merged := reader.merged()):
        losses.add(f"Layers in the colour space {unknown} are flattened into one.")
        return from_picture(name, merged)
    document = reader.document()
    losses.compare(document, reader.merged)
    return document


class _Reader:
    def __init__(self, archive: Archive, losses: Losses) -> None:
        self._archive, self._losses, self._active = archive, losses, 0
        if (image := archive.xml("maindoc.xml").find("{*}IMAGE")) is None:
            raise InkdeskError("it is a zip file, but not an OpenRaster or Krita drawing")
        self.image, self._dpi = image, stated_dpi(number(image, "x-res", 0))
        self._canvas = Rect(0, 0, int(number(image, "width", 0)), int(number(image, "height", 0)))
        check_size(*self._canvas[2:])
        # The folder is named after the image, in an encoding that varies, so entries are found without it.
        self._entries = {it.rpartition("/layers/")[2]: it for it in archive.unread if "/layers/" in it}
        self._profile = next((it for it in archive.unread if it.endswith("/annotations/icc")), "")

    def merged(self) -> Image.Image | None:
        if _MERGED not in self._archive:
            return None
        image = decode(self._archive.open(_MERGED))
        image.info["dpi"] = self._dpi, self._dpi
        return image

    def document(self) -> Document:
        check_layer_sizes(self._size(it) for it in self.image.iter() if it.get("filename"))
        layers = (*self._background(), *self._stack(self.image)) or (PaintLayer("Layer 1"),)
        return Document(*self._canvas[2:], layers, self._dpi, active_id=self._active)

    def _size(self, node: Element) -> tuple[int, int]:
        for ending in ("", ".pixelselection"):
            with suppress(KeyError, ValueError):  # reading reports it
                entry = self._archive.open(self._entries[node.attrib["filename"] + ending])
                return pixels.SIDE, pixels.SIDE * pixels.read_header(entry)[1]
        return 0, 0

    def _background(self) -> list[Layer]:
        """The colour that Krita lays under all layers."""
        with suppress(KeyError, ValueError):
            [found] = self.image.findall("{*}ProjectionBackgroundColor")
            stored = base64.b64decode(found.attrib["ColorData"])
            colour = pixels.one_pixel(stored, self._converter(self.image, self._profile))
            return [PaintLayer("Background", Tiles.filled(self._canvas, colour))] if colour[3] else []
        return []

    def _stack(self, parent: Element) -> tuple[Layer, ...]:
        layers: list[Layer] = []
        for node in reversed(parent.findall("{*}layers/{*}layer")):
            if node.get("nodetype") in ("paintlayer", "grouplayer", "shapelayer"):
                self._losses.add_clipping(layer := self._layer(node), layers)
                layers.append(layer)
            else:
                self._losses.add("Filter, fill, clone and file layers are left out.", node.get("name", ""))
        return tuple(layers)

    def _layer(self, node: Element) -> Layer:
        name, op = node.get("name", ""), node.get("compositeop", "normal")
        if op not in _BLENDS:
            self._losses.add_blend_mode(op.replace("_", " "), name)
        if node.get("layerstyle"):
            self._losses.add("Layer effects are left out.", name)
        if node.get("keyframes"):
            self._losses.add("Of an animated layer, one frame is kept.", name)
        layer = PaintLayer(
            name,
            visible=node.get("visible") != "0",
            locked=node.get("locked") == "1",
            opacity=min(max(number(node, "opacity", 255) / 255, 0.0), 1.0),
            blend=_BLENDS.get(op, "normal"),
            clipped=node.get("channelflags", "").endswith("0"),  # Inherit Alpha turns the last channel off
            alpha_lock=node.get("channellockflags", "").endswith("0"),
            mask=self._mask(node),
        )
        if node.get("selected") == "true":
            self._active = layer.id
        if node.get("nodetype") == "grouplayer":
            blend = PASS_THROUGH if node.get("passthrough") == "1" else layer.blend
            return layer.converted(Group, children=self._stack(node), blend=blend)
        with self._losses.if_damaged(
            "Layers that are damaged, or in a rare colour space, are left empty.", name
        ):
            return self._with_content(layer, node)
        return layer

    def _with_content(self, layer: PaintLayer, node: Element) -> Layer:
        entry = node.attrib["filename"]
        if node.get("nodetype") == "shapelayer":
            from studio.files.svg.reader import read_page

            content = self._archive.open(self._entries[f"{entry}.shapelayer/content.svg"])
            ink = read_page(content, self._losses, self._canvas.width).ink
            return layer.converted(InkLayer, ink=ink.moved(*_offset(node)))
        convert = self._converter(node, self._entries.get(f"{entry}.icc", self._profile))
        colour = pixels.one_pixel(self._read(f"{entry}.defaultpixel"), convert)
        # Krita's layers are endless, and all that was never painted has this colour.
        under = Tiles.filled(self._canvas, colour) if colour[3] else Tiles()
        tiles = pixels.read_tiles(self._read(entry), convert, *_offset(node), under)
        return replace(layer, tiles=tiles.cropped(self._canvas) if under else tiles)

    def _mask(self, node: Element) -> Mask | None:
        masks = node.findall("{*}masks/{*}mask")
        kept = next((it for it in masks if it.get("nodetype") == "transparencymask"), None)
        if any(it is not kept and it.get("nodetype") != "selectionmask" for it in masks):
            sentence = "Filter, transform and colorize masks, and a second transparency mask, are left out."
            self._losses.add(sentence, node.get("name", ""))
        if kept is None:
            return None
        with self._losses.if_damaged("A damaged mask is left out.", node.get("name", "")):
            entry = f"{kept.attrib['filename']}.pixelselection"
            background = 255 * any(self._read(f"{entry}.defaultpixel"))

            def departure(levels: np.ndarray) -> np.ndarray:
                return np.pad(levels ^ np.uint8(background), ((0, 0), (0, 0), (3, 0)))

            tiles = pixels.read_tiles(self._read(entry), departure, *_offset(kept), Tiles())
            return Mask(tiles, background, kept.get("visible") != "0")
        return None

    def _converter(self, node: Element, profile_entry: str) -> pixels.Convert:
        space = pixels.SPACES[node.attrib["colorspacename"]]
        profile = self._archive.read(profile_entry) if profile_entry else None
        if space.is_deep:
            self._losses.add(DEEP_COLOUR)
        if space.model != "gray" and (space.model == "lab" or not is_srgb(profile)):
            self._losses.add(OTHER_COLOURS)
        return partial(pixels.to_rgba, space=space, profile=profile)

    def _read(self, name: str) -> bytes:
        return self._archive.read(self._entries[name])


def _offset(node: Element) -> tuple[int, int]:
    return int(number(node, "x", 0)), int(number(node, "y", 0))
