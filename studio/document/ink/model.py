"""Immutable vector line art, in canvas pixels with the first pixel's centre at 0.5, 0.5.

An edit makes a new `Ink` that shares every item it did not touch. That keeps undo steps small, and
lets a redraw find what changed without comparing any coordinates.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from studio.document.geometry import Rect
from studio.document.ink.curves import packed, refined, unpacked

Color = tuple[int, int, int]
BLACK = (0, 0, 0)


def _frozen(values: np.ndarray) -> np.ndarray:
    if not isinstance(values, np.ndarray) or values.dtype != np.float32 or values.flags.writeable:
        values = np.array(values, np.float32)
        values.flags.writeable = False
    return values


@dataclass(frozen=True, eq=False, slots=True, weakref_slot=True)
class Line:
    """A curve with round ends. It is closed if it ends where it starts; one sample makes a dot."""

    samples: np.ndarray  # N x 3 float32: x, y, width
    color: Color = BLACK
    opacity: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "samples", _frozen(self.samples))

    @property
    def paths(self) -> tuple[np.ndarray, ...]:
        return (self.samples,)

    @property
    def closed(self) -> bool:
        return len(self.samples) > 3 and bool((self.samples[0, :2] == self.samples[-1, :2]).all())

    def with_paths(self, paths: Sequence[np.ndarray]) -> Line:
        return Line(paths[0], self.color, self.opacity)


@dataclass(frozen=True, eq=False, slots=True)
class Shape:
    """A filled area, by the even-odd rule unless `nonzero`."""

    rings: tuple[np.ndarray, ...]  # each M x 2 float32; the last point joins the first
    color: Color = BLACK
    opacity: float = 1.0
    nonzero: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "rings", tuple(_frozen(ring) for ring in self.rings))

    @property
    def paths(self) -> tuple[np.ndarray, ...]:
        """The rings in the form of closed lines of no width, so that one edit serves both kinds."""
        paths = tuple(np.zeros((len(ring) + 1, 3), np.float32) for ring in self.rings)
        for path, ring in zip(paths, self.rings, strict=True):
            path[:-1, :2], path[-1, :2] = ring, ring[0]
        return paths

    def with_paths(self, paths: Sequence[np.ndarray]) -> Shape:
        return replace(self, rings=tuple(path[:-1, :2] for path in paths))


Item = Line | Shape


def pack(items: Sequence[Item]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The paths of one or more items: all samples (N x 3), each path's size, and each path's item."""
    paths = [item.paths for item in items]
    samples, sizes = packed([path for own in paths for path in own])
    return samples, sizes, np.repeat(np.arange(len(items)), [len(own) for own in paths])


def boxes_of(items: Sequence[Item]) -> np.ndarray:
    """N x 4 float32: left, top, right and bottom of each item's ink."""
    if not items:
        return np.empty((0, 4), np.float32)
    samples, sizes, owners = pack(items)
    starts = (np.cumsum(sizes) - sizes)[np.diff(owners, prepend=-1) > 0]
    x, y, radius = samples[:, 0], samples[:, 1], samples[:, 2] / 2
    low = [np.minimum.reduceat(centre - radius, starts) for centre in (x, y)]
    return np.stack(low + [np.maximum.reduceat(centre + radius, starts) for centre in (x, y)], 1)


