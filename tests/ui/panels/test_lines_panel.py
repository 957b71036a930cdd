from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt

import studio
from studio.assistants.results import applied_as
from studio.document import Attachment, Brush, Document, PaintLayer, Rect, Selection, Stroke, flatten
from studio.document.ink import Ink
from studio.document.ink.picking import hits
from studio.document.transform import cleared, reframed, rescaled
from studio.files.drawings import open_drawing, save_drawing
from tests.assistants.lines.sketches import PUPILS, agreement, clean, eyes, outline, passes, rough
from tests.document.ink.drawn import soft_iou

SIDE = 384
PAGE = Rect(0, 0, SIDE, SIDE)


@pytest.fixture
def panel(window, pen, settle, qtbot):
    """The Lines panel, previewing a rough that was drawn with the pen on a larger canvas."""
    window.file_controller.start(Document.blank(1100, 800))
    for points in passes():
        pen.stroke(points[::2].tolist())
    panel = window.panel("lines")
    qtbot.mouseClick(panel.clean_button, Qt.MouseButton.LeftButton)
    settle()
    return panel


def shown(panel, rect=PAGE):
    return panel.preview.draft.layers[0].tiles.read(rect)


def test_draw_clean_apply_save_and_reopen(window, panel, settle, qtbot, answers, tmp_path, new_window):
    sketch = window.controller.document.active
    assert len(sketch.strokes) == len(passes())
    qtbot.mouseClick(panel.apply_button, Qt.MouseButton.LeftButton)
    settle()
    inked = window.controller.document
    assert agreement(inked.active.tiles.read(PAGE), clean()) > 0.93
    assert replace(inked.find(sketch.id), data={}) == replace(sketch, visible=False)

    answers.path = tmp_path / "drawing.ora"
    window.commands["save"].trigger()
    settle()
    other = new_window()
    other.file_controller.open(answers.path)
    settle(other)
    assert other.controller.document.layers[1].strokes == sketch.strokes
    assert np.array_equal(flatten(other.controller.document), flatten(inked))

    window.controller.undo()
    assert window.controller.document.layers[1:] == (sketch,)


def test_live_ink_redoes_only_the_new_stroke(window, panel, pen, settle):
    before, canvas = panel.preview.draft.layers[0].tiles, window.controller.document.rect
    pen.stroke((outline(1)[:100:2] + (600, 300)).tolist())
    settle()
    live = panel.preview.draft.layers[0].tiles
    assert live.read(canvas)[:, 600:].any()
    assert np.array_equal(live.read(canvas)[:, :600], before.read(canvas)[:, :600])
    assert live.differing(before)
    assert all(column > 2 for column, _ in live.differing(before))
    panel.close_button.click()
    panel.trigger()
    settle()
    assert agreement(live.read(canvas), shown(panel, canvas)) > 0.98

    window.controller.undo()
    settle()
    assert not shown(panel, Rect(500, 0, 600, 800))[..., 3].any()


def test_early_light_construction_fades_and_brushing_over_it_inks_it(window, pen, settle, qtbot):
    window.file_controller.start(Document.blank(SIDE, SIDE))
    axis, middle = [(SIDE / 2, y) for y in range(20, SIDE - 20, 8)], Rect(180, 130, 24, 120)
    pen.stroke(axis, pressure=0.15)
    for points in passes():
        pen.stroke(points[::2].tolist())
    panel = window.panel("lines")
    panel.trigger()
    settle()
    assert not shown(panel, middle)[..., 3].any()
    qtbot.mouseClick(panel.tool_buttons["add"], Qt.MouseButton.LeftButton)
    pen.stroke([(x + 5, y) for x, y in axis])
    settle()
    assert shown(panel, middle)[:, 11:13, 3].min() > 127


def test_a_corrected_line_stays_through_strokes_sliders_and_apply(window, panel, pen, settle, qtbot):
    spot, before = outline()[20], shown(panel)
    qtbot.mouseClick(panel.tool_buttons["pull"], Qt.MouseButton.LeftButton)
    pen.stroke([spot, spot + 10, spot + 20])
    [pinned] = (
        it.samples for it in panel.preview.draft.layers[0].ink.lines if hits(Ink([it]), [spot + 20], 0)
    )
    settle()
    window.toolbox.choose("pencil")
    pen.stroke((outline(1)[:100:2] + (600, 300)).tolist())
    panel.controls["strength"].setValue(70)
    panel.apply_button.click()
    settle()
    ink = window.controller.document.active.ink
    assert any(np.array_equal(it.samples, pinned) for it in ink.lines) and not hits(ink, [spot], 2)
    for _ in range(3):
        window.controller.undo()
    panel.trigger()
    settle()
    assert agreement(shown(panel), before) > 0.98


