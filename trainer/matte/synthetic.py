"""Drawn foregrounds with exact alpha: fur, hair, foliage, threads, nets, veils and solid things.

Each is painted at twice its size on a premultiplied canvas, in light and shade; a photo then colours it.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

SIDE = 1024
SUBPIXEL_BITS = 3
MID_TONE = 128
Count = int | np.integer


def draw(kind: str, texture: np.ndarray, rng: Generator) -> np.ndarray:
    """A 512 x 512 straight-alpha RGBA foreground of one of `KINDS`, coloured from the RGB photo `texture`."""
    canvas = np.zeros((SIDE, SIDE, 4), np.uint8)
    KINDS[kind](canvas, rng)
    side = SIDE // 2
    layer = cv2.resize(canvas, (side, side), interpolation=cv2.INTER_AREA).astype(np.float32)
    alpha = layer[..., 3:]
    shade = layer[..., :3] / np.maximum(alpha, 1) * (255 / MID_TONE)

    span = int(min(texture.shape[:2]) * (rng.uniform(0.6, 1) if kind == "solid" else rng.uniform(0.15, 1)))
    top, left = (rng.integers(length - span + 1) for length in texture.shape[:2])
    colour = texture[top : top + span, left : left + span].astype(np.float32)
    if kind != "solid" and rng.random() < 0.7:
        colour = cv2.GaussianBlur(colour, (0, 0), _log_uniform(rng, 0.7, 6))
    base = np.maximum(colour[span // 2, span // 2] * rng.uniform(0.6, 1.4, 3), 15).astype(np.float32)
    contrast = rng.uniform(0.5, 1) if kind == "solid" else rng.uniform(0.05, 0.9)
    colour = cv2.resize(
        colour * contrast + base * (1 - contrast), (side, side), interpolation=cv2.INTER_CUBIC
    )
    light = np.exp(
        _noise(rng, 6, side) * rng.uniform(0, 0.3)
        + _noise(rng, rng.integers(30, 250), side) * _log_uniform(rng, 0.005, 0.1)
    )
    return np.dstack([colour * shade * light[..., None], alpha]).round().clip(0, 255).astype(np.uint8)


def fur(canvas: np.ndarray, rng: Generator) -> None:
    body = _body(rng)
    _fill(canvas, body, rng, softness=rng.choice([0, 2, 5, 8]))
    length, tone = _log_uniform(rng, 12, 150), _Tones(rng)
    lean, untidy, per_tuft = rng.normal(0, 0.7), _log_uniform(rng, 0.08, 0.8), int(_log_uniform(rng, 1, 16))
    swirl, growth = _noise(rng, 10, 128), _noise(rng, 5, 128) * rng.uniform(0, 0.8)
    for coat, strands in enumerate(
        [_log_uniform(rng, 2500, 9000), _log_uniform(rng, 600, 5000), _log_uniform(rng, 30, 900)]
    ):
        roots, outward = _roots(body, rng, int(strands / per_tuft) + 1, depth=length * (1.5, 0.8, 0.4)[coat])
        heading = outward + lean + 0.5 * _at(swirl, roots) + rng.normal(0, untidy, len(roots))
        lengths = length * (0.7, 1, 1.5)[coat] * np.exp(_at(growth, roots) + rng.normal(0, 0.3, len(roots)))
        tufts = _walk(roots, heading, lengths.clip(max=300), 6, untidy * 0.5, rng)
        _strands(
            canvas,
            _bundle(tufts, per_tuft, length * 0.1 + 1, rng.uniform(0.1, 1.3), rng),
            tone,
            rng,
            rng.uniform(0.3, 1),
        )


def hair(canvas: np.ndarray, rng: Generator) -> None:
    body = _body(rng)
    _fill(canvas, body, rng, softness=rng.choice([1, 4, 8, 14]))
    length, tone, curl = _log_uniform(rng, 140, 700), _Tones(rng), _log_uniform(rng, 0.02, 0.35)
    lean, fall = rng.uniform(0.6, 2), rng.uniform(0, 2 * np.pi)
    for locks, per_lock, depth in [
        (rng.integers(60, 160), 22, 120),
        (rng.integers(15, 70), int(rng.integers(8, 40)), 40),
        (rng.integers(40, 450), 1, 30),
    ]:
        roots, outward = _roots(body, rng, locks, depth)
        lean *= 0.85  # the outer coats stand off more
        heading = outward + lean * np.sign(np.sin(fall - outward)) + rng.normal(0, 0.2, locks)
        guides = _walk(
            roots, heading, length * rng.uniform(0.3, 1, locks), 20, curl * (1.5 if per_lock == 1 else 1), rng
        )
        strands = _bundle(guides, per_lock, _log_uniform(rng, 4, 22), rng.uniform(0.3, 2), rng)
        _strands(canvas, strands, tone, rng, rng.uniform(0.25, 1) if per_lock == 1 else rng.uniform(0.55, 1))


def foliage(canvas: np.ndarray, rng: Generator) -> None:
    body, tone = _body(rng), _Tones(rng, rng.uniform(0.2, 0.6))
    length, slimness = _log_uniform(rng, 45, 300), _log_uniform(rng, 0.04, 0.4)
    if rng.random() < 0.4:
        _fill(canvas, cv2.erode(body, np.ones((61, 61))), rng, tone=rng.uniform(0.2, 1))
    count = int(np.clip(rng.uniform(1, 4) * cv2.countNonZero(body) / (length**2 * slimness), 12, 900))
    roots, outward = _roots(body, rng, count, depth=600)
    ribs = _walk(
        roots,
        outward + rng.normal(0, rng.uniform(0.2, 1.5), count),
        length * rng.uniform(0.5, 1.2, count),
        12,
        0.07,
        rng,
    )
    profile = np.sin(np.pi * np.linspace(0, 1, 13) ** rng.uniform(0.6, 1.6)).clip(0) ** rng.uniform(0.5, 1.2)
    across = (
        np.gradient(ribs, axis=1)[..., ::-1]
        * (1, -1)
        * 12
        * slimness
        * profile[:, None]
        * rng.uniform(0.3, 1, (count, 1, 1))
    )
    stems, gloom = rng.random() < 0.5, rng.uniform(0.25, 1)
    for number, (rib, width) in enumerate(zip(ribs, across, strict=True)):
        colour = tone(gloom + (1 - gloom) * number / count)
        if stems and number % 3 == 0:
            _lines(canvas, np.array([[rib[0], rib[0] - (rib[6] - rib[0]) * 2]]), colour, rng.integers(2, 7))
        cv2.fillPoly(
            canvas,
            [_fixed(np.concatenate([rib + width, (rib - width)[::-1]]))],
            colour,
            cv2.LINE_8,
            SUBPIXEL_BITS,
        )
        fold = (*(np.array(colour[:3]) * rng.uniform(0.7, 1.2)), 255)
        cv2.fillPoly(
            canvas, [_fixed(np.concatenate([rib + width, rib[::-1]]))], fold, cv2.LINE_8, SUBPIXEL_BITS
        )


def threads(canvas: np.ndarray, rng: Generator) -> None:
    """Fringes, cords, twigs and wires."""
    body, tone = _body(rng), _Tones(rng, tint=rng.uniform(0, 0.7))
    _fill(canvas, body, rng)
    width, fall = _log_uniform(rng, 3, 22), rng.uniform(0, 2 * np.pi)
    count = int(_log_uniform(rng, 300, 2600) / width)
    roots, outward = _roots(body, rng, count, depth=300)
    heading = (outward if rng.random() < 0.4 else fall) + rng.normal(0, _log_uniform(rng, 0.05, 0.6), count)
    for cord in _walk(roots, heading, rng.uniform(150, 650, count), 14, _log_uniform(rng, 0.02, 0.2), rng):
        colour, thickness = tone(), width * rng.uniform(0.7, 1.3)
        _lines(canvas, cord[None], (*(np.array(colour[:3]) * rng.uniform(0.5, 0.9)), 255), round(thickness))
        _lines(canvas, cord[None] + thickness / 10, colour, round(thickness / 2))


def net(canvas: np.ndarray, rng: Generator) -> None:
    body, tone = _body(rng), _Tones(rng)
    pitch, angle = _log_uniform(rng, 9, 60), rng.uniform(0, np.pi)
    width = max(round(pitch * rng.uniform(0.08, 0.35)), 1)
    along, offset = np.meshgrid(np.linspace(-800, 800, 24), np.arange(-800, 800, pitch))
    for _ in range(rng.integers(1, 3)):
        warp = _noise(rng, 4, 128) * rng.uniform(0, 30)
        for turn in (angle, angle + rng.uniform(0.8, 1.6)):
            wires = (
                np.stack(
                    [
                        along * np.cos(turn) - offset * np.sin(turn),
                        along * np.sin(turn) + offset * np.cos(turn),
                    ],
                    -1,
                )
                + SIDE / 2
            )
            _lines(canvas, wires + _at(warp, wires)[..., None], tone(), width)
        angle += rng.normal(0, 0.15)
    canvas[body == 0] = 0
    _frame(canvas, body, tone, rng)


def veil(canvas: np.ndarray, rng: Generator) -> None:
    """Glass and thin cloth: folds of partial cover."""
    body, tone = _body(rng), _Tones(rng)
    folds = (
        np.sin(_noise(rng, 4, 256) * rng.uniform(1, 7)) * rng.uniform(0.2, 1.2) + _noise(rng, 7, 256) * 0.6
    )
    cover = cv2.resize(1 - np.exp(-np.exp(folds + rng.uniform(-1.5, 0.5))), (SIDE, SIDE))
    _fill(canvas, (body * cover).astype(np.uint8), rng, tone=1.4)
    _frame(canvas, body, tone, rng)


def solid(canvas: np.ndarray, rng: Generator) -> None:
    for _ in range(rng.integers(1, 3)):
        _fill(canvas, _body(rng), rng, tone=rng.uniform(0.7, 1.2))
    if rng.random() < 0.4:
        _rods(canvas, _Tones(rng), rng)


KINDS: dict[str, Callable[[np.ndarray, Generator], None]] = {
    painter.__name__: painter for painter in (fur, hair, foliage, threads, net, veil, solid)
}


class _Tones:
    """Opaque colours scattered around the mid tone."""

    def __init__(self, rng: Generator, contrast: float | None = None, tint: float | None = None) -> None:
        self.rng = rng
        self.contrast = _log_uniform(rng, 0.08, 0.55) if contrast is None else contrast
        self.tint = rng.uniform(0, 0.1) if tint is None else tint

    def __call__(self, gain: float = 1) -> tuple[float, ...]:
        factor = np.exp(self.rng.normal(0, self.contrast) + self.rng.normal(0, self.tint, 3))
        return (*np.minimum(MID_TONE * gain * factor, 255).tolist(), 255)


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _noise(rng: Generator, cells: Count, side: int) -> np.ndarray:
    return cv2.resize(
        rng.standard_normal((cells, cells), np.float32), (side, side), interpolation=cv2.INTER_CUBIC
    )


def _at(field: np.ndarray, points: np.ndarray) -> np.ndarray:
    x, y = np.moveaxis((points * len(field) / SIDE).astype(int).clip(0, len(field) - 1), -1, 0)
    return field[y, x]


def _body(rng: Generator) -> np.ndarray:
    """A mask with bays and holes that covers about a third of the canvas; sometimes with straight sides."""
    axis = np.linspace(-1, 1, 256, dtype=np.float32)
    field = _noise(rng, rng.integers(3, 8), 256) + _noise(rng, rng.integers(10, 40), 256) * _log_uniform(
        rng, 0.01, 0.25
    )
    field -= rng.uniform(0.5, 4) * (axis**2 + axis[:, None] ** 2)
    level = np.quantile(field[::4, ::4], rng.uniform(0.55, 0.75))
    mask = cv2.compare(cv2.resize(field, (SIDE, SIDE)), float(level), cv2.CMP_GT)
    if rng.random() < 0.25:
        outlines = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        mask = cv2.fillPoly(
            np.zeros_like(mask), [cv2.approxPolyDP(line, rng.uniform(5, 30), True) for line in outlines], 255
        )
    return mask


def _fill(
    canvas: np.ndarray, cover: np.ndarray, rng: Generator, softness: float = 0, tone: float = 1
) -> None:
    if softness:
        cover = cv2.blur(cover, (int(3 * softness),) * 2)
    grey = min(int(MID_TONE * tone * rng.uniform(0.75, 1.05)), 255)
    shade = cv2.convertScaleAbs(cover, alpha=grey / 255)
    _over(canvas, cv2.merge([shade, shade, shade, cover]))


def _over(canvas: np.ndarray, layer: np.ndarray) -> None:
    through = cv2.merge([255 - cv2.extractChannel(layer, 3)] * 4)
    cv2.add(cv2.multiply(canvas, through, scale=1 / 255), layer, canvas)


def _roots(body: np.ndarray, rng: Generator, count: Count, depth: float) -> tuple[np.ndarray, np.ndarray]:
    """Points in the body, most within `depth` of its outline, and the outward angle at each."""
    inside = cv2.distanceTransform(np.ascontiguousarray(body[::4, ::4]), cv2.DIST_L2, 3)
    y, x = np.nonzero(inside)
    chance = np.exp(-inside[y, x].astype(float) * 8 / depth) + 0.03
    chosen = rng.choice(len(y), count, p=chance / chance.sum())
    y, x = y[chosen], x[chosen]
    dy, dx = np.gradient(cv2.blur(inside, (9, 9)))
    return (np.stack([x, y], 1) + rng.random((count, 2))) * 4, np.arctan2(-dy[y, x], -dx[y, x])


def _walk(
    roots: np.ndarray, heading: np.ndarray, lengths: np.ndarray, steps: int, curl: float, rng: Generator
) -> np.ndarray:
    """Smooth curves, N x (steps + 1) x 2."""
    count = len(roots)
    wave = np.sin(np.arange(steps) * rng.uniform(0.1, 0.7, (count, 1)) + rng.uniform(0, 7, (count, 1)))
    turns = curl * (wave * rng.normal(0, 1.3, (count, 1)) + rng.normal(0, 0.6, (count, 1)))
    angles = heading[:, None] + turns.cumsum(1)
    moves = np.stack([np.cos(angles), np.sin(angles)], -1) * (lengths / steps)[:, None, None]
    return np.concatenate([roots[:, None], moves], 1).cumsum(1)


def _bundle(guides: np.ndarray, strands: int, width: float, flare: float, rng: Generator) -> np.ndarray:
    """Several strands of unequal length along each guide; `flare` under 1 gathers their tips."""
    curves = guides.repeat(strands, 0)
    count, points = curves.shape[:2]
    along = np.linspace(0, 1, points)[:, None]
    start = rng.normal(0, width, (count, 1, 2))
    end = (start + rng.normal(0, width * 0.6, (count, 1, 2))) * flare
    curves = curves + start * (1 - along) + end * along
    last = rng.integers(points // 2, points, (count, 1))
    return curves[np.arange(count)[:, None], np.minimum(np.arange(points), last)]


def _strands(canvas: np.ndarray, curves: np.ndarray, tone: _Tones, rng: Generator, opacity: float) -> None:
    """Strands finer than a pixel are drawn a pixel wide and faint. Their tips are fainter still."""
    groups = np.array_split(
        curves[rng.permutation(len(curves))] if rng.random() < 0.5 else curves, min(len(curves), 40)
    )
    colours = [tone() for _ in groups]
    tip, gain = curves.shape[1] * 2 // 3, rng.uniform(0.9, 1.3)
    for part, strength in ((slice(tip, None), opacity * rng.uniform(0.45, 1)), (slice(tip + 1), opacity)):
        layer = np.zeros_like(canvas)
        for group, colour in zip(groups, colours, strict=True):
            _lines(layer, group[:, part], (*(np.array(colour[:3]) * gain), 255), 1)
        _over(canvas, cv2.convertScaleAbs(layer, alpha=strength))


def _frame(canvas: np.ndarray, body: np.ndarray, tone: _Tones, rng: Generator) -> None:
    outlines = cv2.findContours(body, cv2.RETR_LIST, cv2.CHAIN_APPROX_TC89_L1)[0]
    cv2.polylines(canvas, outlines, True, tone(), int(_log_uniform(rng, 2, 36)))
    _rods(canvas, _Tones(rng, 0.5, 0.3), rng)


def _rods(canvas: np.ndarray, tone: _Tones, rng: Generator) -> None:
    for ends in rng.uniform(0, SIDE, (rng.integers(1, 5), 1, 2, 2)):
        _lines(canvas, ends, tone(), int(_log_uniform(rng, 6, 70)))


def _lines(canvas: np.ndarray, curves: np.ndarray, colour: tuple[float, ...], width: Count) -> None:
    smoothing = cv2.LINE_AA if width <= 1 else cv2.LINE_8
    cv2.polylines(canvas, _fixed(curves), False, colour, max(int(width), 1), smoothing, SUBPIXEL_BITS)


def _fixed(points: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(points * 2**SUBPIXEL_BITS, np.int32)
