import numpy as np
import pytest

from studio.assistants.tracer.ends import extended_ends
from studio.assistants.tracer.widths import inked_widths
from studio.document.ink.curves import packed
from studio.imaging.chains import Chains

SHAPE = 120, 120


def moves(*corners):
    """How far the last end of the last polyline is carried, where the rough is dark all over."""
    points, sizes = packed([np.array(each, complex) for each in corners])
    lines = Chains(points, sizes, np.zeros(len(sizes), bool)).resampled(points.real)[0]
    meets, solid = np.zeros(len(lines.points), bool), np.zeros(SHAPE, bool)
    return abs(extended_ends(lines, meets, ~solid, solid)[0][-1] - lines.points[-1])


def test_a_strand_is_not_hooked_to_its_neighbour():
    assert moves([10 + 50j, 110 + 50j], [30 + 54j, 70 + 54j]) == 0


def test_an_end_turns_aside_to_seal_a_region():
    assert moves([50 + 20j, 20 + 20j, 20 + 90j, 90 + 90j, 90 + 25j, 40 + 25j]) == pytest.approx(5, abs=1.5)


def test_an_end_is_carried_straight_on_to_a_line_ahead():
    assert moves([10 + 50j, 110 + 50j], [60 + 110j, 60 + 58j]) == pytest.approx(8, abs=0.5)


@pytest.mark.parametrize(("is_attached", "width"), [(True, 3), (False, 6)])
def test_a_stub_on_a_line_is_no_bead_but_a_dot_keeps_its_size(is_attached, width):
    lines = Chains(np.r_[np.arange(80), 40 + 1j * np.arange(1, 7)], np.array([80, 6]), np.zeros(2, bool))
    is_free = lines.margin == 0
    is_free[80] = not is_attached
    widths = inked_widths(lines, np.repeat([3.0, 6.0], lines.sizes), np.ones(86), is_free, 1)
    assert widths[82] == pytest.approx(width, rel=0.15)
