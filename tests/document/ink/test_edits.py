import numpy as np
import pytest

from studio.document import InkLayer, Rect, Selection
from studio.document.fill_shapes import enclosed_area
from studio.document.ink import Ink, Line, Shape, coverage
from studio.document.ink.areas import cut, emptied, filled, rubbed_out, selected_area
from studio.document.ink.brushing import Brushing, smoothing, widening
from studio.document.ink.curves import distances
from studio.document.ink.erasing import erased, span_around
from studio.document.ink.joining import End, gaps_in, joined, joined_along
from studio.document.ink.picking import Hit, crossings, hits, item_at, lassoed
from studio.document.ink.reshaping import Pull, redrawn
from tests.document.ink.drawn import box, line, scribbles

PAGE = Rect(0, 0, 300, 300)


def circle(radius=60, turn=2 * np.pi):
    t = np.linspace(0, turn, 200)
    return Line(np.stack([150 + radius * np.cos(t), 150 + radius * np.sin(t).round(9), 0 * t + 4], 1))


def ends(item):
    return sorted(map(tuple, item.samples[[0, -1], :2].round().tolist()))


def sharpest_turn(item):
    chords = np.diff(item.samples[:, 0] + 1j * item.samples[:, 1])
    return np.abs(np.angle(chords[1:] / chords[:-1], deg=True)).max()


def trimmed(ink, point):
    hit = item_at(ink, point, 5)
    return erased(ink, {hit.item: span_around(ink.items[hit.item], hit.place, crossings(ink, hit.item))})


def test_picking_prefers_a_line_to_the_shape_under_it():
    ink = Ink([Shape((box(0, 0, 100, 100),)), line((10, 50), (200, 50)), Line([(250, 250, 6)])])
    picked = [item_at(ink, point, 6) for point in [(50, 51), (50, 56), (150, 56), (150, 70), (252, 250)]]
    assert [hit and hit.item for hit in picked] == [1, 0, 1, None, 2]


def test_erasing_stops_at_lines_that_cross_or_meet():
    ink = Ink([line((10, 100), (290, 100)), line((60, 10), (60, 200)), line((200, 102), (200, 200))])
    assert ends(trimmed(ink, (30, 100)).items[0]) == [(60, 100), (290, 100)]
    assert [ends(it) for it in trimmed(ink, (100, 100)).items[:2]] == [
        [(10, 100), (60, 100)],
        [(200, 100), (290, 100)],
    ]
    assert len(trimmed(ink, (200, 150))) == 2


def test_erasing_goes_round_a_closed_line_and_stops_where_a_line_crosses_itself():
    half, _ = trimmed(Ink([circle(), line((150, 0), (150, 300))]), (210, 150)).items
    assert ends(half) == [(150, 90), (150, 210)] and half.samples[:, 0].max() < 151
    loop = Ink([line((10, 100), (150, 100), (150, 50), (100, 50), (100, 200))])
    assert ends(trimmed(loop, (100, 180)).items[0]) == [(10, 100), (100, 100)]


def test_a_pull_fades_out_and_takes_attached_lines_along():
    ink = Ink([line((10, 100), (290, 100)), line((160, 100), (160, 250)), line((10, 115), (140, 115))])
    pulled, attached, other = Pull(ink, hits(ink, [(150, 100)], 1)[0], 60).to(0, -30).items
    assert pulled.samples[:, 1].min() == pytest.approx(70, abs=0.1)
    assert (pulled.samples[np.abs(pulled.samples[:, 0] - 150) > 63, 1] == 100).all()
    assert hits(Ink([pulled]), [attached.samples[0, :2]], 0) and ends(attached)[1] == (160, 250)
    assert other is ink.items[2]


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize(
    "pieces", [[((10, 100), (290, 100))], [((10, 100), (148, 100)), ((290, 100), (152, 100))]]
)
def test_a_redrawn_stretch_joins_the_old_line_smoothly(pieces, backwards):
    x = np.linspace(80, 220, 50)
    points = np.column_stack([x, 103 + 25 * np.sin((x - 80) / 140 * np.pi)])
    [new] = redrawn(Ink(line(*it, width=5) for it in pieces), points[:: -1 if backwards else 1], 10).items
    assert ends(new) == [(10, 100), (290, 100)]
    assert new.samples[:, 1].max() == pytest.approx(128, abs=1)
    assert sharpest_turn(new) < 15 and np.allclose(new.samples[:, 2], 5)


def test_blacks_on_a_line_follow_it():
    fill, bead = Shape((box(20, 100, 200, 200),)), Shape((box(225, 94, 237, 106),))
    ink = Ink([fill, bead, line((10, 100), (228, 100)), line((235, 100), (290, 100))])
    pulled = coverage(Pull(ink, Hit(2, 0, 90), 50).to(0, -40), PAGE)
    assert pulled[62:199, 100].min() == 255
    moved = Pull(ink, Hit(2, 0, 218), 60).to(0, -30)
    assert coverage(moved, PAGE)[68:72, 226:237].min() == 255 and not coverage(moved, PAGE)[100, 231]
    assert moved.items[3].samples[0, 1] == pytest.approx(70)


def test_a_curved_drag_closes_a_gap_along_the_drag():
    ink, arc = Ink([line((200, 100), (100, 110)), line((200, 170), (100, 160))]), np.linspace(0, np.pi, 30)
    drag = np.column_stack([100 - 20 * np.sin(arc), 135 - 25 * np.cos(arc)])
    [whole] = joined_along(ink, End(0, -1), End(1, -1), drag, 3).items
    assert whole.samples[:, 0].min() == pytest.approx(80, abs=1.5) and sharpest_turn(whole) < 30


