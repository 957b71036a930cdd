from dataclasses import replace

import numpy as np
import pytest

from studio.document import Document, PaintLayer, Rect, Selection, flatten
from studio.document.fill import bucket_filled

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
