"""Where bold lines run together, a stroke down the middle of their ink draws neither of them.

Such a stroke is narrowed until it stays in the ink, and edges left bare get strokes of their own.
"""

from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from studio.assistants.lines.vector.fitting import FINE, fit
from studio.assistants.lines.vector.solids import edges_of
from studio.imaging.chains import Chains, cover_at, sampled

Strokes = list[tuple[np.ndarray, float]]

_BARE = 0.3  # pixels between a stroke and the edge of the ink


def touched_up(
    strokes: Strokes, mask: np.ndarray, solids: np.ndarray, depth: np.ndarray, ink: np.ndarray
) -> Strokes:
    curves, widths = [curve for curve, _ in strokes], np.array([width for _, width in strokes])
    if widths.max() < FINE:
        return strokes
    drawn = sampled(curves)
    pen = float(np.percentile(widths[drawn.owner], 25))
    if pen < FINE:
        return strokes
    room = 2 * drawn.quantile(255 * cover_at(depth, drawn.points), 0.1)
    widths = np.minimum(widths, np.maximum(room, pen))
    strokes = list(zip(curves, widths.tolist(), strict=True))

    edges = edges_of(mask, ink)[0].smoothed(2)
    inward = -1j * edges.heading(2)
    within = edges.points + pen / 2 * inward
    gaps = _gaps(edges.points, drawn.points, widths[drawn.owner] / 2)
    bare = gaps > _BARE
    filled = cover_at(solids.view(np.uint8), (edges.points + 1.5 * inward)[bare]) > 0
    bare[bare] = ~filled & (255 * cover_at(depth, within[bare]) > 0.42 * pen)
    runs = _runs(replace(edges, points=within), bare, gaps > 0.9 + 0.07 * pen)
    if len(runs.sizes):
        spans = fit(runs, np.full(len(runs.points), pen), ink)
        strokes += [(curve, pen) for curve in spans.curves()]
    return strokes


def _gaps(points: np.ndarray, centres: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """How far each point lies outside the discs."""
    # Lifting the smaller discs off the plane makes the nearest centre that of the disc that covers best.
    lifted = np.c_[centres.real, centres.imag, np.sqrt(radii.max() ** 2 - radii**2)]
    tree = cKDTree(lifted, balanced_tree=False, compact_nodes=False)
    nearest = tree.query(np.c_[points.real, points.imag, np.zeros(len(points))])[1]
    return np.abs(points - centres[nearest]) - radii[nearest]


def _runs(rings: Chains, chosen: np.ndarray, needed: np.ndarray) -> Chains:
    """The unbroken stretches of `chosen` points that have several `needed` ones."""
    line, source = rings.opened(
        np.minimum.reduceat(np.where(chosen, len(chosen), rings.position), rings.first)
    )
    chosen = chosen[source]
    leaps = np.abs(np.diff(line.points, prepend=0)) > 2.5  # round the crotch of a fork
    run = np.cumsum(~chosen | leaps | (line.position == 0))
    kept = chosen & (np.bincount(run, chosen & needed[source]) >= 3)[run]
    sizes = np.unique(run[kept], return_counts=True)[1]
    return Chains(line.points[kept], sizes, np.zeros(len(sizes), bool))
