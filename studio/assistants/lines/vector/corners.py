"""Finds a line's corners, and restores the points that thinning or blur took off them."""

from dataclasses import replace

import numpy as np

from studio.imaging.chains import Chains, cover_at, pen_fits, ragged, turn, unit

CORNER = 32  # degrees
_HAIRPIN = 100  # past this, the two sides run together for longer and are sighted from farther back


def with_corners(chains: Chains, widths: np.ndarray, ink: np.ndarray) -> tuple[Chains, np.ndarray]:
    """The sharpened chains, and whether each point is a corner. Points are to be a pixel apart."""
    points = chains.smoothed(1).points
    reach = np.rint(0.6 * chains.median(widths) + 2.5).astype(int)[chains.owner]
    near = turn(points - points[chains.ahead(-reach)], points[chains.ahead(reach)] - points)
    room = np.where(
        chains.closed[chains.owner], chains.sizes[chains.owner] > 4 * reach, chains.margin >= reach
    )
    at = np.flatnonzero(room & (near > CORNER))
    far_back, far_on = (points[chains.beside(at, k * reach[at])] for k in (-2, 2))
    # On an arc the turn doubles with the reach; at a corner it hardly grows.
    at = at[near[at] > 0.66 * turn(points[at] - far_back, far_on - points[at])]
    strength = np.zeros(len(points))
    strength[at] = near[at] + 1e-9 * chains.position[at]
    rivals = chains.beside(at, np.rint(np.linspace(-1, 1, 17)[:, None] * reach[at]).astype(int))
    at = at[strength[at] >= strength[rivals].max(0)]

    # A line's corner lies deep in the ink; a fill's, whose width is 0, on its edge.
    depth = np.where(widths[at] > 0, 0.9 * cover_at(ink, points[at]), 0)
    sight = np.where((near[at] > _HAIRPIN) & (widths[at] > 0), 3 * reach[at] // 2, reach[at])
    far_back, back, on, far_on = (points[chains.beside(at, k * sight)] for k in (-2, -1, 1, 2))
    into, out = unit(back - far_back), unit(far_on - on)
    sine = (into.conj() * out).imag
    way = back + into * (((on - back).conj() * out).imag / np.where(sine == 0, 1e-9, sine)) - points[at]
    shares = np.linspace(0, 1, 7)[1:, None]
    inked = np.logical_and.accumulate(cover_at(ink, points[at] + (shares + 0.1) * way) >= depth)
    tips = points[at] + inked.mean(0) * way
    sound = (
        (np.abs(way) < np.where(widths[at] > 0, 1.5, 0.75) * sight) & (turn(into, out) > CORNER) & inked[0]
    )
    # A bold line's tight curve looks like a corner too, but has no ink for the pen at the tip.
    pen = chains.median(widths)[chains.owner[at]]
    outward = unit(into - out)
    rim = outward * np.exp(1j * np.array([-0.7, 0, 0.7]))[:, None] * (0.5 * pen - 0.8).clip(0)
    rounded = cover_at(ink, tips + shares[..., None] * rim).min((0, 1)) < 0.5 * depth
    for side in back, on:
        sound &= ~rounded & pen_fits(ink, np.linspace(side, tips, 6, axis=1), pen)
    corners = np.zeros(len(points), bool)
    corners[at[~rounded]] = True

    corner, offset = ragged(np.where(sound, 2 * sight - 1, 0))
    offset -= sight[corner] - 1
    side = np.where(offset < 0, back[corner], on[corner])
    moved = chains.beside(at[corner], offset)
    restored = chains.points.copy()
    restored[moved] = tips[corner] + np.abs(offset) / sight[corner] * (side - tips[corner])
    ends = (chains.margin == 0) & ~chains.closed[chains.owner]
    return replace(chains, points=np.where(ends, chains.points, restored)), corners
