"""How heavy the ink's lines are drawn. Changing this needs no new tracing."""

from dataclasses import dataclass, replace

import numpy as np

from studio.document.ink import Color, Ink, Line
from studio.document.ink.curves import distances, packed, unpacked

SEALING = 1.1  # px; a bucket fill leaks through a thinner line
THINNEST_USUAL = 1.6  # px, of even lines
TAPER = 8  # samples at each end
DOT = 1.5  # a mark shorter than this many of its own widths is a dot, and keeps its size among even lines


@dataclass(frozen=True)
class LineStyle:
    width: float | None = None  # px, of the usual line; None takes it from the rough
    even: bool = False  # all lines are of that width; else they swell and thin as the rough's do
    boldness: float = 1.0  # a factor on the width


def usual_width(ink: Ink) -> float | None:
    """The median width along the ink's lines, if it has any."""
    lines = [line.samples[:, 2] for line in ink.lines]
    return max(float(np.median(np.concatenate(lines))), THINNEST_USUAL) if lines else None


def styled(ink: Ink, style: LineStyle, colour: Color, usual: float | None = None) -> Ink:
    """`ink` with that weight and colour. `usual` is the `usual_width` of a drawing that it is a part of."""
    if not ink.lines or style == LineStyle():
        return ink.recolored(colour)
    usual = usual or usual_width(ink) or 1
    wanted = style.boldness * (style.width or usual)
    samples, sizes = packed([line.samples for line in ink.lines])
    if style.even:
        for line in unpacked(samples, sizes):
            is_dot = len(line) < 8 and distances(line)[-1] < DOT * line[0, 2]
            taper = np.ones(len(line))
            if style.width is None and len(line) > 2 * TAPER:  # an end keeps its own taper
                for end in (slice(TAPER), slice(-1, -TAPER - 1, -1)):
                    taper[end] = (line[end, 2] / line[end, 2][-1]).clip(max=1)
            thinnest = np.minimum(line[:, 2], min(wanted, SEALING))
            line[:, 2] = np.maximum(max(wanted, line[0, 2] * is_dot) * taper, thinnest)
    else:
        widths = samples[:, 2]
        samples[:, 2] = np.maximum(widths * (wanted / usual), widths.clip(max=min(wanted, SEALING)))
    lines = iter(unpacked(samples, sizes))

    def restyled(line: Line) -> Line:
        return replace(line, samples=next(lines), opacity=1 if style.even else line.opacity)

    return Ink(restyled(item) if isinstance(item, Line) else item for item in ink.items).recolored(colour)
