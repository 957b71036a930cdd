"""The geometry of a synthetic rough: over-drawing, construction lines, hatching, dashes and fur."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from studio.assistants.tracer.skeleton import xy
from studio.imaging.chains import ragged, unit
from trainer.distributions import log_uniform
from trainer.lines.drawings import Polylines


@dataclass
class Strokes(Polylines):
    """Polylines with a point for each pixel of their length."""

    pressure: np.ndarray  # for each point, about 0..1


@dataclass(frozen=True)
class StrokeStyle:
    passes: float  # strokes over a point of a contour; 0 follows each line exactly, once
    spread: float  # how far a stroke strays, in pixels
    length: float  # of a stroke, in pixels
    unevenness: float  # of pressure
    refines: bool  # one pass is firm and close, and the others light and loose
    worried: float  # the share of lines that are gone over many more times, and more widely
    swells: bool = False  # a brush: pressure sets its width, and it runs over its neighbours

    @classmethod
    def random(cls, rng: np.random.Generator, spread: float) -> "StrokeStyle":
        passes = log_uniform(rng, 1.2, 5.5) if spread else 0
        length, worried = log_uniform(rng, 22, 320), rng.uniform(0.1, 0.5) * (rng.random() < 0.25)
        return cls(passes, spread, length, rng.uniform(0, 0.5), rng.random() < 0.3, worried)


def pressure_along(
    rng: np.random.Generator, strokes: Polylines, level: np.ndarray, unevenness: float
) -> np.ndarray:
    """Pressure for each point: its stroke's `level`, wavering, and fading towards the ends."""
    _, count = strokes.spans()
    stroke, place = ragged(count)
    fade = 1 + rng.uniform(0, 1, (2, len(count))) * np.minimum(count / 2, unevenness * 90)
    ends = np.minimum((place + 1) / fade[0, stroke], (count[stroke] - place) / fade[1, stroke]).clip(0, 1)
    knots = rng.normal(0, unevenness * 0.6, len(place) // 25 + 2)
    lifts = rng.random(len(knots) + 1) < unevenness / 10  # the pencil all but leaves the paper
    knots -= 1.3 * np.convolve(lifts, (1, 1), "valid")
    waver = np.interp(np.arange(len(place)) / 25, np.arange(len(knots)), knots)
    return level[stroke] * (0.25 + 0.75 * ends) * np.exp(waver)


def jittered(rng: np.random.Generator, strokes: Polylines, style: StrokeStyle) -> Strokes:
    """Given strokes, each nudged a little, with a pressure."""
    first, count = strokes.spans()
    owner, _ = ragged(count)
    strokes = Polylines(strokes.points + rng.normal(0, 0.25 * style.spread, (len(first), 2))[owner], owner)
    level = np.exp(rng.normal(0, style.unevenness * 1.3, len(first))).clip(0.3, 1.5)
    return Strokes(strokes.points, strokes.owner, pressure_along(rng, strokes, level, style.unevenness))


def _split_at_corners(lines: Polylines) -> Polylines:
    ahead, behind = np.roll(lines.points, -2, 0) - lines.points, lines.points - np.roll(lines.points, 2, 0)
    turn = np.abs(np.angle((ahead @ (1, 1j)) * np.conj(behind @ (1, 1j))))
    turn[np.roll(lines.owner, -3) != np.roll(lines.owner, 3)] = 0
    corner = (turn > 0.9) & (turn >= np.roll(turn, 1)) & (turn > np.roll(turn, -1))
    return Polylines(lines.points, lines.owner + np.cumsum(corner))


def overdraw(rng: np.random.Generator, lines: Polylines, style: StrokeStyle, room: np.ndarray) -> Strokes:
    """Several overlapping strokes for each line, which overshoot its ends and corners.

    `room`, 0..1 for each point, scales the spread: crowded detail is drawn more tightly.
    """
    if not style.passes:
        return jittered(rng, lines, style)
    lines = _split_at_corners(lines)
    first, count = lines.spans()
    passes = np.maximum(style.passes * np.exp(rng.normal(0, 0.4, len(first))), 1).round().astype(int)
    passes[rng.random(len(first)) < rng.uniform(0, 0.35)] = 1  # details get one stroke
    is_worried = rng.random(len(first)) < style.worried
    passes[is_worried] = rng.integers(6, 16, is_worried.sum())
    passes[count < 10] = np.minimum(passes[count < 10], 2)

    # Each pass covers its line in pieces; the passes after the first leave some out.
    line, rank = ragged(passes)
    pieces = np.ceil(count[line] / style.length * rng.uniform(0.6, 1.5, len(line))).astype(int)
    of_pass, piece = ragged(pieces)
    chosen = (rank[of_pass] == 0) | (rng.random(len(piece)) < 0.85)
    of_pass, piece = of_pass[chosen], piece[chosen]
    line, rank, pieces, n = line[of_pass], rank[of_pass], pieces[of_pass], len(piece)
    span = count[line] / pieces
    overlap = rng.uniform(-0.02, rng.uniform(0.1, 0.5), (2, n)) * span
    overshoot = rng.normal(0.3, 1.3, (2, n)) * np.minimum(style.spread + 0.4, count[line] / 12)
    start = np.maximum(piece * span - overlap[0], 0) - overshoot[0]
    stop = np.minimum((piece + 1) * span + overlap[1], count[line]) + overshoot[1]
    stroke, place = ragged(size := np.maximum(stop - start, 2).round().astype(int))

    along = start.round().astype(int)[stroke] + place
    on_line = along.clip(0, count[line][stroke] - 1)
    index = first[line][stroke] + on_line
    inward = np.where(along < 0, 1, -1) * (count[line][stroke] > 1)
    beyond = (lines.points[index] - lines.points[index + inward * (along != on_line)]) * np.abs(
        along - on_line
    )[:, None]

    spread = style.spread * np.exp(rng.normal(0, 0.3, len(first))) * np.minimum(count / 40, 1) ** 0.7
    spread = np.where(is_worried, np.minimum(2 * spread + 0.8, np.maximum(spread, 4.5)), spread)
    level = np.exp(rng.normal(0, style.unevenness, n)).clip(0.4, 1.5)
    level *= np.exp(-np.abs(rng.normal(0, style.unevenness * 1.3, len(first)))).clip(0.3)[line]
    looseness = np.ones(n)
    if style.refines:
        looseness = np.where(rank == 0, 0.2, 1.4)
        level *= np.where(rank == 0, 1, rng.uniform(0.25, 1))
    t = (2 * place / size[stroke] - 1)[:, None]
    a, b, c, d = (rng.normal(0, 1, (4, n, 2)) * (spread[line] * looseness)[:, None])[:, stroke]
    reach = np.minimum(size / (14 * style.spread), 1)[stroke, None]  # a short stroke cannot swing far
    stray = 0.8 * a + reach * t * (0.8 * b + t * (0.7 * c + 0.5 * t * t * d))

    # The eye takes the middle of a bundle for the line, so keep the middle on the line.
    result = Polylines(lines.points[index] + beyond, stroke)
    pressure = pressure_along(rng, result, level, style.unevenness)
    weight = pressure * np.where(looseness < 1, 8, 1)[stroke]
    sums = np.stack([np.bincount(index, weight * part, len(lines.owner)) for part in (*stray.T, 1)], 1)
    sums = gaussian_filter1d(sums, 7, axis=0)[index]
    stray -= 0.9 * sums[:, :2] / sums[:, 2:]
    return Strokes(result.points + stray * room[index, None], stroke, pressure)


def construction(rng: np.random.Generator, size: int) -> Strokes:
    """Axes, boxes and ovals that block a figure in: light and long."""
    curves, t = [], np.linspace(0, 1, 48)
    shape: np.ndarray
    for _ in range(rng.integers(1, 7)):
        centre, turn = rng.uniform(0, size, 2) @ (1, 1j), np.exp(1j * rng.uniform(0, 7))
        if rng.random() < 0.5:
            shape = (t - 0.5) * rng.uniform(90, 500) + 1j * (t - 0.5) ** 2 * rng.normal(0, 50)
        else:
            angle, radius = t * rng.uniform(3, 8), rng.uniform(22, 130)
            shape = radius * (np.cos(angle) + 1j * rng.uniform(0.5, 1) * np.sin(angle))
        for _ in range(rng.integers(1, 4)):
            curve = centre + rng.normal(0, 2, 2) @ (1, 1j) + shape * turn * np.exp(1j * rng.normal(0, 0.03))
            curves.append(xy(curve))
    strokes = Polylines.of(curves).resampled()
    pressure = pressure_along(rng, strokes, rng.uniform(0.5, 1.1, len(curves)), 0.4)
    return Strokes(strokes.points, strokes.owner, pressure)


def hatching(
    rng: np.random.Generator, size: int, spacing: float, patches: int, longest: float = 70
) -> Strokes:
    """Patches of parallel strokes, some of them crossed."""
    centre = rng.uniform(0, size, (patches, 2)) @ (1, 1j)
    centre[1::3] = centre[::3][: len(centre[1::3])]
    turn = np.exp(1j * (rng.uniform(0, 7) + rng.normal(0, rng.uniform(0, 1), patches)))
    count, length = rng.integers(5, 26, patches), rng.uniform(1 / 7, 1, patches) * longest
    patch, place = ragged(count)
    across = (place - count[patch] / 2 + rng.normal(0, 0.22, len(patch))) * spacing
    middle = 1j * across + across * rng.normal(0, 0.5, patches)[patch] + rng.normal(0, 2.5, len(patch))
    half = length[patch] / 2 * np.exp(rng.normal(0, 0.2, len(patch)) + 1j * rng.normal(0, 0.05, len(patch)))
    ends = (centre[patch] + turn[patch] * (middle + np.array([[-1], [1]]) * half)).T.ravel()
    strokes = Polylines(xy(ends), np.arange(len(ends)) // 2).resampled()
    level = rng.uniform(0.5, 1.1, patches)[patch] * rng.uniform(0.7, 1.2, len(patch))
    return Strokes(strokes.points, strokes.owner, pressure_along(rng, strokes, level, 0.35))


def scribbles(rng: np.random.Generator, size: int, spacing: float, patches: int) -> Strokes:
    """Shading by a pencil that goes to and fro without lifting, in arcs from the wrist."""
    curves = []
    for _ in range(patches):
        count, length = int(rng.integers(8, 60)), log_uniform(rng, 14, 160)
        swing = np.linspace(0, count - 1, 8 * count)
        turns = np.resize((-0.5, 0.5), count) * rng.uniform(0.6, 1.2, count) * length
        along = np.interp(swing, range(count), turns)
        across = np.interp(swing, range(count), (np.arange(count) + rng.normal(0, 0.7, count)) * spacing)
        across = across - across.mean() + along**2 / length * rng.normal(0, 0.35)
        shape = along + across * (1j + rng.normal(0, 0.5))
        curves.append(xy(rng.uniform(0, size, 2) @ (1, 1j) + shape * np.exp(1j * rng.uniform(0, 7))))
    strokes = Polylines.of(curves).within(-4, size + 4).resampled()
    level = rng.uniform(0.6, 1.1, len(strokes.spans()[0]))
    return Strokes(strokes.points, strokes.owner, pressure_along(rng, strokes, level, 0.45))


def borders(rng: np.random.Generator, size: int) -> Polylines:
    """One or two ruled lines right across a crop, as the frame of a panel is."""
    middles = rng.uniform(0.1, 0.9, (rng.integers(1, 3), 2)) * size
    turns = 1j ** rng.integers(2, size=len(middles)) * np.exp(1j * rng.normal(0, 0.3) * rng.integers(2))
    ends = (middles @ (1, 1j))[:, None] + 2 * size * np.outer(turns.round(6), (-1, 1))
    return Polylines.of(list(xy(ends))).resampled()


def dashed(rng: np.random.Generator, lines: Polylines, width: float) -> Polylines:
    """The lines, with some of them broken into dashes or dots that a pen of `width` keeps apart."""
    _, count = lines.spans()
    line, place = ragged(count)
    dash = 2 if rng.random() < 0.35 else rng.uniform(2, 14)
    period = dash + width + rng.uniform(2, 4 + 2 * width)
    return lines.only((place % period < dash) | (rng.random(len(count)) < 0.5)[line])


def tufted(rng: np.random.Generator, lines: Polylines, width: float) -> Polylines:
    """The lines, with stretches of slanting teeth, as in fur or grass, that a pen of `width` can draw."""
    first, count = lines.spans()
    line, place = ragged(count)
    pitch = (width + 1.5) * rng.uniform(2.2, 5)
    tooth, phase = np.divmod(np.arange(len(line)) / pitch + 0.2 * np.sin(place / pitch * 2.3), 1)
    tooth = tooth.astype(int).clip(0)
    is_tuft = np.repeat(rng.random(len(line) // 3 + 1) < 0.45, 3)[tooth] & (count > 4 * pitch)[line]
    height = pitch * rng.uniform(0.35, 0.9, len(line) + 1)[tooth] * is_tuft * (1 - np.abs(2 * phase - 1))
    points = lines.points @ (1, 1j)
    ahead, behind = (first[line] + (place + step).clip(0, count[line] - 1) for step in (4, -4))
    lean = rng.choice((-1, 1), (len(count), 2)) @ (rng.uniform(0.2, 1.2), 1j)
    return Polylines(
        xy(points + unit(points[ahead] - points[behind]) * lean[line] * height), line
    ).resampled()
