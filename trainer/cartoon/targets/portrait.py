"""Faces as a colourist lays them in: skin of one colour with two shadow tones, and the features on it.

Lengths are in face sizes, and lists of numbers are points of the face mesh.
"""

import numpy as np

from studio.assistants.cartoon.faces import Skin
from studio.assistants.cartoon.flow import at, blur, mix, smoothstep
from studio.assistants.cartoon.light import LUMA, TONE_STEPS, luma
from studio.imaging.chains import Chains
from trainer.cartoon.targets import strokes
from trainer.cartoon.targets.features import NOSTRILS, Features, hull
from trainer.cartoon.targets.filters import along_edges, diffuse, magnitude

JAW = [234, 93, 132, 58, 172, 136, 150, 149, 176, 148, 152, 377, 400, 378, 379, 365, 397, 288, 361, 323, 454]
CHIN, FOREHEAD, CHEEKS = 152, 10, [50, 280]
SKIN_STEPS = 0.5, 1.35  # how far under its lit colour each shadow begins, in units of the skin's contrast
BEARD_ROUGHNESS, BEARD_DARKNESS = (0.006, 0.011), (0.15, 0.22)  # on the log scale
SHADOW_SIGMA, SHADOW_REACH = 0.01, 0.028
SHADOW_EDGE = 0.009  # the change of light, over a hundredth of a face, that stops that reach


class Portrait:
    """H x W maps of the faces in a photo, which `add` fills in one by one."""

    def __init__(self, photo: np.ndarray, outline: np.ndarray) -> None:
        """`outline` is where an edge gets a line, however faint."""
        self._photo, self.outline = photo, outline
        self.colour = photo  # of the features
        self.skin, self.tone, self.features, self.ink, self.blacks = np.zeros((5, *outline.shape), np.float32)
        self.emphasis = np.ones_like(outline)  # on the importance of the lines found in the photo

    def add(
        self, points: np.ndarray, size: float, skin: Skin, ties: list[np.ndarray], head: np.ndarray
    ) -> None:
        """`head` is where this face's skin may be, and `ties` are weak across the photo's edges."""
        features = Features(self._photo, points, size, skin)
        mask = _skin_mask(self._photo, points, size, skin, ties, head, features.zone)
        bare = mask * (1 - features.coverage)
        self.tone = np.where(blur(mask, 2) > self.skin, _tone(self._photo, size, skin, bare), self.tone)
        near = smoothstep(0.02, 0.2, blur(features.coverage, 1.5))
        self.colour = mix(self.colour, features.colour, near)
        self.skin, self.features = np.maximum(self.skin, bare), np.maximum(self.features, near)
        self.ink, self.blacks = np.maximum(self.ink, features.ink), np.maximum(self.blacks, features.blacks)

        inner = smoothstep(0.75, 0.97, blur(mask, 0.02 * size))
        nose = smoothstep(0.1, 0.4, blur(hull(head.shape, points[NOSTRILS]), 0.02 * size))
        self.emphasis *= mix(1 - 0.9 * inner, 1.0, nose) * (1 - features.zone)
        line, _ = Chains(points[JAW], np.array([len(JAW)]), np.zeros(1, bool)).resampled(np.zeros(len(JAW)))
        band = strokes.draw(head.shape, line, np.full(len(line.points), 0.05 * size))
        self.outline = np.maximum(self.outline, blur(band, 0.015 * size))


def _tone(photo: np.ndarray, size: float, skin: Skin, bare: np.ndarray) -> np.ndarray:
    """The skin's shading without its pores and wrinkles, and carried on under the features."""
    shade = np.dot(skin.colour, LUMA) - blur(luma(photo), SHADOW_SIGMA * size)
    ties = [
        (SHADOW_REACH * size) ** 2 * np.exp(-np.abs(np.gradient(shade, axis=axis)) * size / 100 / SHADOW_EDGE)
        for axis in (1, 0)
    ]
    weight = bare**2 + 1e-3
    sums = blur(diffuse(np.dstack([weight * shade, weight]).astype(np.float32), ties), 0.006 * size)
    shade = along_edges(sums[..., 0] / sums[..., 1], 0.03 * size, (0.01 * size, 0.02 * size))
    return TONE_STEPS[0] + (shade / skin.contrast - SKIN_STEPS[0]) / np.ptp(SKIN_STEPS)


def _skin_mask(
    photo: np.ndarray,
    points: np.ndarray,
    size: float,
    skin: Skin,
    ties: list[np.ndarray],
    head: np.ndarray,
    features: np.ndarray,
) -> np.ndarray:
    """What has the skin's colour within the mesh, and what joins that without an edge, such as the neck.

    On the chin, what is rough and dark is a beard.
    """
    jaw = points[JAW[5:-5]]
    neck = hull(head.shape, np.r_[jaw, jaw + 0.15 * (points[CHIN] - points[FOREHEAD])])
    oval, chin = hull(head.shape, points), blur(hull(head.shape, points[JAW[2:-2]]), 0.03 * size)
    light, lit = luma(photo), float(np.dot(skin.colour, LUMA))
    tint, own = photo - light[..., None], skin.colour - lit
    strength = ((tint * own).sum(2) / (np.dot(own, own) + 1e-5)).clip(0.45, 1.9)  # shade changes saturation
    off_colour = magnitude(blur(tint - strength[..., None] * own, 1.5))
    alike = smoothstep(0.045, 0.025, off_colour * (1 - 0.5 * chin**4))  # no hair hangs there
    darkest = min(0.34 + 0.8 * skin.contrast, 0.8 * lit)
    alike *= smoothstep(darkest + 0.03, darkest - 0.03, lit - light)
    within, grain = smoothstep(0.8, 0.98, blur(oval, 0.025 * size)), np.abs(light - blur(light, 1.5))
    roughness = blur(grain, 0.025 * size)
    bare = smoothstep(0.3, 0.05, blur(features, 0.02 * size))
    stubble = blur(grain * bare, 0.025 * size) / (blur(bare, 0.025 * size) + 0.05)
    darkness = blur(lit - light, 0.015 * size)
    alike *= 1 - smoothstep(*BEARD_ROUGHNESS, stubble) * smoothstep(*BEARD_DARKNESS, darkness) * chin
    darker_cheek = at(blur(light, 0.02 * size), points[CHEEKS]).min()
    in_shade = smoothstep(0.12, 0.07, np.abs(light - darker_cheek)) * smoothstep(0.012, 0.007, stubble)
    alike = np.maximum(
        alike, in_shade * smoothstep(0.5, 0.8, blur(oval, 0.015 * size))
    )  # it has lost its hue
    inside = np.maximum(within * np.maximum(alike, features), 0.3 * neck * alike * (roughness < 0.006))
    outside = np.maximum(1 - alike, np.maximum(1 - head, smoothstep(0.005, 0.012, roughness) * (1 - oval)))
    outside *= 1 - within * features
    votes = diffuse(np.dstack([inside, inside + outside]).astype(np.float32), [0.15 * tie for tie in ties])
    mask = smoothstep(0.35, 0.6, blur(votes[..., 0] / (votes[..., 1] + 1e-3), 0.8))
    is_black = smoothstep(darkest + 0.03, darkest + 0.1, lit - light)  # as the frame of glasses is
    return (
        np.maximum(mask * smoothstep(0.1, 0.6, blur(alike, 0.8)), within * features * (1 - is_black)) * head
    )
