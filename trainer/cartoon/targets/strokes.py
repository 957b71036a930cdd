"""Finding edges and creases as chains of points, and drawing chains as tapered strokes."""

from dataclasses import replace

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d
from skimage.morphology import skeletonize

from studio.assistants.cartoon import flow
from studio.assistants.cartoon.flow import blur
from studio.imaging.chains import Chains, as_complex

MIN_POINTS = 10  # of a contour, which goes up a line and back
STEP_SIGMA = 1.63  # points; it takes out the pixels' steps
STRAIGHT_SIGMA, STRAIGHT_WITHIN = 7, 0.55  # points, and the pixels by which straightening may move one


def along(chains: Chains, values: np.ndarray, sigma: float) -> np.ndarray:
    """Values at the points of closed chains, blurred along them."""
    parts = np.split(values, chains.first[1:])
    return np.concatenate([gaussian_filter1d(part, sigma, mode="wrap") for part in parts])


def edges(picture: np.ndarray, floor: float) -> Chains | None:
    """Di Zenzo's colour edges."""
    dx, dy = flow.gradients(picture)
    xx, xy, yy = (flow.channel_mean(each) for each in (dx * dx, dx * dy, dy * dy))
    return _crests(np.sqrt(xx + yy), np.arctan2(blur(2 * xy, 1), blur(xx - yy, 1)) / 2, floor)


def valleys(light: np.ndarray, floor: float) -> Chains | None:
    """Dark lines, by the Hessian's larger eigenvalue."""
    dx, dy = flow.gradients(light)
    (xx, xy), yy = flow.gradients(dx), flow.gradients(dy)[1]
    return _crests((xx + yy + np.hypot(xx - yy, 2 * xy)) / 2, np.arctan2(2 * xy, xx - yy) / 2, floor)


def _crests(strength: np.ndarray, angle: np.ndarray, floor: float) -> Chains | None:
    """Closed chains that run up and down each crest of `strength`, which is crossed at `angle`."""
    normal = np.dstack([np.cos(angle), np.sin(angle)])
    ahead, behind = flow.warp(strength, normal), flow.warp(strength, -normal)
    crest = skeletonize((strength > floor) & (strength >= ahead) & (strength > behind))
    found = cv2.findContours(crest.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    if not (contours := [each[:, 0] for each in found if len(each) >= MIN_POINTS]):
        return None
    x, y = np.concatenate(contours).T
    offset = ((ahead - behind) / (2 * (2 * strength - ahead - behind).clip(1e-6)))[y, x].clip(-0.6, 0.6)
    points = x + 1j * y + offset * as_complex(normal[y, x])
    chains = Chains(points, np.array([len(each) for each in contours]), np.ones(len(contours), bool))
    once = along(chains, points, STEP_SIGMA)  # what one blur takes from a curve, a second gives back
    chains = replace(chains, points=once + along(chains, points - once, STEP_SIGMA))
    straight = along(chains, chains.points, STRAIGHT_SIGMA) - chains.points
    bend = along(chains, np.abs(straight), STRAIGHT_SIGMA / 2)
    return replace(
        chains, points=chains.points + straight * (2 - 2 * bend / STRAIGHT_WITHIN / 1.5).clip(0, 1)
    )


def draw(shape: tuple[int, ...], chains: Chains, widths: np.ndarray) -> np.ndarray:
    """H x W coverage of chains with a width at each point. What is under a pixel wide is drawn paler."""
    after = chains.ahead(1)
    kept = np.flatnonzero(widths > 0.25)
    start, step = chains.points[kept, None], (chains.points[after] - chains.points)[kept, None]
    reach = int(widths.max() / 2 + 2)
    around = np.arange(-reach, reach + 1)
    pixels = np.round(start + step / 2) + (around + 1j * around[:, None]).ravel()
    offset, step = (pixels - start).astype(np.complex64), step.astype(np.complex64)
    distance = np.abs(offset - step * ((offset * step.conj()).real / (np.abs(step) ** 2 + 1e-6)).clip(0, 1))
    cover = np.minimum(widths[kept, None] / 2 + 0.5 - distance, widths[kept, None].clip(0, 1))
    inside = (cover > 0) & (pixels.real >= 0) & (pixels.imag >= 0)
    inside &= (pixels.real < shape[1]) & (pixels.imag < shape[0])
    coverage = np.zeros(shape[0] * shape[1], np.float32)
    places = (pixels.imag * shape[1] + pixels.real)[inside].astype(int)
    np.maximum.at(coverage, places, cover[inside].astype(np.float32))
    return coverage.reshape(shape[:2])
