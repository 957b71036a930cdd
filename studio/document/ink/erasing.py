"""Takes stretches out of lines. A span is a pair of arc lengths along a line."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from studio.document.ink.curves import at, distances, stretch
from studio.document.ink.model import Ink, Item, Line

Span = tuple[float, float]
PRECISION = 0.25  # pixels to which a cut is placed
CRUMB = 0.5  # pixels: a shorter leftover goes too


def span_around(line: Line, place: float, crossings: Sequence[tuple[float, float]]) -> list[Span]:
    """From the crossing before a place to the one after it; two spans if that passes a closed line's start.

    `crossings` are as `picking.crossings` gives them. A line wider than the one it meets is cut a little
    further back, so that its round end stays inside the other.
    """
    length = float(distances(line.samples)[-1])
    places, widths = np.reshape(crossings, (-1, 2)).T
    own = at(line.samples, places)[:, 2]
    clear = line.closed | (np.minimum(places, length - places) > widths / 2 + CRUMB)
    places, setbacks = places[clear], ((own - widths).clip(0) / 2 * (widths > 0))[clear]
    starts, stops = (places - setbacks).tolist(), (places + setbacks).tolist()
    after = int(np.searchsorted(places, place))
    if line.closed and len(places) and after in (0, len(places)):
        return [(0, stops[0]), (starts[-1], length)]
    return [(starts[after - 1] if after else 0, stops[after] if after < len(places) else length)]


def spans_where(
    line: Line, wanted: Callable[[np.ndarray], np.ndarray], step: float = PRECISION
) -> list[Span]:
    """The stretches over which `wanted`, given N x 3 samples, is true."""
    length = distances(line.samples)[-1]
    places = np.linspace(0, length, int(length / step) + 2)
    edges = np.flatnonzero(np.diff(wanted(at(line.samples, places)), prepend=False, append=False))
    between = np.concatenate([[0], (places[1:] + places[:-1]) / 2, [length]])
    return [(start, stop) for start, stop in between[edges].reshape(-1, 2).tolist()]


def only(line: Line, spans: Sequence[Span]) -> list[Line]:
    """The stretches of a line within spans that are in order and apart."""
    length = distances(line.samples)[-1]
    if len(spans) == 1 and spans[0][0] <= 0 and spans[0][1] >= length:
        return [line]
    spans = [(start, stop) for start, stop in spans if stop - start > CRUMB]
    pieces = [stretch(line.samples, *span) for span in spans]
    if line.closed and len(pieces) > 1 and spans[0][0] <= 0 and spans[-1][1] >= length:
        pieces[0] = np.vstack([pieces.pop(), pieces[0][1:]])
    return [line.with_paths([piece]) for piece in pieces]


def without(line: Line, spans: Sequence[Span]) -> list[Line]:
    """What is left of a line outside any spans."""
    if not spans:
        return [line]
    kept, reached = [], 0.0
    for start, stop in [*sorted(spans), (float(distances(line.samples)[-1]), 0.0)]:
        if start > reached:
            kept.append((reached, start))
        reached = max(reached, stop)
    return only(line, kept)


def erased(ink: Ink, spans: Mapping[int, Sequence[Span] | None]) -> Ink:
    """Without these spans of each item. None stands for the whole item."""

    def rest(item: Item, own: Sequence[Span] | None) -> list[Line]:
        return without(item, own) if isinstance(item, Line) and own is not None else []

    return ink.replaced({index: rest(ink.items[index], own) for index, own in spans.items()})
