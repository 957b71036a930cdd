import numpy as np
import pytest

from studio.document import BLEND_MODES
from studio.document.blend import over


@pytest.mark.parametrize("mode", BLEND_MODES)
@pytest.mark.parametrize(("opacity", "ground"), [(1, 255), (0.7, 255), (1, 200)])
def test_a_few_pixels_blend_as_they_do_among_many(mode, opacity, ground):
    back, top = np.random.default_rng(0).integers(0, 256, (2, 256, 256, 4), np.uint8)
    back[..., 3] = ground
    few = top.copy()
    few[50:, :, 3] = 0
    laid = over(back, few, mode, opacity)
    assert np.array_equal(laid[:50], over(back, top, mode, opacity)[:50])
    assert np.array_equal(laid[50:], back[50:])
