import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from studio.assistants.tracer.directions import misfit
from trainer.lines.drawings import Polylines
from trainer.lines.targets import direction_moments

MIDDLE = np.array([32.5 + 32.5j])


@given(st.floats(0, np.pi), st.floats(1, np.pi / 2))
def test_the_trainers_target_holds_both_directions_of_a_crossing(angle, apart):
    headings = np.exp(1j * (angle + np.array([0, apart, apart / 2 + np.pi / 2])))
    ends = MIDDLE + np.outer(headings[:2], (-30, 30))
    moments = direction_moments(Polylines.of(list(np.dstack([ends.real, ends.imag]))).resampled(), 64)
    field = (moments[..., ::2] + 1j * moments[..., 1::2]).transpose(2, 0, 1)
    first, second, neither = misfit(field, MIDDLE.repeat(3), headings)
    assert max(first, second) < 0.1 and neither > 0.4


def test_any_heading_fits_a_model_that_predicts_no_directions():
    assert not misfit(np.zeros((2, 32, 32), np.complex64), MIDDLE, np.array([1j])).any()
