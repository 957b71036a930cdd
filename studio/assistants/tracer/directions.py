"""Reading a field that holds up to two directions at each place (Bessmeltsev and Solomon 2019)."""

import numpy as np

from studio.assistants.tracer.skeleton import values_at
from studio.imaging.chains import unit


def misfit(field: np.ndarray, points: np.ndarray, headings: np.ndarray) -> np.ndarray:
    """0 where a line at `points` runs in one of the field's directions, and 1 from 30 degrees off.

    `field` is 2 x H/2 x W/2 complex: the mean second and fourth powers of those directions. Where it is
    weak, any heading fits.
    """
    second, fourth = (values_at(each, points / 2 - (0.25 + 0.25j)) for each in field)
    doubled = unit(headings) ** 2
    # This polynomial's roots are the squares of the two directions.
    residual = np.abs(doubled**2 - 2 * second * doubled + 2 * second**2 - fourth)
    return np.minimum(residual, 1) * np.maximum(np.abs(second), np.abs(fourth)).clip(max=1)
