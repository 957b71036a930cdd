"""Fitting lines to the ink: each inked pixel belongs to the nearest point, and gives it weight and place."""

import cv2
import numpy as np

from studio.assistants.tracer.skeleton import chain_means, values_at
from studio.assistants.tracer.smoothing import running_mean, spline
from studio.imaging.chains import Chains

FAINTEST = 10  # coverage, of 255, that is only haze
FRINGE = 2.5  # px beyond a line's solid core in which ink still belongs to it
PLACE_ROUNDS = 2  # of `running_mean`
# Widths are smoothed over the first times their sum with the second, in px.
WIDTH_SCALE, WIDTH_BASE = 0.4, 3.0
HEAVIEST = 2.5  # times the usual line; where a rough is heavier than that, it is crowded and not bold
STUB = 4  # usual widths; a shorter branch holds the ink of its junction, and would be a bead
# Of an inker's widths: the spline's stiffness, and the power on their ratios.
STEADINESS, VARIETY = 100, 0.9
SHORTFALL = 1.12  # predicted coverage holds less than the ink that it stands for, by about this factor
# A line of the first probability may be half as thin as one of the second, which seals. That is for
# short ones: at LONG points, a line's probability counts double.
HAIRLINE, LONG = (0.3, 0.65), 60
TAPER, TIP = 5, 0.6  # an end tapers over this many widths, to this share of the thinnest line
DASH = 4  # a mark shorter than this many widths does not taper
JUNCTION_WEIGHT = 0.1  # where lines overlap or end, the ink says little about their width


def measure_lines(
    lines: Chains, coverage: np.ndarray, depth: np.ndarray, in_junction: np.ndarray, with_solids: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each point, the middle of the ink across the line, and the width of a black line with that ink.

    Points are a pixel apart. `coverage` is H x W uint8, `depth` the distance to the edge of its solid core,
    and `in_junction` a bool for each point. An end's cap stays within the coverage `with_solids`.
    """
    width, count = coverage.shape[1], len(lines.points)
    cells = np.ravel_multi_index(
        [np.rint(part).astype(np.intp) for part in (lines.points.imag, lines.points.real)],
        coverage.shape,
        "clip",
    )
    seeds, owners = np.unique(cells, return_index=True)
    away = np.ones(coverage.shape, np.uint8)
    away.flat[seeds] = 0
    distance, nearest = cv2.distanceTransformWithLabels(away, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    pixels = np.flatnonzero(coverage > FAINTEST)
    point = owners[nearest.take(pixels) - 1]  # labels count the seeds in row order
    mass = (
        coverage.take(pixels) / 255 * (distance.take(pixels) < values_at(depth, lines.points)[point] + FRINGE)
    )

    heading = lines.heading(2)
    offset = (pixels % width + 1j * (pixels // width) - lines.points[point]) * heading[point].conj()
    total = np.bincount(lines.owner[point], mass, len(lines.sizes))
    # Seeds are whole pixels, so share each pixel between the two points that it really lies across from.
    steps = np.floor(offset.real).astype(int)
    later = offset.real - steps
    held, moment = np.zeros((2, count))
    for step, part in ((steps, mass * (1 - later)), (steps + 1, mass * later)):
        target = lines.beside(point, step)
        part *= (target - point == step) | lines.closed[
            lines.owner[point]
        ]  # beyond an end lies the round cap
        held += np.bincount(target, part, count)
        moment += np.bincount(target, part * offset.imag, count)
    shift = running_mean(lines, moment, PLACE_ROUNDS) / running_mean(lines, held, PLACE_ROUNDS).clip(0.2)
    held /= (
        running_mean(lines, np.abs(lines.points[lines.ahead(1)] - lines.points[lines.ahead(-1)]), 2).clip(1)
        / 2
    )
    weight = np.where(in_junction | (lines.margin < 2), JUNCTION_WEIGHT, 1)
    widths = spline(
        lines, held, weight, (WIDTH_SCALE * (running_mean(lines, held, 2) + WIDTH_BASE)) ** 4
    ).clip(0.1)

    # A dot or a dash is mostly caps: solve area = width * length + pi / 4 * width^2.
    length = np.abs(lines.points[lines.last] - lines.points[lines.first])
    by_area = ((length**2 + np.pi * total) ** 0.5 - length) * (2 / np.pi)
    is_dot = (lines.sizes < by_area + 4) & (np.add.reduceat(in_junction, lines.first) == 0)
    widths = np.where(is_dot[lines.owner], by_area[lines.owner], widths)
    moves = heading * (1j * shift + _retraction(lines, heading, widths, with_solids))
    return lines.points + moves * ~in_junction, widths


def _retraction(lines: Chains, heading: np.ndarray, widths: np.ndarray, coverage: np.ndarray) -> np.ndarray:
    """For each point, its move along the line so that no round cap sticks out beyond the ink."""
    moves = np.zeros(len(widths))
    for ends, outward in ((lines.first, -1), (lines.last, 1)):
        cap = lines.points[ends] + outward * heading[ends] * widths[ends] / 2 * np.linspace(0, 1, 6)[:, None]
        ink = values_at(coverage, cap)
        overshoot = (1 - ink.mean(0) / ink.max(0).clip(1)) * widths[ends] / 2 * ~lines.closed
        steps = np.abs(np.arange(len(widths)) - ends[lines.owner])
        moves -= outward * (overshoot[lines.owner] - steps / 2).clip(0) * (lines.sizes > 4)[lines.owner]
    return moves


def inked_widths(
    lines: Chains, widths: np.ndarray, sure: np.ndarray, is_free: np.ndarray, sealing: float
) -> np.ndarray:
    """Measured widths as an inker would give them: changing slowly, and tapering to the `is_free` ends.

    `sure` is each point's probability. Only a short, unsure line is thinner than `sealing`.
    """
    firmness = chain_means(lines, sure) * (1 + lines.sizes / LONG)
    thinnest = sealing * np.interp(firmness, HAIRLINE, (0.5, 1))[lines.owner]
    usual = float(np.median(widths))
    is_stub = (lines.sizes < STUB * usual) & ~(is_free[lines.first] & is_free[lines.last])
    heaviest = usual * np.where(is_stub, 1, HEAVIEST)[lines.owner]
    steady = spline(lines, widths.clip(max=heaviest), np.ones(len(widths)), STEADINESS).clip(0.1)
    steady = (SHORTFALL * usual * (steady / usual) ** VARIETY).clip(thinnest)
    sizes, position = lines.sizes[lines.owner], lines.position
    from_ends = np.where(
        is_free[[lines.first, lines.last]][:, lines.owner], [position, sizes - 1 - position], np.inf
    )
    share = (from_ends.min(0) / np.minimum(TAPER * steady, sizes / 2.5)).clip(0, 1) ** 0.7
    tip = np.where(sizes > DASH * steady, np.minimum(steady, TIP * thinnest), steady)
    return tip + (steady - tip) * share
