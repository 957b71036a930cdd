"""A drawing as an OpenRaster file that other programs show alike and Inkdesk reads back exactly."""

import gzip
import json
import os
import re
import zipfile
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from functools import reduce
from itertools import count
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from studio.document import (
    PASS_THROUGH,
    TILE,
    Attachment,
    Document,
    Group,
    Layer,
    Mask,
    PaintLayer,
    Pixels,
    Rect,
    Tiles,
)
from studio.document.compose import own_pixels
from studio.document.geometry import MAX_PIXELS
from studio.document.layers import clip_runs
from studio.files.atomic import atomic_write
from studio.files.bands import THREADS
from studio.files.ora import entries
from studio.files.ora.schema import COMPOSITE_OPS, KINDS, NAMESPACE, VERSION, Piece, ours, pack_strokes

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_PLAIN: dict[str, Any] = {"clipped": False, "visible": True, "opacity": 1.0, "blend": "normal"}
_PIECE_SIDE = 4096  # pixels, of the PNGs that a layer too large for one is cut into

ElementTree.register_namespace("inkdesk", NAMESPACE)


def write_ora(document: Document, path: str | os.PathLike[str], autosave: bytes | None = None) -> None:
    """An autosave has the bytes given as its zip comment, and lacks what only other programs look at."""
    # An autosave keeps to one thread, which leaves the other cores to the pen.
    with (
        atomic_write(path) as file,
        zipfile.ZipFile(file, "w") as archive,
        ThreadPoolExecutor(1 if autosave else THREADS) as pool,
    ):
        archive.comment = autosave or b""
        archive.writestr("mimetype", "image/openraster")
        stack = _Writer(document, archive, pool, for_others=not autosave).image()
        archive.writestr("stack.xml", ElementTree.tostring(stack, "UTF-8", xml_declaration=True))
        if not autosave:
            merged, thumbnail = entries.merged_pngs(document, pool)
            archive.writestr("mergedimage.png", merged)
            archive.writestr("Thumbnails/thumbnail.png", thumbnail)


