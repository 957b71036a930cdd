from dataclasses import replace

import numpy as np
import pytest

from studio.document import Document, PaintLayer, Rect, Selection
from studio.document.selecting import alpha_selected, feathered, grown, shrunk
from studio.errors import InkdeskError

BOX = Rect(100, 100, 200, 150)


def selecting(rect):
    return replace(Document.blank(400, 400), selection=Selection.of_rect(rect))


@pytest.mark.parametrize("pixels", [1, 7, 60])
def test_growing_rounds_the_corners_and_shrinking_takes_it_back(pixels):
    larger = grown(selecting(BOX), pixels)
    assert larger.selection.rect == BOX.grown(pixels)
    assert (larger.selection.mask[0, 0] == 0) == (pixels > 1)
    assert shrunk(selecting(BOX), pixels).selection.rect == BOX.grown(-pixels)
    assert Rect.of_mask(shrunk(larger, pixels).selection.read(larger.rect) > 127) == BOX


def test_the_canvas_edge_is_no_edge():
    half = selecting(Rect(0, 0, 200, 400))
    assert shrunk(half, 10).selection.rect == Rect(0, 0, 190, 400)
    assert grown(half, 10).selection.rect == Rect(0, 0, 210, 400)
    assert feathered(half, 10).selection.mask[0, 0] == 255
    everything = selecting(half.rect)
    assert all(edit(everything, 10).selection.read(half.rect).all() for edit in (grown, shrunk, feathered))
    assert shrunk(selecting(BOX), 80).selection is None


@pytest.mark.parametrize("pixels", [3, 40])
def test_a_feathered_edge_is_half_on_where_it_was(pixels):
    row = feathered(selecting(BOX), pixels).selection.read(Rect(0, 175, 200, 1))[0].astype(int)
    assert abs(row[99] + row[100] - 255) < 25 and (np.diff(row) >= 0).all()
    assert row[99 - pixels] < 12 and row[100 + pixels] > 225


def test_a_layer_is_selected_as_far_as_it_is_opaque():
    pixels = np.random.default_rng(0).integers(1, 256, (30, 40, 4), np.uint8)
    document = Document.blank(100, 100)
    selection = alpha_selected(document.with_added(PaintLayer.from_array("", pixels, -10, 5))).selection
    assert selection.rect == Rect(0, 5, 30, 30) and np.array_equal(selection.mask, pixels[:, 10:, 3])
    with pytest.raises(InkdeskError, match="nothing"):
        alpha_selected(document)


@pytest.mark.parametrize(("edit", "by"), [(grown, 25), (shrunk, -25)])
def test_a_soft_edge_moves_as_it_is(edit, by):
    soft, row = feathered(selecting(BOX), 10), Rect(40, 175, 120, 1)
    assert np.array_equal(edit(soft, 25).selection.read(row.moved(-by, 0)), soft.selection.read(row))
