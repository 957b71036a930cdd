"""The polygon around a line of varying width: the convolution of its path with a round pen.

The polygon runs up one side and down the other, turning on an arc at each corner and end. It crosses
itself inside tight bends, and is exact under the nonzero rule.
"""

import numpy as np

from studio.imaging.chains import ragged

ARC_TOLERANCE = 0.03  # pixels that a round end or join may fall short


def outlines(samples: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For packed lines (N x 3, and the size of each): x and y of their polygons, and the size of each."""
    # A repeated sample has no direction, and a dot needs one.
    first = np.cumsum(sizes) - sizes
    x, y, width = samples.T
    counts = np.append(True, (x[1:] != x[:-1]) | (y[1:] != y[:-1])).astype(int)
    counts[first] = 1
    counts[first[np.add.reduceat(counts, first) == 1]] = 2
    sizes = np.add.reduceat(counts, first)
    x, y, radius = np.repeat(x, counts), np.repeat(y, counts), np.repeat(width, counts) / 2
    first = np.cumsum(sizes) - sizes
    last = first + sizes - 1

    dx, dy = np.diff(x, append=x[-1:]), np.diff(y, append=y[-1:])
    heading = np.arctan2(dy, dx)
    # Where the width changes, the pen touches the edge ahead of or behind the normal.
    lean = np.arcsin((np.diff(radius, append=radius[-1:]) / (np.hypot(dx, dy) + 1e-9)).clip(-1, 1))
    heading[last], lean[last] = heading[last - 1], lean[last - 1]
    turn, swell = np.diff(heading, prepend=heading[:1]), np.diff(lean, prepend=lean[:1])
    turn -= np.rint(turn / (2 * np.pi)) * (2 * np.pi)

    # At each sample of each side, the direction from the centre sweeps from `start` through `sweep`.
    out_sweep, back_sweep = turn - swell, -turn - swell
    out_sweep[first], out_sweep[last] = np.pi - 2 * lean[first], np.pi + 2 * lean[last]
    out_start = heading - np.pi / 2 - lean - out_sweep
    out_start[last] += out_sweep[last]
    line, step = ragged(2 * sizes - 2)
    back = step >= sizes[line]
    at = first[line] + np.where(back, 2 * sizes[line] - 2 - step, step)
    side = at + back * len(x)
    start = np.concatenate([out_start, heading + np.pi / 2 + lean])[side]
    sweep = np.concatenate([out_sweep, back_sweep])[side]

    arcs = np.ceil(np.abs(sweep) * np.sqrt(radius.clip(1)[at] / (8 * ARC_TOLERANCE))).astype(int)
    arcs[arcs == 1] = 0  # a slight turn takes one point, in its middle
    vertex, part = ragged(arcs + 1)
    angle = np.where(arcs, start, start + sweep / 2)[vertex]
    angle += part.astype(np.float32) * (sweep / arcs.clip(1).astype(np.float32))[vertex]
    at = at[vertex]
    reach = radius[at]
    corners = np.add.reduceat(arcs + 1, 2 * (first - np.arange(len(sizes))))
    return x[at] + reach * np.cos(angle), y[at] + reach * np.sin(angle), corners
