from dataclasses import replace

import numpy as np
import pytest
from skimage import data

from studio.document import Document, Group, InkLayer, PaintLayer, Rect, Selection, flatten
from studio.document.adjust import adjusted, matched
from studio.document.ink.model import Ink, Line
from studio.errors import InkdeskError
from studio.imaging.color import hue_saturation, levels

NOISE = np.random.default_rng(0).integers(1, 256, (150, 200, 4), np.uint8)
RED_TO_GREEN = hue_saturation(120, 0, 0)


@pytest.mark.parametrize("adjust", [hue_saturation(0, 0, 0), hue_saturation(360, 0, 0), levels(0, 255, 1)])
def test_neutral_settings_change_nothing(adjust):
    document = Document.from_array("", NOISE)
    assert not adjusted(document, adjust).active.tiles.differing(document.active.tiles)


@pytest.mark.parametrize(
    ("adjust", "expected"),
    [
        (RED_TO_GREEN, [50, 200, 100]),
        (hue_saturation(-120, 0, 0), [100, 50, 200]),
        (hue_saturation(0, -1, 0), [125] * 3),
        (hue_saturation(0, 0, 1), [255] * 3),
        (hue_saturation(0, 0, -0.5), [100, 50, 25]),
        (levels(50, 200, 1), [255, 85, 0]),
        (levels(0, 255, 2), [226, 160, 113]),
        (levels(0, 255, 1, 255, 0), [55, 155, 205]),
        (levels(150, 20, 1), [255, 0, 0]),
    ],
)
def test_known_values(adjust, expected):
    assert adjust(np.array([[[200, 100, 50]]], np.uint8)).ravel().tolist() == expected


def test_only_the_selection_changes_and_alpha_never_does():
    box = Rect(100, 20, 60, 120)
    document = replace(Document.from_array("", NOISE), selection=Selection.of_rect(box))
    expected = NOISE.copy()
    expected[box.slices][..., :3] = 255 - NOISE[box.slices][..., :3]
    assert np.array_equal(flatten(adjusted(document, levels(0, 255, 1, 255, 0))), expected)


def test_curves_stay_curves_and_a_locked_layer_in_a_group_is_spared():
    ink = InkLayer("", Ink([Line(np.array([(x, 50, 6) for x in range(10, 191, 5)]), (255, 0, 0))]))
    locked = PaintLayer.from_array("", NOISE[:10], locked=True)
    document = Document.blank(200, 100).with_added(Group("", (locked, ink)))
    done = adjusted(replace(document, selection=Selection.of_rect(Rect(0, 0, 100, 100))), RED_TO_GREEN)
    assert flatten(done)[50, [50, 150], :3].tolist() == [[0, 255, 0], [255, 0, 0]]
    assert done.active.children[0] is locked and len(done.active.children[1].ink.lines) == 2


@pytest.mark.parametrize("light", [(0.35, 0.4, 0.6), (1.0, 0.8, 0.55), (0.4, 0.4, 0.4)])
def test_a_cut_out_moves_towards_the_light_of_its_scene(light):
    photo, box = data.astronaut(), Rect(130, 30, 200, 300)
    scene = (photo * light).astype(np.uint8)
    document = Document.from_array("", scene).with_added(
        PaintLayer.from_array("", photo[box.slices], *box[:2])
    )
    before, after = (
        np.abs(flatten(it)[..., :3] - scene.astype(int)).mean() for it in (document, matched(document))
    )
    assert after < 0.6 * before


def test_a_match_needs_a_picture_under_the_layer():
    with pytest.raises(InkdeskError, match="nothing here"):
        matched(Document.blank(200, 150))
    document = Document.blank(200, 150).with_added(PaintLayer.from_array("", NOISE))
    with pytest.raises(InkdeskError, match="no picture under"):
        matched(replace(document.with_added(PaintLayer.from_array("", NOISE)), active_id=document.active.id))
