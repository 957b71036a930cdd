from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.document import Document, Rect, Selection, placing
from studio.document.placing import fit_to_sketch, underlay, with_background


@given(st.integers(1, 900), st.integers(1, 900))
def test_without_a_sketch_any_picture_just_fits_the_canvas(width, height):
    placed = fit_to_sketch(Document.blank(400, 300), np.full((height, width, 4), 255, np.uint8))
    assert placed & Rect(0, 0, 400, 300) == placed
    assert placed.width == 400 or placed.height == 300


def test_a_cut_outs_figure_is_fitted_to_the_selection():
    cut_out, wanted = np.zeros((60, 80, 4), np.uint8), Rect(500, 100, 240, 320)
    cut_out[10:50, 5:35] = 255
    document = replace(Document.blank(800, 600), selection=Selection.of_rect(wanted))
    pixels = underlay(document, "Figure", cut_out).tiles.read(document.rect)
    assert Rect.of_mask(pixels[..., 3] > 127) == wanted


@given(st.integers(1, 300), st.integers(1, 300), st.booleans())
def test_any_background_covers_the_canvas_from_the_bottom_at_a_bounded_size(width, height, has_paper):
    document = Document.blank(80, 60)
    document = document if has_paper else replace(document, layers=document.layers[1:])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(placing, "MOST_PIXELS", 20_000)
        placed = with_background(document, "Sky", np.full((height, width, 4), 255, np.uint8))
    layer = placed.layers[has_paper]
    assert placed.active is document.active and layer.name == "Sky"
    assert layer.tiles.read(document.rect).all()
    assert layer.bounds.width * layer.bounds.height < 20_100
