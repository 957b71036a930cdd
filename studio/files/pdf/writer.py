"""A drawing as a PDF: its ink layers as curves, and the layers between them as pictures."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import cv2
import numpy as np
from PIL import Image

from studio.document import BLEND_MODES, PASS_THROUGH, Document, InkLayer, Layer, Pixels, Selection, flatten
from studio.document.compose import flatten_layers, shown_runs
from studio.document.ink import Ink
from studio.document.ink.areas import cut, selected_area
from studio.document.layers import walk
from studio.files.pdf.page import Page
from studio.files.srgb import to_srgb8

_BLENDS = {mode: mode.title().replace("-", "") for mode in BLEND_MODES if mode != "add"}  # PDF has no Add
_BLENDS[PASS_THROUGH] = "Normal"
_MARGIN = 3  # pixels that are kept under the edge of what hides them

Seen = np.ndarray  # H x W bool: where something painted now would show on the page
Run = list[Layer]  # a base, and the layers that are clipped to it


def encode_drawing(document: Document) -> bytes:
    painter, everywhere = _Painter(document), np.ones((document.height, document.width), bool)
    return painter.page.finished(painter.stack(document.layers, everywhere), (document.dpi, document.dpi))


def ink_as_pixels(document: Document) -> list[str]:
    """The names of the ink layers in view that a PDF can't show as curves."""

    def curves(layers: Sequence[Layer]) -> Iterator[int]:
        for run in filter(_has_curves, _split(layers)[1]):
            yield from (run[0].id, *curves(run[0].children))

    faded_out = (it for it in document.walk() if not it.opacity)
    others = {*curves(document.layers), *(it.id for it in walk(faded_out))}
    return [it.name for it in document.walk(visible_only=True) if _is_ink(it) and it.id not in others]


def _is_ink(layer: Layer) -> bool:
    return isinstance(layer, InkLayer) and bool(layer.ink)


def _has_curves(run: Run) -> bool:
    return len(run) == 1 and any(map(_is_ink, walk(run, visible_only=True)))


def _blends_through(run: Run) -> bool:
    """Whether it is a group whose layers blend with those under it."""
    inner = _runs(run[0].children) if run[0].blend == PASS_THROUGH and len(run) == 1 else []
    return any(it[0].blend not in ("normal", PASS_THROUGH) or _blends_through(it) for it in inner)


def _runs(layers: Sequence[Layer]) -> list[Run]:
    """What is in view, with the layers of a group that only holds them in the group's place."""
    runs = []
    for base, clipped in shown_runs(layers):
        if base.blend == PASS_THROUGH and base.opacity == 1 and not (clipped or base.enabled_mask):
            runs += _runs(base.children)
        elif base.opacity:
            runs.append([replace(base, clipped=False), *clipped])
    return runs


def _split(layers: Sequence[Layer]) -> tuple[list[Run], list[Run]]:
    """The bottom runs, which become one picture, and the rest. A run that PDF can't blend is of the first."""
    runs = _runs(layers)
    start = max(
        (n + 1 for n, run in enumerate(runs) if run[0].blend not in _BLENDS or _blends_through(run)),
        default=0,
    )
    start = next((n for n in range(start, len(runs)) if _has_curves(runs[n])), len(runs))
    return runs[:start], runs[start:]


def _is_plain(run: Run) -> bool:
    return _BLENDS[run[0].blend] == "Normal" and not _has_curves(run)


class _Painter:
    """A PDF can be taken apart, so what is masked, covered or off the canvas is left out of it."""

    def __init__(self, document: Document) -> None:
        self.page, self._rect = Page((document.width, document.height)), document.rect
        self._look = flatten(document)

    def stack(self, layers: Sequence[Layer], seen: Seen) -> str:
        bottom, rest = _split(layers)
        parts = []
        for plain, alike in groupby(reversed(rest), _is_plain):
            runs = list(alike)[::-1]
            for together in [runs] if plain else ([run] for run in reversed(runs)):
                pixels = self._flattened(together)
                covers = (pixels[..., 3] == 255) & (_BLENDS[together[0][0].blend] == "Normal")
                parts.append(self._picture(pixels, seen) if plain else self._blended(together[0], seen))
                seen = seen & ~covers
        return "".join([self._picture(self._flattened(bottom), seen), *reversed(parts)])

    def _blended(self, run: Run, seen: Seen) -> str:
        base, *clipped = run
        levels = base.enabled_mask.read(self._rect) if base.enabled_mask and _has_curves(run) else None
        seen = seen if levels is None else seen & (levels > 0)
        if not _has_curves(run):
            own = self._flattened([[replace(base, opacity=1.0, blend="normal"), *clipped]])
            content = self._picture(own, seen)
        elif isinstance(base, InkLayer):
            content = self.page.curves(self._seen_ink(base.ink, seen))
        else:
            content = self.stack(base.children, seen)
        mask = None if levels is None else Image.fromarray(levels)
        return self.page.group(content, _BLENDS[base.blend], base.opacity, mask)

    def _flattened(self, runs: Sequence[Run]) -> Pixels:
        return flatten_layers([layer for run in runs for layer in run], self._rect)

    def _picture(self, pixels: Pixels, seen: Seen) -> str:
        """Where it is hidden it takes the drawing's own look, so that no viewer shows a seam."""
        if not pixels[..., 3].any():
            return ""
        np.copyto(pixels.view("<u4"), self._look.view("<u4"), where=~_grown(seen, _MARGIN)[..., None])
        return self.page.picture(to_srgb8(Image.fromarray(pixels)))

    def _seen_ink(self, ink: Ink, seen: Seen) -> Ink:
        widest = max((line.samples[:, 2].max() for line in ink.lines), default=0)
        reach = _MARGIN + math.ceil(widest / 2)  # a line's edge may show though its middle doesn't
        rect, near = self._rect.grown(reach), _grown(np.pad(seen, reach), reach)
        if near.all() and ink.bounds | rect == rect:
            return ink
        return cut(ink, selected_area(Selection(rect, near * np.uint8(255))), inside=True)


def _grown(seen: Seen, by: int) -> Seen:
    return cv2.dilate(seen.view(np.uint8), np.ones((2 * by + 1, 2 * by + 1), np.uint8)).view(bool)
