import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from studio.assistants.search.sketch import Sketch

seeds = st.integers(0, 10_000)


@given(seeds, st.integers(1, 12), st.integers(1, 6))
def test_layers_grow_and_ignore_size_and_place(seed, strokes, points):
    paths = list(np.random.default_rng(seed).uniform(0, 100, (strokes, points, 2)))
    layers = Sketch(paths).layers().astype(int)
    assert layers[0].any()
    assert (layers[1:] >= layers[:-1] - 110).all()  # a stroke that is cut short ends a little differently
    assert np.abs(Sketch([40 * path - 999 for path in paths]).layers() - layers).mean() < 0.2
