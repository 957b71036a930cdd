"""The drawing being made, frame by frame, from its timed strokes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from studio.document.brush import StrokePainter
from studio.document.compose import flatten
from studio.document.layers import Layer, PaintLayer
from studio.document.model import Document
from studio.document.strokes import TIME, Stroke, arc_lengths
from studio.document.tiles import Pixels
from studio.document.transform import rescaled, trimmed
from studio.errors import InkdeskError

_LONGEST_PAUSE = 0.25  # seconds
_SPEED = 2.0  # the least by which time is sped up
_SAMPLE_SPACING = 2  # pixels; a reduced frame shows no more


def _decimated(stroke: Stroke) -> Stroke:
    """With about one sample in each `_SAMPLE_SPACING`."""
    steps = arc_lengths(stroke.points) // _SAMPLE_SPACING
    keep = np.diff(steps, prepend=-1) > 0
    keep[-1] = True
    return Stroke(stroke.brush, stroke.samples[keep])


def _emptied(document: Document) -> Document:
    """With no pixels, and every drawn layer in view: a rough is usually hidden by the end."""
    for layer in document.leaves():
        document = document.spliced(layer.id, lambda it: [it.converted(PaintLayer, strokes=it.strokes)])
        for holder in document.lineage(layer.id) if layer.strokes else ():
            document = document.with_layer(holder.id, visible=True)
    return document


def _reveal_times(document: Document, drawn_on: list[int]) -> dict[int, list[Layer]]:
    """Before which stroke each layer takes its final look. `drawn_on` has each stroke's layer.

    Only strokes have times. What was filled or placed comes with the first stroke on the nearest drawn
    layer above it, and failing that takes the place of the hidden roughs.
    """
    ends = {layer_id: number + 1 for number, layer_id in enumerate(drawn_on)}
    shown = {layer.id for layer in document.walk(visible_only=True)}
    reveal = roughs_end = max((ends[layer_id] for layer_id in ends.keys() - shown), default=len(drawn_on))
    reveals = defaultdict(list)
    for layer in reversed(document.leaves()):
        if layer.strokes:
            reveal = drawn_on.index(layer.id)
        when = ends.get(layer.id, reveal) if layer.id in shown else roughs_end
        reveals[when].append(replace(layer, visible=layer.id in shown))
    return reveals


def check_replayable(document: Document) -> None:
    if not any(layer.strokes for layer in document.walk()):
        raise InkdeskError("There is nothing to replay: no stroke was drawn in this drawing.")


def replay_frames(
    document: Document, side: int, max_frames: int, fps: float
) -> Iterator[tuple[float, Pixels]]:
    """The fraction done and an RGBA frame, for up to `most` frames. The last is the drawing as it is."""
    check_replayable(document := trimmed(document))
    scale = min(side / max(document.width, document.height), 1)
    final = rescaled(document, *(max(round(length * scale), 1) for length in document.rect[2:]))
    drawn = [(_decimated(stroke), layer.id) for layer in final.walk() for stroke in layer.strokes]
    drawn.sort(key=lambda pair: pair[0].start)
    times = np.concatenate([stroke.samples[:, TIME] for stroke, _ in drawn])
    played = np.diff(times, prepend=times[0]).clip(1e-4, _LONGEST_PAUSE).cumsum()
    count = int(np.clip(played[-1] * fps / _SPEED, 2, max_frames - 1))
    due = np.diff((played / played[-1] * count).astype(int), prepend=-1) > 0
    state, reveals, index = _emptied(final), _reveal_times(final, [layer_id for _, layer_id in drawn]), 0
    for number, (stroke, layer_id) in enumerate(drawn):
        for layer in reveals[number]:
            state = state.with_layer(layer.id, tiles=layer.tiles, visible=layer.visible)
        painter = StrokePainter(state.lineage(layer_id)[-1].tiles, stroke.brush, final.rect)
        state = state.with_layer(layer_id, tiles=painter.tiles)
        for sample in stroke.samples.tolist():
            painter.add(sample)
            if due[index] and index + 1 < len(due):
                yield index / len(due), flatten(state, on_white=True)
            index += 1
    yield 1.0, flatten(final, on_white=True)
