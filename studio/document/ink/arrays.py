"""Ink as three plain arrays, the form in which it is saved."""

from collections.abc import Mapping

import numpy as np

from studio.document.ink.curves import unpacked
from studio.document.ink.model import Ink, Item, Line, Shape, pack

LINE, EVEN_ODD, NONZERO = range(3)
FARTHEST = 1e7  # pixels from the origin


def to_arrays(ink: Ink) -> dict[str, np.ndarray]:
    """`samples`: N x 3 float32. `paths`: for each path its size and its item. `styles`: for each item its
    kind, red, green, blue and opacity. A shape's rings are closed paths of no width."""
    none = np.empty(0, int)
    samples, sizes, owners = pack(ink.items) if ink else (np.empty((0, 3), np.float32), none, none)
    styles = [
        (LINE if isinstance(it, Line) else EVEN_ODD + it.nonzero, *it.color, it.opacity) for it in ink.items
    ]
    return {
        "samples": samples,
        "paths": np.column_stack([sizes, owners]).astype(np.int32),
        "styles": np.array(styles, np.float64).reshape(-1, 5),
    }


def from_arrays(arrays: Mapping[str, np.ndarray]) -> Ink:
    """The reverse of `to_arrays`. Raises ValueError if the arrays do not fit together."""
    samples, (sizes, owners), styles = (
        arrays["samples"].astype(np.float32),
        arrays["paths"].T,
        arrays["styles"],
    )
    starts = np.searchsorted(owners, np.arange(len(styles) + 1))
    if not (
        samples.shape == (sizes.sum(), 3)
        and (np.abs(samples) < FARTHEST).all()
        and (samples[:, 2] >= 0).all()
        and (np.diff(starts) > 0).all()
        and ((styles >= 0) & (styles <= (NONZERO, 255, 255, 255, 1))).all()
        and (sizes > (styles[owners, 0] != LINE)).all()
    ):
        raise ValueError("the lines of an ink layer are damaged")
    samples.flags.writeable = False
    paths, items = unpacked(samples, sizes), list[Item]()
    for index, (kind, red, green, blue, opacity) in enumerate(styles.tolist()):
        own, color = paths[starts[index] : starts[index + 1]], (int(red), int(green), int(blue))
        blank = Shape((), color, opacity, kind == NONZERO)
        items.append(Line(own[0], color, opacity) if kind == LINE else blank.with_paths(own))
    return Ink(items)
