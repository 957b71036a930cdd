"""Taking clip art apart into flat areas and centre lines."""

import cv2
import numpy as np
from scipy import ndimage
from skimage.measure import label
from skimage.morphology import skeletonize

from studio.assistants.tracer.skeleton import find_branches
from studio.imaging.masks import disc
from trainer.flats.pairs import borders
from trainer.flats.synthetic.panels import Drawing
from trainer.flats.synthetic.parts import Part, normals

GROUND = 255, 0, 255  # stands for transparency: a colour that clip art rarely has
INK_LEVEL = 50  # in clip art, no channel of ink is lighter
WIDEST_LINE = 0.04  # of the picture; wider black is an area
SMALLEST_AREA = 30  # px
SHADE = 22  # Lab distance within which colours that no line parts are a flat and its shadow
SAME = 9  # and within which those that a line parts are one colour
LEAST_INKED = 0.6  # of the borders of clip art
AREAS = (2, 120)  # the fewest and the most in a usable picture
SHORTEST_LINE = 6  # px


def _filled(labels: np.ndarray) -> np.ndarray:
    """Each 0 takes the nearest label."""
    return labels[
        tuple(ndimage.distance_transform_edt(labels == 0, return_distances=False, return_indices=True))
    ]


def _merged(areas: np.ndarray, lab: np.ndarray, ink: np.ndarray) -> np.ndarray:
    """Neighbours joined, the most alike first, while their mean colours are near."""
    count = areas.max() + 1
    sizes = np.bincount(areas.ravel(), ~ink.ravel(), count) + 1e-6
    sums = np.stack(
        [np.bincount(areas.ravel(), (plane * ~ink).ravel(), count) for plane in cv2.split(lab)], 1
    )
    across, down = areas[:, 1:] != areas[:, :-1], areas[1:] != areas[:-1]
    ends = np.sort(
        [
            np.append(areas[:, 1:][across], areas[1:][down]),
            np.append(areas[:, :-1][across], areas[:-1][down]),
        ],
        0,
    )
    pairs, which = np.unique(ends.T, axis=0, return_inverse=True)
    inked = np.bincount(which, np.append(ink[:, 1:][across], ink[1:][down])) / np.bincount(which)
    owner = np.arange(count)
    means = sums / sizes[:, None]
    for index in np.linalg.norm(means[pairs[:, 0]] - means[pairs[:, 1]], axis=1).argsort():
        a, b = owner[pairs[index]]
        limit = SHADE if inked[index] < 0.5 else SAME
        if a != b and np.linalg.norm(sums[a] / sizes[a] - sums[b] / sizes[b]) < limit:
            sums[a], sizes[a] = sums[a] + sums[b], sizes[a] + sizes[b]
            owner[owner == b] = a
    return owner[areas].astype(np.uint16)


def _lab(rgb: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(rgb.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)


def _drawing(areas: np.ndarray, ink: np.ndarray) -> Drawing | None:
    """Every border gets a line, and each line becomes its centre line."""
    ink = cv2.morphologyEx((ink | borders(areas)).view(np.uint8), cv2.MORPH_CLOSE, disc(5)) > 0
    areas = _filled(np.where(ink, 0, areas + 1))
    found = [number for number in np.unique(areas[::2, ::2]) if number != areas[0, 0]]
    if not AREAS[0] <= len(found) <= AREAS[1]:
        return None
    centre, side = complex(*ink.shape[::-1]) / 2, max(ink.shape)
    rings = []
    for number in found:
        for ring in cv2.findContours(
            (areas == number).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
        )[0]:
            if len(ring) > 8:
                points = ndimage.gaussian_filter1d(ring[:, 0, 0] + 1j * ring[:, 0, 1], 1, mode="wrap")
                rings.append((cv2.contourArea(ring), (points + 0.7 * normals(points))[::2], number))
    tint = int(areas[::7, ::7].sum()) << 16  # so that two drawings share no colour
    rings.sort(key=lambda ring: -ring[0])
    parts = [Part((points - centre) / side, tint + int(number)) for _, points, number in rings]
    chains, attached = find_branches(skeletonize(ink))
    lines = []
    for points, ends in zip(np.split(chains.points, chains.first[1:]), attached, strict=True):
        if len(points) >= SHORTEST_LINE or (ends.all() and len(points) > 1):
            smooth = ndimage.gaussian_filter1d(points, 1.5, mode="nearest")
            lines.append((np.concatenate([points[:1], smooth[2:-2:3], points[-1:]]) - centre) / side)
    return [*parts, Part(None, lines=lines)]


def from_clip_art(rgba: np.ndarray, needs_outlines: bool) -> Drawing | None:
    """None unless it is in flat colours and, with `needs_outlines`, has black lines between them."""
    rgba = np.pad(rgba, ((8, 8), (8, 8), (0, 0)))
    outside = rgba[..., 3] < 128
    rgb = np.where(outside[..., None], np.array(GROUND, np.uint8), rgba[..., :3])
    black = (rgb.max(2) < INK_LEVEL).view(np.uint8)
    ink = (
        black > cv2.morphologyEx(black, cv2.MORPH_OPEN, disc(round(WIDEST_LINE * max(black.shape))))
    ).astype(bool)
    coarse = (rgb >> 4).astype(np.int32)
    areas = label(
        np.where(ink, 0, 1 + (coarse[..., 0] << 8 | coarse[..., 1] << 4 | coarse[..., 2])), connectivity=1
    )
    cores = np.bincount(
        areas[cv2.erode((~borders(areas.astype(np.uint16))).view(np.uint8), disc(3)) > 0],
        minlength=areas.max() + 1,
    )
    areas[(cores < SMALLEST_AREA / 3)[areas]] = 0
    if (
        outside.mean() > 0.85
        or ((areas == 0) & ~ink).mean() > 0.06
        or (needs_outlines and ink.mean() < 0.015)
    ):
        return None
    areas = _merged(_filled(areas), _lab(rgb), ink)
    if (
        needs_outlines
        and cv2.dilate(black, disc(5))[borders(areas)].sum() < LEAST_INKED * borders(areas).sum()
    ):
        return None
    return _drawing(areas, ink)
