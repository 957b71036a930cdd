import torch
from hypothesis import given
from hypothesis import strategies as st

from studio.assistants.search.quantize import dequantize, quantize

seeds = st.integers(0, 10_000)


@given(seeds, st.integers(3, 8))
def test_quantising_is_right_to_half_a_step(seed, bits):
    matrix = torch.randn(5, 3, 3, generator=torch.manual_seed(seed))
    error = (dequantize(quantize("m", matrix, bits))["m"] - matrix).abs().amax((1, 2))
    assert (error <= matrix.abs().amax((1, 2)) / (2**bits - 2) + 1e-6).all()
