"""From SAM's coarse mask to a trimap whose unknown band is wide at hair and narrow at hard edges."""

import cv2
import numpy as np

from studio.assistants.matte.alpha import estimate_alpha
from studio.assistants.matte.network import Network
from studio.assistants.matte.planes import as_planes
from studio.assistants.matte.spread import spread
from studio.assistants.matte.trimap import BACKGROUND, FOREGROUND, UNKNOWN, resized
from studio.imaging.masks import depth_of
from studio.imaging.sizes import plain_resize, scaled_size

SURE = 1.5  # SAM's logit
# Widths, as shares of the photo's long side.
FIRST_INSIDE, FIRST_OUTSIDE = 0.012, 0.018
NARROW, WIDE_INSIDE, WIDE_OUTSIDE = 0.006, 0.016, 0.04
GAP_DEPTH, PINHOLE = 0.05, 0.012
FAINT_CONTRAST, CLEAR_CONTRAST = 0.1, 0.25  # distances between RGB colours in 0..1
SOFT = 20, 235  # alpha between these is a soft edge


def trimap_around(network: Network, picture: np.ndarray, logits: np.ndarray, side: int = 768) -> np.ndarray:
    """A trimap for `picture` from mask `logits`. A trial matte, `side` pixels long, finds the hair."""
    height, width = picture.shape[:2]
    side = min(side, max(height, width))
    size = scaled_size(picture.shape, side / max(height, width))
    logits = cv2.resize(cv2.blur(logits.clip(-8, 8), (2, 2)), size)  # SAM dithers where it is in doubt
    small = plain_resize(picture, size)
    front, back = _sides(logits)
    deep, rim = depth_of(front), GAP_DEPTH * side
    likeness, contrast = _colour_distances(small, deep > min(rim, 0.6 * deep.max()) / 2, back)
    # SAM closes the gaps in loose hair and leaves: near the edge, the background's colour gives them away.
    front &= ~((deep < rim) & (contrast > CLEAR_CONTRAST) & (likeness < contrast / 4))
    first = _trimap(front, back, FIRST_INSIDE * side, FIRST_OUTSIDE * side, side)
    alpha = estimate_alpha(network, small, first)
    # White on white, a soft matte means doubt, not hair: there SAM's outline is the better guess.
    blind = np.maximum(contrast, likeness) < FAINT_CONTRAST
    alpha[blind] = (logits[blind] > 0) * 255

    # Even a hard edge is soft for a pixel or two; the softness beyond that is hair.
    window = int(0.03 * side) | 1
    soft = cv2.blur(cv2.inRange(alpha, *SOFT), (window, window)) * np.float32(window / 255)
    hair = cv2.dilate(((soft - 2) / (0.008 * side)).clip(0, 1), np.ones((window, window), np.uint8))
    hair = cv2.blur(hair, (window, window))
    inside, outside = (side * (NARROW + hair * (wide - NARROW)) for wide in (WIDE_INSIDE, WIDE_OUTSIDE))
    trimap = _trimap(alpha > SOFT[1], (alpha < SOFT[0]) & ~front, inside, outside, side)
    return resized(_without_specks(trimap, alpha), (width, height))


def _without_specks(trimap: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """An island of unknown in the subject stays only if the trial matte saw a hole there, not a glint."""
    count, labels = cv2.connectedComponents((trimap != FOREGROUND).view(np.uint8))
    is_hole = np.bincount(labels[alpha < 128], minlength=count) > (PINHOLE * max(trimap.shape)) ** 2
    return np.where(is_hole[labels], trimap, np.uint8(FOREGROUND))


def _sides(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Inside and outside. A hole that is tiny, or that SAM is not sure of, such as an eye, is inside."""
    back = logits < -SURE
    count, labels = cv2.connectedComponents((logits <= 0).view(np.uint8))
    is_open = np.bincount(labels[back], minlength=count) > (PINHOLE * max(logits.shape)) ** 2
    return ~is_open[labels], back & is_open[labels]


def _colour_distances(picture: np.ndarray, front: np.ndarray, back: np.ndarray) -> list[np.ndarray]:
    """How far from the nearby background's colour each pixel is, and how far the nearby foreground is."""
    colour = as_planes(picture[::2, ::2])
    fore, behind = (spread(colour, as_planes(known[::2, ::2] * np.uint8(255))) for known in (front, back))
    distances = ((planes - behind).square().sum(1)[0].sqrt().numpy() for planes in (colour, fore))
    return [cv2.resize(plane, front.shape[::-1]) for plane in distances]


def _trimap(
    front: np.ndarray, back: np.ndarray, inside: float | np.ndarray, outside: float | np.ndarray, side: int
) -> np.ndarray:
    trimap = np.full(front.shape, UNKNOWN, np.uint8)
    window = np.ones((int(0.04 * side) | 1,) * 2, np.uint8)
    for mask, margin, value in ((front, inside, FOREGROUND), (back, outside, BACKGROUND)):
        deep = np.minimum(depth_of(mask), side)
        # Horns, legs and the gaps between them keep a known core, however thin they are.
        core = np.maximum(0.7 * cv2.dilate(deep, window), max(0.004 * side, 1))
        trimap[deep > np.minimum(margin, core)] = value
    return trimap
