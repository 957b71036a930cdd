"""Work in a photo panel is part of the drawing: nothing that the user did to it is lost."""

from dataclasses import replace

import numpy as np
import pytest

from studio.assistants.picture import Picture
from studio.assistants.session import Source
from studio.document import Attachment, Document, PaintLayer, Rect, Selection, flatten
from studio.files.drawings import open_drawing, save_drawing

RED = np.full((120, 180, 4), (200, 0, 0, 255), np.uint8)


@pytest.fixture
def assistant(toy, window):
    window.file_controller.start(Document.blank(90, 90).with_added(PaintLayer.from_array("Dot", RED[:9, :9])))
    return window.panel("toy").assistant


@pytest.fixture
def dropped(assistant, settle):
    assistant.take(Picture("Red", RED.copy()))
    settle()
    return assistant.request.layers[0].id


def names(assistant):
    return [(layer.name, layer.visible) for layer in assistant.documents.document.layers[3:]]


def test_a_dropped_photo_keeps_its_size_through_a_save_but_not_after_apply(
    assistant, dropped, settle, tmp_path
):
    controller = assistant.documents
    save_drawing(controller.document, tmp_path / "work.ora")
    controller.open(open_drawing(tmp_path / "work.ora").document)
    settle()
    assert assistant.preview.draft.photo.size == (180, 120)
    assistant.apply()
    settle()
    assert controller.document.active.bounds == Rect(0, 15, 90, 60)
    assert not any(data.arrays for layer in controller.document.walk() for data in layer.data.values())


@pytest.mark.parametrize("end", ["apply", "close"])
def test_a_dropped_photo_that_was_retouched_is_used_and_kept_as_it_is(assistant, dropped, settle, end):
    controller, blue = (
        assistant.documents,
        PaintLayer.from_array("", RED[:60, :90, [2, 1, 0, 3]], 0, 15).tiles,
    )
    for change in ({"visible": True}, {"tiles": blue}, {"visible": False}):
        controller.commit("Change", controller.document.with_layer(dropped, **change))
    getattr(assistant, end)()
    settle()
    assert controller.document.find(dropped).tiles is blue
    assert end == "close" or flatten(controller.document)[45, 45].tolist() == [0, 0, 100, 255]


@pytest.mark.parametrize("corrected", [False, True])
def test_the_next_photo_replaces_the_last_unless_that_was_corrected(assistant, dropped, settle, corrected):
    mark = Attachment({"rect": [0, 15, 90, 60], "mine": 1})
    if corrected:
        assistant.correct("Mark", lambda request: request.document.with_data(dropped, "toy", mark))
    assistant.take(Picture("Next", RED.copy()))
    settle()
    assert {name for name, _ in names(assistant)} == ({"Red", "Next"} if corrected else {"Next"})
    if corrected:
        assistant.take(Source((dropped,)))
        settle()
        assert assistant.request.layers[0].data["toy"] == mark and names(assistant) == [("Red", False)]


def test_a_duplicate_is_not_open_and_a_selection_does_not_linger(window, assistant, settle):
    controller = assistant.documents
    for selection in (Selection.of_rect(Rect(0, 0, 4, 4)), None):
        assistant.take(Source((controller.document.active.id,), selection=selection))
        settle()
    assert assistant.preview.draft.photo.size == (9, 9)
    window.commands["duplicate"].trigger()
    assistant.apply()
    settle()
    assert assistant.source is None


def test_a_result_takes_its_sources_look_and_shading(assistant, settle):
    controller = assistant.documents
    source = controller.document.active
    faded = controller.document.with_layer(source.id, opacity=0.5, blend="multiply")
    shaded = faded.with_added(PaintLayer.from_array("Shade", RED[:4, :40, [1, 0, 2, 3]], clipped=True))
    controller.commit("Shade", replace(shaded, active_id=source.id))
    assistant.set(amount=0.0)
    assistant.take(Source((source.id,)))
    settle()
    assistant.apply()
    settle()
    assert names(assistant) == [("Shade · Dot", True), ("Shade", True)]
    assert np.array_equal(flatten(controller.document), flatten(shaded))
