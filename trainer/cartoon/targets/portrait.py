"""Skin as a colourist lays it in: one colour with two shadow tones, and bare where features will be drawn.

Lengths are in face sizes, and lists of numbers are points of the face mesh.
"""

import numpy as np

from studio.assistants.cartoon.features import CHIN, FOREHEAD, Features, hull
from studio.assistants.cartoon.flow import blur, mix, smoothstep
from studio.assistants.cartoon.light import LUMA, luma
from studio.imaging.chains import Chains
from trainer.cartoon.targets import strokes
from trainer.cartoon.targets.filters import diffuse, magnitude

JAW = [234, 93, 132, 58, 172, 136, 150, 149, 176, 148, 152, 377, 400, 378, 379, 365, 397, 288, 361, 323, 454]
NOSE = [129, 98, 2, 327, 358, 4]
LIP_PEAKS = [39, 269]
BEARD_ROUGHNESS, BEARD_DARKNESS = (0.006, 0.011), (1.0, 1.5)  # on the log scale, and in the skin's contrast
SHADOW_SIGMA = 0.026
SHADOW_START, SHADOW_STEP = 0.65, 1.1  # in the skin's contrast, below its lit colour


class Portrait:
    """H x W maps of the faces in a photo, which `add` fills in one by one."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.skin, self.tone, self.near_features = np.zeros((3, *shape[:2]), np.float32)
        self.emphasis = np.ones_like(self.skin)  # on the importance of the lines found in the photo
        self.outline = np.zeros_like(self.skin)  # where an edge gets a line, however faint

    def add(self, fine: np.ndarray, ties: list[np.ndarray], head: np.ndarray, features: Features) -> None:
        """`head` is where this face's skin may be, and `ties` are weak across the photo's edges."""
        points, size, skin = features.mesh.points, features.face.size, features.skin
        drawn, eyes = np.zeros((2, *head.shape), np.float32)
        drawn[features.box], eyes[features.box] = np.maximum(features.coverage, features.ink), features.eyes
        near_eyes = smoothstep(0.03, 0.15, blur(eyes, 0.035 * size))
        near_features = np.maximum(smoothstep(0.04, 0.22, blur(drawn, 0.018 * size)), near_eyes)
        middle = smoothstep(0.1, 0.3, blur(hull(head.shape, points[NOSE + LIP_PEAKS]), 0.02 * size))
        jaw = points[JAW[5:-5]]
        neck = hull(head.shape, np.r_[jaw, jaw + 0.15 * (points[CHIN] - points[FOREHEAD])])
        bare = np.maximum(near_features, middle)
        oval, chin = hull(head.shape, points), blur(hull(head.shape, points[JAW[2:-2]]), 0.03 * size)
        mask = _skin_mask(fine, ties, head, oval, neck, chin, bare, features)

        plain, shade = mask * (1 - near_features) + 1e-3, np.dot(skin.colour, LUMA) - luma(fine)
        shade = blur(plain * shade, SHADOW_SIGMA * size) / blur(plain, SHADOW_SIGMA * size)
        tone = 0.5 + (blur(shade, 0.4 * SHADOW_SIGMA * size) / skin.contrast - SHADOW_START) / SHADOW_STEP
        self.tone = np.where(blur(mask, 1.5) > self.skin, tone, self.tone)
        self.skin, self.near_features = (
            np.maximum(self.skin, mask),
            np.maximum(self.near_features, near_features),
        )

        inner = smoothstep(0.75, 0.97, blur(np.maximum(mask, near_features), 0.02 * size))
        nose = smoothstep(0.1, 0.4, blur(hull(head.shape, points[NOSE]), 0.025 * size))
        self.emphasis *= mix(1 - 0.75 * inner, 1.3, nose) * smoothstep(
            0.2, 0.03, blur(drawn + eyes, 0.02 * size)
        )
        line, _ = Chains(points[JAW], np.array([len(JAW)]), np.zeros(1, bool)).resampled(np.zeros(len(JAW)))
        band = strokes.draw(head.shape, line, np.full(len(line.points), 0.05 * size))
        self.outline = np.maximum(self.outline, blur(band, 0.015 * size))


def _skin_mask(
    fine: np.ndarray,
    ties: list[np.ndarray],
    head: np.ndarray,
    oval: np.ndarray,
    neck: np.ndarray,
    chin: np.ndarray,
    bare: np.ndarray,
    features: Features,
) -> np.ndarray:
    """What has the skin's colour within the mesh, and what joins that without an edge, such as the neck.

    On the `chin`, what is rough and dark is a beard.
    """
    skin, size = features.skin, features.face.size
    light, lit = luma(fine), float(np.dot(skin.colour, LUMA))
    tint, own = fine - light[..., None], skin.colour - lit
    strength = ((tint * own).sum(2) / (np.dot(own, own) + 1e-5)).clip(0.45, 1.7)  # shade changes saturation
    alike = smoothstep(0.04, 0.02, magnitude(blur(tint - strength[..., None] * own, 1.5)))
    darkest = min(0.34 + 0.8 * skin.contrast, 0.82 * lit)
    alike *= smoothstep(darkest + 0.03, darkest - 0.03, lit - light)
    within = smoothstep(0.8, 0.98, blur(oval, 0.025 * size))
    roughness = blur(np.abs(light - blur(light, 1.5)), 0.025 * size)
    stubble = blur(np.abs(light - blur(light, 1.5)) * (1 - bare), 0.02 * size) / (
        blur(1 - bare, 0.02 * size) + 0.05
    )
    darkness = blur(lit - light, 0.015 * size) / skin.contrast
    alike *= 1 - smoothstep(*BEARD_ROUGHNESS, stubble) * smoothstep(*BEARD_DARKNESS, darkness) * chin
    in_shade = smoothstep(0.12, 0.07, np.abs(light - features.darker_cheek)) * smoothstep(
        0.012, 0.007, stubble
    )
    alike = np.maximum(
        alike, in_shade * smoothstep(0.5, 0.8, blur(oval, 0.015 * size))
    )  # it has lost its hue
    inside = np.maximum(within * np.maximum(alike, bare), 0.3 * neck * alike * (roughness < 0.006))
    outside = np.maximum(1 - alike, np.maximum(1 - head, smoothstep(0.005, 0.012, roughness) * (1 - oval)))
    outside *= 1 - within * bare
    votes = diffuse(np.dstack([inside, inside + outside]).astype(np.float32), [0.15 * tie for tie in ties])
    mask = smoothstep(0.35, 0.6, blur(votes[..., 0] / (votes[..., 1] + 1e-3), 0.8))
    return np.maximum(mask * smoothstep(0.1, 0.6, blur(alike, 0.8)), within * bare) * head
