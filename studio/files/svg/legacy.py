"""Curves as SVG text. A curve is 3n + 1 points x + iy: a start, then two handles and an end per Bézier."""

from collections.abc import Iterable, Sequence

import numpy as np

_STRAIGHT = 0.1  # pixels that handles may lie off the chord of what is written as a straight line


def svg_text(
    size: tuple[int, int],
    strokes: Sequence[tuple[np.ndarray, float]],
    fills: Sequence[Iterable[np.ndarray]],
    colour: tuple[int, int, int],
    dpi: tuple[float, float] | None = None,
) -> str:
    """Each stroke (curve, width) and each fill (closed curves, even-odd) becomes a path of its own.

    Coordinates are pixels. With `dpi`, across and down, the page has its print size in millimetres.
    """
    width, height = size
    paint = "#" + bytes(int(part) for part in colour).hex()
    across, down = (
        (f"{25.4 * side / dots:.7g}mm" for side, dots in zip(size, dpi, strict=True)) if dpi else size
    )
    extent = f'width="{across}" height="{down}" viewBox="0 0 {width} {height}"'
    if dpi and dpi[0] != dpi[1]:
        extent += ' preserveAspectRatio="none"'
    lines = [f'<svg xmlns="http://www.w3.org/2000/svg" {extent}>']
    if fills:
        lines.append(f'<g id="fills" fill="{paint}" fill-rule="evenodd">')
        lines += [f'<path d="{" ".join(map(_path_data, fill))}"/>' for fill in fills]
        lines.append("</g>")
    if strokes:
        lines.append(
            f'<g id="lines" fill="none" stroke="{paint}" stroke-linecap="round" stroke-linejoin="round">'
        )
        lines += [f'<path stroke-width="{pen:.3g}" d="{_path_data(curve)}"/>' for curve, pen in strokes]
        lines.append("</g>")
    return "\n".join([*lines, "</svg>\n"])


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
        abs(it.imag) < _STRAIGHT and -_STRAIGHT < it.real < abs(end - start) + _STRAIGHT for it in handles
    )
