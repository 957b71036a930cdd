import numpy as np
import pytest
from PIL import Image
from PySide6.QtWidgets import QCheckBox
from skimage import data

import studio
from studio.assistants.picture import Picture
from studio.document import Document, PaintLayer, flatten, flatten_layers

PHOTO = np.dstack([data.astronaut()[:240, 100:360], np.full((240, 260), 255, np.uint8)])


@pytest.fixture
def panel(window, settle):
    window.controller.send("cartoon", Picture("Eileen", PHOTO))
    settle()
    return window.panel("cartoon")


def shown(panel):
    return panel.preview.draft.layers[0].tiles.read(panel.preview.stage.rect)


def test_a_chosen_file_is_drawn_at_once_and_undo_takes_it_back(window, settle, answers, tmp_path):
    answers.path = tmp_path / "photo.png"
    Image.fromarray(PHOTO).save(answers.path)
    panel, before = window.panel("cartoon"), window.controller.document
    assert not panel.apply_button.isEnabled()
    panel.trigger()
    settle()
    assert np.array_equal(shown(panel), studio.cartoonize(PHOTO))
    assert np.array_equal(flatten(window.controller.document), flatten(before))
    window.controller.undo()
    assert window.controller.document is before and not panel.preview.showing


def test_the_preview_follows_the_last_settings_and_apply_matches_it(window, panel, settle):
    panel.controls["style"].setCurrentIndex(1)
    panel.controls["style"].activated.emit(1)
    for name, value in {"ink": 150, "shape_size": 200, "strength": 80, "sharpness": 50}.items():
        panel.controls[name].setValue(value)
    settle()
    wanted = studio.cartoonize(PHOTO, "painted", ink=1.5, shape_size=2, strength=0.8, sharpness=0.5)
    assert np.array_equal(shown(panel), wanted)
    panel.controls["separate"].click()
    panel.apply_button.click()
    settle()
    assert np.array_equal(flatten(window.controller.document), wanted)
    assert not panel.preview.showing


def test_the_views_differ_and_the_divider_shows_the_photo(window, panel, settle):
    views = {shown(panel).tobytes()}
    for name in "surface", "structure", "texture":
        panel.controls["view"].buttons[name].click()
        settle()
        views.add(shown(panel).tobytes())
    assert len(views) == 4
    next(box for box in panel.findChildren(QCheckBox) if box.text() == "Before and after").click()
    assert np.array_equal(flatten(panel.preview.compare(window.controller.document)[0]), PHOTO)


def test_a_cutout_layer_gets_flats_shadows_and_ink_in_its_place_in_one_step(window, settle):
    cutout = PHOTO.copy()
    cutout[:120, :130, 3] = 0
    before = Document.blank(400, 300).with_added(PaintLayer.from_array("Cut", cutout, 70, 30))
    window.controller.open(before)
    panel = window.panel("cartoon")
    panel.take_layer()
    settle()
    taken = window.controller.document
    panel.apply_button.click()
    settle()
    *_, original, group = window.controller.document.layers
    colour, shadows, ink = group.children
    assert [it.name for it in (group, *group.children)] == ["Cartoon · Cut", "Flats", "Shadows", "Ink"]
    assert shadows.blend == "multiply" and shadows.clipped and ink.ink.lines
    assert np.abs(flatten_layers([group], original.bounds)[..., 3].astype(int) - cutout[..., 3]).max() <= 1
    alpha, colour_alpha, ink_alpha = (
        each.tiles.read(before.rect)[..., 3] for each in (original, colour, ink)
    )
    assert np.array_equal(alpha, colour_alpha) and not original.visible
    assert ink_alpha.any() and not ink_alpha[alpha == 0].any()
    window.controller.undo()
    assert window.controller.document is taken


def test_line_art_offers_tones_and_applies_on_a_clear_ground(window, panel, settle):
    assert not panel.controls["tone"].isVisible()
    panel.controls["style"].setCurrentIndex(2)
    panel.controls["style"].activated.emit(2)
    panel.controls["tone"].buttons["screentone"].click()
    settle()
    assert panel.controls["tone"].isVisible()
    assert np.array_equal(shown(panel), studio.cartoonize(PHOTO, "lineart", tone="screentone"))
    panel.apply_button.click()
    settle()
    tone, ink = window.controller.document.layers[-1].children
    assert tone.name == "Tone" and ink.ink.lines


@pytest.mark.parametrize(("brush", "sign"), [("more", 1), ("less", -1)])
def test_the_detail_brush_changes_what_it_covers_and_is_kept_with_the_result(
    window, panel, pen, settle, brush, sign
):
    def edges(pixels):
        return np.abs(np.diff(pixels[20:75, 90:180].astype(int), axis=0)).mean()  # the hair

    plain = shown(panel)
    panel.brushes.buttons[brush].click()
    panel.brush_size.setValue(90)
    pen.stroke([(120, 48), (160, 48)])
    settle()
    brushed = shown(panel)
    assert sign * (edges(brushed) / edges(plain) - 1) > 0.05 and np.array_equal(
        brushed[:, :60], plain[:, :60]
    )
    window.controller.undo()
    settle()
    assert np.array_equal(shown(panel), plain)
    window.controller.redo()
    settle()
    panel.apply_button.click()
    settle()
    assert np.abs(flatten(window.controller.document).astype(int) - brushed).max() <= 2
    panel.reopen_button.click()
    settle()
    assert np.array_equal(shown(panel), brushed)


def test_opening_another_drawing_forgets_the_photo(window, panel, settle):
    panel.apply_button.click()
    window.controller.open(fresh := Document.blank(100, 100))
    settle()
    assert window.controller.document is fresh
    assert not panel.apply_button.isEnabled()


@pytest.mark.parametrize("leave", ["apply", "draw"])
def test_coming_back_to_the_tab_does_not_cover_the_drawing(window, panel, pen, settle, leave):
    if leave == "apply":
        panel.apply_button.click()
    window.panel("lines")
    settle()
    pen.stroke([(10, 10), (90, 90)])
    window.panel("cartoon")
    settle()
    assert window.canvas.shown is window.controller.document


def test_undoing_apply_brings_the_dropped_photo_back(window, panel, settle):
    panel.apply_button.click()
    settle()
    assert panel.photo.picture is None
    window.controller.undo()
    settle()
    assert panel.photo.picture.pixels is PHOTO and panel.apply_button.isEnabled()
    window.controller.redo()
    assert not panel.apply_button.isEnabled()
