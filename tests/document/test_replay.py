import numpy as np
import pytest
from PIL import Image

from studio.document import Document, Group, PaintLayer, flatten
from studio.document.replay import replay_frames
from studio.files.animation import ANIMATIONS, save_replay
from studio.runtime.progress import Progress


@pytest.fixture
def drawing(draw):
    return draw(draw(Document.blank(200, 100), [(10, 20), (190, 20)]), [(10, 70), (190, 70)])


def test_a_hidden_rough_is_replayed_in_order_and_the_ink_comes_last(drawing):
    ink = PaintLayer.from_array("Ink", np.zeros((5, 5, 3), np.uint8), 100, 45)
    finished = drawing.with_layer(drawing.active.id, visible=False).with_added(ink)
    *frames, last = [pixels[..., 0] < 128 for _, pixels in replay_frames(finished, 200, 30, 100)]
    amounts = [frame.sum() for frame in frames]
    assert amounts == sorted(amounts)
    assert frames[len(frames) // 4][20].any() and not frames[len(frames) // 4][70].any()
    assert frames[-1][70].any() and not frames[-1][47].any()
    assert np.array_equal(last, flatten(finished)[..., 0] < 128)


def test_ink_and_flats_take_the_place_of_the_rough_before_the_shading_is_replayed(drawing, draw):
    flat = PaintLayer.from_array("Flat", np.full((30, 200, 3), (255, 200, 0), np.uint8), 0, 30)
    ink = PaintLayer.from_array("Ink", np.zeros((5, 200, 3), np.uint8), 0, 90)
    stacked = drawing.with_layer(drawing.active.id, visible=False).with_added(
        flat, PaintLayer("", clipped=True)
    )
    finished = draw(stacked, [(10, 45), (190, 45)]).with_added(ink)
    first, *frames, _ = [pixels for _, pixels in replay_frames(finished, 200, 40, 100)]
    assert first[30:].min() == 255
    halfway = next(pixels for pixels in frames if pixels[45, 100, 0] == 0)
    assert halfway[45, 185].tolist() == [255, 200, 0, 255]
    assert (halfway[92, 100, 0], halfway[20, 100, 0]) == (0, 255)


def test_neither_erased_strokes_nor_a_picture_in_a_hidden_group_are_replayed(drawing, draw):
    erased = draw(drawing, [(10, 70), (190, 70)], kind="eraser", size=20)
    photo = PaintLayer.from_array("Photo", np.zeros((20, 200, 3), np.uint8), 0, 80)
    hidden = erased.spliced(erased.active.id, lambda rough: [Group("", (photo, rough), visible=False)])
    frames = [pixels for _, pixels in replay_frames(hidden, 200, 30, 100)]
    assert min(it[:40].min() for it in frames) == 0 and min(it[40:].min() for it in frames) == 255


@pytest.mark.parametrize("suffix", ANIMATIONS)
def test_the_animation_ends_on_the_drawing(drawing, tmp_path, suffix):
    save_replay(drawing, tmp_path / f"replay{suffix}", Progress())
    with Image.open(tmp_path / f"replay{suffix}") as animation:
        assert animation.n_frames > 2
        animation.seek(animation.n_frames - 1)
        assert np.abs(np.asarray(animation.convert("RGBA"), int) - flatten(drawing)).mean() < 2
