"""Which passes of the generator draw a photo: one at a working size that does not depend on the photo's own,
or several along a long picture, and another for each small face.
"""

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from studio.assistants.cartoon.faces import Face, find_faces
from studio.assistants.cartoon.forward import GeneratorOutput, forward
from studio.assistants.cartoon.network import STRIDE, WORKING_SIDE, BaseGenerator
from studio.assistants.cartoon.settings import RANGES
from studio.imaging.sizes import resize_channels, resize_rgba, scaled_size
from studio.runtime.progress import Progress

MAX_UPSCALE = 1.35  # beyond it, a small photo's lines would end up thinner than its pixels
MAX_FINE_UPSCALE = 1.7  # for small shapes; beyond it, the photo would be taken for a blur and get no ink
SECTION_LENGTH, SECTION_HALO = 3.5, 0.4  # shorter sides; the halo is to hold a face that lies on a seam
# The generator learnt faces of about 75 to 270 working pixels.
REDRAWN_FACES, LARGE_FACE = (140, 240), 290  # a face is drawn again at its own size, within these,
WORTH_REDRAWING = 1.33  # if that is this many times its working size
FACE_SURROUND = 1.83  # the side of the crop for that, in face sizes
MIN_FACE, MAX_FACE_UPSCALE = 14, 2.4  # in the photo's pixels; enlarged further, it would look out of focus
MAX_FACES = 40  # that are drawn again, in a section
MIN_VISIBLE_ALPHA = 24  # of 255

RelativeBox = tuple[float, float, float, float]  # left, top, right and bottom, as fractions of a picture


class Section(NamedTuple):
    """A length of the picture. Sections overlap, and all but a long picture is one."""

    box: RelativeBox
    output: GeneratorOutput
    faces: list[tuple[RelativeBox, GeneratorOutput]]  # within the section, largest first


def working_scale(shape: tuple[int, ...]) -> float:
    """By which a picture is resized for the generator, at a shape size of 1."""
    return min(WORKING_SIDE / min(shape[:2]), MAX_UPSCALE)


def reduce_for_generator(pixels: np.ndarray) -> np.ndarray:
    """H x W x 3 or 4 uint8 pixels, reduced to the largest working size that any shape size needs."""
    scale = working_scale(pixels.shape) / RANGES["shape_size"][0]
    if scale >= 1:
        return pixels
    photo, alpha = _downscale(pixels, scaled_size(pixels.shape, scale))
    return photo if alpha.min() == 255 else np.dstack([photo, alpha])


def run_generator(
    generator: BaseGenerator,
    pixels: np.ndarray,
    shape_size: float = 1.0,
    reduced: np.ndarray | None = None,
    progress: Progress | None = None,
) -> list[Section]:
    """On H x W x 3 or 4 uint8 pixels. For repeated calls, pass `reduced=reduce_for_generator(pixels)`."""
    reduced = reduce_for_generator(pixels) if reduced is None else reduced
    boxes, scale = (
        _section_boxes(pixels.shape),
        working_scale(pixels.shape) / (shape_size * generator.shape_size),
    )
    scale, sections = min(scale, MAX_FINE_UPSCALE), []
    for box in boxes:
        (progress or Progress()).check()
        part, small = (each[box_slices(box, each.shape)] for each in (pixels, reduced))
        photo, alpha = _downscale(small, scaled_size(part.shape, scale))
        faces = find_faces(photo)
        if faces and len(boxes) == 1 and (shrink := LARGE_FACE / min(shape_size, 1) / faces[0].size) < 1:
            photo, alpha = _downscale(small, scaled_size(photo.shape, shrink))
            faces = [face.moved(shrink) for face in faces]
        zoom = part.shape[1] / photo.shape[1]
        in_part = [face.moved(zoom) for face in faces]
        again = [
            face
            for face in in_part
            if MIN_FACE <= face.size < np.clip(face.size, *REDRAWN_FACES) * zoom / WORTH_REDRAWING
        ][:MAX_FACES]
        crops = [_draw_face(generator, part, face, in_part) for face in again]
        sections.append(Section(box, forward(generator, photo, alpha, faces), crops))
    return sections


def box_slices(box: RelativeBox, shape: tuple[int, ...]) -> tuple[slice, slice]:
    left, top, right, bottom = (
        round(share * side) for share, side in zip(box, 2 * shape[1::-1], strict=True)
    )
    return np.s_[top:bottom, left:right]


def _section_boxes(shape: tuple[int, ...]) -> list[RelativeBox]:
    side = WORKING_SIDE / working_scale(shape) / max(shape[:2])  # as a fraction of the length
    seams = np.linspace(0, 1, int(np.ceil(1 / (SECTION_LENGTH * side))) + 1).tolist()
    spans = [(max(a - SECTION_HALO * side, 0), min(b + SECTION_HALO * side, 1)) for a, b in pairwise(seams)]
    return [(0, start, 1, stop) if shape[0] > shape[1] else (start, 0, stop, 1) for start, stop in spans]


def _draw_face(
    generator: BaseGenerator, pixels: np.ndarray, face: Face, faces: list[Face]
) -> tuple[RelativeBox, GeneratorOutput]:
    height, width = pixels.shape[:2]
    working = round(FACE_SURROUND * float(np.clip(face.size, *REDRAWN_FACES)) / STRIDE) * STRIDE
    side = min(round(max(FACE_SURROUND * face.size, working / MAX_FACE_UPSCALE)), width, height)
    x, y = (face.centre - side / 2).clip(0, (width - side, height - side)).round().astype(int).tolist()
    photo, alpha = _downscale(pixels[y : y + side, x : x + side], (working, working))
    zoom = working / side
    near = [
        it.moved(zoom, (-zoom * x, -zoom * y))
        for it in faces
        if np.abs(it.centre - face.centre).max() < side / 2
    ]
    box = x / width, y / height, (x + side) / width, (y + side) / height
    return box, forward(generator, photo, alpha, near)


def _downscale(pixels: np.ndarray, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """RGB and alpha at `size`. Clear pixels take the nearest visible colour, so they cannot tint the edge."""
    if pixels.shape[2] == 3 or pixels[..., 3].min() == 255:
        photo = cv2.cvtColor(resize_channels(pixels, size), cv2.COLOR_RGBA2RGB)
        return photo, np.full(size[::-1], 255, np.uint8)
    small = resize_rgba(pixels, size)
    alpha = small[..., 3]
    hidden = alpha < min(alpha.max(), MIN_VISIBLE_ALPHA)
    _, nearest = cv2.distanceTransformWithLabels(
        hidden.view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return small[~hidden][:, :3][nearest - 1], alpha
