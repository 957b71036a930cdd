import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import studio
from studio.runtime.gate import device_gate
from tests.assistants.search.pictures import CAT, need_siglip, photo, photo_folder

MPS = torch.device("mps")


def test_a_busy_loop_and_another_job_take_turns():
    turns, start = [], threading.Barrier(2)

    def work(name):
        start.wait()
        for _ in range(10):
            with device_gate(MPS), device_gate(MPS):
                turns.append(name)
                time.sleep(0.02)
                turns.append(name)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work, "ab"))
    assert turns[::2] == turns[1::2]  # never both inside
    assert "aaa" not in "".join(turns[::2]) and "bbb" not in "".join(turns[::2])


def test_a_failure_frees_the_gate_and_other_devices_never_wait():
    def enter(device):
        with device_gate(device) as given:
            return given

    with ThreadPoolExecutor(1) as pool:
        with pytest.raises(ZeroDivisionError), device_gate(MPS):
            assert pool.submit(enter, torch.nn.Linear(1, 1)).result(10).type == "cpu"
            raise ZeroDivisionError
        assert pool.submit(enter, MPS).result(10) == MPS


def test_the_stand_in_notices_a_use_outside_the_gate(stand_in_mps):
    with device_gate(MPS):
        values = torch.ones(3).to("mps") * 2
    with pytest.raises(AssertionError, match="outside device_gate"):
        values.cpu()


def test_cartoon_goes_through_the_gate(stand_in_mps):
    assert np.asarray(studio.cartoonize(photo("cat").reduce(4), device="mps")).std() > 10


def test_search_goes_through_the_gate(request, tmp_path):
    need_siglip()
    request.getfixturevalue("stand_in_mps")  # only now: it fails a test that skips
    library = studio.Library(device="mps")
    library.index(photo_folder(tmp_path / "photos"))
    assert library.search(CAT, text="ginger")[0].path.stem == "cat"
    assert library.search(photo("cup"))[0].path.stem == "cup"
