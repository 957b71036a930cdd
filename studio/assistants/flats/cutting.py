"""Cutting a region that holds dabs of several colours, where it is narrowest between them."""

import cv2
import numpy as np
from skimage.segmentation import watershed

from studio.imaging.areas import LINE_LEVEL
from studio.imaging.masks import distance_inside
from studio.imaging.regions import bounding_region

COARSE_PIXELS = 100_000  # the cut is found at this size, and then fitted to the lines
SMOOTHING = 1.5  # coarse pixels
NOOK = 0.2  # a dab with less than this share of the clearance around it means a detail, not the open space
SEAM = 5  # coarse pixels on either side of it that are fitted


def cut(region: np.ndarray, ink: np.ndarray, seeds: list[np.ndarray], spare: bool) -> np.ndarray:
    """For each pixel of the H x W mask `region`, which of the `seeds` (flat indices) it goes with.

    With `spare`, the widest place is one more seed.
    """
    box = bounding_region(region)
    assert box
    inside = region[box]
    walls = (ink[box] >= LINE_LEVEL) | ~inside
    step = max(round((inside.size / COARSE_PIXELS) ** 0.5), 1)
    blocked = cv2.dilate(walls.view(np.uint8), np.ones((step, step), np.uint8), anchor=(0, 0))[::step, ::step]
    places = [np.divmod(pixels, region.shape[1]) for pixels in seeds]
    places = [(y - box[0].start, x - box[1].start) for y, x in places]
    markers = np.zeros(blocked.shape, np.int32)
    for number, (y, x) in enumerate(places, 1):
        markers[y // step, x // step] = number
    clearance = distance_inside(np.pad(blocked == 0, 1))[1:-1, 1:-1]
    if spare:
        markers.flat[clearance.argmax()] = len(seeds) + 1
    coarse = _basins(clearance, markers)
    coarse[cv2.morphologyEx(coarse, cv2.MORPH_GRADIENT, np.ones((SEAM, SEAM), np.uint8)) > 0] = 0
    labels = coarse.repeat(step, 0).repeat(step, 1)[: inside.shape[0], : inside.shape[1]].astype(np.int32)
    labels[walls] = 0
    for number, place in enumerate(places, 1):
        labels[place] = number
    return _flooded(labels, walls)[inside] - 1


def _basins(clearance: np.ndarray, markers: np.ndarray) -> np.ndarray:
    """A watershed in which each marker, unless it is in a nook, first takes its share of its open space."""
    relief = -cv2.GaussianBlur(clearance, (0, 0), SMOOTHING)
    spaces, marked = watershed(relief), markers > 0
    widest = np.zeros(spaces.max() + 1, np.float32)
    np.maximum.at(widest, spaces.ravel(), clearance.ravel())
    in_the_open = marked & (clearance >= NOOK * widest[spaces])
    if in_the_open.any():
        holds, nearest = np.zeros((len(widest), markers.max() + 1), bool), _nearest(markers, in_the_open)
        holds[spaces[in_the_open], markers[in_the_open]] = True
        reach = (
            distance_inside(holds[spaces, markers] | ~marked) > 2 * clearance
        )  # a detail keeps its surroundings
        markers = np.where(marked, markers, nearest * (holds[spaces, nearest] & reach))
    return watershed(-clearance, markers).astype(np.uint16)


def _flooded(labels: np.ndarray, walls: np.ndarray) -> np.ndarray:
    """Labels spread over the paper that they can reach; the rest, lines too, takes the nearest."""
    picture = cv2.cvtColor(np.pad(walls, 1, constant_values=True).view(np.uint8), cv2.COLOR_GRAY2BGR)
    spread = cv2.watershed(picture, np.pad(labels, 1))[1:-1, 1:-1]
    known = ((spread > 0) & ~walls) | (labels > 0)
    return _nearest(spread, known)


def _nearest(labels: np.ndarray, known: np.ndarray) -> np.ndarray:
    nearest = cv2.distanceTransformWithLabels(
        (~known).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_3, labelType=cv2.DIST_LABEL_PIXEL
    )[1]
    return labels[known][nearest - 1]
