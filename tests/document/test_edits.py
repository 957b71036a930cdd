from dataclasses import replace

import numpy as np
import pytest

from studio.document import (
    Attachment,
    Document,
    Group,
    PaintLayer,
    Rect,
    Selection,
    arrange,
    flatten,
    transform,
)
from studio.document.merge import merged_down
from studio.document.placing import with_layers
from studio.document.stroke_order import visible_strokes
from studio.errors import InkdeskError


@pytest.fixture
def drawing(draw):
    return draw(Document.blank(300, 200), [(20, 50), (280, 50), (150, 150)], color=(200, 30, 30))


def names(layers):
    return [
        [layer.name, names(layer.children)] if isinstance(layer, Group) else layer.name for layer in layers
    ]


def test_flips_and_quarter_turns_lose_nothing(drawing):
    assert np.array_equal(flatten(transform.canvas_rotated(drawing, True)), np.rot90(flatten(drawing), -1))
    assert transform.flipped(transform.flipped(drawing, True), True).active.tiles == drawing.active.tiles


def test_a_turned_and_scaled_layer_takes_its_strokes_along_and_keeps_its_colour(drawing):
    result = transform.transformed(drawing, np.array([[0.4, -0.3, 90], [0.3, 0.4, 10]]))
    [stroke] = visible_strokes(result)
    assert len(stroke.samples) == len(drawing.active.strokes[0].samples)
    assert stroke.brush.size == pytest.approx(2)
    before, after = (document.active.tiles.read(drawing.rect).astype(int) for document in (drawing, result))
    assert after[..., 3].sum() == pytest.approx(before[..., 3].sum() / 4, rel=0.06)
    assert np.abs(after[after[..., 3] > 60][:, :3] - (200, 30, 30)).max() < 12


def test_only_the_selected_part_moves(drawing):
    selected = replace(drawing, selection=Selection.of_rect(Rect(0, 0, 100, 100)))
    result = transform.transformed(selected, np.array([[1.0, 0, 0], [0, 1, 30]]))
    alpha = result.active.tiles.read(drawing.rect)[..., 3]
    assert (alpha[50, 60], alpha[80, 60], alpha[50, 140]) == (0, 255, 255)
    assert result.selection.rect == Rect(0, 30, 100, 100)
    assert [stroke.points[0, 1] for stroke in visible_strokes(result)] == [80, 50]


def test_a_crop_can_be_grown_back_and_the_paper_follows(drawing):
    cropped = transform.reframed(drawing, Rect(100, 30, 50, 60))
    assert np.array_equal(flatten(cropped), flatten(drawing)[30:90, 100:150])
    assert np.array_equal(flatten(transform.reframed(cropped, Rect(-100, -30, 300, 200))), flatten(drawing))
    with pytest.raises(InkdeskError, match="200 megapixels"):
        transform.reframed(drawing, Rect(0, 0, 20_000, 20_000))


def test_scaling_a_photo_leaves_its_edges_opaque():
    photo = Document.from_array("Photo", np.full((50, 70, 3), 90, np.uint8))
    for size in [(175, 125), (28, 20)]:
        assert (flatten(transform.rescaled(photo, *size)) == (90, 90, 90, 255)).all()


def test_merging_ink_into_clipped_shading_keeps_the_shading_on_its_base(draw):
    flat = PaintLayer.from_array("Flat", np.full((60, 60, 3), (250, 200, 90), np.uint8), 20, 20)
    shade = PaintLayer.from_array(
        "Shade", np.full((100, 50, 3), 90, np.uint8), clipped=True, blend="multiply"
    )
    inked = draw(Document.blank(100, 100).with_added(flat, shade, PaintLayer("Ink")), [(5, 50), (95, 50)])
    assert np.abs(flatten(merged_down(inked)).astype(int) - flatten(inked)).max() <= 1


