import cv2
import huggingface_hub
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file

import studio
from studio.errors import InkdeskError
from studio.runtime.device import pick_device
from studio.runtime.hub import HubModel
from studio.runtime.tiling import run_tiled
from studio.runtime.weights import shipped

PAGE = np.full((32, 32), 255, np.uint8)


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


def test_unusable_weights_are_named_with_the_cause(tmp_path):
    cut, newer = tmp_path / "cut.safetensors", tmp_path / "newer.safetensors"
    cut.write_bytes(shipped("lines").read_bytes()[:100_000])
    save_file(load_file(shipped("lines")), newer, {"format": "99", "task": "lines", "config": "{}"})
    for path, cause in [
        (cut, "not a readable"),
        (tmp_path / "absent", "not a readable"),
        (newer, "newer Inkdesk"),
        (shipped("matte"), "for matte, not for lines"),
    ]:
        with pytest.raises(InkdeskError, match=f"{path.name}.*{cause}"):
            studio.clean(PAGE, weights=path)


def test_an_absent_device_is_named():
    with pytest.raises(InkdeskError, match="abacus"):
        pick_device("abacus")


def test_a_cut_download_leaves_a_message_and_no_model(monkeypatch):
    def cut(*arguments, **options):
        raise ConnectionResetError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", cut)
    model = HubModel("A model", "nobody/nothing", 12)
    with pytest.raises(InkdeskError, match=r"Could not download A model \(12 MB\)"):
        model.fetch()
    assert model.folder() is None
