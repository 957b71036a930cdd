from dataclasses import replace

import numpy as np
import pytest

from studio.document import (
    PASS_THROUGH,
    Document,
    Group,
    PaintLayer,
    Rect,
    Selection,
    arrange,
    flatten,
    mask_edits,
    transform,
)
from studio.document.fill import bucket_filled
from studio.document.merge import merged_down
from studio.document.stroke_order import visible_strokes
from studio.errors import InkdeskError

LEFT = Selection.of_rect(Rect(0, 0, 100, 200))
RED = PaintLayer.from_array("Red", np.full((200, 200, 3), (255, 0, 0), np.uint8))


def masked_to_the_left(document):
    return mask_edits.with_new_mask(replace(document, selection=LEFT))


def red_columns(document):
    return np.flatnonzero(flatten(document)[100, :, 1] == 0)[[0, -1]].tolist()


@pytest.mark.parametrize("layer", [RED, Group("", (RED,)), Group("", (RED,), blend=PASS_THROUGH)])
def test_a_mask_is_made_from_the_selection_turned_off_inverted_moved_and_deleted(layer):
    document = masked_to_the_left(Document.blank(200, 200).with_added(layer))
    assert red_columns(document) == [0, 99]
    assert (
        red_columns(mask_edits.mask_toggled(document))
        == red_columns(mask_edits.with_mask(document, None))
        == [0, 199]
    )
    assert red_columns(mask_edits.mask_inverted(document)) == [100, 199]
    assert red_columns(transform.transformed(document, np.array([[1.0, 0, 30], [0, 1, 0]]))) == [30, 129]
    merged = merged_down(document) if layer.children else document
    applied = mask_edits.mask_applied(merged)
    assert (applied.active.mask, applied.active.bounds, red_columns(applied)) == (None, LEFT.rect, [0, 99])


def test_masked_strokes_are_not_seen_and_applying_deletes_them(draw):
    document = masked_to_the_left(draw(Document.blank(200, 200), [(10, 50), (190, 50)]))
    [shown] = visible_strokes(document)
    assert shown.points[:, 0].max() < 100 < document.active.strokes[0].points[:, 0].max()
    assert mask_edits.mask_applied(document).active.strokes == (shown,)


def test_merging_keeps_the_look_of_both_masks_and_clipping_follows_the_mask():
    lower = masked_to_the_left(Document.blank(200, 200).with_added(RED))
    blue = PaintLayer.from_array("Blue", np.full((50, 200, 3), (0, 0, 255), np.uint8))
    for document in (
        mask_edits.mask_inverted(masked_to_the_left(lower.with_added(blue))),
        lower.with_added(replace(blue, clipped=True)),
    ):
        assert np.array_equal(flatten(merged_down(document)), flatten(document))
    assert flatten(document)[9, 150].tolist() == [255] * 4


def test_the_bucket_hides_an_area_and_shows_it_again():
    pixels = np.full((200, 200, 3), (255, 0, 0), np.uint8)
    pixels[:, 120:] = 0, 0, 255
    document = mask_edits.with_new_mask(
        Document.blank(200, 200).with_added(PaintLayer.from_array("", pixels))
    )
    hidden = bucket_filled(document, 150, 50, (0, 255, 0))
    assert red_columns(hidden) == [0, 119] and hidden.active.tiles is document.active.tiles
    assert np.array_equal(flatten(bucket_filled(hidden, 150, 50, (0, 255, 0))), flatten(document))


def test_ungrouping_does_not_drop_a_mask():
    with pytest.raises(InkdeskError, match="has a mask"):
        arrange.ungrouped(masked_to_the_left(Document.blank(200, 200).with_added(Group("", (RED,)))))
