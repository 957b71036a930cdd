import numpy as np
import pytest

from studio.document import Brush, Rect, Selection, Stroke, Tiles
from studio.document.brush import paint_stroke

PAGE = Rect(0, 0, 300, 300)


def stroke(points, pressure=1.0, tilt=0, **brush):
    samples = np.zeros((len(points), 6))
    samples[:, :2], samples[:, 2], samples[:, 3] = points, pressure, tilt
    return Stroke(Brush(**{"kind": "ink", "size": 10} | brush), samples)


def alpha(drawn, base=None, **options):
    return paint_stroke(base or Tiles(), drawn, PAGE, **options).read(PAGE)[..., 3].astype(int)


def line(y=100.0, count=30):
    return np.column_stack([np.linspace(20, 280, count), np.full(count, y)])


@pytest.mark.parametrize("count", [2, 30, 900])
def test_a_see_through_line_is_even_however_densely_it_was_sampled(count):
    painted = alpha(stroke(line(count=count), opacity=0.5))[:, 30:270]
    assert np.ptp(painted, axis=1).max() <= 1
    assert painted.max() == 128


def test_edges_are_soft_and_follow_a_quarter_pixel():
    columns = [alpha(stroke(line(y)))[:, 150] for y in (100.0, 100.25)]
    centres = [np.average(np.arange(300) + 0.5, weights=column) for column in columns]
    assert centres == pytest.approx([100, 100.25], abs=0.02)
    assert columns[1].sum() / 255 == pytest.approx(10, abs=0.05)


@pytest.mark.parametrize("kind", ["pencil", "ink"])
def test_pressure_drives_width_and_darkness(kind):
    light, heavy = (alpha(stroke(line(), pressure, kind=kind)) for pressure in (0.08, 0.9))
    assert (light > 0).sum() < 0.7 * (heavy > 0).sum()
    assert light.max() < 0.9 * heavy.max()


def test_a_leaning_pencil_shades_wider():
    upright, leaning = (alpha(stroke(line(), tilt=tilt, kind="pencil")) for tilt in (0, 60))
    assert (leaning > 0).sum() > 1.6 * (upright > 0).sum()


def test_a_fast_circle_is_round_and_a_corner_stays_sharp():
    angles = np.linspace(0, 2 * np.pi, 13)
    painted = alpha(stroke(150 + 120 * np.column_stack([np.cos(angles), np.sin(angles)]), size=2))
    y, x = np.nonzero(painted[:150] > 127)
    assert np.abs(np.hypot(x - 149.5, y - 149.5) - 120).max() < 1.5  # chords would be 4 px off
    corner = alpha(stroke([(20, 20), (200, 20), (200, 200)], size=2))
    assert Rect.of_mask(corner > 127) == Rect(19, 19, 182, 182)


def test_eraser_selection_and_alpha_lock():
    base = paint_stroke(Tiles(), stroke(line()), PAGE)
    across = [(150, 20), (150, 280)]
    assert alpha(stroke(across, kind="eraser"), base)[100, [100, 150]].tolist() == [255, 0]
    box = Rect(100, 150, 100, 50)
    assert Rect.of_mask(alpha(stroke(across), selection=Selection.of_rect(box))) == Rect(145, 150, 10, 50)
    locked = paint_stroke(base, stroke(across, color=(255, 0, 0)), PAGE, alpha_lock=True).read(PAGE)
    assert np.array_equal(locked[..., 3], base.read(PAGE)[..., 3])
    assert locked[100, 150].tolist() == [255, 0, 0, 255]


def test_a_wide_brush_reaches_the_last_of_many_small_steps():
    points = [(120 + step / 2, 150) for step in range(21)]
    assert Rect.of_mask(alpha(stroke(points, size=200)) > 127) == Rect(20, 50, 210, 200)
