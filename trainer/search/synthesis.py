"""Synthetic training pairs: a scene with a known subject, and a distorted sketch of that subject."""

from dataclasses import dataclass

import cv2
import numpy as np

from studio.assistants.search.sketch import SIDE, Sketch

Rng = np.random.Generator
# At a distortion strength of 1. Lengths are fractions of the sketch's size.
STROKE_DROPOUT = 0.1
WARPS = (3, 0.045), (7, 0.015), (18, 0.004)  # standard deviations of frequency (radians) and amplitude
STROKE_JITTER = 0.008
AFFINE_JITTER = 0.12, 0.16, 0.08  # standard deviations of rotation (radians), log stretch and shear
# Ranges that are sampled uniformly.
FIGURE_SIZE, DOODLE_SIZE = (0.35, 1.3), (0.5, 0.95)  # of the scene's side
FIGURE_TEXTURE, DOODLE_TEXTURE = (0.2, 0.7), (0.4, 0.85)  # opacity of a photo's texture
HAZE, BRIGHTNESS = (0, 0.4), (0.7, 1.15)  # the backdrop's blur mixed into a subject, and a gain on it
CANNY_LEVEL, CANNY_SIGMA = (50, 120), (1.2, 2.5)  # grey levels, and pixels
SIMPLIFY_PIXELS = 0.8, 3


@dataclass(frozen=True)
class Scene:
    pixels: np.ndarray  # SIDE x SIDE x 3
    mask: np.ndarray | None  # SIDE x SIDE, if the subject's outline is known
    strokes: list[np.ndarray]  # in the scene's pixels


def distort(strokes: list[np.ndarray], rng: Rng, strength: float = 1.0, mirror: bool = False) -> Sketch:
    """N x 2 strokes after stroke dropout, sinusoidal warps, per-stroke jitter and a random affine map."""
    kept = [
        each for number, each in enumerate(strokes) if number < 2 or rng.random() > STROKE_DROPOUT * strength
    ]
    lengths = [len(each) for each in kept]
    points = np.concatenate(kept)
    points = (points - points.mean(0)) / max(np.ptp(points, axis=0).max(), 1e-3)
    for frequency, height in WARPS:
        phases = points @ rng.normal(0, frequency, (2, 2)) + rng.uniform(0, 2 * np.pi, 2)
        points = points + np.sin(phases) @ rng.normal(0, height * strength, (2, 2))
    points += rng.normal(0, STROKE_JITTER * strength, (len(kept), 2)).repeat(lengths, 0)
    angle, stretch, shear = rng.normal(0, strength * np.array(AFFINE_JITTER))
    points = points @ [
        [np.cos(angle), np.sin(angle)],
        [shear - np.sin(angle), np.cos(angle) * np.exp(stretch)],
    ]
    return Sketch(np.split(points * [-1 if mirror else 1, 1], np.cumsum(lengths)[:-1]))


def reorder_by_length(strokes: list[np.ndarray], rng: Rng) -> list[np.ndarray]:
    """Cut up and sorted by length, roughly as the order of a picture's lines is estimated."""
    pieces = []
    for stroke in strokes:
        at = rng.integers(len(stroke))
        pieces += [stroke[: at + 1], stroke[at:]] if len(stroke) > 5 else [stroke]
    return sorted(pieces, key=lambda piece: -np.abs(piece[1:] - piece[:-1]).sum())


def background(pixels: np.ndarray, rng: Rng) -> np.ndarray:
    """A photo's corner, mirrored to size: its middle would bring a subject of its own."""
    pixels = pixels[:: rng.choice([-1, 1]), :: rng.choice([-1, 1]), :3]
    height, width = np.maximum(rng.uniform([0.2, 0.15], [0.6, 0.4]) * pixels.shape[:2], 1).astype(int)
    zoom = np.exp(rng.uniform(0, 1.2, 2) * [1, 0.5])
    matrix = np.array([[zoom[0], 0, rng.uniform(0, SIDE)], [0, zoom[1], rng.uniform(0, SIDE)]])
    corner = np.ascontiguousarray(pixels[:height, :width])
    return cv2.warpAffine(corner, matrix, (SIDE, SIDE), borderMode=cv2.BORDER_REFLECT)


def random_crop(pixels: np.ndarray, rng: Rng, min_fraction: float = 0.25) -> np.ndarray:
    """A random square of a photo."""
    height, width = pixels.shape[:2]
    side = max(int(min(height, width) * rng.uniform(min_fraction, 1)), 1)
    top, left = rng.integers(height - side + 1), rng.integers(width - side + 1)
    square = cv2.resize(pixels[top : top + side, left : left + side, :3], (SIDE, SIDE))
    return cv2.flip(square, 1) if rng.random() < 0.5 else square


def photo_scene(pixels: np.ndarray, rng: Rng) -> Scene:
    """A plain photo, with the strong edges of one part as its sketch."""
    scene, window = random_crop(pixels, rng, 0.6), np.zeros((SIDE, SIDE), np.uint8)
    centre, reach = rng.integers(80, SIDE - 80, 2), rng.integers(50, 110, 2)
    cv2.ellipse(window, centre.tolist(), reach.tolist(), 0, 0, 360, 255, -1)
    strokes = _inner_lines(scene, window, rng, int(rng.integers(6, 20)))
    return Scene(scene, None, strokes or _outline(window, rng))


