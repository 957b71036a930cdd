import numpy as np
import pytest

from studio.document import PASS_THROUGH, Document, Group, History, PaintLayer, Rect, Tiles, flatten
from studio.document.history import MAX_STEPS


def sheet(color, width=4, **options):
    return PaintLayer("Sheet", Tiles.filled(Rect(0, 0, width, 1), color), **options)


def look(*layers):
    return flatten(Document(4, 1, layers))[0].astype(int)


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("normal", 100), ("multiply", 78), ("screen", 222), ("darken", 100), ("difference", 100), ("add", 255)],
)
def test_blend_modes_mix_only_where_something_lies_below(mode, expected):
    pixels = look(sheet((200, 200, 200, 255), width=2), sheet((100, 100, 100, 255), blend=mode))
    assert pixels[:, 0].tolist() == [expected, expected, 100, 100]


def test_half_clear_layers_keep_their_colour():
    assert look(sheet((255, 0, 0, 128)), sheet((0, 0, 255, 255), opacity=0.5))[0] == pytest.approx(
        [85, 0, 170, 192], abs=1
    )


def test_a_clipped_layer_takes_the_shape_of_its_base_and_hides_with_it():
    red = sheet((255, 0, 0, 255), clipped=True)
    assert look(sheet((0, 0, 0, 100), width=2), red).tolist() == [[255, 0, 0, 100]] * 2 + [[0] * 4] * 2
    assert not look(sheet((0, 0, 0, 100), visible=False), red).any()


def test_only_a_pass_through_group_lets_its_children_blend_with_what_is_under_it():
    under, child = sheet((200, 200, 200, 255)), sheet((100, 100, 100, 255), blend="multiply")
    for options, expected in [
        ({}, 100),
        ({"blend": PASS_THROUGH}, 78),
        ({"blend": PASS_THROUGH, "opacity": 0.5}, 139),
    ]:
        assert look(under, Group("Group", children=(child,), **options))[0, 0] == expected


def test_history_merges_a_slider_and_stays_bounded():
    history = History(Document.blank(256, 256), max_bytes=1 << 20)
    start, layer_id = history.document, history.document.active.id
    for opacity in (0.9, 0.5, 0.2):
        history.commit("Opacity", history.document.with_layer(layer_id, opacity=opacity), "opacity")
    history.undo()
    assert history.document is start
    for seed in range(MAX_STEPS):
        pixels = np.random.default_rng(seed).integers(0, 256, (256, 256, 4), np.uint8)
        history.commit("Paint", history.document.with_layer(layer_id, tiles=Tiles.from_array(pixels)))
    steps = 0
    while history.undo_label:
        history.undo()
        steps += 1
    assert steps == 3  # just over a quarter of a megabyte each
