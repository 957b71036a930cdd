"""Solid blacks: telling them from lines, and tracing their edges to a fraction of a pixel."""

from dataclasses import replace

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from studio.assistants.tracer.skeleton import xy
from studio.assistants.tracer.smoothing import smoothed, stiffness_of
from studio.document.ink import Ink, Shape
from studio.document.ink.curves import unpacked
from studio.imaging.chains import Chains, as_complex
from studio.imaging.masks import distance_inside

SOLID_WIDTHS = 2.3  # ink this many usual lines across is a solid,
NARROWEST_SOLID = 5.0  # and this many pixels
BLACK_SHARE = 0.85  # of its pixels; crowded grey hatching has less
WIDEST_LINE = 0.02  # of the picture's longer side
EDGE_STIFFNESS = 0.1  # an edge is located well, so it needs less smoothing than a centre line


def thick_areas(mask: np.ndarray, is_black: np.ndarray) -> np.ndarray:
    """The part of an H x W bool mask of ink that is much thicker than its usual line, and black."""
    depth = distance_inside(np.pad(mask, 1))[1:-1, 1:-1]
    crests = depth[mask & (depth >= cv2.dilate(depth, None) - 0.3)]
    usual = (
        min(2 * np.percentile(crests, 70) - 0.5, max(WIDEST_LINE * max(mask.shape), 8)) if len(crests) else 1
    )
    radius = max(SOLID_WIDTHS * usual + 1.5, NARROWEST_SOLID) / 2
    cores = (depth > radius) & (cv2.blur(is_black * np.float32(1), (int(radius) * 2 + 1,) * 2) > BLACK_SHARE)
    return mask & (distance_inside(~cores) <= 1.42 * radius + 1) if cores.any() else cores


def trace_shapes(mask: np.ndarray, coverage: np.ndarray) -> Ink:
    """A shape, with its holes, for each piece of an H x W bool mask. uint8 `coverage` refines the edges."""
    contours, family = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    if not contours:
        return Ink()
    # A piece of a pixel or two has no ring of its own.
    contours = [
        each if len(each) > 2 else each[0] + [[[0, -0.1]], [[-0.1, 0]], [[0, 0.1]], [[0.1, 0]]]
        for each in contours
    ]
    points = as_complex(np.concatenate(contours)[:, 0])
    rings = Chains(points, np.array([len(each) for each in contours]), np.ones(len(contours), bool))
    # Contours run through the outermost pixels; the ink along the normal says how far off the edge is.
    outward = 1j * rings.heading(2 - (rings.sizes < 8)[rings.owner])
    across = points + np.arange(-0.75, 2, 0.5)[:, None] * outward
    profile = map_coordinates(coverage, [across.imag, across.real], np.float32, 1, "grid-constant")
    profile[2:] = np.minimum.accumulate(profile[2:])
    offset = (profile.sum(0) * 0.5 / profile.max(0).clip(64) - 1).clip(0, 1)
    rings, weights = replace(rings, points=points + offset * outward), np.ones(len(points))
    rings = smoothed(rings, weights, EDGE_STIFFNESS * stiffness_of(rings, weights))
    shapes: dict[int, list[np.ndarray]] = {}
    for number, ring in enumerate(unpacked(xy(rings.points).astype(np.float32) + 0.5, rings.sizes)):
        parent = family[0, number, 3]
        shapes.setdefault(number if parent < 0 else parent, []).append(ring)
    return Ink(Shape(tuple(own)) for own in shapes.values())
