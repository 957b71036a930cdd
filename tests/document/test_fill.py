from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pytest

from studio.document import Document, PaintLayer, Rect, Selection, Tiles, flatten, line_map
from studio.document.fill import bucket_filled, filled
from studio.document.patches import Pick
from studio.errors import InkdeskError
from studio.imaging.areas import split_areas

RED = (255, 0, 0)
GAPPED = [(106, 20), (180, 20), (100, 190), (20, 20), (94, 20)]  # 8 px open, with a sharp tip


def is_red(document, x, y):
    return flatten(document)[y, x].tolist() == [*RED, 255]


@pytest.mark.parametrize("click", [(100, 80), (100, 178), (60, 24)])
def test_a_small_gap_holds_and_corners_still_fill(draw, click):
    ink = draw(Document.blank(200, 200), GAPPED).with_added(PaintLayer("Colour"), below=True)
    filled = bucket_filled(ink, *click, RED, gap=10)
    assert all(is_red(filled, *point) for point in [(100, 80), (100, 180), (27, 24), (100, 25)])
    assert Rect(17, 15, 166, 178) & filled.active.tiles.bounds == filled.active.tiles.bounds
    assert is_red(bucket_filled(ink, *click, RED, gap=0), 5, 195)


@pytest.mark.parametrize("where", ["under", "same", "over"])
def test_the_ink_survives_with_no_pale_rim(draw, where):
    document = draw(Document.blank(200, 200), [*GAPPED, GAPPED[0]])
    ink = flatten(document)[..., 0] == 0
    if where != "same":
        document = document.with_added(PaintLayer("Colour"), below=where == "under")
    pixels = flatten(bucket_filled(document, 100, 80, RED))
    assert not pixels[ink][:, :3].any()
    row = pixels[80, :, 1]
    edges = np.flatnonzero(ink[80])
    assert row[edges[0] : edges[-1]].max() < (130 if where == "over" else 10)


def test_the_selection_bounds_it():
    box = Rect(50, 50, 40, 30)
    document = replace(Document.blank(200, 200), selection=Selection.of_rect(box))
    assert bucket_filled(document, 60, 60, RED).active.tiles.bounds == box
    assert bucket_filled(document, 10, 10, RED) is document


def test_a_faded_reference_does_not_stop_it_but_faded_ink_does(draw):
    ink = draw(Document.blank(200, 200), [*GAPPED, GAPPED[0]])
    ink = ink.with_layer(ink.active.id, strokes=(), opacity=0.4).with_added(PaintLayer("Colour"), below=True)
    noise = np.random.default_rng(0).integers(0, 128, (60, 200, 3), np.uint8)
    traced = ink.with_added(
        PaintLayer.from_array("Photo", noise, 0, 60, opacity=0.35, reference=True), below=True
    )
    filled = bucket_filled(replace(traced, active_id=ink.active.id), 100, 40, RED)
    assert filled.active.tiles == bucket_filled(ink, 100, 40, RED).active.tiles
    assert is_red(filled, 100, 150) and not is_red(filled, 5, 195)


def test_flats_meet_under_the_ink_and_do_not_cross_it(draw):
    box = [(20, 20), (180, 20), (180, 180), (20, 180), (20, 20)]
    ink = draw(draw(Document.blank(200, 200), box, size=10), [(100, 20), (100, 180)], size=10)
    ink = draw(ink, [(40, 100), (80, 100)], size=12).with_added(PaintLayer("Colour"), below=True)
    flats = bucket_filled(bucket_filled(ink, 60, 60, RED), 140, 60, (0, 0, 255)).active.tiles
    assert flats.read(Rect(22, 22, 156, 156))[..., 3].min() == 255
    assert flats.read(Rect(97, 60, 6, 1))[0, [0, -1], 0].tolist() == [255, 0]
    assert flats.bounds & Rect(16, 16, 168, 168) == flats.bounds


