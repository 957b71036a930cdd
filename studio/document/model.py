"""A drawing is an immutable snapshot: every edit returns a new one that shares the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_
from typing import Any

from studio.document.attachment import Attachment
from studio.document.geometry import Rect
from studio.document.layers import Group, Layer, PaintLayer, walk
from studio.document.mask import Mask
from studio.document.selection import Selection
from studio.document.tiles import Pixels, Tiles

Stack = tuple[Layer, ...]
WHITE = (255, 255, 255, 255)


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
        elif isinstance(layer, Group) and _lineage(layer.children, layer_id):
            out.append(replace(layer, children=_spliced(layer.children, layer_id, swap)))
        else:
            out.append(layer)
    return tuple(out)


@dataclass(frozen=True)
class Document:
    """`==` compares what is saved, so not the active layer or the selection."""

    width: int
    height: int
    layers: Stack  # bottom first, never empty
    dpi: float = 300.0
    active_id: int = field(default=0, compare=False)  # an unknown id stands for the top layer
    selection: Selection | None = field(default=None, compare=False)
    mask_id: int = field(default=0, compare=False)  # while this layer is active, tools paint on its mask

    @classmethod
    def blank(cls, width: int, height: int, dpi: float = 300.0) -> Document:
        """Locked white paper under an empty layer."""
        paper = PaintLayer("Paper", Tiles.filled(Rect(0, 0, width, height), WHITE), locked=True)
        return cls(width, height, (paper, PaintLayer("Sketch")), dpi)

    @classmethod
    def from_array(cls, name: str, pixels: Pixels, dpi: float = 300.0) -> Document:
        return cls(pixels.shape[1], pixels.shape[0], (PaintLayer.from_array(name, pixels),), dpi)

    @property
    def rect(self) -> Rect:
        return Rect(0, 0, self.width, self.height)

    @property
    def bounds(self) -> Rect:
        """Around the canvas and all that lies outside it."""
        return reduce(or_, (layer.bounds for layer in self.layers), self.rect)

    @property
    def selected_rect(self) -> Rect:
        """The part of the canvas around the selection; all of it, if there is none."""
        return self.rect & self.selection.rect if self.selection else self.rect

    @property
    def active(self) -> Layer:
        return self.find(self.active_id) or self.leaves()[-1]

    @property
    def active_mask(self) -> Mask | None:
        """The mask that tools paint on, in place of the active layer."""
        return self.active.mask if self.active.id == self.mask_id else None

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
        return groups[-1].children if groups else self.layers

    def spliced(self, layer_id: int, swap: Callable[[Layer], Iterable[Layer]]) -> Document:
        """With the layers that `swap(layer)` gives in place of one."""
        return replace(self, layers=_spliced(self.layers, layer_id, swap))

    def with_layer(self, layer_id: int, **changes: Any) -> Document:
        return self.spliced(layer_id, lambda layer: [replace(layer, **changes)])

    def with_data(self, layer_id: int, name: str, attachment: Attachment | None) -> Document:
        """With an assistant's data set on a layer, or removed from it by None."""

        def changed(layer: Layer) -> list[Layer]:
            others = {key: old for key, old in layer.data.items() if key != name}
            return [replace(layer, data=others | {name: attachment} if attachment else others)]

        return self.spliced(layer_id, changed)

    def hiding(self, unwanted: Callable[[Layer], object]) -> Document:
        hidden = self
        for layer in filter(unwanted, self.walk()):
            hidden = hidden.with_layer(layer.id, visible=False)
        return hidden

    def with_added(self, *layers: Layer, below: bool = False, at: int | None = None) -> Document:
        """New layers, bottom first, next to the layer `at` or the active one; the last is active.

        If that is inside a locked group, they go next to the group.
        """
        lineage = self.lineage(at or 0) or self.lineage(self.active.id)
        anchor = next((holder for holder in lineage if holder.locked), lineage[-1])
        added = self.spliced(anchor.id, lambda old: (*layers, old) if below else (old, *layers))
        return replace(added, active_id=layers[-1].id)
