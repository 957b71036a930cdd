"""From the generator's passes to colour and ink at any size, joined into one picture."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from studio.assistants.cartoon.fields import field_coverage
from studio.assistants.cartoon.forward import LEVELS_PER_LOGIT, GeneratorOutput
from studio.assistants.cartoon.inference import Section, box_slices
from studio.assistants.cartoon.light import luma
from studio.assistants.cartoon.line_art import spot_blacks
from studio.assistants.cartoon.network import SHARPNESS_EPS
from studio.assistants.cartoon.representations import to_uint8
from studio.assistants.cartoon.resize import resize_flat, resize_ink
from studio.assistants.cartoon.settings import LESS_DETAIL, MORE_DETAIL, PLAIN_DETAIL, RANGES, CartoonSettings
from studio.assistants.cartoon.shadows import lit
from studio.imaging.guided import guided_filter
from studio.imaging.sizes import Size
from studio.runtime.progress import Progress

# From a line's probability to its coverage: an unlikely line is left out, a likely one is solid.
COVERAGE_CURVE = (0.1, 0.3, 0.82), (0, 0.3, 1)
PEN_COVERAGE_CURVE = (0.2, 0.68), (0, 1)
LINKING_LOGIT = -1.4  # from which ink counts as part of a line
SPAN_GAIN = (8, 26, 60), (-1.6, -0.1, 0.9)  # from the diagonal of a line's box in pixels, to logits added
INK_LOGIT_SHIFT = 3  # logits for each unit of the ink setting
INK_FADE_SLOPE = 3  # ink fades once the setting is under a third
# A face crop's blending weight: 1 in the middle, 0 at the rim.
FACE_WEIGHT = np.interp(np.hypot(*np.ogrid[-1:1:64j, -1:1:64j]), (0.7, 0.92), (1, 0)).astype(np.float32)
INK_CUT = 12  # how much more suddenly ink passes from one drawing to another: faded, it would be grey
SEAM_FADE = 0.45, 0.55  # the part of two sections' overlap in which one gives way to the other
BRUSHED = {MORE_DETAIL: (0.55, 1.45), LESS_DETAIL: (2.0, 0.55)}  # factors on shape size and ink
MIN_BRUSHED_SHAPE_SIZE = 0.4

Passes = Callable[[float], list[Section]]  # gives the generator's passes at a shape size


class Planes(NamedTuple):
    """uint8, all of one size."""

    flat: np.ndarray  # RGB
    ink: np.ndarray  # coverage
    lit: np.ndarray | None = None  # `flat` without its shadows, if that was asked for and the style has any


def draw_planes(
    passes: Passes,
    size: Size,
    settings: CartoonSettings,
    progress: Progress,
    detail: np.ndarray | None = None,
) -> Planes:
    """`detail` is a uint8 map of any size: where it is above or below 128, shapes are finer or bolder."""
    planes = _joined(passes(settings.shape_size), size, settings, progress)
    for value, (shape_factor, ink_factor) in BRUSHED.items() if detail is not None else ():
        weight = ((np.float32(detail) - PLAIN_DETAIL) / (value - PLAIN_DETAIL)).clip(0, 1)
        if weight.any():
            sections = passes(max(settings.shape_size * shape_factor, MIN_BRUSHED_SHAPE_SIZE))
            brushed = replace(settings, ink=min(settings.ink * ink_factor, RANGES["ink"][1]))
            _blend(planes, np.s_[:, :], _joined(sections, size, brushed, progress), cv2.blur(weight, (3, 3)))
    return planes


def _joined(sections: list[Section], size: Size, settings: CartoonSettings, progress: Progress) -> Planes:
    if len(sections) == 1:
        return _section(sections[0], size, settings, progress)
    whole, axis, done = None, int(sections[0].box[2] < 1), 0
    for section in progress.over(sections):
        box = box_slices(section.box, size[::-1])
        part = _section(section, _size_of(box), settings, progress)
        whole = whole or _blank_like(part, size)
        span = box[axis]
        fade = np.multiply(SEAM_FADE, done - span.start) - 1
        weight = np.interp(np.arange(span.stop - span.start), fade, (0, 1)).astype(np.float32)
        _blend(whole, box, part, np.expand_dims(weight, 1 - axis))
        done = span.stop
    assert whole
    return whole


def _blank_like(part: Planes, size: Size) -> Planes:
    flat = np.zeros((*size[::-1], 3), np.uint8)
    return Planes(flat, flat[..., 0].copy(), None if part.lit is None else flat.copy())


def _section(section: Section, size: Size, settings: CartoonSettings, progress: Progress) -> Planes:
    planes = _at_size(section.output, size, settings, progress)
    for relative_box, face in reversed(section.faces):
        if min(extent := _size_of(box := box_slices(relative_box, size[::-1]))):
            _blend(planes, box, _at_size(face, extent, settings, progress), FACE_WEIGHT)
    if settings.line_art:
        solid = _coverage_table(settings.ink, pen=True)[-1]
        cv2.max(
            planes.ink, field_coverage(spot_blacks(section.output, settings.ink), size, solid), planes.ink
        )
    return planes


def _size_of(box: tuple[slice, slice]) -> Size:
    return box[1].stop - box[1].start, box[0].stop - box[0].start


def _blend(planes: Planes, box: tuple[slice, slice], over: Planes, weight: np.ndarray) -> None:
    """In place. The float32 `weight` is stretched over the box."""
    weight = cv2.resize(weight, over.ink.shape[::-1])
    sharp = (0.5 + INK_CUT * (weight - 0.5)).clip(0, 1)
    for plane, part, share in zip(planes, over, (weight, sharp, weight), strict=True):
        if plane is not None:
            plane[box] = cv2.blendLinear(part, plane[box], share, 1 - share)


def _at_size(output: GeneratorOutput, size: Size, settings: CartoonSettings, progress: Progress) -> Planes:
    flat = output.flat
    if settings.sharpness:
        guided = guided_filter(output.photo / np.float32(255), flat / np.float32(255), 1, SHARPNESS_EPS)
        flat = cv2.addWeighted(to_uint8(guided), settings.sharpness, flat, 1 - settings.sharpness, 0)
    logits, pen = output.lines if settings.line_art else output.ink, output.shadows is not None
    logits, table = _firmed(logits) if pen else logits, _coverage_table(settings.ink, pen)
    flat, ink = resize_flat(flat, size, progress), resize_ink(logits, table, size, progress)
    if settings.line_art or not (settings.layered and output.shadows):
        return Planes(flat, ink)
    unshaded = lit(*output.shadows)
    near_shadow = cv2.resize(cv2.dilate(luma(cv2.compare(unshaded, output.flat, cv2.CMP_GT)), None), size)
    return Planes(
        flat, ink, cv2.copyTo(cv2.max(resize_flat(unshaded, size, progress), flat), near_shadow, flat.copy())
    )


def _firmed(ink: np.ndarray) -> np.ndarray:
    """Hysteresis: a long line gains all along, where it is doubtful too, and a lone speck loses."""
    likely = cv2.compare(ink, 128 + LEVELS_PER_LOGIT * LINKING_LOGIT, cv2.CMP_GT)
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(likely)
    gains = np.interp(np.hypot(boxes[:, 2], boxes[:, 3]), *SPAN_GAIN) * LEVELS_PER_LOGIT + 128
    gains[0] = 0
    gain = cv2.dilate(gains.astype(np.uint8).take(labels), None)
    return cv2.addWeighted(ink, 1, cv2.max(gain, 128 + LEVELS_PER_LOGIT * SPAN_GAIN[1][0]), 1, -128)


def _coverage_table(amount: float, pen: bool) -> np.ndarray:
    """256 uint8 coverages, by stored logit. Less ink first thins lines and drops faint ones, then fades."""
    probability = 1 / (1 + np.exp(INK_LOGIT_SHIFT * (1 - amount) - (np.arange(256) - 128) / LEVELS_PER_LOGIT))
    coverage = np.interp(probability, *PEN_COVERAGE_CURVE) if pen else np.interp(probability, *COVERAGE_CURVE)
    return to_uint8(coverage * min(INK_FADE_SLOPE * amount, 1))