def cut_out_scene(figure: np.ndarray, backdrop: np.ndarray, texture: np.ndarray | None, rng: Rng) -> Scene:
    """An RGBA figure somewhere on a backdrop. A `texture` makes flat clip art look more like a photo."""
    height, width = figure.shape[:2]
    size = rng.uniform(*FIGURE_SIZE)
    angle = rng.normal(0, 10) if rng.random() < 0.8 else rng.uniform(-90, 90)
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), angle, size * SIDE / max(height, width))
    matrix[:, 2] += SIDE * (0.5 + rng.uniform(-1, 1, 2) * max(0.5 - size / 2, 0.08)) - [
        width / 2,
        height / 2,
    ]
    placed = cv2.warpAffine(figure, matrix, (SIDE, SIDE))
    placed = cv2.flip(placed, 1) if rng.random() < 0.5 else placed
    colours, alpha = np.ascontiguousarray(placed[..., :3]), np.ascontiguousarray(placed[..., 3])
    inside = cv2.erode(alpha, np.ones((11, 11), np.uint8))
    strokes = _outline(alpha, rng) + _inner_lines(colours, inside, rng, int(rng.integers(0, 12)))
    if texture is not None:
        fraction = rng.uniform(*FIGURE_TEXTURE)
        colours = cv2.addWeighted(colours, 1 - fraction, texture, fraction, 0)
    return Scene(
        _composite(colours, alpha, backdrop, rng), alpha, strokes or [np.array([[0.0, 0], [SIDE, SIDE]])]
    )


def doodle_scene(sketch: Sketch, backdrop: np.ndarray, texture: np.ndarray, rng: Rng) -> Scene:
    """A doodle made solid, so that people's own lines appear among the pairs."""
    points = np.concatenate(sketch.strokes)
    size, middle = rng.uniform(*DOODLE_SIZE), (points.min(0) + points.max(0)) / 2
    scale = size * SIDE / max(np.ptp(points, axis=0).max(), 1e-3) * np.array([rng.choice([-1, 1]), 1])
    centre = SIDE * (0.5 + rng.uniform(-0.5, 0.5, 2) * (1 - size))
    strokes = [(each - middle) * scale + centre for each in sketch.strokes]
    lines = [each.astype(np.int32) for each in strokes]
    alpha, parts = (
        np.zeros((SIDE, SIDE), np.uint8),
        np.full((SIDE, SIDE, 3), rng.integers(256, size=3), np.uint8),
    )
    for line in lines:
        cv2.fillPoly(alpha, [line], 255)
        cv2.fillPoly(parts, [line], rng.integers(256, size=3).tolist())
    cv2.polylines(alpha, lines, False, 255, int(rng.integers(3, 9)))
    cv2.drawContours(
        alpha, cv2.findContours(alpha, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], -1, 255, -1
    )
    fraction = rng.uniform(*DOODLE_TEXTURE)
    return Scene(
        _composite(cv2.addWeighted(parts, 1 - fraction, texture, fraction, 0), alpha, backdrop, rng),
        None,
        strokes,
    )


def _composite(colours: np.ndarray, alpha: np.ndarray, backdrop: np.ndarray, rng: Rng) -> np.ndarray:
    """Alpha-blends a subject over the backdrop, tinted by it so that it does not simply stand out."""
    haze = rng.uniform(*HAZE)
    colours = cv2.addWeighted(
        colours, (1 - haze) * rng.uniform(*BRIGHTNESS), cv2.blur(backdrop, (61, 61)), haze, 0
    )
    cover = cv2.blur(alpha, (3, 3)).astype(np.float32) / 255
    scene = cv2.blendLinear(colours, backdrop, cover, 1 - cover)
    return cv2.GaussianBlur(scene, (3, 3), rng.uniform(0.2, 0.8))


def _outline(alpha: np.ndarray, rng: Rng) -> list[np.ndarray]:
    smooth = cv2.blur(alpha, (int(rng.choice([1, 3, 5, 7])),) * 2) > 90
    rings = cv2.findContours(smooth.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    strokes = []
    for ring in sorted((ring for ring in rings if len(ring) > 30), key=len, reverse=True)[:5]:
        ring = np.roll(ring, rng.integers(len(ring)), 0)
        cuts = np.sort(rng.integers(1, len(ring), rng.integers(1 + len(ring) // 120)))
        strokes += [_simplified(part, rng) for part in np.split(ring, cuts) if len(part)]
    return strokes


def _inner_lines(pixels: np.ndarray, within: np.ndarray, rng: Rng, count: int) -> list[np.ndarray]:
    level = rng.uniform(*CANNY_LEVEL)
    edges = cv2.Canny(cv2.GaussianBlur(pixels, (7, 7), rng.uniform(*CANNY_SIGMA)), level / 2, level) & (
        within > 128
    )
    lines = cv2.findContours(edges, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    return [_simplified(line, rng) for line in sorted(lines, key=len, reverse=True)[:count] if len(line) > 16]


def _simplified(line: np.ndarray, rng: Rng) -> np.ndarray:
    return cv2.approxPolyDP(line, rng.uniform(*SIMPLIFY_PIXELS), False)[:, 0].astype(float)
