import pytest
import torch

from trainer.muon import ADAM_STEP, take_for_muon


@pytest.mark.parametrize("shape", [(8, 6, 3, 3), (40, 8)])
def test_a_step_is_as_large_as_adams_however_small_the_gradient(shape):
    weight = torch.zeros(shape, requires_grad=True)
    weights = {"inner.weight": weight, "inner.bias": torch.zeros(8), "head.weight": torch.zeros(2, 8)}
    muon = take_for_muon(weights, ("inner",), 1.0)
    weight.grad = 1e-4 * torch.randn(shape, generator=torch.Generator().manual_seed(0))
    muon.step()
    assert weights.keys() == {"inner.bias", "head.weight"}
    assert weight.detach().square().mean().sqrt().item() == pytest.approx(ADAM_STEP, rel=0.3)
    assert (weight * weight.grad).sum() < 0