def test_the_eraser_takes_pinned_ink_with_its_rough(window, panel, pen, settle):
    spot = outline()[20]
    panel.tool_buttons["thicken"].click()
    pen.stroke([spot])
    settle()
    window.toolbox.choose("eraser")
    pen.stroke([spot - 5, spot + 5])
    settle()
    assert not hits(panel.preview.draft.layers[0].ink, [spot], 5)


@pytest.mark.parametrize("scale", [1, 2])
def test_edits_after_apply_are_there_when_the_ink_is_reopened(window, panel, pen, settle, scale):
    controller, spot = window.controller, outline()[20]
    pen.stroke([(x, 500) for x in range(100, 400, 10)])
    pen.stroke([(x, 600) for x in range(100, 400, 10)])
    panel.apply_button.click()
    settle()
    for mode, points in (("pull", [spot, spot + 10, spot + 20]), ("erase", [(200, 500)])):
        panel.tool_buttons[mode].click()
        pen.stroke(points)
    controller.commit("Scale", rescaled(controller.document, 1100 * scale, 800 * scale))
    edited, page = controller.document.active, controller.document.rect
    panel.reopen_button.click()
    settle()
    assert soft_iou(shown(panel, page)[..., 3], edited.tiles.read(page)[..., 3]) > 0.9
    assert not hits(panel.preview.draft.layers[0].ink, [(200 * scale, 500 * scale)], 9)
    pinned = [it for it in controller.document.active.data["lines"].strokes if "pinned" in it.brush.kind]
    assert pinned and all(it.points[:, 1].max() < 450 * scale for it in pinned)


@pytest.mark.parametrize("how", ["eraser", "clear"])
def test_what_is_erased_from_the_rough_after_apply_is_neither_kept_nor_pinned(
    window, panel, pen, settle, how
):
    controller, rough_id = window.controller, window.controller.document.active.id
    note = [(x, 500) for x in range(100, 400, 10)]
    pen.stroke(note)
    panel.apply_button.click()
    settle()
    applied = applied_as(controller.document.active)
    controller.amend(replace(controller.document.with_layer(rough_id, visible=True), active_id=rough_id))
    if how == "eraser":
        window.toolbox.choose("eraser")
        pen.stroke(note)
    else:
        selected = replace(controller.document, selection=Selection.of_rect(Rect(0, 450, 500, 99)))
        controller.commit("Clear", replace(cleared(selected), selection=None))
    assert np.count_nonzero(applied.traced(controller.document).arrays["samples"][:, 1] > 450) == 2
    panel.assistant.reopen(applied)
    settle()
    assert shown(panel).any() and not shown(panel, Rect(0, 450, 500, 99)).any()


def test_a_selection_keeps_its_own_strength(window, settle):
    def at_strength(percent):
        panel.controls["strength"].setValue(percent)
        settle()
        return shown(panel)[..., 3]

    window.file_controller.start(
        Document.from_array("Scan", np.array(Image.fromarray(rough()).convert("RGB")))
    )
    panel = window.panel("lines")
    panel.trigger()
    faithful, bold = at_strength(0), at_strength(100)
    window.controller.amend(
        replace(window.controller.document, selection=Selection.of_rect(Rect(0, 0, 190, SIDE)))
    )
    panel.own_strength.setValue(0)
    window.controller.amend(replace(window.controller.document, selection=None))
    mixed = at_strength(100)
    assert soft_iou(faithful, bold) < 0.97
    assert soft_iou(mixed[:, :185], faithful[:, :185]) > 0.99 < soft_iou(mixed[:, 195:], bold[:, 195:])


def test_the_rough_shows_as_strongly_as_its_slider_says(window, panel, settle):
    panel.controls["rough_opacity"].setValue(80)
    settle()
    assert window.canvas.shown.layers[1].opacity == 0.8


def test_a_selection_limits_the_ink_and_leaves_the_rough_in_view(window, panel, settle):
    window.controller.amend(
        replace(window.controller.document, selection=Selection.of_rect(Rect(0, 0, 190, SIDE)))
    )
    panel.assistant.apply()
    settle()
    _, sketch, ink = window.controller.document.layers
    assert sketch.visible
    assert window.controller.document.active is sketch
    assert 150 < ink.tiles.bounds.right <= 194  # with the round ends


def test_width_follows_its_slider(panel, settle):
    before = shown(panel)[..., 3].sum()
    panel.controls["width"].setValue(200)
    settle()
    assert shown(panel)[..., 3].sum() == pytest.approx(2 * before, rel=0.1)


def test_a_scan_gives_what_the_api_gives_and_exports_as_svg(window, settle, answers, tmp_path):
    Image.fromarray(rough()).save(tmp_path / "scan.png")
    window.file_controller.open(tmp_path / "scan.png")
    settle()
    panel = window.panel("lines")
    panel.trigger()
    settle()
    assert np.array_equal(shown(panel)[..., 3], studio.clean(rough())[..., 3])
    answers.path = tmp_path / "lines.svg"
    panel.export_button.click()
    settle()
    assert "<path" in answers.path.read_text()


