import numpy as np
import pytest
from PIL import Image
from skimage import data

import studio
from studio.assistants.picture import Picture
from studio.document import Document, PaintLayer, flatten

PHOTO = np.dstack([data.astronaut()[:240, 100:360], np.full((240, 260), 255, np.uint8)])


@pytest.fixture
def panel(window, settle):
    window.controller.send("cartoon", Picture("Eileen", PHOTO))
    settle()
    return window.panel("cartoon")


def shown(panel):
    return panel.preview.tiles("cartoon").read(panel.preview.stage.rect)


def test_a_chosen_file_is_drawn_at_once_and_the_drawing_is_untouched(window, settle, answers, tmp_path):
    answers.path = tmp_path / "photo.png"
    Image.fromarray(PHOTO).save(answers.path)
    panel, before = window.panel("cartoon"), window.controller.document
    assert not panel.apply_button.isEnabled()
    panel.trigger()
    settle()
    assert np.array_equal(shown(panel), studio.cartoonize(PHOTO))
    assert window.controller.document is before


def test_the_preview_follows_the_last_settings_and_apply_matches_it(window, panel, settle):
    panel.styles.setCurrentIndex(1)
    for name, value in {"ink": 150, "shape_size": 200, "strength": 80, "sharpness": 50}.items():
        panel.sliders[name].setValue(value)
    settle()
    wanted = studio.cartoonize(PHOTO, "painted", ink=1.5, shape_size=2, strength=0.8, sharpness=0.5)
    assert np.array_equal(shown(panel), wanted)
    panel.apply_button.click()
    settle()
    assert np.array_equal(flatten(window.controller.document), wanted)
    assert not panel.preview.showing


def test_the_views_differ_and_the_divider_shows_the_photo(window, panel, settle):
    views = {shown(panel).tobytes()}
    for name in "surface", "structure", "texture":
        panel.view.set_current(name)
        panel.view.chosen.emit(name)
        settle()
        views.add(shown(panel).tobytes())
    assert len(views) == 4
    panel.compare.click()
    assert np.array_equal(flatten(panel.preview.compare(window.controller.document)[0]), PHOTO)


def test_a_cutout_layer_gets_colour_and_ink_layers_in_its_place_in_one_step(window, settle):
    cutout = PHOTO.copy()
    cutout[:120, :130, 3] = 0
    before = Document.blank(400, 300).with_added(PaintLayer.from_array("Cut", cutout, 70, 30))
    window.controller.open(before)
    panel = window.panel("cartoon")
    panel.source.take_layer()
    settle()
    panel.separate.click()
    panel.apply_button.click()
    settle()
    *_, original, colour, ink = window.controller.document.layers
    assert [colour.name, ink.name] == ["Cut colour", "Cut ink"]
    alpha, colour_alpha, ink_alpha = (
        each.tiles.read(before.rect)[..., 3] for each in (original, colour, ink)
    )
    assert np.array_equal(alpha, colour_alpha) and not original.visible
    assert ink_alpha.any() and not ink_alpha[alpha == 0].any()
    window.controller.undo()
    assert window.controller.document == before


def test_opening_another_drawing_forgets_the_photo(window, panel, settle):
    panel.apply_button.click()
    window.controller.open(fresh := Document.blank(100, 100))
    settle()
    assert window.controller.document is fresh
    assert not panel.apply_button.isEnabled()
