"""Which layers of a drawing hold its ink, and how they must blend for flats to show under them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from studio.assistants.results import applied_as
from studio.document import Document, Layer, Tiles
from studio.document.layers import walk
from studio.document.paper import paper

KEY, NAME = "flats", "Flats"  # of the assistant's data, and of its result
STEP = 16  # px between the samples of a layer
DARK, LIGHT, NEUTRAL = 96, 150, 60  # levels: no channel above; none below; the most between two channels
MOSTLY, SOME = 0.6, 0.1  # shares of the samples


def is_flats(layer: Layer) -> bool:
    """Also by its name, which is all that a PSD keeps."""
    applied = applied_as(layer)
    return applied.assistant == KEY if applied else layer.name.rstrip(" 0123456789") == NAME


def holds_ink(layer: Layer) -> bool:
    """Lines on a clear ground or on paper, and not paint."""
    if is_flats(layer) or layer.reference:
        return False
    if not layer.tiles:
        return any(holds_ink(it) for it in layer.children if it.visible)
    if not layer.tiles.is_solid:
        return True
    colours = _samples(layer.tiles)
    darkest, lightest = colours.min(1), colours.max(1)
    is_black, is_paper = lightest < DARK, (darkest > LIGHT) & (lightest - darkest < NEUTRAL)
    return bool((is_black | is_paper).mean() > MOSTLY and darkest.min() < LIGHT)


def ink_layers(document: Document) -> list[Layer]:
    """The visible ones, bottom first. If none looks like ink, all but the paper, references and flats."""
    layers = document.layers[1:] if paper(document) else document.layers
    shown = [it for it in layers if it.visible and not (it.reference or is_flats(it))]
    return [it for it in shown if holds_ink(it) and not it.clipped] or shown


def only(document: Document, layers: Sequence[Layer]) -> Document:
    """With those layers alone, less their flats and references. No scan's paper hides another's lines."""
    blended = (replace(it, blend="multiply") if len(layers) > 1 else it for it in layers)
    inner = {it.id for layer in layers for it in walk(layer.children) if it.reference or is_flats(it)}
    return replace(document, layers=tuple(blended)).hiding(lambda it: it.id in inner)


def blend_over_flats(layer: Layer, has_light_lines: bool) -> str | None:
    """The mode that lets flats through its own paper, if it has any, as a scan does."""
    solid = [it.tiles for it in walk([layer], visible_only=True) if it.tiles.is_solid]
    if has_light_lines:
        return "screen" if any((_samples(it).max(1) < DARK).mean() > SOME for it in solid) else None
    return "multiply" if any((_samples(it).min(1) > DARK).mean() > SOME for it in solid) else None


def _samples(tiles: Tiles) -> np.ndarray:
    """N x 3 colours of its pixels that are not clear."""
    samples = np.concatenate([tile[::STEP, ::STEP].reshape(-1, 4) for tile in tiles.grid.values()])
    return samples[samples[:, 3] > 0, :3]
