import pytest
import torch

from studio.errors import InkdeskError, is_out_of_memory
from studio.runtime import device
from studio.runtime.device import gpu_failure, pick_device

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"


@pytest.fixture
def unprobed(monkeypatch):
    monkeypatch.delenv("INKDESK_DEVICE", raising=False)
    forget = pick_device.cache_clear, device._failure.cache_clear
    for each in forget:
        each()
    yield
    for each in forget:
        each()


@pytest.fixture
def old_card(unprobed, monkeypatch):
    """It is listed and it allocates, but torch has no kernels for it."""

    def fail(*_):
        raise RuntimeError(f"{NO_KERNEL}\nCUDA kernel errors might be asynchronously reported")

    ones = torch.ones
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", lambda shape, device: ones(shape))
    monkeypatch.setattr(torch.nn.functional, "conv2d", fail)


def test_an_absent_device_is_named():
    with pytest.raises(InkdeskError, match="abacus"):
        pick_device("abacus")


def test_a_card_that_cannot_compute_is_passed_over_and_the_cause_is_kept(old_card):
    assert pick_device().type == "cpu" and gpu_failure() == NO_KERNEL
    with pytest.raises(InkdeskError, match="no kernel image"):
        pick_device("cuda")


def test_a_working_gpu_is_the_default_unless_the_cpu_is_asked_for(unprobed, stand_in_mps, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert pick_device().type == "mps" and not gpu_failure()
    pick_device.cache_clear()
    monkeypatch.setenv("INKDESK_DEVICE", "cpu")
    assert (pick_device().type, pick_device("mps").type) == ("cpu", "mps")


def test_a_failed_allocation_is_recognised_in_this_system_s_words():
    with pytest.raises(RuntimeError) as caught:
        torch.empty(2**60, dtype=torch.uint8)
    assert is_out_of_memory(caught.value) and not is_out_of_memory(RuntimeError(NO_KERNEL))
    windows = "DefaultCPUAllocator: not enough memory: you tried to allocate 85684224 bytes."
    assert is_out_of_memory(RuntimeError(windows))