def test_several_layers_are_grouped_in_their_order_with_their_clipping(draw):
    flat = PaintLayer.from_array("Flat", np.full((60, 60, 3), 200, np.uint8), 20, 20)
    shade = PaintLayer.from_array("Shade", np.full((100, 50, 3), 90, np.uint8), clipped=True)
    document = draw(Document.blank(100, 100).with_added(flat, shade, PaintLayer("Ink")), [(5, 50), (95, 50)])
    grouped = arrange.grouped(document, {document.active.id, shade.id})
    assert names(grouped.active.children) == ["Flat", "Shade", "Ink"]
    assert np.array_equal(flatten(grouped), flatten(document))


def test_merging_down_keeps_the_marks_of_both_layers(drawing):
    mark = drawing.active.strokes[0]
    data = {"lines": Attachment(strokes=(mark,))}
    two = drawing.with_layer(drawing.active.id, data=data).with_added(PaintLayer("Top", data=data))
    assert merged_down(two).active.data["lines"].strokes == (mark, mark)


@pytest.mark.parametrize("options", [{}, {"opacity": 0.5}, {"clipped": True}, {"blend": "multiply"}])
@pytest.mark.parametrize("below", [{}, {"opacity": 0.6}])
def test_merging_down_keeps_the_look(drawing, draw, options, below):
    lower = drawing.with_layer(drawing.active.id, **below)
    two = draw(
        lower.with_added(PaintLayer("Top", **options)), [(100, 10), (200, 190)], size=30, color=(0, 90, 250)
    )
    merged = merged_down(two)
    assert names(merged.layers) == ["Paper", "Sketch"]
    assert np.abs(flatten(merged).astype(int) - flatten(two)).max() <= 2


def test_a_layer_steps_into_and_out_of_a_group(drawing):
    document = arrange.grouped(drawing).with_added(PaintLayer("Top"))
    seen = [names((document := arrange.moved_one_row(document, up=False)).layers) for _ in range(3)]
    assert seen == [
        ["Paper", ["Group 1", ["Sketch", "Top"]]],
        ["Paper", ["Group 1", ["Top", "Sketch"]]],
        ["Paper", "Top", ["Group 1", ["Sketch"]]],
    ]
    group = document.layers[-1]
    assert arrange.moved(document, group.id, group.children[0].id, "above") is document


@pytest.mark.parametrize("edit", [transform.cleared, arrange.without_active, merged_down])
def test_a_locked_layer_is_left_alone(drawing, edit):
    with pytest.raises(InkdeskError, match="“Sketch” is locked"):
        edit(drawing.with_layer(drawing.active.id, locked=True))


@pytest.fixture
def shaded(drawing):
    """Grey shading over the whole canvas, clipped to the lines."""
    grey = PaintLayer.from_array(
        "Shade", np.full((200, 300, 3), 128, np.uint8), clipped=True, blend="multiply"
    )
    return drawing.with_added(grey)


def test_a_new_layer_or_picture_does_not_take_over_a_clipping(shaded):
    on_base = replace(shaded, active_id=shaded.layers[1].id)
    assert np.array_equal(flatten(arrange.with_new_layer(on_base)), flatten(shaded))
    corner = PaintLayer.from_array("Photo", np.zeros((5, 5, 3), np.uint8))
    for added in with_layers(shaded, [replace(corner, reference=True)]), with_layers(on_base, [corner]):
        assert np.array_equal(flatten(added)[5:], flatten(shaded)[5:])


def test_a_clipped_layer_looks_the_same_grouped_and_ungrouped(shaded):
    grouped = arrange.grouped(shaded)
    assert np.array_equal(flatten(grouped), flatten(shaded))
    assert arrange.ungrouped(grouped) == shaded


def test_a_layer_that_is_wholly_selected_moves_with_its_data():
    data = {"toy": Attachment({"rect": [5, 5, 9, 9]})}
    photo = PaintLayer.from_array("", np.zeros((9, 9, 3), np.uint8), 5, 5, data=data)
    shift = np.array([[1.0, 0, 7], [0, 1, 0]])
    for width, moves in [(40, True), (9, False)]:
        document = Document(40, 40, (photo,), selection=Selection.of_rect(Rect(0, 0, width, 40)))
        moved = transform.transformed(document, shift).active.data["toy"]
        assert np.array_equal(moved.matrix, shift) == moves
