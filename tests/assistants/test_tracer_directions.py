import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from studio.assistants.tracer.directions import misfit, tangents
from studio.assistants.tracer.smoothing import smoothed
from studio.imaging.chains import Chains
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


@given(st.floats(0, 2 * np.pi))
def test_clear_directions_take_the_wobble_out_of_a_line_whichever_way_it_runs(angle):
    heading, along = np.exp(1j * angle), np.arange(-25, 25)
    line = Chains(MIDDLE + heading * (along + 0.7j * np.sin(along / 2)), np.array([50]), np.array([False]))
    field = np.broadcast_to(np.array([heading**2, heading**4])[:, None, None], (2, 32, 32))

    def wobble(field):
        guide = 20 * tangents(field, line.points, line.heading(2))
        return np.abs(((smoothed(line, np.ones(50), 1, guide).points - MIDDLE) / heading).imag[5:-5]).max()

    assert wobble(field) < 0.2 and wobble(0 * field) > 0.6
