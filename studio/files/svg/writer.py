"""Ink as SVG text: one path for each line or shape."""

from itertools import groupby

import cv2
import numpy as np

from studio.document.ink import Ink, Item, Line, Shape
from studio.document.ink.curves import distances
from studio.files.beziers import fitted_items

# `data-` attributes outlive an edit in Inkscape, even when it saves plain SVG.
OURS = "data-inkdesk"  # on the root: a unit of the viewBox is a pixel
WIDTHS = "data-inkdesk-widths"  # pairs: share of the path's length, and width as a factor of its stroke-width
# On an outline, from its first node: x, y and number of its farthest node; then its line's samples.
CENTRE = "data-inkdesk-line"

WIDTH_TOLERANCE = 0.05  # pixels
STRAIGHT = 0.05  # pixels that handles may lie off the chord of what is written as a straight line


def svg_text(
    ink: Ink, size: tuple[int, int], dpi: tuple[float, float] | None = None, outline: bool = False
) -> str:
    """A page of `size` pixels. With `dpi`, across and down, it has its print size in millimetres.

    A line is a stroked path at its mean width or, with `outline`, the filled shape that it covers.
    """
    across, down = (
        (f"{25.4 * side / dots:.7g}mm" for side, dots in zip(size, dpi, strict=True)) if dpi else size
    )
    extent = f'width="{across}" height="{down}" viewBox="0 0 {size[0]} {size[1]}"'
    if dpi and dpi[0] != dpi[1]:
        extent += ' preserveAspectRatio="none"'
    rows = [f'<svg xmlns="http://www.w3.org/2000/svg" {extent} {OURS}="1">']
    seen = set()
    for (name, style), items in groupby(fitted_items(ink, outline), lambda it: _group(it[0], outline)):
        rows.append(f"<g {style}>" if name in seen else f'<g id="{name}" {style}>')
        seen.add(name)
        for item, curves in items:
            own = f'd="{" ".join(map(_path_data, curves))}"'
            if isinstance(item, Line):
                own += f" {_centre(item, curves[0]) if outline else _widths(item)}"
            rows.append(
                f'<path {own} opacity="{item.opacity:.3g}"/>' if item.opacity < 1 else f"<path {own}/>"
            )
        rows.append("</g>")
    return "\n".join([*rows, "</svg>\n"])


def _group(item: Item, outline: bool) -> tuple[str, str]:
    paint = "#" + bytes(item.color).hex()
    if isinstance(item, Shape):
        return "fills", f'fill="{paint}" fill-rule="{"nonzero" if item.nonzero else "evenodd"}"'
    if outline:
        return "lines", f'fill="{paint}"'
    return "lines", f'fill="none" stroke="{paint}" stroke-linecap="round" stroke-linejoin="round"'


def _widths(line: Line) -> str:
    along, widths = distances(line.samples), line.samples[:, 2]
    mean = float(np.trapezoid(widths, along) / along[-1] if along[-1] else widths.max())
    mean = max(float(f"{mean:.3g}"), 0.01)
    if np.ptp(widths) < WIDTH_TOLERANCE or not along[-1]:
        return f'stroke-width="{mean:g}"'
    profile = cv2.approxPolyDP(np.stack([along, widths], 1).astype(np.float32), WIDTH_TOLERANCE, False)
    pairs = " ".join(f"{at / along[-1]:.4g},{width / mean:.3g}" for at, width in profile[:, 0].tolist())
    return f'stroke-width="{mean:g}" {WIDTHS}="{pairs}"'


def _centre(line: Line, curve: np.ndarray) -> str:
    """Inkscape bakes a transform into a path but keeps its nodes, so two of them tell what it was."""
    nodes = curve[::3].round(2) - curve[0].round(2)
    far = int(np.abs(nodes).argmax())
    samples = line.samples - (curve[0].real, curve[0].imag, 0)
    rows = np.vstack([(nodes[far].real, nodes[far].imag, far), samples]).round(2).tolist()
    return f'{CENTRE}="{" ".join(f"{x:.10g},{y:.10g},{width:g}" for x, y, width in rows)}"'


def _path_data(curve: np.ndarray) -> str:
    points = curve.round(2).tolist()
    words = [f"{point.real:.10g} {point.imag:.10g}" for point in points]
    parts = [f"M{words[0]}"]
    for end in range(3, len(points), 3):
        straight = _is_straight(*points[end - 3 : end + 1])
        parts.append(f"L{words[end]}" if straight else f"C{' '.join(words[end - 2 : end + 1])}")
    return "".join(parts) + ("Z" if len(points) > 4 and points[0] == points[-1] else "")


def _is_straight(start: complex, first: complex, second: complex, end: complex) -> bool:
    along = (end - start) / abs(end - start) if end != start else 1
    handles = (first - start) / along, (second - start) / along
    return all(
        abs(it.imag) < STRAIGHT and -STRAIGHT < it.real < abs(end - start) + STRAIGHT for it in handles
    )