def test_clipped_shading_does_not_stop_a_flat_being_recoloured(draw):
    ink = draw(Document.blank(200, 200), [*GAPPED, GAPPED[0]]).with_added(PaintLayer("Colour"), below=True)
    flat = bucket_filled(ink, 100, 40, (0, 200, 0))
    shade = PaintLayer.from_array("Shade", np.full((30, 200, 3), 60, np.uint8), 0, 60, clipped=True)
    again = bucket_filled(replace(flat.with_added(shade), active_id=flat.active.id), 100, 40, RED)
    assert again.active.tiles == bucket_filled(flat, 100, 40, RED).active.tiles


def pick(*points, **options):
    return Pick(np.array(points, float), **options)


def cover(document):
    return document.active.tiles.read(document.rect)[..., 3]


@pytest.fixture
def cells(draw):
    """Three boxes in a row, the first of them open by 20 px, over an empty layer."""
    ink = draw(Document.blank(400, 200), [(80, 50), (350, 50), (350, 150), (50, 150), (50, 50), (56, 50)])
    for x in (150, 250):
        ink = draw(ink, [(x, 50), (x, 150)])
    return ink.with_added(PaintLayer("Colour"), below=True)


def filled_cells(document):
    return [x for x in (10, 100, 200, 300) if is_red(document, x, 100)]


@pytest.mark.parametrize("on_ink", [False, True])
@pytest.mark.parametrize(
    ("picked", "expected"),
    [
        (pick((100, 100)), [100]),
        (pick((100, 100), gap=0), [10, 100]),
        (pick((100, 100), (200, 110)), [100, 200]),
        (pick((20, 20), (300, 20), (300, 180), (20, 180), lasso=True), [100, 200]),
        (pick((-50, -50), (500, -50), (500, 300), (-50, 300), lasso=True), [10, 100, 200, 300]),
        (pick((180, 80), (220, 80), (200, 120), lasso=True), []),
        (pick((-30, -30), (-5, 400)), []),
    ],
)
def test_a_click_a_drag_and_a_lasso(cells, picked, expected, on_ink):
    document = replace(cells, active_id=cells.layers[-1].id) if on_ink else cells
    done = filled(document, picked, RED)
    assert filled_cells(done) == expected
    assert not flatten(done)[flatten(document)[..., 0] == 0][:, :3].any()


@pytest.mark.parametrize(("x", "expected"), [(148, [100]), (151, [200])])
def test_a_press_on_a_line_fills_the_nearer_side_alone(cells, x, expected):
    done = filled(cells, pick((x, 100)), RED)
    assert done.active.tiles == filled(cells, pick((expected[0], 100)), RED).active.tiles


@pytest.mark.parametrize("size", [4, 30, 70])
@pytest.mark.parametrize("color", [(0, 0, 0), (40, 160, 220)])
def test_a_stroke_on_the_active_layer_is_recoloured_and_keeps_its_shape(draw, size, color):
    stroke = draw(Document.blank(200, 200), [(40, 40), (100, 100), (160, 70)], size=size, color=color)
    done = filled(stroke, pick((70, 70)), RED)
    assert np.array_equal(cover(done), cover(stroke))
    assert (done.active.tiles.read(done.rect)[cover(done) > 0][:, :3] == RED).all()


@pytest.mark.parametrize("where", ["under", "same", "scan"])
@pytest.mark.parametrize("seed", range(3))
def test_hair_tips_keep_no_pocket(draw, seed, where):
    random = np.random.default_rng(seed)
    xs = np.arange(40, 361, 8) + random.uniform(-2, 2, 41)
    tips = np.column_stack([xs, np.where(np.arange(41) % 2, random.uniform(220, 280, 41), 100)])
    outline = np.array([(40, 30), *tips, (360, 30), (40, 30)])
    document = Document.blank(400, 300)
    for start, end in pairwise(outline):
        document = draw(document, [start, end], size=2.5)
    if where == "scan":
        document = Document.from_array("Scan", flatten(document))
    elif where == "under":
        document = document.with_added(PaintLayer("Colour"), below=True)
    pixels = flatten(filled(document, pick((200, 50)), RED))
    inside = Selection.of_polygon(outline, document.rect).read(document.rect)
    assert pixels[cv2.erode(inside, None) == 255][:, 1].max() < 128
    outside = cv2.dilate(inside, None) == 0
    assert np.array_equal(pixels[outside], flatten(document)[outside])


