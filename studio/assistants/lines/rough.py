"""A picture of a rough to ink: level it, choose its scale, run the network, and trace the prediction."""

from typing import NamedTuple

import cv2
import numpy as np
from torch import nn

from studio.assistants.lines.finished import trace_finished
from studio.assistants.lines.network import BOOST, COLOUR, DARKNESS
from studio.assistants.lines.page import Levels, Page
from studio.assistants.lines.prediction import Maps, finished_coverage, finished_share, predict, redrawn_maps
from studio.assistants.lines.scale import choose_scale
from studio.assistants.lines.style import SEALING
from studio.assistants.lines.tones import with_tones
from studio.assistants.lines.vectorize import is_grainy, resized
from studio.assistants.tracer import trace_maps
from studio.document.ink import Ink
from studio.imaging.regions import whole
from studio.imaging.sizes import resize_channels, scaled_size
from studio.runtime.progress import Progress
from studio.runtime.tiling import Region

SCALE_OCTAVES = 1.6  # by which the working scale falls from strength 0 to 1
SCALE_STEPS = 8  # in an octave, so that a small change to a picture seldom changes its scale
THRESHOLDS = 0.07, 0.39  # the least mean probability of a stroke, at strength 0 and 1
FINISHED_SHARES = 0.15, 0.25, 1.0  # from which a picture is finished ink, at strength 0, 0.5 and 1
FINISHED_GAIN = 1.3  # a picture that levelling darkens more than this is grey pencil
UNINKED, MOST_UNINKED = 25, 0.3  # coverage under the first, on this share of the dark marks, means screentone
FINISHED_DETAIL = 3  # finished ink is traced at up to this many times the working scale
KEEP_GAIN = 4  # on the darkness of what the user asked to keep


class Calibration(NamedTuple):
    """What is decided once for a whole picture, so that any part of it can be inked alike."""

    page: Page
    scale: float  # working pixels for each of the picture's
    levels: Levels
    strength: float
    is_finished: bool = False


def calibrate(network: nn.Module, rgb: np.ndarray, strength: float = 0.5) -> tuple[Calibration, np.ndarray]:
    """For an H x W x 3 rough: its calibration, and the network's h x w x 3 uint8 planes."""
    page = Page.of(rgb)
    scale = choose_scale(network, rgb, page, 2 ** (SCALE_OCTAVES * (0.5 - strength)))
    scale = 2 ** (round(np.log2(scale) * SCALE_STEPS) / SCALE_STEPS)
    marks = _marks(page, rgb, whole(rgb.shape), scale)
    levels = Levels.of(marks[..., DARKNESS])
    return Calibration(page, scale, levels, strength), levels.planes(marks)


def _marks(page: Page, rgb: np.ndarray, region: Region, scale: float) -> np.ndarray:
    return page.marks(resize_channels(rgb, scaled_size(rgb.shape, scale)), region)


def _with_kept(planes: np.ndarray, keep: np.ndarray | None) -> np.ndarray:
    if keep is not None:
        kept = resize_channels(keep, planes.shape[1::-1]) > 127
        darker = (planes[kept, DARKNESS].astype(int) * KEEP_GAIN).clip(0, 255)
        added = darker - planes[kept, DARKNESS] + planes[kept, BOOST]
        planes[kept] = np.column_stack([darker, 0 * darker, added])
    return planes


def trace_rough(
    network: nn.Module,
    rgb: np.ndarray,
    strength: float = 0.5,
    keep: np.ndarray | None = None,
    progress: Progress | None = None,
) -> tuple[Ink, Calibration]:
    """Black ink, in the picture's pixels, for an H x W x 3 rough.

    `keep`, H x W uint8, is 255 where even faint lines are wanted.
    """
    calibration, planes = calibrate(network, rgb, strength)
    maps = predict(network, _with_kept(planes, keep), progress)
    calibration = calibration._replace(is_finished=_is_finished(calibration, maps, planes))
    return _traced(calibration, rgb, whole(rgb.shape), planes, maps, progress), calibration


def _is_finished(calibration: Calibration, maps: Maps, planes: np.ndarray) -> bool:
    """Finished ink is even black on white. A scan of it is redrawn, which takes out its grain."""
    least = np.interp(calibration.strength, (0, 0.5, 1), FINISHED_SHARES)
    if finished_share(maps) < least or calibration.levels.gain > FINISHED_GAIN:
        return False
    on_marks = maps.coverage[planes[..., DARKNESS] > 127]
    if np.count_nonzero(on_marks < UNINKED) > MOST_UNINKED * on_marks.size:
        return False
    darkness = cv2.addWeighted(planes[..., DARKNESS], 1, planes[..., COLOUR], 0.5, 0)
    if calibration.scale > 1:  # enlarging makes fine, crowded lines grey inside
        darkness = resize_channels(darkness, scaled_size(darkness.shape, 1 / calibration.scale))
    return calibration.page.is_white and not is_grainy(darkness)


def trace_part(
    network: nn.Module, calibration: Calibration, rgb: np.ndarray, region: Region, keep: np.ndarray | None
) -> Ink:
    """As `trace_rough`, for `rgb` that is only `region` of a picture. The ink is in the picture's pixels."""
    planes = calibration.levels.planes(_marks(calibration.page, rgb, region, calibration.scale))
    ink = _traced(calibration, rgb, region, planes, predict(network, _with_kept(planes, keep)), None)
    return ink.moved(region[1].start, region[0].start)


def _traced(
    calibration: Calibration,
    rgb: np.ndarray,
    region: Region,
    planes: np.ndarray,
    maps: Maps,
    progress: Progress | None,
) -> Ink:
    if calibration.is_finished:
        # The artist's own pixels are traced; the network only says which of them are ink.
        marks = _marks(calibration.page, rgb, region, min(FINISHED_DETAIL * calibration.scale, 1))
        coverage = finished_coverage(maps, marks, calibration.levels.ground)
        return resized(trace_finished(coverage, progress), marks.shape, rgb.shape)
    scale, threshold = calibration.scale, float(np.interp(calibration.strength, (0, 1), THRESHOLDS))
    redrawn = redrawn_maps(maps, planes)
    ink = trace_maps(redrawn, threshold, progress, SEALING * scale)
    return resized(with_tones(ink, redrawn.solid, planes, scale), planes.shape, rgb.shape)
