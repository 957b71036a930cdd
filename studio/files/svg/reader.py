"""SVG as ink: strokes become lines and fills become shapes. svgelements resolves styles and transforms."""

import io
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
import shapely
import svgelements as svg

from studio.document.geometry import Rect, check_size
from studio.document.ink import Color, Ink, Item, Line, Shape
from studio.document.ink.curves import FLATNESS, SPACING, distances, unpacked
from studio.document.ink.outline import outlines
from studio.errors import InkdeskError
from studio.files.importing import Losses
from studio.files.svg.screening import screened
from studio.files.svg.writer import CENTRE, OURS, WIDTHS
from studio.imaging.chains import ragged

MAX_SAMPLES = 20_000_000
CSS_DPI = 96
UNIT_DPI = 71, 1201  # a unit of the viewBox within these is taken for a pixel
PRINT_UNITS = ("mm", "cm", "in", "pt", "pc")
SQUARE_SHOWS = 6  # pixels of width from which a square end is plainly not a round one
SAME_OUTLINE = 0.6  # pixels that an outline may lie off its line's edge, and still be that line
_EFFECTS = {
    "clip-path": "Clipping paths and masks are not applied.",
    "mask": "Clipping paths and masks are not applied.",
    "filter": "Filters, such as blur, are left out.",
    "stroke-dasharray": "Dashed lines become solid.",
    **dict.fromkeys(
        ["marker", "marker-start", "marker-mid", "marker-end"], "Arrowheads and other markers are left out."
    ),
}


class Page(NamedTuple):
    ink: Ink
    size: tuple[int, int]
    dpi: float | None


class _Drawn(NamedTuple):
    element: Any
    opacity: float
    curves: list[np.ndarray]  # for each subpath, N x 4 complex controls on the page


def read_page(file: IO[bytes], losses: Losses, width: int | None = None) -> Page:
    """At its own size, or scaled to `width` pixels."""
    root = screened(file, losses)
    size, dpi = _page_size(root)
    if width and size:
        size, dpi = (width, max(round(size[1] * width / size[0]), 1)), None
    if size:
        check_size(*size)
        root.attrib |= {"width": str(size[0]), "height": str(size[1])}
    try:
        tree = svg.SVG.parse(io.BytesIO(ElementTree.tostring(root)), reify=False, on_error="raise")
    except (ValueError, TypeError, IndexError) as error:
        raise InkdeskError("the SVG has a damaged path or attribute") from error
    drawn = list(_visible(tree, 1.0, losses))
    paths = iter(_flattened([curve for it in drawn for curve in it.curves]))
    ink = Ink(item for it in drawn for item in _items(it, [next(paths) for _ in it.curves], losses))
    size = size or (max(ink.bounds.right, 1), max(ink.bounds.bottom, 1))
    extent = ink.bounds | Rect(0, 0, *size)
    check_size(extent.width, extent.height)
    return Page(ink, size, dpi)


def _page_size(root: ElementTree.Element) -> tuple[tuple[int, int] | None, float | None]:
    """Pixels and DPI, where the file states them."""
    lengths = [svg.Length(root.get(name, "100%")) for name in ("width", "height")]
    shown = [float(it.value(ppi=CSS_DPI)) for it in lengths if it.units in ("", "px", *PRINT_UNITS)]
    if "viewBox" not in root.attrib and len(shown) == 2:
        root.set("viewBox", f"0 0 {shown[0]} {shown[1]}")
    box = svg.Viewbox(root.get("viewBox"))
    if not (box.width and box.height):
        return None, None
    sides = shown if len(shown) == 2 else [box.width, box.height]
    alike = abs(box.width * sides[1] - box.height * sides[0]) < 0.01 * box.width * sides[1]
    if OURS in root.attrib or (alike and UNIT_DPI[0] <= CSS_DPI * box.width / sides[0] <= UNIT_DPI[1]):
        sides = [box.width, box.height]
    dpi = round(CSS_DPI * sides[0] / shown[0], 2) if lengths[0].units in PRINT_UNITS else None
    return (round(sides[0]), round(sides[1])), dpi


def _visible(element: Any, opacity: float, losses: Losses) -> Iterator[_Drawn]:
    own = element.values.get("attributes", {})
    for name, sentence in _EFFECTS.items():
        if own.get(name, "none") != "none":
            losses.add(sentence)
    opacity *= min(svg.Length(own.get("opacity", 1)).value(relative_length=1), 1)
    if isinstance(element, svg.Group | svg.Use):
        for child in element:
            yield from _visible(child, opacity, losses)
    elif isinstance(element, svg.Shape) and opacity > 0 and element.values.get("visibility") != "hidden":
        yield _Drawn(
            element, opacity, [_placed(np.array(curve), element.transform) for curve in _cubics(element)]
        )


def _placed(points: np.ndarray, matrix: Any) -> np.ndarray:
    return (
        points.real * complex(matrix.a, matrix.b)
        + points.imag * complex(matrix.c, matrix.d)
        + complex(matrix.e, matrix.f)
    )


