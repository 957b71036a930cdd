"""A day's work through the assistants, offline, with no file passed by hand between them."""

import itertools

import numpy as np
import pytest
from PIL import Image
from PySide6.QtWidgets import QMenu
from skimage import data

from studio.assistants.picture import Picture
from studio.document import Document, PaintLayer, flatten
from studio.files.drawings import open_drawing
from tests.assistants.flats.drawings import on_clear, two_rings
from tests.assistants.matte.scenes import go_offline
from tests.assistants.search.pictures import CAT, photo_folder


def send(menu_holder, target):
    actions = itertools.chain.from_iterable(menu.actions() for menu in menu_holder.findChildren(QMenu))
    next(action for action in actions if action.data() == target).trigger()


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    go_offline(monkeypatch)


def test_sketch_find_cut_out_cartoonize_redraw_clean_and_export(window, pen, settle, answers, tmp_path):
    controller = window.controller
    for stroke in CAT:
        pen.stroke(stroke * 2 + (500, 300))

    search, answers.path = window.panel("search"), photo_folder(tmp_path / "photos")
    settle()
    search.add_button.click()
    settle()
    assert search.results.paths[0].stem == "cat"
    search.grid.setCurrentIndex(search.results.index(0))
    send(search.result_actions.menu(), "matte")
    settle()

    cutout = window.panel("matte")
    size = np.array(window.canvas.shown.rect[2:])
    pen.stroke(size * [(0.45, 0.4), (0.55, 0.6)])
    pen.eraser = True
    pen.stroke(size * [(0.03, 0.97), (0.03, 0.03), (0.97, 0.03), (0.97, 0.97)])
    pen.eraser = False
    settle()
    send(cutout, "cartoon")
    settle()
    send(window.panel("cartoon"), "under")
    for name in "matte", "cartoon":
        window.panel(name).close_button.click()
    settle()

    paper, cartoon, sketch = controller.document.layers
    alpha = cartoon.tiles.read(cartoon.tiles.bounds)[..., 3]
    assert alpha.max() == 255 and alpha.min() == 0
    assert cartoon.tiles.bounds & sketch.tiles.bounds and cartoon.tiles.bounds.width > 300
    assert controller.document.active is sketch and not window.canvas.staged
    for stroke in CAT:
        pen.stroke(stroke * 2 + (504, 303))
    assert len(controller.document.active.strokes) == 2 * len(CAT)

    window.commands["clean"].trigger()
    settle()
    window.panel("lines").apply_button.click()
    settle()
    answers.path, answers.choice = tmp_path / "cat.psd", "Export"
    window.commands["export_layers"].trigger()
    settle()
    exported = open_drawing(answers.path).document
    expected = [(paper.name, True), (cartoon.name, True), ("Sketch", False), ("Ink", True)]
    assert [(layer.name, layer.visible) for layer in exported.layers] == expected
    assert np.array_equal(flatten(exported), flatten(controller.document))


def test_a_cartoon_sent_to_the_background_fills_the_page_behind_the_drawing(window, pen, settle, tmp_path):
    pen.stroke([(100, 100), (900, 900)])
    Image.fromarray(data.coffee()[:100, :300]).save(tmp_path / "table.png")
    window.panel("cartoon").assistant.take(tmp_path / "table.png")
    settle()
    send(window.panel("cartoon"), "background")
    settle()
    document = window.controller.document
    shown = [layer.name for layer in document.layers if layer.visible]
    assert shown == ["Paper", "table cartoon", "Sketch"]
    sky = next(layer for layer in document.layers if layer.name == "table cartoon")
    assert sky.bounds[2:] == (4500, 1500) and not window.canvas.staged and document.active.name == "Sketch"
    pixels = sky.tiles.read(document.rect).astype(int)
    assert pixels[..., 3].all()
    assert np.abs(np.diff(pixels, axis=1)).max() > 40  # enlarging 15 times would leave steps of 17 at most


@pytest.mark.parametrize("shaded", [False, True])
@pytest.mark.parametrize("separate", [False, True])
def test_a_photo_never_lands_between_ink_and_its_flats(window, settle, separate, shaded):
    ink = PaintLayer.from_array("Ink", on_clear(two_rings()))
    window.file_controller.start(Document.blank(460, 300).with_added(ink))
    flats = window.panel("flats")
    flats.assistant.set(separate=separate)
    for button in (flats.flat_button, flats.apply_button):
        button.click()
        settle()
    if shaded:
        window.controller.commit(
            "Add", window.controller.document.with_added(PaintLayer("Shade", clipped=True))
        )
    active = window.controller.document.active
    cartoon = window.panel("cartoon")
    cartoon.assistant.take(Picture.from_image("table", Image.fromarray(data.coffee()[:64, :64])))
    settle()
    assert window.controller.document.active is active
    cartoon.apply_button.click()
    settle()
    names = [layer.name for layer in window.controller.document.layers]
    assert names[2:] == ["Flats", *["Shade"] * shaded, "Ink", "table", "Cartoon · table"]
