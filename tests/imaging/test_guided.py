import numpy as np

from studio.imaging.guided import guided_filter


def test_noise_goes_and_the_guides_edge_stays():
    guide = np.zeros((40, 40), np.float32)
    guide[:, 20:] = 1
    clean = np.dstack([guide, 1 - guide, guide / 2])
    noisy = clean + np.random.default_rng(0).normal(0, 0.1, clean.shape).astype(np.float32)
    assert np.abs(guided_filter(guide, noisy, 6, 1e-4) - clean).max() < 0.06
