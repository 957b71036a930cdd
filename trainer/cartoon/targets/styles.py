"""The styles' targets. Lengths are in pixels at the working size, and contrasts on the log scale."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from studio.assistants.cartoon import flow
from studio.assistants.cartoon.faces import Face, face_guides, skin_of
from studio.assistants.cartoon.flow import blur, mix, smoothstep
from studio.assistants.cartoon.light import LOG_RANGE, SHADOW_DEPTH, TOE, TONE_STEPS, from_log, luma, to_log
from studio.assistants.matte.subject import find_subject
from trainer.cartoon.targets import filters
from trainer.cartoon.targets.face_mesh import FaceMesh
from trainer.cartoon.targets.features import hull
from trainer.cartoon.targets.filters import diffuse, magnitude, steepness, vivid
from trainer.cartoon.targets.ink import compose_ink
from trainer.cartoon.targets.portrait import Portrait

TEXTURE_REMOVAL = (0.001, 0.008), (0.0002, 0.0015)  # from fine detail to relative total variation's weight
FLAT_REACH, EDGE_STEP = 45, 0.0042  # how far a flat's colour spreads, and the step per pixel that stops it
MIN_CONTRAST, MAX_DEPTH = 0.024, 0.6  # of shading, and the share of light that the second shadow may take
CLEAR = 0.0028, 0.0013  # steepness, from shading to an even gradient such as a sky
DEFOCUS = 0.4, 0.7  # edge energy after a blur, over that before it
PAINTED_TEXTURE_REMOVAL, LOCAL_CONTRAST = 0.0005, 0.18
CALM = 0.8  # the share of the brushwork that skin and a clear sky go without
PAINTED_INK, PAINTED_FEATURE_INK, SKIN_EVENING = 0.2, 0.35, 0.2  # shares of comic's
BRUSH_TINT, STROKE_CARRY = (
    (0.017, 0.011, 0.003),
    0.024,
)  # what a stroke adds, and at most takes from beside it
LEVEL_STROKES = 4e-6  # squared steepness, under which strokes lie level
TONE_RANGE = -0.5, 2.5


class Target(NamedTuple):
    """H x W maps from 0 to 1, but for `tone`."""

    flat: np.ndarray  # H x W x 3, on the log scale; where there is `skin`, its colour goes over this
    tone: np.ndarray  # shadows begin at TONE_STEPS
    depth: np.ndarray  # the share of light that the second shadow takes
    ink: np.ndarray
    lines: np.ndarray  # the ink of line art
    skin: np.ndarray
    features: np.ndarray  # where eyes, brows and lips lie


def comic(pixels: np.ndarray, grain: np.ndarray, faces: list[Face], mesh: FaceMesh | None) -> Target:
    """Flats, two shadow tones, and tapered ink, for an H x W x 3 uint8 photo."""
    photo = to_log(pixels)
    fine = _denoised(photo)
    texture = blur(magnitude(photo - cv2.medianBlur(photo, 5)).clip(0, 0.02), 4)
    plain = filters.remove_texture(photo, np.interp(texture, *TEXTURE_REMOVAL).astype(np.float32))
    shapes = filters.crisp(plain, 1.1)
    portrait = _portraits(pixels, fine, _ties(shapes), faces, mesh)
    ink, lines = compose_ink(photo, fine, 0.7 * plain + 0.3 * fine, portrait.emphasis, portrait.outline)

    shapes = _sharpen_defocus(shapes, photo)
    ties = [tie * smoothstep(0.5, 0.1, ink) for tie in _ties(shapes)]
    flat, tone, depth = _flats_and_shadows(shapes, ties)

    tone, depth = (
        mix(tone, portrait.tone.clip(*TONE_RANGE), portrait.skin),
        mix(depth, SHADOW_DEPTH, portrait.skin),
    )
    flat = mix(flat, portrait.colour, portrait.features)
    lines = np.maximum.reduce([lines, portrait.ink, portrait.blacks])
    return Target(flat, tone, depth, np.maximum(ink, portrait.ink), lines, portrait.skin, portrait.features)


def painted(pixels: np.ndarray, grain: np.ndarray, faces: list[Face], mesh: FaceMesh | None) -> Target:
    """Brushed planes that follow the forms, finer on faces, with a trace of ink. `grain` seeds them."""
    photo = to_log(pixels)
    fine = _denoised(photo)
    plain = filters.remove_texture(photo, PAINTED_TEXTURE_REMOVAL)
    ties = _ties(plain)
    portrait = _portraits(pixels, fine, ties, faces, mesh)
    ink = compose_ink(photo, fine, 0.7 * plain + 0.3 * fine, portrait.emphasis, portrait.outline)[0]

    shapes = _sharpen_defocus(0.5 * (plain + fine) + LOCAL_CONTRAST * (fine - blur(fine, 4)), photo)
    for _ in range(2):
        shapes = filters.crisp(cv2.bilateralFilter(shapes, 7, 0.05, 3), 1.55)
    flat = _brushed(shapes, photo, grain, 1 - CALM * np.maximum(blur(portrait.skin, 2), _clear(plain, ties)))
    flat = mix(flat, (portrait.colour + fine) / 2, portrait.features)
    ink, nothing = np.maximum(PAINTED_INK * ink, PAINTED_FEATURE_INK * portrait.ink), np.zeros_like(ink)
    return Target(flat, nothing, nothing, ink, ink, SKIN_EVENING * portrait.skin, portrait.features)


TARGETS = {"comic": comic, "painted": painted}
STYLE_SETTINGS: dict[str, dict[str, Any]] = {
    "comic": {"pen": True, "fills": True},
    "painted": {"shape_size": 1.25},
}


def _brushed(shapes: np.ndarray, photo: np.ndarray, grain: np.ndarray, amount: np.ndarray) -> np.ndarray:
    """Strokes along the forms, level where there are none. Each carries colour from beside it, and a tint."""
    dx, dy = flow.gradients(blur(luma(photo), 1))
    xx, xy, yy = (blur(each, 6) for each in (dx * dx, dx * dy, dy * dy))
    angle = np.arctan2(2 * xy, xx - yy - LEVEL_STROKES) / 2
    streaks = 1.6 * flow.smooth_along(grain, np.dstack([-np.sin(angle), np.cos(angle)]), (1, 2, 4, 7))
    strokes = (np.tanh(7 * (streaks - 0.55)) + np.tanh(7 * (streaks + 0.55))) / 2 * amount
    dx, dy = flow.gradients(blur(shapes, 3))
    slope = dx * np.cos(angle)[..., None] + dy * np.sin(angle)[..., None]
    carried = STROKE_CARRY * np.tanh(np.sign(luma(slope))[..., None] * slope / 0.004)
    return filters.along_edges(
        shapes + strokes[..., None] * (np.array(BRUSH_TINT, np.float32) + carried), 1.2, (0.7, 1.2)
    )


def _denoised(photo: np.ndarray) -> np.ndarray:
    return filters.along_edges(cv2.bilateralFilter(photo, 5, 0.08, 2), 1.5, (0.7, 1.2))


def _ties(shapes: np.ndarray) -> list[np.ndarray]:
    """Strong within a surface, and weak across a sharp edge or a change of hue."""
    changes = filters.differences(vivid(shapes, 2.5))
    steps = (0.5 * magnitude(change) + magnitude(change - blur(change, 2)) for change in changes)
    return [FLAT_REACH**2 * np.exp(-np.minimum(step / EDGE_STEP, 30)) for step in steps]


def _portraits(
    pixels: np.ndarray, fine: np.ndarray, ties: list[np.ndarray], faces: list[Face], mesh: FaceMesh | None
) -> Portrait:
    found = find_subject(pixels)
    subject = smoothstep(-1, 1, cv2.resize(found.logits, pixels.shape[1::-1]))
    portrait = Portrait(fine, smoothstep(0.02, 0.06, steepness(blur(subject, 3))) * found.is_clear)
    guides = face_guides(pixels, faces).repeat(2, 0).repeat(2, 1)
    for face in faces:
        if mesh and (points := mesh(pixels, face)) is not None:
            skin = skin_of(pixels, face)
            person = np.maximum(subject, hull(subject.shape, points))
            head = guides[..., 3] * np.isclose(guides[..., :3], skin.colour, atol=1e-3).all(2) * person
            portrait.add(points, face.size, skin, ties, head)
    return portrait


def _sharpen_defocus(shapes: np.ndarray, photo: np.ndarray) -> np.ndarray:
    """Gives borders to what is out of focus, where edges are as steep after a blur as before it."""
    coarse, sharp = (blur(steepness(blur(photo, sigma)) ** 2, 4) for sigma in (3, 0.8))
    reach = 2.5 * smoothstep(*DEFOCUS, coarse / (sharp + 1e-6)) * smoothstep(0.003, 0.008, np.sqrt(coarse))
    for _ in range(2):
        shapes = filters.shock(shapes, 3, reach)
    return filters.along_edges(shapes, 1.5, (0.7, 1.2))


def _clear(shapes: np.ndarray, ties: list[np.ndarray]) -> np.ndarray:
    """1 on an even gradient, such as a sky."""
    slope = steepness(blur(shapes, 1.5)).clip(0, 0.004)
    return smoothstep(*CLEAR, diffuse(slope, [0.3 * tie for tie in ties]))


def _flats_and_shadows(
    shapes: np.ndarray, ties: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The shapes with skies made even, a tone field and shadow depth. Tones follow a surface's own light."""
    light, clear = luma(shapes), _clear(shapes, ties)
    shading = (light - diffuse(light, ties)) * (1 - clear)
    shading = filters.along_edges(diffuse(shading, [0.004 * tie for tie in ties]), 2.5, (1, 2))
    contrast = np.sqrt(diffuse(shading**2, ties) + MIN_CONTRAST**2)
    tone = (TONE_STEPS[0] - (shading / contrast + 0.2) / 1.15).clip(*TONE_RANGE)
    step = 1.5 * contrast
    level = sum(smoothstep(start - 0.2, start + 0.2, tone) for start in TONE_STEPS)
    lit = from_log(diffuse(light + step * level, ties))
    depth = ((lit + TOE) * (1 - np.exp(-2 * step * LOG_RANGE)) / (lit + 0.02)).clip(0, MAX_DEPTH)
    return mix(shapes, blur(shapes, 3), clear), tone, depth