def test_version_1_marks_move_with_the_drawing_are_saved_and_give_way_to_a_new_line(
    window, panel, pen, settle, tmp_path
):
    spot = Rect.around_points(outline()[4:5]).grown(5)
    document = window.controller.document
    drop = Stroke(Brush("drop", 30), [(x, y, 1, 0, 0, document.clock) for x, y in outline()[:9]])
    window.controller.amend(document.with_data(document.active.id, "lines", Attachment(strokes=(drop,))))
    window.controller.commit("Crop", reframed(window.controller.document, Rect(20, 30, 600, 500)))
    settle()
    assert not shown(panel, spot.moved(-20, -30))[..., 3].any()
    save_drawing(window.controller.document, tmp_path / "marked.ora")
    assert (
        open_drawing(tmp_path / "marked.ora").document.active.data["lines"]
        == window.controller.document.active.data["lines"]
    )

    window.toolbox.choose("pencil")
    pen.stroke((outline()[:9] - (20, 30)).tolist())
    settle()
    assert shown(panel, spot.moved(-20, -30))[..., 3].any()


def test_an_export_outlives_the_preview_and_applied_ink_can_be_exported(panel, settle, answers, tmp_path):
    answers.path = tmp_path / "preview.png"
    panel.controls["strength"].setValue(60)
    panel.export_button.click()
    panel.close_button.click()
    settle()
    assert agreement(studio.open_image(answers.path).crop((0, 0, SIDE, SIDE)), clean()) > 0.93

    panel.trigger()
    settle()
    panel.assistant.apply()
    settle()
    answers.path = tmp_path / "applied.svg"
    panel.export_button.click()
    settle()
    assert "<path" in answers.path.read_text()


def test_ink_goes_above_the_layers_that_are_clipped_to_the_rough(window, panel, settle):
    document = window.controller.document
    tint = PaintLayer.from_array("Tint", np.full((SIDE, SIDE, 3), (255, 0, 0), np.uint8), clipped=True)
    window.controller.commit("Tint", replace(document.with_added(tint), active_id=document.active.id))
    panel.apply_button.click()
    settle()
    assert [layer.name for layer in window.controller.document.layers] == ["Paper", "Sketch", "Tint", "Ink"]
    assert np.ptp(flatten(window.controller.document, PAGE)[..., :3], axis=2).max() == 0


def test_the_preview_keeps_to_its_layer_and_stays_while_search_is_in_front(window, panel, pen, settle):
    sketch, before = window.controller.document.active, shown(panel)
    window.commands["new_layer"].trigger()
    window.panel("search")
    settle()
    assert window.canvas.preview is panel.preview and np.array_equal(shown(panel), before)
    window.controller.amend(replace(window.controller.document, active_id=sketch.id))
    pen.stroke((outline(1)[:100:2] + (600, 300)).tolist())
    settle()
    assert shown(panel, Rect(500, 0, 600, 800))[..., 3].any()


def test_an_export_has_the_applied_ink_while_that_is_reopened(window, panel, settle, answers, tmp_path):
    panel.apply_button.click()
    settle()
    applied = flatten(window.controller.document)
    panel.reopen_button.click()
    settle()
    answers.path, answers.choice = tmp_path / "a.png", "Export without it"
    window.commands["export"].trigger()
    settle()
    assert np.array_equal(studio.open_image(answers.path).convert("RGBA"), applied)


def test_reopened_ink_shows_its_rough_and_selection_until_it_is_closed(window, panel, settle):
    controller = window.controller
    controller.amend(replace(controller.document, selection=Selection.of_rect(Rect(0, 0, 190, SIDE))))
    panel.apply_button.click()
    settle()
    controller.commit("Crop", reframed(controller.document, Rect(20, 30, 600, 500)))
    controller.amend(replace(controller.document, active_id=controller.document.layers[-1].id))
    panel.reopen_button.click()
    settle()
    assert controller.document.selection.rect == Rect(-20, -30, 190, SIDE)
    assert not panel.preview.compare(controller.document)[1].layers[2].visible
    panel.close_button.click()
    assert all(layer.visible for layer in controller.document.layers) and not panel.preview.showing


def test_fill_makes_a_grey_pupil_black_in_one_click(window, pen, settle):
    scan = PaintLayer.from_array("Scan", np.dstack([eyes((65, 80), 11, paleness=0.5)] * 3))
    window.file_controller.start(Document.blank(SIDE, SIDE).with_added(scan))
    panel = window.panel("lines")
    panel.clean_button.click()
    settle()
    panel.tool_buttons["fill"].click()
    pen.stroke([PUPILS[0]])
    settle()
    panel.apply_button.click()
    settle()
    left, right = (window.controller.document.active.tiles.read(PAGE)[y, x, 3] for x, y in PUPILS)
    assert left == 255 and 80 < right < 128
