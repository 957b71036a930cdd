"""A drawing as an OpenRaster file that other programs show alike and Inkdesk reads back exactly."""

import copy
import gzip
import json
import os
import re
import zipfile
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from itertools import count
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from studio.document import PASS_THROUGH, TILE, Attachment, Document, Group, Layer, Rect
from studio.document.layers import clip_runs
from studio.errors import InkdeskError
from studio.files.atomic import atomic_write
from studio.files.bands import THREADS
from studio.files.decoding import check_layer_sizes
from studio.files.ora import entries
from studio.files.ora.schema import COMPOSITE_OPS, KINDS, NAMESPACE, VERSION, ours, pack_strokes

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_PLAIN = {"clipped": False, "visible": True, "opacity": 1.0, "blend": "normal"}

ElementTree.register_namespace("inkdesk", NAMESPACE)


def write_ora(document: Document, path: str | os.PathLike[str], preview: bool = True) -> None:
    """Without `preview`, the flattened picture and the thumbnail are left out."""
    try:
        check_layer_sizes([_stored_rect(layer, document.rect)[2:] for layer in document.walk()])
    except InkdeskError as error:
        raise InkdeskError(f"Cannot save {path}: {error}; crop or merge some layers.") from error
    # An autosave keeps to one thread, which leaves the other cores to the pen.
    with (
        atomic_write(path) as file,
        zipfile.ZipFile(file, "w") as archive,
        ThreadPoolExecutor(THREADS if preview else 1) as pool,
    ):
        archive.writestr("mimetype", "image/openraster")
        stack = _Writer(document, archive, pool).image()
        archive.writestr("stack.xml", ElementTree.tostring(stack, "UTF-8", xml_declaration=True))
        if preview:
            merged, thumbnail = entries.merged_pngs(document, pool)
            archive.writestr("mergedimage.png", merged)
            archive.writestr("Thumbnails/thumbnail.png", thumbnail)


def _stored_rect(layer: Layer, canvas: Rect) -> Rect:
    """The layer's bounds, widened to whole tiles on the canvas so that most strokes do not move them."""
    if not (tight := layer.tiles.bounds):
        return Rect(0, 0, 1, 1)
    x, y = tight.x // TILE * TILE, tight.y // TILE * TILE
    widened = Rect.around(x, y, tight.right + -tight.right % TILE, tight.bottom + -tight.bottom % TILE)
    return widened & (canvas | tight)