def test_painted_colours_bound_a_fill_within_one_area(cells):
    halves = np.full((100, 100, 3), (0, 160, 0), np.uint8)
    halves[50:] = 250, 220, 0
    painted = cells.with_layer(cells.active.id, tiles=Tiles.from_array(halves, 150, 50))
    pixels = filled(painted, pick((200, 70)), RED).active.tiles.read(Rect(150, 50, 100, 100))
    assert (pixels[:49, :, :3] == RED).all() and np.array_equal(pixels[52:, :, :3], halves[52:])
    assert filled_cells(filled(painted, pick((200, 70), (200, 130), (300, 130)), RED)) == [200, 300]


def test_the_layers_to_go_by(cells, draw):
    rough = draw(cells.with_added(PaintLayer("Rough"), below=True), [(0, 80), (400, 80)], color=(0, 90, 200))
    document = replace(rough, active_id=cells.active.id)
    covered = {
        it: cover(filled(document, pick((200, 120), source=it), RED)) for it in ("all", "ink", "layer")
    }
    assert [(it[60, 200], it[10, 10]) for it in covered.values()] == [(0, 0), (255, 0), (255, 255)]
    with pytest.raises(InkdeskError, match="no ink"):
        filled(Document.blank(50, 50), pick((5, 5), source="ink"), RED)


def test_the_ink_is_split_once_for_many_fills_and_again_when_it_changes(cells, draw, monkeypatch):
    calls = []
    line_map.forget()
    monkeypatch.setattr(line_map, "split_areas", lambda *a, **k: calls.append(1) or split_areas(*a, **k))
    done = filled(filled(cells, pick((100, 100)), RED), pick((300, 100)), RED)
    assert len(calls) == 1
    inked = draw(replace(done, active_id=done.layers[-1].id), [(150, 80), (250, 80)])
    done = filled(replace(inked, active_id=cells.active.id), pick((200, 100)), RED)
    assert len(calls) == 2 and not is_red(done, 200, 60)


def test_a_solid_black_parts_areas_and_a_press_on_it_shows_nothing(draw):
    ink = draw(Document.blank(300, 300), [(60, 80), (60, 250), (240, 250), (240, 80)])
    ink = draw(ink, [(60, 80), (240, 80)], size=70).with_added(PaintLayer("Colour"), below=True)
    done = filled(ink, pick((10, 10), (290, 10)), RED)
    assert is_red(done, 10, 200) and not cover(done)[120:245, 65:235].any()
    assert np.abs(flatten(filled(ink, pick((150, 80)), RED)) - flatten(ink).astype(int)).max() <= 38


def test_a_fill_on_a_painting_does_not_run_into_its_texture():
    pixels = np.full((200, 300, 3), (150, 200, 250), np.uint8)
    pixels[100:] = np.random.default_rng(0).integers(0, 2, (100, 300, 1)) * 90 + (10, 40, 10)
    done = flatten(filled(Document.from_array("", pixels), pick((150, 30)), RED))[..., :3]
    assert (done[:100] == RED).all() and np.array_equal(done[102:], pixels[102:])


@pytest.mark.parametrize("as_scan", [False, True])
@pytest.mark.parametrize("x", range(96, 104))
def test_a_press_near_the_layers_own_line_takes_the_line_or_one_side(draw, x, as_scan):
    document = draw(Document.blank(200, 200), [(99.6, -10), (99.6, 210)], size=3.3)
    document = Document.from_array("", flatten(document)) if as_scan else document
    row = flatten(filled(document, pick((x, 100)), RED))[60]
    assert [row[it, :3].tolist() for it in (50, 99, 150)].count([*RED]) == 1
    assert (row[:97] == row[0]).all() and (row[102:] == row[-1]).all()
