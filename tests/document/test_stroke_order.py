from dataclasses import replace

import numpy as np
import pytest

from studio.document import Document, PaintLayer, arrange, transform
from studio.document.merge import merged_down
from studio.document.stroke_order import order_layers, visible_strokes


def test_strokes_come_in_drawing_order_across_layers_without_hidden_ones(draw):
    document = draw(Document.blank(200, 200), [(10, 10), (190, 10)])
    lower = document.active.id
    document = draw(arrange.with_new_layer(document), [(10, 20), (190, 20)])
    upper = document.active.id
    document = draw(arrange.moved(document, lower, upper, "below"), [(10, 30), (190, 30)])
    assert [stroke.points[0, 1] for stroke in visible_strokes(document)] == [10, 20, 30]
    assert [stroke.points[0, 1] for stroke in visible_strokes(document.with_layer(lower, visible=False))] == [
        20
    ]


def test_an_eraser_cuts_a_stroke_and_drawing_there_again_does_not_bring_it_back(draw):
    line = [(10, 100), (190, 100)]
    document = draw(draw(Document.blank(200, 200), line), [(100, 50), (100, 150)], kind="eraser", size=30)
    left, right = document.active.strokes
    assert left.points[-1, 0] < 90 < 110 < right.points[0, 0]
    document = draw(draw(document, line, kind="eraser", size=30), line)
    assert len(document.active.strokes) == 1 and visible_strokes(document) == list(document.active.strokes)


@pytest.mark.parametrize("eraser", [{}, {"hardness": 0.2}, {"opacity": 0.6}])
def test_a_stroke_is_recorded_for_as_long_as_it_can_be_seen(draw, eraser):
    line, other = [(10, 100), (190, 100)], [(10, 20), (190, 20)]
    document = draw(draw(Document.blank(200, 200), other), line, kind="pencil")
    kept = document.active.strokes[0]
    while document.active.tiles.alpha_at(np.array([(100.0, 100)])).item() > 8:
        assert len(document.active.strokes) > 1
        document = draw(document, line, kind="eraser", size=40, **eraser)
    document = draw(document, line, kind="eraser", size=40, **eraser)
    assert document.active.strokes == (kept,)


def test_filling_over_strokes_removes_them(draw):
    document = draw(Document.blank(200, 200), [(10, 100), (190, 100)])
    assert not transform.color_filled(document, (255, 255, 255)).active.strokes


@pytest.mark.parametrize(("count", "expected"), [(0, [0, 0, 0]), (3, [1, 2, 3]), (7, [3, 6, 7])])
def test_order_layers_are_cumulative_thirds(count, expected):
    assert [len(paths) for paths in order_layers([np.zeros((2, 2))] * count)] == expected


def test_one_stroke_is_cut_by_length():
    ends = [paths[-1][-1].tolist() for paths in order_layers([np.array([[0.0, 0], [60, 0], [60, 30]])])]
    assert ends == [[30, 0], [60, 0], [60, 30]]


def test_strokes_that_are_whited_out_or_buried_by_a_merge_are_removed(draw):
    line = [(10, 100), (190, 100)]
    document = draw(draw(Document.blank(200, 200), [(10, 20), (190, 20)]), line)
    first = document.active.strokes[0]
    whited = draw(document, line, size=20, color=(255, 255, 255)).active.strokes
    assert [stroke.brush.size for stroke in whited] == [4, 20] and whited[0] is first
    flat = PaintLayer.from_array("", np.zeros((100, 200, 3), np.uint8), 0, 50)
    assert merged_down(document.with_added(flat)).active.strokes == (first,)
    assert len(merged_down(document.with_added(replace(flat, blend="screen"))).active.strokes) == 2