class _Writer:
    def __init__(self, document: Document, archive: zipfile.ZipFile, pool: Executor) -> None:
        self._document, self._archive, self._pool = document, archive, pool
        self._active = document.active.id
        self._numbers = count()

    def image(self) -> Element:
        document = self._document
        resolution = str(max(1, round(document.dpi)))
        image = Element("image", version="0.0.5", w=str(document.width), h=str(document.height))
        image.attrib |= {"xres": resolution, "yres": resolution}
        image.attrib |= {ours("version"): str(VERSION), ours("dpi"): str(float(document.dpi))}
        if attachments := {
            name: self._store("inkdesk/attachment{}.bin", value)
            if isinstance(value, bytes)
            else self._store("inkdesk/attachment{}.npy.gz", entries.array_gz(value))
            for name, value in document.attachments.items()
        }:
            image.set(ours("attachments"), json.dumps(attachments))
        self._fill(SubElement(image, "stack"), document.layers)
        ElementTree.indent(image)
        return image

    def _fill(self, stack: Element, layers: tuple[Layer, ...]) -> None:
        for base, *clipped in reversed(clip_runs(layers)):
            if not clipped:
                self._add(stack, base, clipped=False)
                continue
            # OpenRaster clips to all that lies below, so a base and its layers get a stack to themselves.
            run = _wrapper(stack, base)
            blended = []
            for layer in reversed(clipped):
                if layer.blend in ("normal", PASS_THROUGH):
                    self._add(run, layer, blend="normal")
                else:  # a layer has one operator, so its stack blends and a copy of the base clips
                    blended.append(_wrapper(run, layer))
                    self._add(blended[-1], layer, **_PLAIN)
            self._add(run, base, **_PLAIN)
            for wrapper in blended:
                wrapper.insert(0, _stencil(run[-1]))

    def _add(self, stack: Element, layer: Layer, **for_others: Any) -> None:
        """`for_others` are values that other programs should see in place of the layer's own."""
        for_others["name"] = _as_xml(layer.name)
        shown = replace(layer, **for_others)
        element = SubElement(stack, "stack" if isinstance(layer, Group) else "layer", _attributes(shown))
        exact = {
            key: getattr(layer, key) for key, value in for_others.items() if value != getattr(layer, key)
        }
        exact |= {flag: True for flag in ("alpha_lock", "reference") if getattr(layer, flag)}
        element.set(ours("id"), str(layer.id))
        if exact:
            element.set(ours("exact"), json.dumps(exact))
        if layer.data:
            data = {name: self._attachment(attachment) for name, attachment in layer.data.items()}
            element.set(ours("data"), json.dumps(data, default=np.generic.item))
        if layer.id == self._active:
            element.set("selected", "true")
        if isinstance(layer, Group):
            element.set("isolation", "auto" if shown.blend == PASS_THROUGH else "isolate")
            self._fill(element, layer.children)
            return
        rect = _stored_rect(layer, self._document.rect)
        source = self._store("data/layer{}.png", entries.layer_png(layer, rect, self._pool))
        element.attrib |= {"src": source, "x": str(rect.x), "y": str(rect.y)}
        if layer.strokes:
            strokes = entries.strokes_gz(layer, self._pool)
            element.set(ours("strokes"), self._store("inkdesk/strokes{}.gz", strokes))
        if kind := KINDS.get(type(layer)):
            content = gzip.compress(kind.pack(layer), 1, mtime=0)
            element.set(ours(kind.attribute), self._store(f"inkdesk/{kind.attribute}{{}}.gz", content))

    def _attachment(self, attachment: Attachment) -> dict[str, Any]:
        """What stack.xml holds of it. Its arrays and strokes become entries."""
        arrays = {
            name: self._store("inkdesk/array{}.npy.gz", entries.array_gz(array))
            for name, array in attachment.arrays.items()
        }
        listed = {"values": dict(attachment.values), "arrays": arrays, "matrix": attachment.matrix.tolist()}
        if attachment.strokes:
            strokes = gzip.compress(pack_strokes(attachment.strokes), mtime=0)
            listed["strokes"] = self._store("inkdesk/strokes{}.gz", strokes)
        return listed

    def _store(self, pattern: str, content: bytes) -> str:
        name = pattern.format(next(self._numbers))
        self._archive.writestr(name, content)
        return name


def _wrapper(stack: Element, layer: Layer) -> Element:
    """A stack, which Inkdesk reads straight through, that takes over how `layer` is blended."""
    outer = replace(layer, name=_as_xml(layer.name), clipped=False, locked=False)
    return SubElement(stack, "stack", _attributes(outer) | {ours("clipping"): "true"}, isolation="isolate")


def _stencil(base: Element) -> Element:
    """The base's pixels again, as a mask for other programs."""
    stencil = copy.deepcopy(base)
    for element in stencil.iter():
        element.attrib.pop("selected", None)
    stencil.attrib |= {"name": "Clipping mask", "composite-op": "svg:dst-in", ours("stencil"): "true"}
    return stencil


def _attributes(layer: Layer) -> dict[str, str]:
    attributes = {
        "name": layer.name,
        "visibility": "visible" if layer.visible else "hidden",
        "opacity": str(float(layer.opacity)),
        "composite-op": COMPOSITE_OPS["normal" if layer.blend == PASS_THROUGH else layer.blend],
    }
    if layer.clipped:
        attributes["composite-op"] = "svg:src-atop"
    if layer.locked:
        attributes["edit-locked"] = "true"
    return attributes


def _as_xml(name: str) -> str:
    return _NOT_XML.sub("\ufffd", name)