class Ink:
    """Lines and shapes, from the bottom up. False when empty; `a + b` puts `b` on top."""

    def __init__(self, items: Iterable[Item] = (), boxes: np.ndarray | None = None) -> None:
        self.items: tuple[Item, ...] = tuple(items)
        self.boxes = boxes_of(self.items) if boxes is None else boxes

    @classmethod
    def from_chains(cls, samples: np.ndarray, sizes: np.ndarray, color: Color = BLACK) -> Ink:
        """Lines from their samples laid end to end (N x 3), and the number in each."""
        return cls(Line(part, color) for part in unpacked(_frozen(samples), sizes))

    @property
    def lines(self) -> list[Line]:
        return [item for item in self.items if isinstance(item, Line)]

    @property
    def shapes(self) -> list[Shape]:
        return [item for item in self.items if isinstance(item, Shape)]

    @cached_property
    def bounds(self) -> Rect:
        return Rect.around_points(self.boxes.reshape(-1, 2)) if self.items else Rect()

    def near(self, rect: Rect) -> np.ndarray:
        """Indices of the items whose boxes touch `rect`. A scan of 50,000 boxes takes 0.2 ms."""
        left, top, right, bottom = self.boxes.T
        return np.flatnonzero(
            (left <= rect.right) & (right >= rect.x) & (top <= rect.bottom) & (bottom >= rect.y)
        )

    def color_near(self, rect: Rect) -> Color | None:
        """The commonest colour around a rectangle, or else of any item."""
        items = self.take(self.near(rect)).items or self.items
        return Counter(item.color for item in items).most_common(1)[0][0] if items else None

    def take(self, indices: Sequence[int] | np.ndarray) -> Ink:
        indices = np.asarray(indices, int)
        return Ink([self.items[index] for index in indices.tolist()], self.boxes[indices])

    def replaced(self, changes: Mapping[int, Sequence[Item]]) -> Ink:
        """With any number of items, or none, in the place of each index."""
        if not changes:
            return self
        order = sorted(changes)
        new_boxes = boxes_of([item for index in order for item in changes[index]])
        items: list[Item] = []
        boxes, start, used = [], 0, 0
        for index in order:
            items += self.items[start:index]
            items += changes[index]
            boxes += [self.boxes[start:index], new_boxes[used : used + len(changes[index])]]
            start, used = index + 1, used + len(changes[index])
        return Ink(items + list(self.items[start:]), np.concatenate([*boxes, self.boxes[start:]]))

    def reusing(self, old: Ink) -> Ink:
        """The same ink, made of the items of `old` where those are equal, so that they count as kept."""

        def content(item: Item) -> tuple[object, ...]:
            return type(item), item.color, item.opacity, *(path.tobytes() for path in item.paths)

        spare = {content(item): item for item in old.take(old.missing_from(self)).items}
        items = list(self.items)
        for index in self.missing_from(old).tolist() if spare else ():
            items[index] = spare.pop(content(items[index]), items[index])
        return Ink(items, self.boxes)

    def swapped(self, indices: np.ndarray, new: Ink) -> Ink:
        """With the items of `new` in the places of as many indices."""
        return self.replaced({index: [item] for index, item in zip(indices.tolist(), new.items, strict=True)})

    def without(self, indices: Iterable[int]) -> Ink:
        return self.replaced(dict.fromkeys(indices, ()))

    def missing_from(self, other: Ink) -> np.ndarray:
        """Indices of the items that `other` does not share."""
        mine, theirs = self._identities, other._identities
        # Most items keep their place, counted from one end or the other, and need no search.
        both = min(len(mine), len(theirs))
        moved = np.ones(len(mine), bool), np.ones(len(theirs), bool)
        for step in (1, -1):
            differ = mine[::step][:both] != theirs[::step][:both]
            for flags in moved:
                flags[::step][:both] &= differ
        candidates = np.flatnonzero(moved[0])
        return candidates[~np.isin(mine[candidates], theirs[moved[1]])]

    def shared_with(self, other: Ink) -> np.ndarray:
        """Indices of the items that `other` has too."""
        return np.delete(np.arange(len(self)), self.missing_from(other))

    @cached_property
    def _identities(self) -> np.ndarray:
        return np.fromiter(map(id, self.items), np.int64, len(self.items))

    def transformed(self, matrix: np.ndarray, smooth: bool = True) -> Ink:
        """Through a 2 x 3 affine matrix. Widths follow the mean scale; `smooth` curves may gain samples."""
        if not self.items:
            return self
        (a, b, dx), (c, d, dy) = np.asarray(matrix, float).tolist()
        samples, sizes, owners = pack(self.items)
        x, y, width = samples.T.astype(np.float64)
        samples = np.stack([a * x + b * y + dx, c * x + d * y + dy, width * abs(a * d - b * c) ** 0.5], 1)
        if smooth and max(a * a + c * c, b * b + d * d) > 1.01:
            samples, sizes = refined(samples, sizes)
        paths = unpacked(_frozen(samples), sizes)
        starts = np.searchsorted(owners, np.arange(len(self.items) + 1)).tolist()
        return Ink(item.with_paths(paths[starts[i] : starts[i + 1]]) for i, item in enumerate(self.items))

    def scaled(self, factor: float) -> Ink:
        return self.transformed(np.array([[factor, 0, 0], [0, factor, 0]]))

    def moved(self, dx: float, dy: float) -> Ink:
        return self.transformed(np.array([[1, 0, dx], [0, 1, dy]]))

    def recolored(self, color: Color) -> Ink:
        return Ink((replace(item, color=color) for item in self.items), self.boxes)

    def widened(self, factor: float) -> Ink:
        """With every line `factor` times as wide."""
        return Ink(item.with_paths([path * (1, 1, factor) for path in item.paths]) for item in self.items)

    def __add__(self, other: Ink) -> Ink:
        items = other.items
        if len(other.shared_with(self)):  # items are told apart by identity, so none may be in it twice
            items = tuple(map(replace, items))
        return Ink(self.items + items, np.concatenate([self.boxes, other.boxes]))

    def __len__(self) -> int:
        return len(self.items)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Ink):
            return NotImplemented
        return len(self) == len(other) and all(map(_same, self.items, other.items))

    def __repr__(self) -> str:
        return f"Ink({len(self.lines)} lines and {len(self.shapes)} shapes in {self.bounds})"


def _same(a: Item, b: Item) -> bool:
    def style(item: Item) -> tuple[object, ...]:
        return type(item), item.color, item.opacity, isinstance(item, Shape) and item.nonzero, len(item.paths)

    return a is b or (style(a) == style(b) and all(map(np.array_equal, a.paths, b.paths)))
