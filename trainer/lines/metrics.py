"""Scores of inked lines against a clean drawing. Both are H x W, and bool unless said otherwise."""

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import maximum_flow
from scipy.spatial import cKDTree
from skimage.morphology import skeletonize

MATCH_RADIUS = 3.0


def window(result: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """The paper's precision and recall: ink counts if the other picture has some in a 5x5 window."""

    def share(ink: np.ndarray, other: np.ndarray) -> float:
        near = cv2.dilate(other.astype(np.uint8), np.ones((5, 5), np.uint8))
        return float(near[ink].mean()) if ink.any() else 0.0

    return share(result, truth), share(truth, result)


def matched(result: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """Precision and recall when centre-line pixels pair off one to one, so that a doubled line costs."""
    found, wanted = (np.argwhere(skeletonize(ink)) for ink in (result, truth))
    if not len(found) or not len(wanted):
        return 0.0, 0.0
    close = cKDTree(found).sparse_distance_matrix(cKDTree(wanted), MATCH_RADIUS, output_type="ndarray")
    # Node 0 feeds the found pixels and the wanted ones drain into node 1. As a flow this takes
    # milliseconds; scipy's bipartite matching can take minutes on such long, thin graphs.
    left, right = 2 + np.arange(len(found)), 2 + len(found) + np.arange(len(wanted))
    tails = np.r_[np.zeros_like(left), left[close["i"]], right]
    heads = np.r_[left, right[close["j"]], np.ones_like(right)]
    pipes = sparse.csr_array((np.ones(len(tails), np.int32), (tails, heads)), shape=(right[-1] + 1,) * 2)
    pairs = maximum_flow(pipes, 0, 1).flow_value
    return pairs / len(found), pairs / len(wanted)


def soft_iou(result: np.ndarray, truth: np.ndarray) -> float:
    """Overlap of two uint8 coverages. Unlike the other scores, it sees line weight and solid blacks."""
    return float(np.minimum(result, truth).sum() / max(np.maximum(result, truth).sum(), 1))


def f1(scores: list[tuple[float, float]]) -> float:
    """From the mean precision and the mean recall, as in the paper."""
    precision, recall = np.mean(scores, axis=0)
    return float(2 * precision * recall / (precision + recall)) if precision + recall else 0.0
