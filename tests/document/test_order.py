import numpy as np
import pytest

from studio.document import Document, arrange
from studio.document.order import order_layers, visible_strokes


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
    left, right = visible_strokes(document)
    assert left.points[-1, 0] < 90 < 110 < right.points[0, 0]
    document = draw(draw(document, line, kind="eraser", size=30), line)
    assert visible_strokes(document) == [document.active.strokes[-1]]


@pytest.mark.parametrize(("count", "expected"), [(0, [0, 0, 0]), (3, [1, 2, 3]), (7, [3, 6, 7])])
def test_order_layers_are_cumulative_thirds(count, expected):
    assert [len(paths) for paths in order_layers([np.zeros((2, 2))] * count)] == expected


def test_one_stroke_is_cut_by_length():
    ends = [paths[-1][-1].tolist() for paths in order_layers([np.array([[0.0, 0], [60, 0], [60, 30]])])]
    assert ends == [[30, 0], [60, 0], [60, 30]]