def test_redrawing_extends_a_line_and_keeps_a_closed_one_closed():
    [longer] = redrawn(Ink([line((10, 100), (100, 100))]), np.array([(80, 101), (200, 110.0)]), 10).items
    assert ends(longer) == [(10, 100), (200, 110)]
    ink = Ink([line((10, 100), (100, 100)), line((206, 10), (206, 200))])
    assert ends(redrawn(ink, np.array([(80, 101), (200, 110.0)]), 10).items[0])[1] == (206, 110)
    [flat] = redrawn(Ink([circle()]), np.array([(192, 108), (192, 192.0)]), 10).items
    assert flat.closed and flat.samples[:, 0].max() < 201 and flat.samples[:, 0].min() < 91


def test_gaps_close_between_facing_ends_and_onto_the_line_ahead():
    hatching = [line((200 + 7 * n, 200), (200 + 7 * n, 250), width=2) for n in range(4)]
    broken = [line((10, 50), (90, 50)), line((180, 51), (100, 51)), line((190, 50), (280, 50))]
    ink = Ink([*broken, line((50, 150), (50, 60)), line((120, 150), (120, 90)), *hatching])
    whole, stem, *rest = joined(ink, gaps_in(ink, 12)).items
    assert ends(whole) == [(10, 50), (280, 50)] and sharpest_turn(whole) < 15
    assert ends(stem) == [(50, 50), (50, 150)]
    assert rest == list(ink.items[4:])


def test_joining_closes_a_ring_makes_corners_and_leaves_no_waist():
    assert joined(Ink([circle(turn=6.1)]), {End(0, 0): End(0, -1)}).items[0].closed
    corner = joined(Ink([line((10, 50), (90, 50)), line((100, 60), (100, 150))]), {End(0, -1): End(1, 0)})
    assert coverage(corner, PAGE)[50, 100] == 255
    tapered = Ink(
        [Line([(10, 50, 5), (80, 50, 5), (90, 50, 1)]), Line([(99, 50, 1), (110, 50, 5), (200, 50, 5)])]
    )
    assert joined(tapered, {End(0, -1): End(1, 0)}).items[0].samples[:, 2].min() == 5


def test_brushing_changes_the_line_that_the_pen_landed_on_or_else_all():
    ink = Ink([line((10, 100), (290, 100)), line((150, 10), (150, 200))])
    for landed, crossing in ((hits(ink, [(100, 100)], 1)[0], 4), (None, 6)):
        brush = Brushing(ink, widening(1.5), 20, landed)
        for x in [*range(100, 200, 5)] * 2:
            brush.move((x, 101), (x + 5, 101))
        assert [it.samples[:, 2].max() for it in brush.ink.items] == [6, crossing]
        assert brush.ink.items[0].samples[0, 2] == 4


def test_smoothing_takes_out_wobble_but_not_the_curve():
    samples = circle().samples + np.random.default_rng(0).normal(0, 0.7, (200, 3)) * (1, 1, 0)
    radii = np.hypot(*(smoothing(8)(samples)[5:-5, :2] - 150).T)
    assert radii.std() < 0.3 and radii.mean() == pytest.approx(60, abs=0.2)


def test_a_black_is_filled_to_its_lines_and_emptied_again():
    ink = Ink([circle(), line((0, 5), (40, 5))])
    tiles = InkLayer("", ink).tiles
    assert enclosed_area(tiles, PAGE, 20, 280) is None
    black = filled(ink, enclosed_area(tiles, PAGE, 150, 150), (0, 0, 0))
    radius, drawn = np.hypot(*(np.mgrid[:300, :300] - 149.5)), coverage(black, PAGE)
    assert drawn[radius < 61].min() == 255
    assert np.array_equal(drawn[radius > 62], coverage(ink, PAGE)[radius > 62])
    assert emptied(black, 0) == ink
    [outline] = emptied(Ink([Shape((box(50, 50, 150, 100),))]), 0).items
    assert outline.closed and Ink([outline]).bounds == Rect(50, 50, 100, 50)


def test_the_eraser_cuts_lines_and_shapes():
    ink = Ink([Shape((box(10, 10, 200, 60),)), line((10, 100), (200, 100), width=10)])
    drawn = coverage(rubbed_out(ink, np.array([(100, 0), (100, 200.0)]), 20), PAGE)
    assert not drawn[:, 91:109].any() and drawn[[30, 100], 86].min() == drawn[[30, 100], 114].min() == 255


@pytest.mark.parametrize("seed", range(5))
def test_the_two_sides_of_a_cut_make_the_whole(seed):
    ink, corners = scribbles(seed), np.random.default_rng(seed).uniform(0, 200, (5, 2))
    area = selected_area(Selection.of_polygon(corners, PAGE))
    inside, outside = cut(ink, area, True), cut(ink, area, False)
    lengths = [sum(distances(it.samples)[-1] for it in part.lines) for part in (inside, outside, ink)]
    assert lengths[0] + lengths[1] == pytest.approx(lengths[2], abs=3)
    assert coverage(inside + outside, PAGE).sum() == pytest.approx(coverage(ink, PAGE).sum(), rel=0.01)


def test_a_lasso_takes_what_lies_mostly_inside():
    ink = Ink([line((10, 10), (110, 10)), line((80, 20), (290, 20)), Shape((box(20, 30, 40, 50),))])
    assert lassoed(ink, box(0, 0, 100, 100)).tolist() == [0, 2]
