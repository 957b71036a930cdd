"""Undoing the beads and ladders that thinning makes of a lumpy ridge."""

import cv2
import numpy as np

from studio.assistants.lines.graph import Graph, values_at

PINHOLE = 1.2  # no loop of this inner radius is meant
FIRM = 0.62  # a line this likely is never given up, except around a pinhole
ROOM = 9.0  # the inner radius grows by this for each unit that a side falls short of FIRM
SHADED_ROOM = 35.0  # and by this much more in shading
FEEBLE, PALE = 0.25, 100  # a link less likely than this, over paper paler than that, must enclose something
_AROUND = np.array([(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)], np.float32)


def unknotted(graph: Graph, chance: np.ndarray, marks: np.ndarray, shade: np.ndarray) -> Graph:
    """Open each narrow loop at its weakest side. The weaker the side, the wider the loop may be.

    A feeble link with one face on both its sides is cut too, or it would tie a nose to a mouth. Neither
    step lets a bucket fill out of a wide area.
    """
    paper = 1 - graph.drawn(chance.shape)
    count, faces = cv2.connectedComponents(paper, connectivity=4)
    inner_radii = np.zeros(count, np.float32)
    np.maximum.at(inner_radii, faces.ravel(), cv2.distanceTransform(paper, cv2.DIST_L2, 3).ravel())
    radii = inner_radii.tolist()

    plain = graph.degrees <= 2
    side = graph.pieces(plain)
    lengths, values = np.bincount(side), graph.sample(chance)
    lowest = np.ones(len(lengths), np.float32)
    np.minimum.at(lowest, side, values)
    strengths = (np.bincount(side, values) / lengths + lowest) / 2

    # The two faces beside each side, seen from its middle: near a junction there are more.
    beside = values_at(faces, graph.points + _AROUND[:, None])
    high, low = beside.max(0), np.where(beside > 0, beside, count).min(0)
    clear = plain & (high > low) & ((beside == high) | (beside == low) | (beside == 0)).all(0)
    sides, first = np.unique(side[clear], return_index=True)
    order = np.argsort(strengths[sides])
    sides, at = sides[order], np.flatnonzero(clear)[first[order]]
    room = ROOM + SHADED_ROOM * np.minimum(graph.sample(shade)[at] / 60, 1)
    allowed = PINHOLE + room * (FIRM - strengths[sides]).clip(0)

    parents = list(range(count))

    def root(face: int) -> int:
        while parents[face] != face:
            parents[face] = parents[parents[face]]
            face = parents[face]
        return face

    opened = np.zeros(len(lengths), bool)
    for number, a, b, limit in zip(
        *(each.tolist() for each in (sides, low[at], high[at], allowed)), strict=True
    ):
        a, b = root(a), root(b)
        if a != b and min(radii[a], radii[b]) <= limit:
            parents[a], opened[number] = b, True
            radii[b] = max(radii[a], radii[b]) + min(radii[a], radii[b]) / 3
    roots = np.array([root(face) for face in range(count)] + [0])
    idle = (roots[low] == roots[high]) & plain & (values < FEEBLE) & (graph.sample(marks) < PALE)
    return graph.only(~opened[side] & ~idle)
