"""Reading a field that holds up to two directions at each place (Bessmeltsev and Solomon 2019)."""

import numpy as np

from studio.assistants.tracer.skeleton import values_at
from studio.imaging.chains import dot, unit

CROSSING_POWER = 4  # on the strength of the second moment, which two directions weaken
ALONG = 0.6  # the least cosine between a line and the direction that it follows


def _at(plane: np.ndarray, points: np.ndarray) -> np.ndarray:
    return values_at(plane, points / 2 - (0.25 + 0.25j))


def tangents(field: np.ndarray, points: np.ndarray, headings: np.ndarray) -> np.ndarray:
    """The field's direction at each point, pointing as `headings` do. Its length, 0..1, is its clarity."""
    second = _at(field[0], points)
    direction = np.sqrt(unit(second))
    agreement = dot(direction, headings)
    clarity = np.abs(second).clip(max=1) ** CROSSING_POWER * (np.abs(agreement) > ALONG)
    return direction * np.sign(agreement) * clarity


def misfit(field: np.ndarray, points: np.ndarray, headings: np.ndarray) -> np.ndarray:
    """0 where a line at `points` runs in one of the field's directions, and 1 from 30 degrees off.

    `field` is 2 x H/2 x W/2 complex: the mean second and fourth powers of those directions. Where it is
    weak, any heading fits.
    """
    second, fourth = (_at(each, points) for each in field)
    doubled = unit(headings) ** 2
    # This polynomial's roots are the squares of the two directions.
    residual = np.abs(doubled**2 - 2 * second * doubled + 2 * second**2 - fourth)
    return np.minimum(residual, 1) * np.maximum(np.abs(second), np.abs(fourth)).clip(max=1)
