import cv2
import numpy as np
import pytest

import studio
from tests.assistants.lines.sketches import PUPILS, eyes, rough


def tones(ink):
    return [ink[y - 2 : y + 3, x - 2 : x + 3, 3].mean() for x, y in PUPILS]


@pytest.mark.parametrize("radius", [6, 9, 13])
def test_black_pupils_are_both_solid(radius):
    assert tones(studio.clean(eyes((45, 70), radius))) == [255, 255]


@pytest.mark.parametrize("even", [False, True])
@pytest.mark.parametrize("radius", [7, 11])
def test_grey_pupils_keep_their_tone_inside_a_black_rim(radius, even):
    ink = studio.clean(eyes((65, 80), radius, paleness=0.5), even=even)
    assert all(80 < tone < 128 for tone in tones(ink))
    assert cv2.distanceTransform((ink[..., 3] > 127).view(np.uint8), cv2.DIST_L2, 5).max() < 4
    for x, y in PUPILS:
        assert ink[y, x + radius - 3 : x + radius + 3, 3].max() > 200


@pytest.mark.parametrize("paleness", [0, 0.5])
def test_both_pupils_keep_a_soft_glint_and_gain_none(paleness):
    page = eyes((60, 70), 11, paleness)
    assert all(studio.clean(page)[y - 5 : y + 6, x - 5 : x + 6, 3].min() > 80 for x, y in PUPILS)
    for x, y in PUPILS:
        cv2.circle(page, (x + 3, y - 3), 2, int(page[y, x] * 0.4 + 150), -1)
    ink = studio.clean(page)[..., 3]
    assert all(ink[y - 3, x + 3] < 30 and ink[y + 4, x - 3] > 80 for x, y in PUPILS)


@pytest.mark.parametrize("thickness", [8, 11])
def test_two_filled_brows_both_keep_their_thickness(thickness):
    along, brows = np.linspace(-1, 1, 30), np.zeros(rough().shape, np.uint8)
    for x, y in PUPILS:
        edges = [np.c_[x + 28 * along, y - rise * (1 - along**2)] for rise in (8, 8 + thickness)]
        cv2.fillPoly(brows, [np.vstack([edges[0], edges[1][::-1]]).round().astype(np.int32)], 1)
    grain = np.random.default_rng(0).normal(65, 25, brows.shape).clip(0, 255).astype(np.uint8)
    ink = studio.clean(np.where(brows, grain, rough()))[..., 3]
    assert all(abs(ink[y - 30 : y, x].sum() / 255 - thickness) < 3 for x, y in PUPILS)
