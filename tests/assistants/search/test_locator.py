import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from studio.assistants.search.locator import close_up, figure_box
from studio.assistants.search.semantic import load_semantic_encoder
from tests.assistants.search.pictures import need_siglip, photo


@given(st.integers(1, 600), st.integers(1, 600), st.integers(0, 12), st.integers(0, 12))
def test_a_close_up_holds_the_figure_in_a_photo_of_any_shape(height, width, row, column):
    logits = np.full((14, 14), -5.0)
    logits[row : row + 2, column : column + 2] = 5
    pixels = np.zeros((height, width, 3), np.uint8)
    pixels[(row + 1) * height // 14, (column + 1) * width // 14] = 255
    view = close_up(pixels, figure_box(logits))
    assert view.size and (view.any() or max(height, width) < 14)


@pytest.mark.parametrize("parts", [[], [np.s_[:, :]], [np.s_[1:3, 1:3], np.s_[9:11, 9:11]]])
def test_no_figure_a_large_one_and_several_get_no_close_up(parts):
    logits = np.full((14, 14), -5.0)
    for part in parts:
        logits[part] = 5
    assert close_up(np.zeros((224, 224, 3)), figure_box(logits)) is None


def test_a_small_figure_gets_the_layout_that_it_has_close_up():
    encoder = load_semantic_encoder(need_siglip(), torch.device("cpu"))
    scene, figure = photo("bricks").resize((448, 448)), photo("cup").resize((130, 100))
    scene.paste(figure, (290, 300))
    (box,) = encoder.figure_boxes(encoder.photo_patches([np.asarray(scene)])[1])
    assert np.abs(448 * box - (290, 300, 420, 400)).max() < 40
    layouts = encoder.photos([np.asarray(scene), np.asarray(scene.crop((260, 260, 448, 448)))])[1]
    assert torch.cosine_similarity(*layouts.flatten(1).float(), dim=0) > 0.5
