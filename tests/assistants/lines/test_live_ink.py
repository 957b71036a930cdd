from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from studio.assistants.lines.live_ink import LiveInk
from studio.assistants.lines.style import LineStyle
from studio.document import Brush, Document, PaintLayer, Stroke, Tiles
from studio.document.brush import paint_stroke
from studio.document.ink import coverage
from studio.document.stroke_order import with_stroke
from studio.files.drawings import open_drawing
from studio.paths import RESOURCES
from studio.runtime.progress import Progress
from tests.assistants.lines.sketches import SIDE, agreement, clean, passes, rough

BLANK = Document(SIDE, SIDE, (PaintLayer("Rough", Tiles()),))
STYLE, BLACK = LineStyle(), (0, 0, 0)


def draw(document, points, pressure=0.7, pause=0.5, **brush):
    layer = document.layers[0]
    time = (layer.strokes[-1].end if layer.strokes else 0) + pause
    stroke = Stroke(Brush(**brush), np.hstack([points, np.tile([pressure, 0, 0, time], (len(points), 1))]))
    tiles = paint_stroke(layer.tiles, stroke, document.rect)
    return replace(document, layers=(with_stroke(layer, stroke, tiles, None),))


def arc(y, left=40, right=340):
    x = np.linspace(left, right, 40)
    return np.stack([x, y + 30 * np.sin((x - 40) / 95)], 1)


def live(document, style=STYLE):
    return LiveInk(document, 0.5, None, style, BLACK, Progress())


def height_at(line, x):
    return line.samples[np.abs(line.samples[:, 0] - x).argmin(), 1] - 30 * np.sin((x - 40) / 95)


def test_a_lone_stroke_is_inked_as_drawn():
    [line] = live(draw(BLANK, arc(100), 1.0, size=4)).ink.items
    assert line.samples[[0, -1], :2] == pytest.approx(arc(100)[[0, -1]], abs=0.01)
    assert height_at(line, 200) == pytest.approx(100, abs=0.1)
    assert line.samples[:, 2] == pytest.approx(4)