def _cubics(element: Any) -> list[list[tuple[complex, ...]]]:
    """Each subpath as the controls of cubic Béziers."""
    subpaths: list[list[tuple[complex, ...]]] = [[]]
    for segment in element.segments(transformed=False):
        if isinstance(segment, svg.Move):
            subpaths.append([])
            continue
        for piece in segment.as_cubic_curves() if isinstance(segment, svg.Arc) else [segment]:
            start, *handles, end = (complex(point.x, point.y) for point in piece)
            if len(handles) < 2:
                middle = handles[0] if handles else (start + end) / 2
                handles = [start + (middle - start) * 2 / 3, end + (middle - end) * 2 / 3]
            if not (subpaths[-1] and start == end and isinstance(segment, svg.Close)):
                subpaths[-1].append((start, *handles, end))
    return [subpath for subpath in subpaths if subpath]


def _flattened(curves: list[np.ndarray]) -> list[np.ndarray]:
    """Each chain of Béziers as N x 2 points."""
    if not curves:
        return []
    controls, last = np.concatenate(curves), np.cumsum([len(curve) for curve in curves]) - 1
    bends = np.sqrt(np.abs(np.diff(controls, 2)).max(1) * 0.75 / FLATNESS)  # Wang's formula
    steps = np.maximum(np.ceil(np.maximum(np.abs(np.diff(controls)).sum(1) / SPACING, bends)), 1)
    if not (steps.sum() < MAX_SAMPLES and np.abs(controls).max() < MAX_SAMPLES):
        raise InkdeskError(
            f"its paths are over the limit of {MAX_SAMPLES * SPACING / 1e6:g} million pixels in length"
        )
    counts = steps.astype(int)
    counts[last] += 1
    span, step = ragged(counts)
    t = step / steps[span]
    a, b, c, d = (column[span] for column in controls.T)
    points = (1 - t) ** 2 * ((1 - t) * a + 3 * t * b) + t * t * (3 * (1 - t) * c + t * d)
    return unpacked(np.column_stack([points.real, points.imag]), np.diff(counts.cumsum()[last], prepend=0))


def _paint(drawn: _Drawn, kind: str) -> tuple[Color, float] | None:
    """The colour and opacity of the "fill" or "stroke". svgelements would drop the colour's own alpha."""
    values = drawn.element.values
    color, share = (
        svg.Color(values[kind]),
        svg.Length(values.get(f"{kind}-opacity", 1)).value(relative_length=1),
    )
    if color.value is None or (opacity := round(drawn.opacity * color.opacity * min(share, 1), 3)) <= 0:
        return None
    return (color.red, color.green, color.blue), opacity


def _numbers(text: str, columns: int) -> np.ndarray | None:
    try:
        values = np.array(text.replace(",", " ").split(), float).reshape(-1, columns)
    except ValueError:
        return None
    return (
        values if len(values) and (np.abs(values) < MAX_SAMPLES).all() and values[:, -1].min() >= 0 else None
    )


def _items(drawn: _Drawn, paths: list[np.ndarray], losses: Losses) -> Iterator[Item]:
    element, values = drawn.element, drawn.element.values
    rings = tuple(path[:-1] if (path[0] == path[-1]).all() else path for path in paths if len(path) > 2)
    if (fill := _paint(drawn, "fill")) and not isinstance(element, svg.SimpleLine):
        if line := _outlined_line(drawn, paths):
            yield replace(line, color=fill[0], opacity=fill[1])
        elif rings:
            yield Shape(rings, *fill, nonzero=values.get("fill-rule") != "evenodd")
    if not (stroke := _paint(drawn, "stroke")) or not (width := element.implicit_stroke_width) > 0:
        return
    if width >= SQUARE_SHOWS and values.get("stroke-linecap") != "round":
        losses.add("The square ends and corners of lines become round.")
    profile = _numbers(values.get(WIDTHS, ""), 2)
    for path in paths:
        widths = np.full(len(path), width)
        if profile is not None:
            along = distances(path)
            widths *= np.interp(along, profile[:, 0] * along[-1], profile[:, 1])
        yield Line(np.column_stack([path, widths]), *stroke)


def _outlined_line(drawn: _Drawn, paths: list[np.ndarray]) -> Line | None:
    """The line that one of our outlines was made from, unless another program has reshaped the outline."""
    rows = _numbers(drawn.element.values.get(CENTRE, ""), 3)
    if rows is None or len(rows) < 2 or len(paths) != 1:
        return None
    (far_x, far_y, far), samples, nodes = rows[0], rows[1:], drawn.curves[0][:, 0]
    if far >= len(nodes) or not (far_x or far_y):
        return None
    turn = (nodes[int(far)] - nodes[0]) / complex(far_x, far_y)
    points, scale = nodes[0] + turn * (samples[:, 0] + 1j * samples[:, 1]), abs(turn)
    line = Line(np.column_stack([points.real, points.imag, samples[:, 2] * scale]))
    x, y, _ = outlines(line.samples, np.array([len(samples)]))
    edge = shapely.linestrings(np.append(x, x[0]), np.append(y, y[0]))
    shapely.prepare(edge)
    same = shapely.dwithin(edge, shapely.points(paths[0]), SAME_OUTLINE * max(scale, 1)).all()
    return line if same and abs(distances(paths[0])[-1] - edge.length) < 0.2 * edge.length + 2 else None
