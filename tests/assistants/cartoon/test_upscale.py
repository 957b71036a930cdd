import cv2
import numpy as np
from skimage import data

import studio
from studio.assistants.cartoon import upscale
from studio.runtime.progress import Progress

PHOTO = np.ascontiguousarray(data.astronaut()[:300, 60:400])


def test_a_large_export_has_smooth_crisp_borders():
    photo = np.full((2400, 2400, 3), (150, 170, 190), np.uint8)
    cv2.circle(photo, (1200, 1200), 800, (170, 190, 210), -1, cv2.LINE_AA)
    result = studio.cartoonize(photo, ink=0)[..., 1].astype(np.float32)
    rays = cv2.warpPolar(result, (1000, 2000), (1200, 1200), 1000, cv2.INTER_LINEAR)[:, 770:830]
    inside = ((rays - rays[:, -1:]) / (rays[:, :1] - rays[:, -1:])).clip(0, 1)
    radius = inside.sum(1)
    wobble = (radius - cv2.blur(radius[:, None], (1, 31)).ravel()).std()
    assert wobble < 0.32 and (np.abs(inside - 0.5) < 0.3).sum(1).mean() < 2.1


def test_a_faint_line_is_enlarged_with_a_crisp_edge():
    logits = np.tile(60 + 60 * np.exp(-(((np.arange(40) - 20) / 2) ** 2)), (40, 1)).astype(np.uint8)
    coverage = np.interp(np.arange(256), (90, 150), (0, 255)).astype(np.uint8)
    across = upscale.upscale_ink(logits, coverage, (320, 320), Progress())[160]
    assert 60 < across.max() < 200
    assert (across > 0.8 * across.max()).sum() > 0.7 * (across > 0).sum()


def test_enlarging_has_no_seams(monkeypatch):
    whole = studio.cartoonize(PHOTO, shape_size=3)
    monkeypatch.setattr(upscale, "TILE", 70)
    assert np.abs(whole.astype(int) - studio.cartoonize(PHOTO, shape_size=3)).max() <= 3
