import numpy as np
import pytest
from scipy.spatial import KDTree

from studio.document import Rect
from studio.document.ink import Ink, Line, Shape, coverage, render
from studio.document.ink.curves import subdivided
from tests.document.ink.drawn import box, line, scribbles, soft_iou

PAGE = Rect(0, 0, 100, 100)
RED, BLUE = (255, 0, 0), (0, 0, 255)


@pytest.mark.parametrize("width", [0.1, 0.4, 1, 2.5, 17])
@pytest.mark.parametrize("end", [(80, 20), (80, 33.3), (70, 70), (20, 80)])
def test_a_line_holds_as_much_ink_as_its_area(width, end):
    area = width * np.hypot(end[0] - 20, end[1] - 20) + np.pi * width**2 / 4
    drawn = coverage(Ink([line((20, 20), end, width=width)]), PAGE).sum() / 255
    assert drawn == pytest.approx(area, rel=0.03)


@pytest.mark.parametrize(
    "samples",
    [
        [(50, 50, 30)],
        [(50, 50, 30), (50, 50, 30)],
        [(10, 10, 0), (85, 70, 16)],
        [(10, 50, 12), (80, 50, 12), (15, 58, 12)],
        [(10, 50, 12), (80, 50, 12), (20, 50, 12)],
        [(50, 50, 2), (53, 50, 40), (56, 52, 3), (90, 90, 3)],
        [(50 + 4 * np.cos(t), 50 + 4 * np.sin(t), 30) for t in np.linspace(0, 5, 12)],
    ],
)
def test_a_line_covers_what_a_round_pen_would(samples):
    discs = subdivided(np.array(samples, float), 0.05)
    fine = (np.stack(np.meshgrid(range(400), range(400)), -1).reshape(-1, 2) + 0.5) / 4
    lifted = np.column_stack([discs[:, :2], np.sqrt(20**2 - (discs[:, 2] / 2) ** 2)])  # one radius for all
    inside = KDTree(lifted).query(np.pad(fine, ((0, 0), (0, 1))), distance_upper_bound=20)[0] < 20
    wanted = inside.reshape(100, 4, 100, 4).mean((1, 3)) * 255
    drawn = coverage(Ink([Line(samples)]), PAGE)
    assert soft_iou(drawn, wanted) > 0.98
    assert np.abs(drawn - wanted).max() < 110


def test_shapes_fill_by_their_rule():
    rings = box(10, 10, 60.5, 60), box(20, 20, 30, 30)
    drawn = coverage(Ink([Shape(rings)]), PAGE)
    assert (drawn[15, 15], drawn[25, 25], drawn[15, 60], drawn[15, 61]) == (255, 0, 128, 0)
    assert coverage(Ink([Shape(rings, nonzero=True)]), PAGE)[25, 25] == 255


def test_later_items_lie_on_top():
    red, blue = line((10, 50), (90, 50), color=RED), line((50, 10), (50, 90), color=BLUE)
    assert render(Ink([red, blue]), PAGE)[50, 50].tolist() == [*BLUE, 255]
    assert render(Ink([blue, red]), PAGE)[50, 50].tolist() == [*RED, 255]
    assert render(Ink([red, Line(blue.samples, BLUE, 0.2)]), PAGE)[50, 50].tolist() == [204, 0, 51, 255]


def test_a_hairline_does_not_hide_the_edge_under_it():
    ground, patch = Shape((box(0, 0, 100, 100),), RED), Shape((box(10, 10, 50.4, 90),), BLUE)
    ink = Ink([ground, patch, line((50.4, 10), (50.4, 90), width=0.01)])
    assert render(ink, PAGE)[50, 50].tolist() == pytest.approx([153, 0, 102, 255], abs=3)


@pytest.mark.parametrize("seed", range(8))
def test_a_part_is_drawn_as_in_the_whole(seed):
    ink, whole = scribbles(seed, 30, 600, (RED, BLUE)), Rect(-40, -40, 700, 700)
    part = Rect(*np.random.default_rng(seed).integers(1, 300, 4).tolist())
    wanted, drawn = render(ink, whole)[part.within(whole)], render(ink, part)
    assert np.abs(drawn.astype(int) - wanted)[np.maximum(drawn, wanted)[..., 3] > 0].max(initial=0) <= 1


def test_an_enlarged_circle_stays_round():
    turn = np.linspace(0, 2 * np.pi, 17)
    ink = Ink([Line(np.stack([8 + 5 * np.cos(turn), 8 + 5 * np.sin(turn), np.ones(17)], 1))])
    radius = np.hypot(*(np.mgrid[:160, :160] - 79.5))
    assert (
        soft_iou(coverage(ink, Rect(0, 0, 160, 160), 10), 255 * (5.5 - np.abs(radius - 50)).clip(0, 1)) > 0.97
    )
