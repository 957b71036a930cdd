"""A drawing as a PDF: its ink layers as curves, and the layers between them as pictures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from PIL import Image

from studio.document import BLEND_MODES, PASS_THROUGH, Document, InkLayer, Layer, Rect
from studio.document.compose import flatten_layers, shown_runs
from studio.document.layers import walk
from studio.files.pdf.page import Page
from studio.files.srgb import to_srgb8

_BLENDS = {mode: mode.title().replace("-", "") for mode in BLEND_MODES if mode != "add"}  # PDF has no Add
_BLENDS[PASS_THROUGH] = "Normal"

Run = list[Layer]  # a base, and the layers that are clipped to it


def encode_drawing(document: Document) -> bytes:
    page = Page((document.width, document.height))
    return page.finished(_painted(page, document.layers, document.rect), (document.dpi, document.dpi))


def ink_as_pixels(document: Document) -> list[str]:
    """The names of the ink layers in view that a PDF can't show as curves."""

    def curves(layers: Sequence[Layer]) -> Iterator[int]:
        for run in filter(_has_curves, _split(layers)[1]):
            yield from (run[0].id, *curves(run[0].children))

    kept = set(curves(document.layers))
    return [it.name for it in document.walk(visible_only=True) if _is_ink(it) and it.id not in kept]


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
        else:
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


def _painted(page: Page, layers: Sequence[Layer], rect: Rect) -> str:
    def picture(runs: Sequence[Run]) -> str:
        pixels = flatten_layers([layer for run in runs for layer in run], rect)
        return page.picture(to_srgb8(Image.fromarray(pixels))) if pixels[..., 3].any() else ""

    def blended(run: Run) -> str:
        base, *clipped = run
        if not _has_curves(run):
            content = picture([[replace(base, opacity=1.0, blend="normal"), *clipped]])
            return page.group(content, _BLENDS[base.blend], base.opacity, None)
        content = page.curves(base.ink) if isinstance(base, InkLayer) else _painted(page, base.children, rect)
        mask = Image.fromarray(base.enabled_mask.read(rect)) if base.enabled_mask else None
        return page.group(content, _BLENDS[base.blend], base.opacity, mask)

    bottom, rest = _split(layers)
    parts = [picture(bottom)] if bottom else []
    for plain, alike in groupby(rest, lambda run: _BLENDS[run[0].blend] == "Normal" and not _has_curves(run)):
        runs = list(alike)
        parts += [picture(runs)] if plain else map(blended, runs)
    return "".join(parts)
