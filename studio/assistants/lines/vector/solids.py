"""Tells solid blacks from lines, and finds their edges."""

from dataclasses import replace

import cv2
import numpy as np

from studio.imaging.chains import Chains, as_complex, cover_at
from studio.imaging.masks import depth_of

_SOLID = 2.3  # ink this many line widths across is a solid
_RIM = 1.5  # and the solid goes on for as long as it is this many across


def crest_of(depth: np.ndarray) -> np.ndarray:
    """The pixels midway between two edges of the ink."""
    return (depth > 0) & (depth >= cv2.dilate(depth, np.ones((3, 3), np.uint8)) - 0.3)


def find_solids(mask: np.ndarray, depth: np.ndarray, width: float, widest: float) -> np.ndarray:
    """The part of the ink that is to be filled, among lines of about `width` and at most `widest`."""
    cores = depth > (_SOLID * width + 1.5) / 2
    if not cores.any():
        return cores
    rim = (_RIM * width + 1.5) / 2
    inner = depth > rim
    count, labels = cv2.connectedComponents(inner.view(np.uint8))
    solid = np.bincount(labels[cores], minlength=count) > 0
    solid &= ~_bold_lines(labels, count, depth, widest)
    distance = depth_of(~_chosen(solid, labels, inner))
    solids = mask & (distance <= rim + 0.5)
    # Tips and corners belong to the solid, but not the lines that lead away from it.
    rest = mask & ~solids
    count, labels = cv2.connectedComponents(rest.view(np.uint8))
    touching = np.bincount(labels[rest & (distance <= rim + 2)], minlength=count) > 0
    leaving = np.bincount(labels[rest & (distance > rim + 5 * width)], minlength=count) > 0
    return solids | _chosen(touching & ~leaving, labels, rest)


def edges_of(solids: np.ndarray, ink: np.ndarray) -> tuple[Chains, np.ndarray]:
    """The solids' outlines and holes, and for each the number of the solid that it belongs to."""
    contours, family = cv2.findContours(solids.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    parent = family[0, :, 3]
    points = as_complex(np.concatenate(contours)[:, 0]) + (0.5 + 0.5j)
    chains = Chains(points, np.array([len(contour) for contour in contours]), np.ones(len(contours), bool))
    # Contours run through the outermost pixels; the ink along the normal says how far off the edge is.
    outward = 1j * chains.heading(2)
    cover = cover_at(ink, points + np.arange(-0.75, 2, 0.5)[:, None] * outward)
    cover[2:] = np.minimum.accumulate(cover[2:])
    offset = (cover.sum(0) * 0.5 / np.maximum(cover.max(0), 0.25) - 1).clip(0, 1)
    return replace(chains, points=points + offset * outward), np.where(
        parent < 0, np.arange(len(parent)), parent
    )


def _bold_lines(labels: np.ndarray, count: int, depth: np.ndarray, widest: float) -> np.ndarray:
    """Thick ink that keeps one width for a long way is a line after all."""
    crest = crest_of(depth) & (labels > 0)
    label, radii = labels[crest], depth[crest]
    points = np.bincount(label, minlength=count).clip(1)
    mean = np.bincount(label, radii, count) / points
    deepest = np.zeros(count)
    np.maximum.at(deepest, label, radii)
    return (points > 24 * mean) & (deepest < 1.45 * mean) & (2 * mean < widest)


def _chosen(choice: np.ndarray, labels: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    result = np.zeros_like(labelled)
    result[labelled] = choice[labels[labelled]]
    return result
