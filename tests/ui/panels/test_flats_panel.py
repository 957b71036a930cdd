from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from studio.assistants.flats.live import SPECK
from studio.document import Document, PaintLayer, flatten, flatten_layers
from studio.document.transform import layer_warped
from studio.files.drawings import open_drawing, save_drawing
from tests.assistants.flats.drawings import BLUE, GREEN, LEFT, OUTSIDE, RED, RIGHT, at, on_clear, two_rings
from trainer.flats.synthetic.panels import Cast
from trainer.flats.synthetic.panels import panel as synthetic_panel

ABOVE, BELOW = (130, 110), (130, 190)
ACROSS = [(48, 150), (130, 150), (212, 150)]


@pytest.fixture
def start(window, settle):
    def start(pixels):
        window.file_controller.start(
            Document.blank(460, 300).with_added(PaintLayer.from_array("Ink", pixels))
        )
        panel = window.panel("flats")
        panel.flat_button.click()
        settle()
        return panel

    return start


@pytest.fixture
def panel(start):
    return start(on_clear(two_rings()))


@pytest.fixture
def dab(window, pen, settle):
    def dab(place, colour):
        window.brush_settings.set_color(QColor(*colour))
        pen.stroke([place])
        settle()

    return dab


def flats(panel):
    return flatten_layers(panel.preview.draft.layers, panel.assistant.documents.document.rect)


@pytest.mark.parametrize("pixels", [on_clear(two_rings()), np.dstack([two_rings()] * 3)], ids=["ink", "scan"])
def test_flats_lie_under_the_ink_in_the_preview_and_once_applied(window, start, dab, settle, pixels):
    panel = start(pixels)
    assert panel.hint.text().startswith("3 regions") and panel.tool_buttons["dab"].isChecked()
    dab(LEFT, RED)
    shown = flatten(panel.preview.compare(window.controller.document)[1])
    assert at(shown, LEFT) == (*RED, 255) and at(shown, (50, 150)) == (0, 0, 0, 255)
    panel.apply_button.click()
    settle()
    assert [layer.name for layer in window.controller.document.layers[-2:]] == ["Flats", "Ink"]
    assert np.array_equal(flatten(window.controller.document), shown)


def test_a_dab_leaves_other_parts_alone_and_a_later_one_corrects_it(window, panel, pen, dab, settle):
    before = flats(panel)
    dab(OUTSIDE, BLUE)
    assert at(flats(panel), LEFT) == at(before, LEFT)
    dab(ABOVE, RED)
    assert "Split" not in panel.hint.text()
    dab(BELOW, GREEN)
    assert "Split" in panel.hint.text()
    assert at(flats(panel), ABOVE) == (*GREEN, 255) and at(flats(panel), RIGHT) == at(before, RIGHT)
    pen.modifiers = Qt.KeyboardModifier.AltModifier
    dab(BELOW, GREEN)
    assert at(flats(panel), BELOW) == (*RED, 255)
    panel.controls["spread"].click()
    settle()
    assert at(flats(panel), RIGHT)[:3] in (RED, BLUE)
    panel.forget_button.click()
    settle()
    assert np.array_equal(flats(panel), before)
    window.controller.undo()
    settle()
    assert at(flats(panel), BELOW) == (*RED, 255)


def test_a_stroke_splits_a_region_and_leaves_no_ink(window, panel, pen, dab, settle):
    ink = window.controller.document.active.tiles
    panel.tool_buttons["split"].click()
    pen.stroke(ACROSS)
    panel.tool_buttons["dab"].click()
    dab(ABOVE, RED)
    dab(BELOW, GREEN)
    assert [at(flats(panel), (130, y))[:3] for y in (146, 154)] == [RED, GREEN]
    assert window.controller.document.active.tiles is ink


def test_flats_follow_the_ink_and_keep_their_colours(window, panel, pen, dab, settle):
    dab(RIGHT, RED)
    before = flats(panel)
    window.commands["ink"].trigger()
    assert not panel.tool_buttons["dab"].isChecked()
    pen.stroke([(52, 130), (130, 130), (208, 130)])
    settle()
    after = flats(panel)
    assert [at(after, place) for place in (RIGHT, OUTSIDE, BELOW)] == [
        at(before, it) for it in (RIGHT, OUTSIDE, BELOW)
    ]
    assert at(after, ABOVE) != at(after, BELOW)

    panel.apply_button.click()
    settle()
    panel.reopen_button.click()
    settle()
    assert np.array_equal(flats(panel), after)


def test_a_layer_for_each_colour_with_a_clear_background_survives_psd(
    window, panel, pen, dab, settle, tmp_path
):
    dab(LEFT, RED)
    panel.tool_buttons["clear"].click()
    pen.stroke([OUTSIDE])
    panel.controls["separate"].click()
    settle()
    shown = flats(panel)
    assert at(shown, OUTSIDE) == (0, 0, 0, 0)
    panel.apply_button.click()
    settle()
    save_drawing(window.controller.document, tmp_path / "page.psd")
    document = open_drawing(tmp_path / "page.psd").document
    assert [layer.name for layer in document.layers[-2].children] == ["#c82828", "Other colours"]
    assert np.array_equal(flatten_layers([document.layers[-2]], document.rect), shown)


