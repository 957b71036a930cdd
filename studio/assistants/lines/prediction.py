"""Running the network over a whole picture, and reading its maps as what the tracer needs."""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import nn

from studio.assistants.lines.network import COLOUR, DARKNESS, REACH, STRIDE, run_network
from studio.assistants.lines.solids import find_dots, find_solids
from studio.assistants.tracer import InkMaps
from studio.imaging.regions import aligned, bounding_region
from studio.runtime.progress import Progress
from studio.runtime.tiling import Region, Tile, run_tiled

# Lengths are in working pixels; darkness, coverage and probability are out of 255.
TILE = 1024
MARGIN = 32  # of bare paper that the network sees around the marks
BLANK = 12  # darkness that is never a line
FAINTEST_RIDGE = 14
BEAD = 20  # a smaller hole in a ridge, with no bare paper in it, is closed
RIDGE_MASS = 1.6  # a low but wide ridge is as likely as its blur times this
SUPPORT, LIKELY = 40, 40  # a line may cross a gap where the rough is this dark, or a line that probable
RULED_DEGREES, RULED_WEIGHT = (2, 8), 0.03  # a line this near to level or upright counts that little
KEPT_GAIN = 2.5  # finished ink is either kept whole or left out


class Blur(NamedTuple):
    """Full where the highest ridge within `reach` is as low as the first of `peaks`; none from the second."""

    sigma: float
    gain: float
    peaks: tuple[int, int]
    reach: int


RIDGE_BLURS = Blur(1.2, 1, (100, 205), 2), Blur(2, 1.2, (60, 130), 4)


class Maps(NamedTuple):
    """The probabilities of a `Prediction`, each h x w uint8, and its directions."""

    centre: np.ndarray
    coverage: np.ndarray  # of lines and solids
    solid: np.ndarray
    finished: np.ndarray
    kept: np.ndarray
    directions: np.ndarray  # 2 x h/2 x w/2 complex


def predict(network: nn.Module, planes: np.ndarray, progress: Progress | None = None) -> Maps:
    """For h x w x 3 uint8 planes of any size."""
    height, width = planes.shape[:2]
    planes = np.pad(planes, ((0, -height % STRIDE), (0, -width % STRIDE), (0, 0)))
    result = np.zeros((len(Maps._fields) - 1, *planes.shape[:2]), np.uint8)
    directions = np.zeros((2, *np.floor_divide(planes.shape[:2], 2)), np.complex64)
    marked = bounding_region(planes[..., DARKNESS] > BLANK) or (slice(0, 1), slice(0, 1))
    region = aligned(marked, STRIDE, planes.shape, MARGIN)
    planes, maps = planes[region], result[:, *region]

    def work(tile: Tile) -> None:
        if planes[tile.core][..., DARKNESS].max() > BLANK:
            found = run_network(network, planes[tile.outer][None])
            coverage = torch.maximum(found.coverage, found.solid)
            logits = found.centre, coverage, found.solid, found.finished, found.kept
            for target, logit in zip(maps, logits, strict=True):
                target[tile.core] = cv2.convertScaleAbs(logit.sigmoid()[0, 0].numpy(), alpha=255)[tile.inner]
            moments = found.direction[0].float().numpy()[:, *_halved(tile.inner)]
            directions[:, *_halved(region)][:, *_halved(tile.core)] = moments[::2] + 1j * moments[1::2]

    fits = height * width < 2 * TILE**2
    run_tiled(work, planes.shape, 4 * TILE if fits else TILE, REACH, progress)
    return Maps._make([*np.ascontiguousarray(result[:, :height, :width]), directions])


def _halved(region: Region) -> list[slice]:
    return [slice(span.start // 2, span.stop // 2) for span in region]


def finished_share(maps: Maps) -> float:
    """The share of a picture's lines, by length, that the network takes for finished ink."""
    y, x = np.nonzero(maps.centre[::2, ::2] > LIKELY)
    # A panel's border is ruled in a rough too, so level and upright lines say little.
    slant = np.abs(np.angle(maps.directions[0, y, x] ** 2, deg=True)) / 4
    weights = np.interp(slant, RULED_DEGREES, (RULED_WEIGHT, 1))
    return float((weights * maps.finished[2 * y, 2 * x]).sum() / (255 * weights.sum() + 1))


def finished_coverage(maps: Maps, marks: np.ndarray, ground: float) -> np.ndarray:
    """H x W uint8 of the ink among H x W x 2 `marks`, of any size, on paper of darkness `ground`."""
    darkness = cv2.addWeighted(marks[..., DARKNESS], 1, marks[..., COLOUR], 0.5, -ground)
    kept = cv2.convertScaleAbs(cv2.resize(maps.kept, darkness.shape[::-1]), alpha=KEPT_GAIN)
    coverage = cv2.multiply(darkness, kept, scale=1 / 255)
    return cv2.convertScaleAbs(coverage, alpha=255 / max(int(coverage.max()), 127))


def _blurred_where_low(height: np.ndarray, peaks: np.ndarray, blur: Blur) -> np.ndarray:
    blurred = cv2.GaussianBlur(height, (2 * round(2.5 * blur.sigma) + 1,) * 2, blur.sigma)
    peak = cv2.dilate(peaks, None, iterations=blur.reach)
    share = cv2.LUT(peak, np.interp(range(256), blur.peaks, (1, 0)).astype(np.float32))
    return cv2.blendLinear(height, blurred * blur.gain, 1 - share, share)


def redrawn_maps(maps: Maps, planes: np.ndarray) -> InkMaps:
    """The ink that the network draws for a rough."""
    # Where the network is unsure of a line's place, its ridge is low, wide and lumpy: smooth it there.
    height = maps.centre.astype(np.float32)
    for blur in RIDGE_BLURS:
        height = _blurred_where_low(height, maps.centre, blur)
    around = cv2.GaussianBlur(height, (5, 5), 1.1)
    ridges = (height > FAINTEST_RIDGE) & (height > around)
    count, holes = cv2.connectedComponents((~ridges).view(np.uint8), connectivity=4)
    between = np.flatnonzero(~ridges & (height > FAINTEST_RIDGE))
    is_bead = np.bincount(holes.take(between), minlength=count) == (areas := np.bincount(holes.ravel()))
    ridges.flat[between] = (is_bead & (areas < BEAD))[holes.take(between)]
    probability = cv2.max(
        cv2.dilate(cv2.convertScaleAbs(height), None), cv2.convertScaleAbs(around, alpha=RIDGE_MASS)
    )
    support = ridges | (probability > LIKELY) | (cv2.dilate(planes[..., DARKNESS], None) > SUPPORT)
    solid = find_solids(maps.solid, maps.coverage, planes) | find_dots(maps.coverage, planes)
    return InkMaps(maps.coverage, ridges, probability, support, solid, maps.directions)
