"""A drawing is an immutable snapshot: every edit returns a new one that shares the rest."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from studio.document.geometry import Rect
from studio.document.selection import Selection
from studio.document.strokes import Stroke
from studio.document.tiles import Pixels, Tiles

Attachment = bytes | NDArray[Any]
WHITE = (255, 255, 255, 255)
FAINT = 0.5  # a picture layer under this opacity is a reference, not part of the drawing

new_id = itertools.count(1).__next__


@dataclass(frozen=True)
class Layer:
    """Pixels and the strokes that made them or, where `children` is not None, a group."""

    name: str
    tiles: Tiles = field(default_factory=Tiles)
    strokes: tuple[Stroke, ...] = ()
    children: tuple[Layer, ...] | None = None  # bottom first
    visible: bool = True
    locked: bool = False
    opacity: float = 1.0
    blend: str = "normal"
    alpha_lock: bool = False
    clipped: bool = False  # shows only on the nearest layer below that is not clipped
    marks: tuple[Stroke, ...] = ()  # where Lines should keep or drop; they move with the pixels
    id: int = field(default_factory=new_id, compare=False)  # follows edits; is not saved

    @classmethod
    def from_array(cls, name: str, pixels: Pixels, x: int = 0, y: int = 0, **rest: Any) -> Layer:
        return cls(name, Tiles.from_array(pixels, x, y), **rest)

    @property
    def is_group(self) -> bool:
        return self.children is not None

    @property
    def bounds(self) -> Rect:
        """Around its pixels, or those of all the layers inside it."""
        return reduce(or_, (layer.tiles.bounds for layer in walk([self])))


Stack = tuple[Layer, ...]


def walk(layers: Iterable[Layer], visible_only: bool = False) -> Iterator[Layer]:
    """Bottom to top, each group after its children."""
    for layer in layers:
        if layer.visible or not visible_only:
            yield from walk(layer.children or (), visible_only)
            yield layer


def clip_runs(layers: Sequence[Layer]) -> list[list[Layer]]:
    """A stack cut into runs: each a base layer, then the layers that are clipped to it."""
    runs: list[list[Layer]] = []
    for layer in layers:
        if runs and layer.clipped:
            runs[-1].append(layer)
        else:
            runs.append([layer])
    return runs


def _lineage(layers: Stack, layer_id: int) -> list[Layer]:
    for layer in layers:
        if layer.id == layer_id:
            return [layer]
        if layer.children and (inner := _lineage(layer.children, layer_id)):
            return [layer, *inner]
    return []


def _spliced(layers: Stack, layer_id: int, swap: Callable[[Layer], Iterable[Layer]]) -> Stack:
    out: list[Layer] = []
    for layer in layers:
        if layer.id == layer_id:
            out.extend(swap(layer))
        elif layer.children and _lineage(layer.children, layer_id):
            out.append(replace(layer, children=_spliced(layer.children, layer_id, swap)))
        else:
            out.append(layer)
    return tuple(out)


def _same_attachment(a: Attachment, b: Attachment) -> bool:
    if isinstance(a, bytes) or isinstance(b, bytes):
        return type(a) is type(b) and a == b
    return a is b or (a.dtype == b.dtype and np.array_equal(a, b))


@dataclass(frozen=True, eq=False)
class Document:
    """`==` compares what is saved, so not the active layer or the selection."""

    width: int
    height: int
    layers: Stack  # bottom first, never empty
    dpi: float = 300.0
    attachments: Mapping[str, Attachment] = field(default_factory=dict)
    active_id: int = 0  # an unknown id stands for the top layer
    selection: Selection | None = None

    @classmethod
    def blank(cls, width: int, height: int, dpi: float = 300.0) -> Document:
        """Locked white paper under an empty layer."""
        paper = Layer("Paper", Tiles.filled(Rect(0, 0, width, height), WHITE), locked=True)
        return cls(width, height, (paper, Layer("Sketch")), dpi)

    @classmethod
    def from_array(cls, name: str, pixels: Pixels, dpi: float = 300.0) -> Document:
        return cls(pixels.shape[1], pixels.shape[0], (Layer.from_array(name, pixels),), dpi)

    @property
    def rect(self) -> Rect:
        return Rect(0, 0, self.width, self.height)

    @property
    def selected_rect(self) -> Rect:
        """The part of the canvas around the selection; all of it, if there is none."""
        return self.rect & self.selection.rect if self.selection else self.rect

    @property
    def active(self) -> Layer:
        return self.find(self.active_id) or self.leaves()[-1]

    @property
    def clock(self) -> float:
        """When the last stroke ended."""
        return max((layer.strokes[-1].end for layer in self.walk() if layer.strokes), default=0.0)

    def walk(self, visible_only: bool = False) -> Iterator[Layer]:
        return walk(self.layers, visible_only)

    def leaves(self) -> list[Layer]:
        """Layers with no layer inside, bottom first."""
        return [layer for layer in self.walk() if not layer.children]

    def lineage(self, layer_id: int) -> list[Layer]:
        """The groups around a layer, outermost first, then the layer; empty if it is not here."""
        return _lineage(self.layers, layer_id)

    def find(self, layer_id: int) -> Layer | None:
        lineage = self.lineage(layer_id)
        return lineage[-1] if lineage else None

    def siblings(self, layer_id: int) -> Stack:
        """The stack that holds a layer."""
        *groups, _ = self.lineage(layer_id)
        return groups[-1].children or () if groups else self.layers

    def spliced(self, layer_id: int, swap: Callable[[Layer], Iterable[Layer]]) -> Document:
        """With the layers that `swap(layer)` gives in place of one."""
        return replace(self, layers=_spliced(self.layers, layer_id, swap))

    def with_layer(self, layer_id: int, **changes: Any) -> Document:
        return self.spliced(layer_id, lambda layer: [replace(layer, **changes)])

    def hiding(self, unwanted: Callable[[Layer], object]) -> Document:
        hidden = self
        for layer in filter(unwanted, self.walk()):
            hidden = hidden.with_layer(layer.id, visible=False)
        return hidden

    def with_added(self, *layers: Layer, below: bool = False, at: int | None = None) -> Document:
        """New layers, bottom first, next to the layer `at` or the active one; the last is active."""
        anchor = (self.find(at) if at else None) or self.active
        added = self.spliced(anchor.id, lambda old: (*layers, old) if below else (old, *layers))
        return replace(added, active_id=layers[-1].id)

    def with_attachment(self, name: str, value: Attachment | None) -> Document:
        """None removes it. An array is made read-only, not copied."""
        attachments = {key: old for key, old in self.attachments.items() if key != name}
        if isinstance(value, np.ndarray):
            value.flags.writeable = False
        if value is not None:
            attachments[name] = value
        return replace(self, attachments=attachments)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Document):
            return NotImplemented
        return (
            (self.rect, self.dpi, self.layers) == (other.rect, other.dpi, other.layers)
            and self.attachments.keys() == other.attachments.keys()
            and all(_same_attachment(a, other.attachments[k]) for k, a in self.attachments.items())
        )