@settings(max_examples=6)
@given(st.integers(0, 1000))
def test_passes_in_any_order_become_one_sealed_line_as_they_are_drawn(seed):
    document, following, strokes = BLANK, live(BLANK), passes(seed)
    for index in np.random.default_rng(seed).permutation(len(strokes)):
        following.follow(document := draw(document, strokes[index], size=3), STYLE, BLACK)
    ink = coverage(following.ink, document.rect)
    assert following.is_exact
    assert np.array_equal(ink, coverage(live(document).ink, document.rect))
    assert agreement(255 - ink, clean(seed)) > 0.95
    regions, _ = ndimage.label(ink < 128)
    assert regions[SIDE // 2, SIDE // 2] != regions[0, 0]


@settings(max_examples=25)
@given(st.integers(0, 10_000), st.sampled_from([0, 0.3, 4, 30]), st.sampled_from(["pencil", "ink"]))
def test_any_taps_and_scrawls_give_sound_ink(seed, step, kind):
    rng, document, following = np.random.default_rng(seed), BLANK, live(BLANK)
    for _ in range(8):
        points = rng.uniform(0, 20, 2) + rng.normal(0, step, (rng.integers(1, 9), 2)).cumsum(0)
        document = draw(document, points, rng.choice([0, 0.2, 1]), kind=kind, size=rng.uniform(1, 20))
        following.follow(document, STYLE, BLACK)
    assert np.isfinite(following.ink.boxes).all()
    assert np.abs(following.ink.boxes).max(initial=0) < 100 + 20 * step


def test_an_area_blacked_in_with_many_strokes_stays_black():
    document = BLANK
    for y in range(100, 160, 5):
        document = draw(document, arc(y, 100, 260), 1.0, kind="ink", size=9)
    assert (coverage(live(document).ink, BLANK.rect)[135:175, 190] > 127).all()


def test_a_firm_redraw_replaces_the_line_under_it():
    loose = draw(draw(BLANK, arc(100), 0.5), arc(102), 0.5)
    [line] = live(draw(loose, arc(106), 0.9, pause=3)).ink.items
    assert height_at(line, 200) == pytest.approx(106, abs=0.3)


def test_a_stroke_that_goes_to_and_fro_is_one_line():
    [line] = live(draw(BLANK, np.vstack([arc(100), arc(102)[::-1], arc(104)]))).ink.items
    assert height_at(line, 200) == pytest.approx(102, abs=0.7)


def test_double_lines_and_hatching_stay_apart_and_guides_go():
    document = draw(BLANK, arc(40), 0.3, color=(90, 170, 230))
    for y in (100, 113):
        document = draw(document, arc(y))
    for step in range(0, 60, 12):
        document = draw(document, np.linspace((100 + step, 200), (100 + step, 270), 9))
        document = draw(document, np.linspace((90, 210 + step), (160, 210 + step), 9))
    assert len(live(document).ink) == 12


def test_dashes_stay_apart_and_a_spiral_fills_its_spot():
    document, angle = BLANK, np.linspace(0, 8 * np.pi, 120)
    for x in range(40, 170, 26):
        document = draw(document, np.linspace((x, 50), (x + 16, 50), 5), size=6)
    spiral = 200 + np.stack([np.cos(angle), np.sin(angle)], 1) * angle[:, None] * 0.4
    ink = live(draw(document, spiral, size=6)).ink
    assert len(ink) == 6
    assert coverage(ink, BLANK.rect)[194:206, 194:206].min() > 200


def test_a_light_hand_is_still_inked():
    assert len(live(draw(draw(BLANK, arc(100), 0.15), arc(200), 0.18)).ink) == 2


@pytest.mark.parametrize("style", [STYLE, LineStyle(even=True, boldness=2)])
def test_a_new_stroke_and_its_undo_leave_other_lines_alone(style):
    before = draw(draw(draw(draw(BLANK, arc(40)), arc(42)), arc(120)), arc(200))
    following = live(before, style)
    lines = set(following.ink.items)
    following.follow(draw(before, arc(300), 1.0, size=9), style, BLACK)
    assert lines < set(following.ink.items)
    following.follow(before, style, BLACK)
    assert lines == set(following.ink.items)


def test_an_eraser_cuts_the_ink():
    document = draw(BLANK, arc(100))
    following = live(document)
    following.follow(
        draw(document, np.array([(200.0, 50), (200, 200)]), kind="eraser", size=40), STYLE, BLACK
    )
    assert len(following.ink) == 2
    assert not coverage(following.ink, document.rect)[:, 188:212].any()


@pytest.mark.parametrize("even", [False, True])
def test_the_ink_grows_with_a_scaled_layer(even):
    small, style = draw(BLANK, arc(100) / 3, size=3), LineStyle(even=even)
    following = live(small, style)
    width = following.ink.items[0].samples[:, 2].mean()
    following.follow(replace(small, layers=(small.layers[0].warped(3 * np.eye(2, 3)),)), style, BLACK)
    assert following.ink.items[0].samples[:, 2].mean() == pytest.approx(3 * width, rel=0.05)


def test_a_stroke_on_a_scan_is_spliced_into_its_ink():
    scan = Document(
        SIDE, SIDE, (PaintLayer.from_array("Scan", np.dstack([rough()] * 3 + [0 * rough() + 255])),)
    )
    following, document = live(scan), draw(scan, np.linspace((200, 190), (370, 200), 20), size=3)
    following.follow(document, STYLE, BLACK)
    spliced, whole = (255 - coverage(each.ink, scan.rect) for each in (following, live(document)))
    assert not following.is_exact
    assert agreement(spliced, whole) > 0.98
    assert spliced[190:200, 280].min() < 100


def test_the_teapot(shared):
    document = open_drawing(shared.parent / "cases" / "clean-teapot.ora").document
    ink = coverage(live(document).ink, document.rect) > 127

    def crossings(pixels):
        return ndimage.label(pixels)[1]

    assert crossings(ink[630:690, 1000]) == 2  # the arcs
    assert ndimage.label(~ink[895:985, 785:915])[1] == 7 * 4 + 1  # the crosshatch
    assert crossings(ink[850, 1500:1600]) == 1  # the handle's passes
    assert not ink[700:720, 980:1020].any()  # a guide


def test_an_overdrawn_spiral_is_followed_to_both_of_its_ends():
    angle = np.linspace(0, 4.5 * np.pi, 200)
    spiral = 190 + np.stack([np.cos(angle), np.sin(angle)], 1) * (14 + 1.2 * angle + 0.04 * angle**3)[:, None]
    [line] = live(draw(draw(BLANK, spiral, size=2), spiral + 1, size=2)).ink.items
    assert not line.closed
    assert np.sort(line.samples[[0, -1], 1]) == pytest.approx(spiral[[0, -1], 1], abs=4)


def test_each_part_of_the_sample_can_be_filled_alone():
    document = open_drawing(RESOURCES / "sample.ora").document
    regions, _ = ndimage.label(coverage(live(document).ink, document.rect) < 128)
    # The paper, two leaves, four parts of the mug and twelve of the fox.
    assert np.count_nonzero(np.bincount(regions.ravel())[1:] > 400) == 19