def test_dabs_move_with_the_ink_and_those_off_the_canvas_wait(window, panel, dab, settle):
    dab(LEFT, RED)
    for shift, is_red in ((100, True), (-260, False), (260, True)):
        document, matrix = window.controller.document, np.array([[1.0, 0, shift], [0, 1, 0]])
        moved = layer_warped(document.active, matrix)
        window.controller.commit("Move", replace(document, layers=(*document.layers[:-1], moved)))
        settle()
        assert (at(flats(panel), (230, 150))[:3] == RED) == is_red


def test_a_blank_drawing_says_so(window, settle):
    panel = window.panel("flats")
    panel.flat_button.click()
    settle()
    assert "no lines" in panel.status.error.text() and not panel.apply_button.isEnabled()


def test_flat_again_reopens_the_flats_with_the_colours_that_they_were_given(window, panel, pen, dab, settle):
    dab(LEFT, RED)
    panel.apply_button.click()
    settle()
    window.commands["fill"].trigger()
    dab(LEFT, GREEN)
    dab(RIGHT, BLUE)
    panel.flat_button.click()
    settle()
    assert [at(flats(panel), place)[:3] for place in (LEFT, RIGHT)] == [GREEN, BLUE]
    dab(OUTSIDE, RED)
    panel.apply_button.click()
    settle()
    document = window.controller.document
    assert [at(flatten(document), place)[:3] for place in (LEFT, RIGHT, OUTSIDE)] == [GREEN, BLUE, RED]
    assert sum(layer.visible for layer in document.layers if layer.name.startswith("Flats")) == 1


def test_all_visible_leaves_a_painted_background_under_the_flats(window, dab, settle):
    sky, ink = np.full((300, 460, 3), (100, 160, 230), np.uint8), on_clear(two_rings())
    layers = [
        PaintLayer.from_array(*it)
        for it in (("Sky", sky), ("Left", ink[:, :230]), ("Right", ink[:, 230:], 230))
    ]
    window.file_controller.start(Document.blank(460, 300).with_added(*layers))
    panel = window.panel("flats")
    panel.scope.buttons["all"].click()
    settle()
    dab(LEFT, RED)
    panel.apply_button.click()
    settle()
    assert [layer.name for layer in window.controller.document.layers[2:]] == [
        "Sky",
        "Flats",
        "Left",
        "Right",
    ]
    assert at(flatten(window.controller.document), LEFT) == (*RED, 255)


def test_a_dab_changes_no_region_to_another_dabs_colour(start, dab):
    pair = synthetic_panel(np.random.default_rng(4), Cast([], []), 460)
    panel, rng = start(on_clear(255 - pair.ink[:300])), np.random.default_rng(0)
    regions = panel.preview.draft.state.regions
    sizes = np.bincount(regions.areas.area_of, regions.areas.sizes)
    for number, place in enumerate(rng.integers(5, np.minimum(pair.ink.shape[::-1], 295), (8, 2)).tolist()):
        before = panel.preview.draft.state.colours
        dab(place, (number + 1, 0, 0))
        after = panel.preview.draft.state.colours
        assert set(after[(after != before) & (sizes > SPECK * sizes.sum())].tolist()) == {0xFF000001 + number}


@pytest.fixture
def reopened(window, panel, dab, settle):
    dab(LEFT, RED)
    dab(RIGHT, GREEN)
    panel.apply_button.click()
    settle()
    panel.flat_button.click()
    settle()
    return panel


def test_dabs_changed_in_reopened_flats_survive_saving(window, reopened, pen, dab, settle, tmp_path):
    dab((LEFT[0] + 20, LEFT[1]), BLUE)
    pen.modifiers = Qt.KeyboardModifier.AltModifier
    dab(RIGHT, BLUE)
    save_drawing(window.controller.document, path := tmp_path / "a.ora")
    window.file_controller.start(open_drawing(path).document)
    settle()
    reopened.apply_button.click()
    settle()
    picture = flatten(window.controller.document)
    assert at(picture, LEFT)[:3] == BLUE and at(picture, RIGHT)[:3] != GREEN


def test_reopened_flats_stay_in_the_drawing_and_their_shading_in_the_preview(window, reopened, dab):
    document = window.controller.document
    grey = np.full((300, 460, 3), 128, np.uint8)
    shading = PaintLayer.from_array("Shading", grey, clipped=True, blend="multiply")
    shaded = document.with_added(shading, at=reopened.assistant.source.earlier)
    window.controller.commit("Shade", replace(shaded, active_id=document.active_id))
    dab(LEFT, BLUE)
    document = window.controller.document
    assert np.allclose(at(flatten(document), LEFT)[:3], np.divide(RED, 2), atol=1)
    assert np.allclose(
        at(flatten(reopened.preview.compare(document)[1]), LEFT)[:3], np.divide(BLUE, 2), atol=1
    )


def test_the_preview_tells_a_clear_region_from_a_white_one(window, panel, dab):
    dab(LEFT, (255, 255, 255))
    panel.tool_buttons["clear"].click()
    dab(RIGHT, RED)
    shown = flatten(panel.preview.compare(window.controller.document)[1])
    assert at(shown, LEFT)[3] == 255 and at(shown, RIGHT)[3] < 200
