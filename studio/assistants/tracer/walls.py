"""Which doubtful lines a bucket fill needs. The others only make hooks and rungs."""

import cv2
import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from studio.assistants.tracer.skeleton import values_at

ROOMY = 9  # px; a region that holds no square of this side is a sliver
BESIDE = 1.6  # px from a line at which the regions on its sides are looked up


def needed_walls(paper: np.ndarray, places: np.ndarray, headings: np.ndarray) -> np.ndarray:
    """For lines of an H x W bool `paper`, each given by a point on it: whether it parts two roomy regions.

    They are taken away in order, so of two that bound one sliver, the later stays.
    """
    count, regions = cv2.connectedComponents(paper.view(np.uint8), connectivity=4)
    is_roomy = np.zeros(count, bool)
    is_roomy[regions[cv2.erode(paper.view(np.uint8), np.ones((ROOMY, ROOMY), np.uint8)).view(bool)]] = True
    sides = values_at(regions, places[:, None] + headings[:, None] * (1j * BESIDE, -1j * BESIDE))
    merged, is_needed = DisjointSet(np.unique(sides).tolist()), np.ones(len(places), bool)
    for number, (left, right) in enumerate(sides.tolist()):
        a, b = merged[left], merged[right]
        if left and right and (a == b or not (is_roomy[a] and is_roomy[b])):
            is_needed[number] = False
            is_roomy[[a, b]] = is_roomy[a] or is_roomy[b]
            merged.merge(a, b)
    return is_needed
