"""Which thick spots of a rough are filled. Each gets one answer, so none is mottled."""

import cv2
import numpy as np
from scipy.spatial import cKDTree

from studio.assistants.lines.network import DARKNESS
from studio.imaging.masks import disc
from studio.imaging.regions import aligned, bounding_region

# Lengths are in working pixels; darkness, coverage and probability are out of 255.
LARGEST_EYE = 3000  # area of a spot that is judged whole;
HINT, REACH = 14, 6  # a larger one lies within this distance of that probability
INKED, DARK = 110, 165  # each of its pixels has this coverage, or that darkness in the rough
THICK, NARROWEST = 1.5, (5, 7)  # it is this many usual lines across, within those limits
BEAD = 2.2  # one that touches a line has this many times the area of a square of that width
LEAST = 100  # the probability that a spot needs
SPREAD, EDGE = 2.0, 60  # it reaches to where its probability, so blurred, is that low
GLINT, WIDEST_GLINT = 45, 9  # the least dip in darkness of a light in it, and its width
GLINT_EDGE = 0.65  # of that dip
# Twins are this small and this near, and differ by less than this in the log of area and in darkness.
LARGEST_TWIN, TWIN_REACH, TWIN_AREA, TWIN_DARKNESS = 900, 280, 0.5, 20
TWIN_SCORE = 0.5  # of the probability that it would need alone
DOT_EDGE, DOT_COVERAGE, LARGEST_DOT = 60, 70, 110  # darkness at its edge, coverage at its middle, and area


def find_solids(probability: np.ndarray, coverage: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """An h x w bool mask, from the network's uint8 maps and its planes."""
    solid = np.zeros(probability.shape, bool)
    if probability.max() <= LEAST or (region := bounding_region(coverage > INKED)) is None:
        return solid
    lines = (coverage > INKED).view(np.uint8)
    usual = 2 * cv2.countNonZero(lines) / max(cv2.countNonZero(lines - cv2.erode(lines, disc(3))), 1)
    narrowest = int(np.clip(THICK * usual, *NARROWEST)) | 1
    region = aligned(region, 1, solid.shape, REACH)
    probability, planes, lines = probability[region], planes[region], lines[region]

    tones = (cv2.GaussianBlur(plane, (7, 7), 1.2) for plane in (coverage[region], planes[..., DARKNESS]))
    likely = cv2.GaussianBlur(probability, (0, 0), SPREAD)
    inked = ((next(tones) > INKED) | (next(tones) > DARK) | (likely > EDGE)).view(np.uint8)
    near = cv2.dilate((probability > HINT).view(np.uint8), None, iterations=REACH)
    thick = cv2.morphologyEx(inked, cv2.MORPH_OPEN, disc(narrowest))
    _, spots, boxes, _ = cv2.connectedComponentsWithStats(thick)
    if len(boxes) == 1:
        return solid
    thick &= near | (boxes[:, cv2.CC_STAT_AREA] < LARGEST_EYE)[spots]
    count, spots, _, centres = cv2.connectedComponentsWithStats(thick)
    at = np.nonzero(thick)

    def total(values: np.ndarray | None) -> np.ndarray:
        return np.bincount(spots[at], values, count)

    areas, found = total(None), probability[at].astype(float)
    darkness = total(planes[..., DARKNESS][at]) / areas.clip(1)
    # A small spot on a line or in a junction is only a bead. One that stands alone is a dot or a pupil.
    around = cv2.dilate(spots.astype(np.float32), disc(7))[lines > cv2.dilate(thick, disc(5))]
    is_bead = (np.bincount(around.astype(int), minlength=count) > 0) & (areas < BEAD * narrowest**2)
    score = total(found**2) / (LEAST * total(found) + 1) * ~is_bead
    is_filled = score > 1
    is_filled |= (score > TWIN_SCORE) & _twins(is_filled, areas, darkness, centres)
    thick[at] = is_filled[spots[at]]
    filled = cv2.morphologyEx(cv2.dilate(thick, disc(3)) & inked, cv2.MORPH_CLOSE, disc(5))
    solid[region] = filled > _glints(filled, cv2.GaussianBlur(planes[..., DARKNESS], (5, 5), 0.8))
    return solid


def _glints(filled: np.ndarray, darkness: np.ndarray) -> np.ndarray:
    """A uint8 mask of the one small light in each `filled` spot that has one. Several are only grain."""
    dip = cv2.morphologyEx(darkness, cv2.MORPH_BLACKHAT, disc(WIDEST_GLINT)) * cv2.erode(filled, disc(5))
    count, spots = cv2.connectedComponents(filled)
    at = np.nonzero(dip)
    deepest = np.zeros(count, np.uint8)
    np.maximum.at(deepest, spots[at], dip[at])
    lights = np.zeros_like(filled)
    lights[at] = dip[at] > GLINT_EDGE * deepest[spots[at]]
    at = np.nonzero(lights)
    pieces = np.unique(cv2.connectedComponents(lights)[1][at], return_index=True)[1]
    has_one = np.bincount(spots[at][pieces], minlength=count) == 1
    lights[at] = (
        has_one & (deepest > GLINT) & (np.bincount(spots[at], minlength=count) < WIDEST_GLINT**2 / 2)
    )[spots[at]]
    return cv2.dilate(lights, disc(3))


def find_dots(coverage: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """An h x w bool mask of firm, round marks that stand alone: eyes and freckles, too short to be lines."""
    tone = cv2.GaussianBlur(planes[..., DARKNESS], (5, 5), 0.8)
    _, marks, boxes, centres = cv2.connectedComponentsWithStats((tone > DOT_EDGE).view(np.uint8))
    areas, (x, y) = boxes[:, cv2.CC_STAT_AREA], np.nan_to_num(centres).round().astype(int).T
    is_dot = (areas < LARGEST_DOT) & (areas > 0.4 * boxes[:, 2:4].max(1) ** 2)
    is_dot &= (tone[y, x] > DARK) & (coverage[y, x] > DOT_COVERAGE)
    is_dot[0] = False
    return is_dot[marks] & (tone > INKED) if is_dot.any() else np.zeros(tone.shape, bool)


def _twins(is_filled: np.ndarray, areas: np.ndarray, darkness: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The spots that look like a filled one nearby, so that two eyes are inked alike."""
    models = np.flatnonzero(is_filled & (areas < LARGEST_TWIN))
    looks = np.column_stack(
        [np.log1p(areas) / TWIN_AREA, darkness / TWIN_DARKNESS, np.nan_to_num(centres) / TWIN_REACH]
    )
    return cKDTree(looks[models]).query(looks, p=np.inf)[0] < 1
