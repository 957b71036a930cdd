"""The kinds of layer. Each is immutable, and an edit returns a new one that shares the rest."""

from __future__ import annotations

import secrets
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from functools import cached_property, reduce
from operator import or_
from typing import Any, Self, TypeVar

from studio.document.attachment import Attachment
from studio.document.blend import masked, over
from studio.document.geometry import Rect
from studio.document.mask import Mask
from studio.document.selection import Selection
from studio.document.strokes import Stroke
from studio.document.tiles import Pixels, Tiles, tile_keys, tile_rect
from studio.document.warp import Matrix, warped
from studio.errors import InkdeskError

MAX_DEPTH = 100  # groups inside one another
TOO_DEEP = f"Groups can be nested at most {MAX_DEPTH} deep."

Kind = TypeVar("Kind", bound="Layer")


def new_id() -> int:
    """Random, so that it is unique across runs; never 0, and exact as a JSON number."""
    return 1 + secrets.randbits(52)


@dataclass(frozen=True)
class Layer:
    """What all kinds share.

    A kind adds its content as fields with empty defaults, and overrides the methods that edit it. Those
    leave the mask, `data` and children to `studio.document.transform`.
    """

    name: str
    _: KW_ONLY
    visible: bool = True
    locked: bool = False
    opacity: float = 1.0
    blend: str = "normal"
    clipped: bool = False  # shows only on the nearest layer below that is not clipped
    reference: bool = False  # a picture to draw from, which the bucket and the assistants pass over
    mask: Mask | None = None
    data: Mapping[str, Attachment] = field(default_factory=dict)  # by assistant
    id: int = field(default_factory=new_id, compare=False)

    # Not fields: every kind can be asked for these, and is empty where it has none.
    tiles = Tiles()
    strokes = tuple[Stroke, ...]()
    children = tuple["Layer", ...]()
    alpha_lock = False

    @property
    def bounds(self) -> Rect:
        """Around its pixels, or those of all the layers inside it."""
        return self.tiles.bounds

    @property
    def enabled_mask(self) -> Mask | None:
        return self.mask if self.mask and self.mask.enabled else None

    @property
    def properties(self) -> dict[str, Any]:
        """The fields that all kinds share, the id among them."""
        return {it.name: getattr(self, it.name) for it in fields(Layer)}

    def converted(self, kind: type[Kind], **content: Any) -> Kind:
        """A layer of `kind` with the same id and properties, and `content` in place of its own."""
        return kind(**self.properties | content)

    def warped(self, matrix: Matrix) -> Self:
        """With its content put through a 2 x 3 affine matrix."""
        return self

    def cut(self, selection: Selection, inside: bool) -> Self:
        """With only the content inside the selection, or only that outside it."""
        return self

    def joined(self, top: Self) -> Self:
        """With the content of another layer of its kind laid over its own."""
        return self

    def unshared_bytes(self, other: Self | None) -> int:
        """Roughly the memory of the content that `other` doesn't share. It limits undo."""
        return 0


@dataclass(frozen=True)
class PaintLayer(Layer):
    """Pixels, and the strokes that made them, oldest first."""

    tiles: Tiles = field(default_factory=Tiles)
    strokes: tuple[Stroke, ...] = ()
    alpha_lock: bool = False

    @classmethod
    def from_array(cls, name: str, pixels: Pixels, x: int = 0, y: int = 0, **rest: Any) -> PaintLayer:
        """From H x W x 4 (or opaque H x W x 3) pixels whose corner is at x, y."""
        return cls(name, Tiles.from_array(pixels, x, y), **rest)

    def warped(self, matrix: Matrix) -> Self:
        strokes = tuple(stroke.transformed(matrix) for stroke in self.strokes)
        return replace(self, tiles=warped(self.tiles, matrix), strokes=strokes)

    def cut(self, selection: Selection, inside: bool) -> Self:
        tiles = self.tiles.cropped(selection.rect) if inside else self.tiles
        changed = {}
        for key in tiles.grid.keys() & tile_keys(selection.rect):
            selected = selection.read(tile_rect(key))
            changed[key] = masked(tiles.grid[key], selected if inside else 255 - selected)
        return replace(self, tiles=tiles.with_tiles(changed), strokes=selection.cut(self.strokes, inside))

    def joined(self, top: Self) -> Self:
        changed = {key: over(self.tiles.grid.get(key), tile) for key, tile in top.tiles.grid.items()}
        strokes = sorted(self.strokes + top.strokes, key=lambda stroke: stroke.start)
        return replace(self, tiles=self.tiles.with_tiles(changed), strokes=tuple(strokes))

    def unshared_bytes(self, other: Self | None) -> int:
        strokes = 0 if other and other.strokes is self.strokes else sys.getsizeof(self.strokes)
        return strokes + self.tiles.unshared_bytes(other.tiles if other else Tiles())


@dataclass(frozen=True)
class Group(Layer):
    children: tuple[Layer, ...] = ()  # bottom first

    def __post_init__(self) -> None:
        if self.depth > MAX_DEPTH:
            raise InkdeskError(TOO_DEEP)

    @cached_property
    def depth(self) -> int:
        return 1 + max((child.depth for child in self.children if isinstance(child, Group)), default=0)

    @property
    def bounds(self) -> Rect:
        return reduce(or_, (child.bounds for child in self.children), Rect())


def walk(layers: Iterable[Layer], visible_only: bool = False) -> Iterator[Layer]:
    """Bottom to top, each group after its children."""
    for layer in layers:
        if layer.visible or not visible_only:
            yield from walk(layer.children, visible_only)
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