class _Writer:
    def __init__(
        self, document: Document, archive: zipfile.ZipFile, pool: Executor, for_others: bool
    ) -> None:
        self._document, self._archive, self._pool, self._for_others = document, archive, pool, for_others
        self._active = document.active.id
        self._numbers = count()
        self._stored: dict[int, list[Piece]] = {}  # by the id() of tiles: duplicated layers share entries

    def image(self) -> Element:
        document = self._document
        resolution = str(max(1, round(document.dpi)))
        image = Element("image", version="0.0.5", w=str(document.width), h=str(document.height))
        image.attrib |= {"xres": resolution, "yres": resolution}
        image.attrib |= {ours("version"): str(VERSION), ours("dpi"): str(float(document.dpi))}
        self._fill(SubElement(image, "stack"), document.layers, ())
        ElementTree.indent(image)
        return image

    def _fill(self, stack: Element, layers: Sequence[Layer], masks: Sequence[Mask]) -> None:
        """`masks` are those of the groups around. A clipped layer gets them by way of its base."""
        for base, *clipped in reversed(clip_runs(layers)):
            if not clipped:
                self._add(stack, base, masks, clipped=False)
                continue
            # OpenRaster clips to all that lies below, so a base and its layers get a stack to themselves.
            run, blended = _wrapper(stack, base), []
            for layer in reversed(clipped):
                if layer.blend in ("normal", PASS_THROUGH):
                    self._add(run, layer, (), blend="normal")
                else:  # a layer has one operator, so its stack blends and a copy of the base clips
                    blended.append(_wrapper(run, layer))
                    self._add(blended[-1], layer, (), **_PLAIN)
            self._add(run, base, masks, **_PLAIN)
            if blended and self._for_others:
                shape = self._baked(base, masks) if isinstance(base, Group) else run[-1].attrib
                stencil = {"name": "Clipping mask", "composite-op": "svg:dst-in", ours("stencil"): "true"}
                for wrapper in blended:
                    wrapper.insert(0, Element("layer", stencil | {key: shape[key] for key in Piece._fields}))

    def _add(self, stack: Element, layer: Layer, masks: Sequence[Mask], **shown: Any) -> None:
        """`shown` are values that other programs should see in place of the layer's own."""
        element = SubElement(stack, "layer", _attributes(replace(layer, **shown)))
        shown["name"] = element.get("name")
        exact = {key: getattr(layer, key) for key, value in shown.items() if value != getattr(layer, key)}
        exact |= {flag: True for flag in ("alpha_lock", "reference") if getattr(layer, flag)}
        extras = {"id": layer.id, "exact": exact}
        extras["data"] = {name: self._attachment(attachment) for name, attachment in layer.data.items()}
        if mask := layer.mask:
            pieces = self._pieces((layer.id, "mask"), mask.tiles)
            extras["mask"] = {"pixels": pieces, "background": mask.background, "enabled": mask.enabled}
        if layer.id == self._active:
            element.set("selected", "true")
        if isinstance(layer, Group):
            element.tag = "stack"
            element.set("isolation", "auto" if shown.get("blend", layer.blend) == PASS_THROUGH else "isolate")
            self._fill(element, layer.children, [*masks, mask] if mask and mask.enabled else masks)
        else:
            pieces = self._pieces(layer.id, layer.tiles)
            differs = masks or layer.enabled_mask or len(pieces) > 1
            element.attrib |= (
                self._baked(layer, masks) if differs and self._for_others else _placed(pieces[0])
            )
            extras["pixels"] = pieces if differs else None
        element.attrib |= {ours(k): json.dumps(it, default=np.generic.item) for k, it in extras.items() if it}
        if layer.strokes:
            element.set(ours("strokes"), self._store("strokes", entries.strokes_gz(layer, self._pool)))
        if kind := KINDS.get(type(layer)):
            content = gzip.compress(kind.pack(layer), 1, mtime=0)
            element.set(ours(kind.attribute), self._store(kind.attribute, content))

    def _pieces(self, slot: Hashable, tiles: Tiles) -> list[Piece]:
        """Stores pixels exactly: as one PNG, unless they lie too far apart for that."""
        if id(tiles) not in self._stored:
            rects = [self._widened(tiles.bounds)]
            if rects[0].width * rects[0].height > MAX_PIXELS:
                blocks = {(x * TILE // _PIECE_SIDE, y * TILE // _PIECE_SIDE) for x, y in tiles.grid}
                rects = [tiles.cropped(Rect(*(n * _PIECE_SIDE for n in (*it, 1, 1)))).bounds for it in blocks]
            sources = [PaintLayer("", tiles)]
            self._stored[id(tiles)] = [
                self._png((slot, n), sources, it, tiles.read) for n, it in enumerate(rects)
            ]
        return self._stored[id(tiles)]

    def _baked(self, layer: Layer, masks: Sequence[Mask]) -> dict[str, str]:
        """Stores what other programs are to see: the part on the canvas, through all its masks."""

        def read(band: Rect) -> Pixels:
            return reduce(lambda pixels, mask: mask.applied_to(pixels, band), masks, own_pixels(layer, band))

        sources = [replace(layer, **_PLAIN), *(Group("", mask=mask) for mask in masks)]
        return _placed(
            self._png((layer.id, "baked"), sources, self._widened(layer.bounds & self._document.rect), read)
        )

    def _widened(self, bounds: Rect) -> Rect:
        """To whole tiles on the canvas, so that most strokes leave the cached bands as they are."""
        x, y = bounds.x // TILE * TILE, bounds.y // TILE * TILE
        widened = Rect.around(
            x, y, bounds.right + -bounds.right % TILE, bounds.bottom + -bounds.bottom % TILE
        )
        return widened & (self._document.rect | bounds) or Rect(0, 0, 1, 1)

    def _png(
        self, slot: Hashable, sources: Sequence[Layer], rect: Rect, read: Callable[[Rect], Pixels]
    ) -> Piece:
        name = f"data/layer{next(self._numbers)}.png"
        self._archive.writestr(name, entries.layer_png(slot, sources, rect, read, self._pool))
        return Piece(name, rect.x, rect.y)

    def _attachment(self, attachment: Attachment) -> dict[str, Any]:
        """What stack.xml holds of it. Its arrays and strokes become entries."""
        arrays = {
            name: self._store("npy", entries.array_gz(array)) for name, array in attachment.arrays.items()
        }
        listed = {"values": dict(attachment.values), "arrays": arrays, "matrix": attachment.matrix.tolist()}
        if attachment.strokes:
            listed["strokes"] = self._store(
                "strokes", gzip.compress(pack_strokes(attachment.strokes), mtime=0)
            )
        return listed

    def _store(self, kind: str, gzipped: bytes) -> str:
        name = f"inkdesk/{next(self._numbers)}.{kind}.gz"
        self._archive.writestr(name, gzipped)
        return name


def _placed(piece: Piece) -> dict[str, str]:
    return {key: str(value) for key, value in piece._asdict().items()}


def _wrapper(stack: Element, layer: Layer) -> Element:
    """A stack, which Inkdesk reads straight through, that takes over how `layer` is blended."""
    outer = _attributes(replace(layer, clipped=False, locked=False))
    return SubElement(stack, "stack", outer | {ours("clipping"): "true"}, isolation="isolate")


def _attributes(layer: Layer) -> dict[str, str]:
    """The standard's attributes for a layer or a stack."""
    return {
        "name": _NOT_XML.sub("\ufffd", layer.name),
        "visibility": "visible" if layer.visible else "hidden",
        "opacity": str(float(layer.opacity)),
        "composite-op": "svg:src-atop" if layer.clipped else COMPOSITE_OPS.get(layer.blend, "svg:src-over"),
    } | ({"edit-locked": "true"} if layer.locked else {})
