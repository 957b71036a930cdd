import cv2
import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from studio.runtime.tiling import run_tiled


@given(st.integers(1, 90), st.integers(1, 90), st.integers(4, 64))
def test_tiles_give_the_whole_pictures_result(height, width, size):
    picture = np.random.default_rng(size).integers(0, 256, (height, width), np.uint8)
    result, square = np.zeros_like(picture), np.ones((7, 7), np.uint8)

    def work(tile):
        result[tile.core] = cv2.dilate(picture[tile.outer], square)[tile.inner]

    run_tiled(work, picture.shape, size, 3)
    assert np.array_equal(result, cv2.dilate(picture, square))


def test_a_full_gpu_gets_smaller_tiles():
    done = np.zeros((1000, 700), bool)

    def work(tile):
        if done[tile.outer].size > 300**2:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        done[tile.core] = True

    run_tiled(work, done.shape, 1024, 16)
    assert done.all()
