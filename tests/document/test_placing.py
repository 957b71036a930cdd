from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from studio.document import Document, Rect, Selection
from studio.document.placing import fit_to_sketch, underlay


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
