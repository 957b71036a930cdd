import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage import data, measure

from studio.assistants.cartoon.representations import (
    adaptive_colours,
    merge_regions,
    structure,
    surface,
    texture,
)

PHOTO = np.ascontiguousarray(data.astronaut()[::3, ::3])


def roughness(pixels):
    return np.abs(np.diff(pixels.astype(int), axis=1)).mean()


def test_each_representation_keeps_only_its_own_part():
    assert roughness(surface(PHOTO)) < 0.7 * roughness(PHOTO)
    regions = structure(PHOTO)
    assert len(np.unique(regions.reshape(-1, 3), axis=0)) < 300
    assert np.abs(regions.astype(int) - PHOTO).mean() < 16
    assert not np.ptp(texture(PHOTO), axis=2).any()


@pytest.mark.parametrize(("outlier", "expected"), [(120, 100), (160, 108), (220, 130)])
def test_a_region_takes_its_median_or_mean_by_its_deviation(outlier, expected):
    pixels = np.repeat(np.array([[100, 100, 100, outlier]], np.uint8)[..., None], 3, axis=2)
    assert adaptive_colours(pixels, np.zeros((1, 4), int)).tolist() == [[expected] * 3]


def test_merging_joins_like_colours_first():
    pixels = np.repeat(np.array([[10, 14, 200, 205]], np.uint8)[..., None], 3, axis=2)
    assert merge_regions(pixels, np.arange(4)[None], 2).tolist() == [[0, 0, 1, 1]]


@given(st.integers(0, 999), st.integers(1, 48))
def test_merging_leaves_the_wanted_number_of_connected_regions(seed, wanted):
    pixels = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)
    merged = merge_regions(pixels, np.arange(48).reshape(6, 8), wanted)
    assert merged.max() + 1 == wanted == measure.label(merged + 1, connectivity=1).max()
